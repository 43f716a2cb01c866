"""A model as an MLflow pyfunc: a table of tracks in, a table of forecasts out.

A stored pyfunc carries a copy of this source and runs on it: see carried_source.py.
"""

import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.protos.databricks_pb2 import BAD_REQUEST
from mlflow.pyfunc import save_model
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from pedcast.data.io.read import read_tracks
from pedcast.data.resample import MAX_GAP
from pedcast.data.walls_reader import parse_area
from pedcast.errors import UserError, speaking_to
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.predict import predict
from pedcast.inference.track_forecasts import column_names
from pedcast.models.folder import CODE, PORTABLE, protocol_of, read_config
from pedcast.registry.carried_source import CARRIED, CarriedModel
from pedcast.utils.files import write_text

NEEDS = (
    "filelock",
    "mlflow",
    "numpy",
    "orjson",
    "pandas",
    "pandera",
    "pyarrow",
    "safetensors",
    "scipy",
    "shapely",
    "torch",
)
DEFAULTS: dict[str, Any] = {
    "at": "",
    "site_memory": True,
    "unit": "",
    "columns": "",
    "fps": 0.0,
    "kinds": "",
    "targets": "pedestrian",
    "max_gap": MAX_GAP,
    "walls": "",  # WKT or GeoJSON text; a request may not name a file
}
ROUTINE_NOTES = 3  # every table's notes start with its columns, its clock and its unit
# MLflow drops the columns that a signature does not name. These say what a row is, or show that it is misread.
_RECORDINGS = "camera cam scene recording video clip sequence session site sensor source channel view day location"
OTHER_COLUMNS = (
    *("kind", "class", "class_id", "class_name", "cls", "label", "type", "category", "name", "z", "file", "filename"),
    *(name + suffix for name in _RECORDINGS.split() for suffix in ("", "_id")),
)


class TrackModel(CarriedModel):
    """The scripts of the pyfuncs that versions 0.1.0 and 0.2.0 stored import this name from the installed pedcast."""

    entry = "TrackModel"


class TrackPredictor:
    """What a pyfunc does, in the copy of the source that it carries."""

    def load_context(self, context: Any) -> None:
        # Whoever loads a pyfunc has chosen to run its code: MLflow has just run the script that is stored with it.
        self.forecaster = Forecaster.load(Path(context.artifacts["model"]), trust_code=True)
        # MLflow's server would read the id 007 in a CSV request as 7. A signature can prevent that only by refusing
        # numbers as ids everywhere, so the server is made to hand over each cell as it was written.
        if server := sys.modules.get("mlflow.pyfunc.scoring_server"):
            server.parse_csv_input = _csv_as_text  # type: ignore[attr-defined]

    def predict(self, context: Any, model_input: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        given = DEFAULTS | (params or {})
        reading: dict[str, Any] = {name: given[name] or None for name in ("unit", "columns", "fps", "kinds")}
        try:
            with speaking_to("json"):
                tracks = read_tracks(pd.DataFrame(model_input), **reading)
                options = {"site": given["site_memory"], "targets": given["targets"], "max_gap": given["max_gap"]}
                walls = parse_area(given["walls"]) if given["walls"] else None
                forecasts = predict(tracks, self.forecaster, at=given["at"] or None, walls=walls, **options)
                table = forecasts.table(given.get("paths"))
        except UserError as error:
            raise MlflowException(str(error), BAD_REQUEST) from None
        # The answer can only be a table, so its first row carries the notes.
        notes = "; ".join(forecasts.notes[ROUTINE_NOTES:])
        return table.assign(notes=[notes, *[""] * (len(table) - 1)]) if notes else table


def _csv_as_text(csv_input: Any, schema: Schema | None = None) -> pd.DataFrame:
    try:
        return pd.read_csv(csv_input, dtype=str, keep_default_na=False)
    except ValueError as error:
        raise MlflowException(f"The request is not a CSV table: {error}", BAD_REQUEST) from None


def _signature(paths: int) -> ModelSignature:
    required = [ColSpec(AnyType(), name) for name in ("id", "time", "x", "y")]
    optional = [ColSpec(AnyType(), name, required=False) for name in OTHER_COLUMNS]
    types = {"id": "string", "step": "long", "kind": "string"}
    outputs = [ColSpec(types.get(name, "double"), name) for name in column_names("time", paths)]
    notes = ColSpec("string", "notes", required=False)
    words = {str: "string", bool: "boolean", float: "double", int: "long"}
    options = [ParamSpec(name, words[type(value)], value) for name, value in (DEFAULTS | {"paths": paths}).items()]
    return ModelSignature(Schema([*required, *optional]), Schema([*outputs, notes]), ParamSchema(options))


def save_pyfunc(folder: Path, target: Path) -> None:
    """Write a pyfunc from code, with no pickle. It carries pedcast's source, so that no upgrade changes it."""
    with tempfile.TemporaryDirectory() as name:
        script, model, code = (Path(name, part) for part in ("track_model.py", "model", CARRIED))
        loader = Path(__file__).with_name("carried_source.py").read_text(encoding="utf-8")
        write_text(script, f"{loader}\n\nimport mlflow\n\nmlflow.models.set_model(CarriedModel())\n")
        model.mkdir()
        for file in (*PORTABLE, *[CODE] * (folder / CODE).exists()):
            shutil.copyfile(folder / file, model / file)
        shutil.copytree(
            Path(__file__).parents[1], code / "pedcast", ignore=shutil.ignore_patterns("shipped", "cli", "__pycache__")
        )
        save_model(
            target,
            python_model=str(script),
            artifacts={"model": str(model)},
            code_paths=[str(code)],
            signature=_signature(protocol_of(read_config(folder)).paths),
            # Inferred requirements would name a local build such as 2.13.0+cpu, which pip cannot find.
            pip_requirements=[f"{package}=={version(package).partition('+')[0]}" for package in NEEDS],
        )

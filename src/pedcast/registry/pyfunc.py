"""A model as an MLflow pyfunc: a table of tracks in, a table of forecasts out.

Stored models name `pedcast.registry.pyfunc.TrackModel`, so that name must stay.
"""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.protos.databricks_pb2 import BAD_REQUEST
from mlflow.pyfunc import save_model
from mlflow.pyfunc.model import PythonModel
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema
from mlflow.types.schema import AnyType

from pedcast.data.io.read import read_tracks
from pedcast.errors import UserError
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.predict import predict
from pedcast.inference.track_forecasts import column_names
from pedcast.models.folder import CODE, PORTABLE, protocol_of, read_config

SCRIPT = """\
import sys
from pathlib import Path

import mlflow

# The source that this model carries goes last, so that an installed pedcast is the one that is used.
sys.path += [str(Path(folder, "carried")) for folder in sys.path if Path(folder, "carried/pedcast").is_dir()]

from pedcast.registry.pyfunc import TrackModel

mlflow.models.set_model(TrackModel())
"""
NEEDS = ("filelock", "mlflow", "numpy", "pandas", "pandera", "pyarrow", "safetensors", "scipy", "shapely", "torch")


class TrackModel(PythonModel):
    def load_context(self, context: Any) -> None:
        # Whoever loads a pyfunc has chosen to run its code: MLflow has just run the script that is stored with it.
        self.forecaster = Forecaster.load(Path(context.artifacts["model"]), trust_code=True)

    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]  # MLflow acts on type hints
        params = params or {}
        try:
            tracks = read_tracks(pd.DataFrame(model_input))
            # As in a stream, a lone last row is a newcomer, and nobody is there to be asked whether it is a stray.
            at = params.get("at") or tracks.end
            forecasts = predict(tracks, self.forecaster, at=at, site=params.get("site_memory", True))
            return forecasts.table(params.get("paths"))
        except UserError as error:
            raise MlflowException(str(error), BAD_REQUEST) from None


def save_pyfunc(folder: Path, target: Path) -> None:
    """Write a pyfunc from code, with no pickle. It carries pedcast's source, so that it serves where that is absent."""
    inputs = Schema([ColSpec(AnyType(), "id"), *(ColSpec(AnyType(), name) for name in ("time", "x", "y"))])
    paths = protocol_of(read_config(folder)).paths
    kinds = {"id": "string", "step": "long"}
    outputs = Schema([ColSpec(kinds.get(name, "double"), name) for name in column_names("time", paths)])
    given = (("at", "string", ""), ("site_memory", "boolean", True), ("paths", "long", paths))
    options = ParamSchema([ParamSpec(*option) for option in given])
    with tempfile.TemporaryDirectory() as name:
        script, model, code = (Path(name, part) for part in ("track_model.py", "model", "carried"))
        script.write_text(SCRIPT)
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
            signature=ModelSignature(inputs, outputs, options),
            # Inferred requirements would name a local build such as 2.13.0+cpu, which pip cannot find.
            pip_requirements=[f"{package}=={version(package).partition('+')[0]}" for package in NEEDS],
        )

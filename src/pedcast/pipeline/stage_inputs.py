"""Small files that stand for the stages' code and parameters. DVC reruns a stage when one that it lists changes."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models import search_project_folder
from pedcast.pipeline.params import Params
from pedcast.utils.code_hash import code_hashes
from pedcast.utils.files import write_json, write_text

# The modules that each stage starts from. Training has a file for each model instead.
STAGE_MODULES = {
    "validate": ["pedcast.pipeline.validate"],
    "graphs": ["pedcast.pipeline.graphs"],
    "evaluate": ["pedcast.pipeline.evaluate"],
    "report": ["pedcast.pipeline.report"],
    "sweep": ["pedcast.sweep.plan", "pedcast.sweep.summary"],
}


def write_stage_inputs(params: Params) -> None:
    """Write a file for each stage's code, and one for each parameter's value."""
    folder = params.layout.folder("code")
    for stage, modules in STAGE_MODULES.items():
        write_code_hashes(folder / "stages" / f"{stage}.json", modules)
    for key, value in _values(params).items():
        write_text(folder / "params" / f"{key}.json", json.dumps(value, indent=2, sort_keys=True, default=str) + "\n")


def write_code_hashes(path: Path, modules: Sequence[str]) -> None:
    """Write the hashes of these modules, which may be in the current folder, and of all that they import."""
    search_project_folder()
    hashes = code_hashes(*modules)
    if missing := [name for name in modules if name not in hashes]:
        raise UserError(f"There is no module {', '.join(missing)} in pedcast or in this folder. Check its name.")
    write_json(path, hashes)


def _values(params: Params) -> dict[str, object]:
    """The values in force, after `extends` and the defaults, by the keys that dvc.yaml lists under `params`."""
    values = asdict(params)
    models, dataset = values.pop("models"), values.pop("datasets")[params.dataset]
    del values["device"], values["mirror"]  # they differ between machines, and change no result
    return {
        **values,
        **{f"models.{name}": models[name] for name in params.run.models},
        f"datasets.{params.dataset}": dataset,
        **{f"datasets.{params.dataset}.splits.{name}": dataset["splits"][name] for name in params.run.splits},
    }

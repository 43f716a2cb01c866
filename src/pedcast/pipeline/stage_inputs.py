"""Small files that stand for the stages' code and parameters. DVC reruns a stage when one that it lists changes."""

import json
from dataclasses import asdict

from pedcast.pipeline.params import Params
from pedcast.utils.files import write_text


def write_stage_inputs(params: Params) -> None:
    """Write a file for each parameter's value."""
    folder = params.layout.folder("code")
    for key, value in _values(params).items():
        write_text(folder / "params" / f"{key}.json", json.dumps(value, indent=2, sort_keys=True, default=str) + "\n")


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

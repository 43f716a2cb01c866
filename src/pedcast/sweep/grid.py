"""A grid file, checked and expanded into training jobs."""

import json
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from pedcast.errors import UserError
from pedcast.pipeline.params import Name, Params, checked, read_yaml
from pedcast.protocol import Protocol
from pedcast.training.job import Job
from pedcast.utils.settings import Settings

Splits = Annotated[list[str], Field(min_length=1)]
WINDOW_SETTINGS = ("protocol.step", "protocol.observed", "protocol.horizon")  # the graphs stage cuts windows by these


@dataclass(frozen=True)
class Study(Settings):
    """One entry of a grid file: a model, its fixed settings, and the values of those that vary."""

    model: str
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(min_length=1)] | None = None
    splits: Splits | None = None
    set: dict[str, Any] = field(default_factory=dict)
    vary: dict[str, Annotated[list[Any], Field(min_length=1)]] = field(default_factory=dict)


@dataclass(frozen=True)
class Grid(Settings):
    studies: Annotated[dict[Name, Study], Field(min_length=1)]
    splits: Splits | None = None


@dataclass(frozen=True)
class Variant:
    """One point of a study's grid, with a job for each split and seed."""

    study: str
    model: str
    settings: dict[str, Any]  # the varied ones
    jobs: list[Job]

    def name(self, job: Job) -> str:
        varied = [f"{name}={format_value(value)}" for name, value in self.settings.items()]
        return " ".join([self.study, *varied, job.split, f"seed {job.seed}"])


def format_value(value: Any) -> str:
    """A setting's value as a grid file would have it."""
    return value if isinstance(value, str) else json.dumps(value)


def load_grid(path: Path, params: Params) -> list[Variant]:
    """Every variant of the file's studies, or one error that names each faulty study."""
    grid, variants, faults = checked(Grid, read_yaml(path), ""), [], []
    tested = [split for split in params.run.splits if params.data.splits[split]]
    for name, study in grid.studies.items():
        try:
            variants += _variants(name, study, study.splits or grid.splits or tested, params)
        except UserError as error:
            faults += [f"studies.{name}: {line}" for line in str(error).splitlines()]
    if faults:
        raise UserError("\n".join(faults))
    return variants


def _variants(name: str, study: Study, splits: list[str], params: Params) -> list[Variant]:
    if not splits:
        raise UserError("None of run.splits has test recordings. Name the splits in the grid file.")
    seeds, variants = study.seeds or [params.seed], []
    lists: dict[str, list[Any]] = {"seeds": seeds, "splits": splits, **study.vary}
    for what, values in lists.items():
        if repeated := [value for index, value in enumerate(values) if value in values[:index]]:
            raise UserError(f"{what} has {repeated[0]} twice. Give each value once.")
    params.job(study.model, splits[0])
    for point in product(*study.vary.values()):
        varied = dict(zip(study.vary, point, strict=True))
        changed = _with_settings(params, study.model, [*study.set.items(), *varied.items()])
        jobs = [replace(job, seed=seed) for job in (changed.job(study.model, s) for s in splits) for seed in seeds]
        variants.append(Variant(name, study.model, varied, jobs))
    return variants


def _with_settings(params: Params, model: str, settings: list[tuple[str, Any]]) -> Params:
    """The parameters with these (dotted name, value) pairs applied in order."""
    # YAML anchors share one object between blocks, so everything is copied before it is changed.
    own = params.models[model]
    blocks: dict[str, Any] = deepcopy(
        {"network": own.network, "training": own.training, "vision": params.vision, "protocol": asdict(params.protocol)}
    )
    for dotted, value in settings:
        if dotted in WINDOW_SETTINGS:
            raise UserError(
                f"A sweep cannot change {dotted}, since its jobs share the windows in data/graphs. "
                f"Use dvc exp run -S {dotted}={format_value(value)}, or set it in the parameters and run dvc repro."
            )
        if "." not in dotted or dotted.partition(".")[0] not in blocks:
            raise UserError(f"{dotted} is not a setting. Each starts with network., training., vision. or protocol.")
        *path, last = dotted.split(".")
        block = blocks
        for part in path:
            block = block.setdefault(part, {})
            if not isinstance(block, dict):
                raise UserError(f"{dotted} is not a setting: {part} is one value, with no settings under it.")
        block[last] = deepcopy(value)
    models = params.models | {model: replace(own, network=blocks["network"], training=blocks["training"])}
    protocol = checked(Protocol, blocks["protocol"], "protocol")
    return replace(params, models=models, vision=blocks["vision"], protocol=protocol)

"""params.yaml, checked on entry. The models' blocks need torch, so they are checked only when a job is made."""

import difflib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

import yaml
from pydantic import Field, PositiveFloat, StringConstraints, TypeAdapter, ValidationError

from pedcast.data.download.fetch import Pin, Sources
from pedcast.data.limits import LARGEST_MAX_GAP, MAX_GAP
from pedcast.errors import UserError
from pedcast.models import MODELS, model_class
from pedcast.pipeline.own_files import matching_files, recording_name
from pedcast.protocol import Protocol
from pedcast.registry.gate_rules import MIN_PEOPLE, GateRules
from pedcast.utils.project import Layout, root
from pedcast.utils.settings import DEVICES, Settings

if TYPE_CHECKING:
    from pedcast.scenes.ovd import OVDConfig
    from pedcast.training.job import Job

T = TypeVar("T")
NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"  # it becomes part of paths, stage names and MLflow queries
Name = Annotated[str, StringConstraints(pattern=NAME)]
Address = Annotated[str, StringConstraints(pattern=r"^\w+(\.\w+)*:\w+$")]
Metric = Literal["min_ade", "min_fde", "ade", "fde"]


@dataclass(frozen=True)
class Reading(Settings):
    """The options of `read_tracks`."""

    fps: float | None = None
    unit: str | None = None
    scale: float | None = None
    homography: str | None = None  # a file beside the recordings
    format: str | None = None
    columns: str | None = None
    kinds: str | dict[str | int, str] | None = None
    strict: bool = True


@dataclass(frozen=True)
class Simulation(Settings):
    seed: int
    seconds: float
    people: int = 12


@dataclass(frozen=True)
class Site(Settings):
    """A place with one or more recordings, which are used whole in one role and reported together."""

    role: Literal["train", "validate", "test"]
    reading: Reading | None = None  # in place of the dataset's
    every: Annotated[int, Field(ge=1)] = 1  # keeps one window in so many; site memory still holds every track


@dataclass(frozen=True)
class RecordingParams(Settings):
    site: Name | None = None  # one of the dataset's sites
    file: str | None = None  # by default its name with .txt
    pattern: str | None = None  # such as week-*.csv, in place of `file`: each of the user's files is a recording
    sha256: str | None = None  # pinned files are fetched; the others are the user's own
    url: str | None = None  # of a pinned file that is not at the dataset's sources
    mirror_path: str | None = None  # from the mirror's top folder; by default <dataset>/<file>
    others: list[str] = field(default_factory=list)  # more files of this recording, such as its vehicles; read alike
    simulate: Simulation | None = None
    validation_from: float | str | None = None  # in the file's own time; by default the last fifth of its rows
    reading: Reading | None = None  # in place of its site's or the dataset's
    walls: str | None = None  # a file beside the recordings, or in the project; see docs/walls.md
    pixel: PositiveFloat | None = None  # metres; with it, errors are also reported in pixels

    def __post_init__(self) -> None:
        if self.pin() is None and (self.url or self.mirror_path):
            raise ValueError("url and mirror_path need the file's sha256")
        if self.site and self.validation_from is not None:
            raise ValueError("a site's recordings are used whole in its role, so take out validation_from")

    def pin(self) -> Pin | None:
        return Pin(self.sha256, self.url, self.mirror_path) if self.sha256 else None


@dataclass(frozen=True)
class Dataset(Settings):
    recordings: dict[Name, RecordingParams]
    splits: dict[Name, list[str]]  # the recordings that each split tests on; it trains on the others
    reading: Reading = Reading()
    sites: dict[Name, Site] = field(default_factory=dict)
    sources: Sources = field(default_factory=Sources)
    files: dict[str, Pin] = field(default_factory=dict)  # further files to fetch, such as a homography or a map
    windows: Literal["standard", "all"] = "standard"  # the rule of the headline scores
    clean: bool = True  # a benchmark's tracks are taken as they are published
    max_gap: Annotated[float, Field(ge=0, le=LARGEST_MAX_GAP)] = MAX_GAP  # seconds that an occluded person stays

    def __post_init__(self) -> None:
        for split, tested in self.splits.items():
            if unknown := set(tested) - set(self.recordings):
                raise ValueError(f"the split {split} names {', '.join(sorted(unknown))}, which is not a recording")
            if set(tested) == set(self.recordings):
                raise ValueError(f"the split {split} leaves no recording to train on")
        if len({recording.pixel is None for recording in self.recordings.values()}) > 1:
            raise ValueError("pixel must be given for every recording, or for none")
        for name, recording in self.recordings.items():
            if recording.site and recording.site not in self.sites:
                raise ValueError(f"the recording {name} names the site {recording.site}, which is not among sites")
            for split, tested in self.splits.items():
                if (site := self.site(name)) and (site.role == "test") != (name in tested):
                    verb = "must" if site.role == "test" else "may not"
                    raise ValueError(f"the split {split} {verb} list {name}, whose site has the role {site.role}")

    def site(self, name: str) -> Site | None:
        return self.sites.get(self.recordings[name].site or "")

    def held_out_sites(self) -> dict[str, list[str]]:
        """The recordings of each validate and test site."""
        names = {site: [name for name, one in self.recordings.items() if one.site == site] for site in self.sites}
        return {site: own for site, own in names.items() if own and self.sites[site].role != "train"}

    def reading_of(self, name: str) -> Reading:
        site = self.site(name)
        return self.recordings[name].reading or (site.reading if site else None) or self.reading

    @property
    def test_splits(self) -> list[str]:
        return [split for split, tested in self.splits.items() if tested]

    def file(self, name: str) -> str:
        return self.recordings[name].file or f"{name}.txt"

    def named_files(self) -> set[str]:
        """Every file that these parameters name: the recordings, and those beside them such as a homography."""
        recordings = self.recordings.values()
        readings = [self.reading, *(recording.reading for recording in recordings if recording.reading)]
        beside = [*(recording.walls for recording in recordings), *(reading.homography for reading in readings)]
        files = [self.file(name) for name, one in self.recordings.items() if one.file or not one.pattern]
        return {*files, *self.files, *filter(None, beside)}

    def copied_walls(self, name: str) -> str:
        """The name beside the recordings that fetch gives to a walls file from the project."""
        return f"{name}.walls{Path(self.recordings[name].walls or '').suffix}"

    def trained_on(self, split: str) -> list[str]:
        """The recordings that a split trains and validates on."""
        return sorted(set(self.recordings) - set(self.splits[split]))


@dataclass(frozen=True)
class Run(Settings):
    models: list[str]
    splits: list[str]


@dataclass(frozen=True)
class ModelParams(Settings):
    network: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    # "module:Class", for a model from outside pedcast
    outside_class: Annotated[Address | None, Field(alias="class")] = None
    start: str | None = None  # "champion", or a trained model's reference: it is fine-tuned


@dataclass(frozen=True)
class Promotion(Settings):
    metric: Metric = "min_ade"
    min_people: Annotated[int, Field(ge=MIN_PEOPLE)] = MIN_PEOPLE


@dataclass(frozen=True)
class Params(Settings):
    dataset: Name
    run: Run
    datasets: dict[Name, Dataset]
    models: dict[Name, ModelParams]
    protocol: Protocol = Protocol()
    vision: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    device: Annotated[str, StringConstraints(pattern=DEVICES)] = "auto"
    mirror: str | None = None
    promotion: Promotion = Promotion()
    results: Name | None = None

    def __post_init__(self) -> None:
        _require_key(self.dataset, self.datasets, "datasets")
        for model in self.run.models:
            _require_key(model, self.models, "models")
        for split in self.run.splits:
            _require_key(split, self.data.splits, f"datasets.{self.dataset}.splits")
        if names_the_benchmark(self.dataset) and self.simulated:
            raise ValueError("a simulated crowd may not carry ETH/UCY's name")

    @property
    def data(self) -> Dataset:
        """The dataset in use."""
        return self.datasets[self.dataset]

    @property
    def simulated(self) -> bool:
        return any(recording.simulate for recording in self.data.recordings.values())

    @property
    def layout(self) -> Layout:
        return Layout(self.dataset, self.results)

    @property
    def gate_rules(self) -> GateRules:
        """Naming an outside class in the parameters allows the code of its versions to run."""
        classes = frozenset(block.outside_class for block in self.models.values() if block.outside_class)
        return GateRules(self.promotion.metric, self.promotion.min_people, classes)

    def checked_vision(self) -> "OVDConfig":
        from pedcast.scenes.ovd import OVDConfig

        return checked(OVDConfig, self.vision, "vision")

    def job(self, model: str, split: str) -> "Job":
        """The checked training job for a model and a split."""
        from pedcast.training.job import Job
        from pedcast.training.settings import Training

        _require_key(model, self.models, "models")
        _require_key(split, self.data.splits, f"datasets.{self.dataset}.splits")
        block = self.models[model]
        if block.outside_class and model in MODELS:
            raise UserError(f"{model} is one of pedcast's own models. Give {block.outside_class} another name.")
        network = checked(model_class(block.outside_class or model).Network, block.network, f"models.{model}.network")
        training = checked(Training, block.training, f"models.{model}.training")
        return Job(
            model,
            self.dataset,
            split,
            self.seed,
            network,
            self.checked_vision(),
            training,
            self.protocol,
            block.outside_class,
        )


def names_the_benchmark(dataset: str) -> bool:
    """True if a dataset's name would be taken for ETH/UCY's."""
    return "ethucy" in "".join(filter(str.isalpha, dataset.lower()))


def read_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except FileNotFoundError:
        raise UserError(f"There is no {path} here. Run this from the project's folder, or give its path.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def load_params(path: Path) -> Params:
    params = checked(Params, _read_with_extends(path), "")
    if not any(recording.pattern for recording in params.data.recordings.values()):
        return params
    return replace(params, datasets=params.datasets | {params.dataset: _expand_patterns(params.data, params.layout)})


def _expand_patterns(data: Dataset, layout: Layout) -> Dataset:
    """The dataset with a recording for each file that a pattern matches, unless the parameters name that file."""
    recordings = {name: recording for name, recording in data.recordings.items() if not recording.pattern}
    members, named = {name: [name] for name in recordings}, data.named_files()
    for key, recording in data.recordings.items():
        if recording.pattern:
            if recording.file or recording.sha256 or recording.simulate:
                raise UserError(f"The recording {key} has a pattern, so it cannot have file, sha256 or simulate.")
            files = [file for file in matching_files(recording.pattern, layout) if file not in named]
            members[key] = list(map(recording_name, files))
            for name, file in zip(members[key], files, strict=True):
                if name in recordings:
                    raise UserError(f"{file} would be a second recording called {name}. Rename it, or narrow {key}.")
                recordings[name] = replace(recording, file=file)
    splits = {split: [name for key in tested for name in members[key]] for split, tested in data.splits.items()}
    try:
        return replace(data, recordings=recordings, splits=splits)
    except ValueError as error:
        raise UserError(f"With the files that the patterns match, {error}.") from None


def _read_with_extends(path: Path, *by: Path) -> Any:
    """A file's contents. `extends` names a file, from this one's folder, that fills in its first two levels of keys."""
    if path.resolve() in by:
        raise UserError(f"{path} extends itself. Take extends out of one of the files.")
    written = read_yaml(path)
    if not (isinstance(written, dict) and "extends" in written):
        return written
    base = path.parent / checked(str, written.pop("extends"), "extends")
    merged = checked(dict[str, Any], _read_with_extends(base, *by, path.resolve()), str(base))
    for key, value in written.items():
        merged[key] = merged[key] | value if isinstance(merged.get(key), dict) and isinstance(value, dict) else value
    return merged


def project_gate_rules(metric: str | None = None) -> GateRules:
    """The gate's rules in the project's params.yaml, or outside a project the defaults. `metric` overrides theirs."""
    path = root() / "params.yaml"
    written = _read_with_extends(path) if path.is_file() else None
    # Only these two blocks are checked, since the file may be another program's.
    written = written if isinstance(written, dict) else {}
    promotion = checked(Promotion, written.get("promotion", {}), "promotion")
    promotion = checked(Promotion, vars(promotion) | {"metric": metric}, "") if metric else promotion
    blocks = written["models"].values() if isinstance(written.get("models"), dict) else []
    classes = frozenset(str(block["class"]) for block in blocks if isinstance(block, dict) and "class" in block)
    return GateRules(promotion.metric, promotion.min_people, classes)


def checked(kind: type[T], value: Any, where: str) -> T:
    """`value` as the dataclass `kind`, or one message that names every wrong parameter."""
    adapter = TypeAdapter(kind)
    try:
        return adapter.validate_python(value)
    except ValidationError as error:
        schema = adapter.json_schema()
        known = {name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", {})}
        faults = []
        for fault in error.errors():
            name = ".".join(filter(None, [where, *map(str, fault["loc"])])) or "the parameters"
            if fault["type"] == "unexpected_keyword_argument":
                close = difflib.get_close_matches(str(fault["loc"][-1]), known, n=1)
                faults.append(f"{name} is not a parameter." + "".join(f" Did you mean {word}?" for word in close))
            else:
                faults.append(f"{name}: {fault['msg'].removeprefix('Value error, ')}")
        raise UserError("\n".join(faults)) from None


def _require_key(name: str, known: dict[str, Any], where: str) -> None:
    if name not in known:
        raise UserError(f"{name!r} is not among {where}, which has {', '.join(known)}.")

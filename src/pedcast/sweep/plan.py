"""Gives each job a key, a hash of its settings, data and code, and finds the jobs that are not finished."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.folder import HISTORY
from pedcast.pipeline.evaluate import scoring
from pedcast.pipeline.params import Params
from pedcast.pipeline.train import recordings
from pedcast.scenes.splits import split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import Need
from pedcast.sweep.grid import Variant
from pedcast.sweep.results import job_folder, job_scores
from pedcast.sweep.task import ModelFiles, SharedData, Task, load_job_model, read_files
from pedcast.training.job import Job, job_key
from pedcast.utils.code_hash import code_hashes
from pedcast.utils.files import digest, read_json, short_hash


@dataclass(frozen=True)
class Plan:
    keys: list[list[str]]  # of each variant's jobs
    labels: dict[str, tuple[str, str]]  # each key's study and name, from the first variant that has it
    tasks: list[Task]  # the unfinished jobs, longest first
    data: SharedData


@dataclass(frozen=True)
class SplitInfo:
    hashes: dict[str, str]  # of its training and validation parts
    people: int  # rows of training windows
    windows: int


def make_plan(params: Params, variants: Sequence[Variant]) -> Plan:
    """Load the recordings, work out every job's key, and make a task of each job that has no current scores."""
    code = {variant.model: variant.jobs[0].code_hashes() for variant in variants}
    # Stored edges fit only the vision that they were built with, which the files do not record.
    needs: set[Need] = {need for one in variants for need in one.jobs[0].model_class.needs if need != "edges"}
    names = list(params.data.recordings)
    data = SharedData(dict(zip(names, recordings(params, names, needs), strict=True)))
    splits = {split: _split_info(params, data, split) for split in {job.split for one in variants for job in one.jobs}}
    # A training's own key leaves out the stored graphs, and the worker's code that prepares them.
    stored = {name: digest(params.layout.recording(name)) for name in names}
    worker = code_hashes(Task.__module__)[Task.__module__]
    keys: list[list[str]] = []
    labels, waiting = {}, []
    for variant in variants:
        keys.append([])
        for job in variant.jobs:
            info = splits[job.split]
            training = job_key(job.config(info.hashes), code[job.model])
            rules = scoring(params.data, job.split)
            parts = params.data.trained_on(job.split), params.data.splits[job.split]
            files = [[stored[name] for name in part] for part in parts]
            keys[-1].append(key := short_hash([training, files, worker, repr(rules)]))
            if key in labels:
                continue
            labels[key] = variant.study, variant.name(job)
            if job_scores(job.dataset, key) is None:
                pipeline = params.layout.model(job.model, job.split)
                trained = _trained_model(job, job_folder(job.dataset, key)) or _trained_model(job, pipeline, training)
                task = Task(key, job, *parts, params.device, rules, trained)
                waiting.append((0 if trained else _estimated_cost(job, info), task))
    return Plan(keys, labels, [task for _, task in sorted(waiting, key=lambda pair: -pair[0])], data)


def _split_info(params: Params, data: SharedData, name: str) -> SplitInfo:
    split = split_in_time([data.recordings[one] for one in params.data.trained_on(name)])
    hashes = {"train": data_hash(split.train), "validation": data_hash(split.validation)}
    return SplitInfo(hashes, len(split.train), len(split.train.batch.sizes()))


def _trained_model(job: Job, folder: Path, training: str | None = None) -> ModelFiles:
    """The folder's files if its model loads and, where `training` is given, was trained under that key."""
    with suppress(UserError, OSError, ValueError, KeyError):
        if training in (None, read_json(folder / HISTORY)["job"]) and load_job_model(job, folder).fingerprint:
            return read_files(folder)
    return {}


def _estimated_cost(job: Job, info: SplitInfo) -> float:
    """A rough rank of training time: the people passed through the network, weighted by its size."""
    cls, settings = job.model_class, job.training
    people: float = info.people * (1 + len(settings.augmentation.replay))
    if settings.steps_per_epoch:
        drawn = settings.steps_per_epoch * settings.batch_size
        people = drawn if cls.trains_on_people else drawn * info.people / max(info.windows, 1)
    # Small networks are bound by the cost of each call, so time grows more slowly than the weights.
    return settings.epochs * people * cls(job.network, job.vision, job.protocol).size ** 0.5

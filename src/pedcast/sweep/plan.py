"""Naming each job by all that it rests on, and finding what is left to do."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.folder import HISTORY
from pedcast.models.saved import load_model
from pedcast.pipeline.evaluate import scoring
from pedcast.pipeline.params import Params
from pedcast.pipeline.train import recordings
from pedcast.scenes.splits import split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import Need
from pedcast.sweep.grid import Variant
from pedcast.sweep.results import job_folder, job_scores
from pedcast.sweep.work import Data, Files, Task, read_files
from pedcast.training.job import Job, job_key
from pedcast.utils.files import read_json, short_hash


@dataclass(frozen=True)
class Plan:
    keys: list[list[str]]  # of each variant's jobs
    labels: dict[str, tuple[str, str]]  # each key's study and name, from the first variant that has it
    tasks: list[Task]  # the unfinished jobs, longest first
    data: Data


@dataclass(frozen=True)
class SplitFacts:
    hashes: dict[str, str]  # of its training and validation parts
    tested: list[str]  # the hashes of its test recordings
    people: int  # rows of training windows
    windows: int


def make_plan(params: Params, variants: Sequence[Variant]) -> Plan:
    code = {variant.model: variant.jobs[0].code_hashes() for variant in variants}
    # Stored edges fit only the vision that they were built with, which the files do not record.
    needs: set[Need] = {need for one in variants for need in one.jobs[0].model_class.needs if need != "edges"}
    names = list(params.data.recordings)
    data = Data(dict(zip(names, recordings(params, names, needs), strict=True)))
    splits = {split: _facts(params, data, split) for split in {job.split for one in variants for job in one.jobs}}
    keys: list[list[str]] = []
    labels, waiting = {}, []
    for variant in variants:
        keys.append([])
        for job in variant.jobs:
            facts = splits[job.split]
            training = job_key(job.config(facts.hashes), code[job.model])
            rules = scoring(params.data, job.split)
            keys[-1].append(key := short_hash([training, facts.tested, repr(rules)]))
            if key in labels:
                continue
            labels[key] = variant.study, variant.name(job)
            if job_scores(job.dataset, key) is None:
                pipeline = params.layout.model(job.model, job.split)
                trained = _trained(job_folder(job.dataset, key)) or _trained(pipeline, training)
                parts = params.data.trained_on(job.split), params.data.splits[job.split]
                task = Task(key, job, *parts, params.device, rules, trained)
                waiting.append((0 if trained else _effort(job, facts), task))
    return Plan(keys, labels, [task for _, task in sorted(waiting, key=lambda pair: -pair[0])], data)


def _facts(params: Params, data: Data, name: str) -> SplitFacts:
    split = split_in_time([data.recordings[one] for one in params.data.trained_on(name)])
    hashes = {"train": data_hash(split.train), "validation": data_hash(split.validation)}
    tested = [data_hash(data.recordings[one].windows) for one in params.data.splits[name]]
    return SplitFacts(hashes, tested, len(split.train), len(split.train.batch.sizes()))


def _trained(folder: Path, training: str | None = None) -> Files:
    """The folder's model if it is finished and sound, and from the training named, if one is."""
    with suppress(UserError, OSError, ValueError, KeyError):
        if training in (None, read_json(folder / HISTORY)["job"]) and load_model(folder).fingerprint:
            return read_files(folder)
    return {}


def _effort(job: Job, facts: SplitFacts) -> float:
    """A rough rank of training time: the people passed through the network, weighted by its size."""
    kind, settings = job.model_class, job.training
    people: float = facts.people * (1 + len(settings.augmentation.replay))
    if settings.steps_per_epoch:
        drawn = settings.steps_per_epoch * settings.batch_size
        people = drawn if kind.trains_on_people else drawn * facts.people / max(facts.windows, 1)
    # Small networks are bound by the cost of each call, so time grows more slowly than the weights.
    return settings.epochs * people * kind(job.network, job.vision, job.protocol).size ** 0.5

"""The one job function: train and score. It reads no file of the project, so it runs the same on any machine."""

import io
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from pedcast.errors import UserError
from pedcast.evaluation.metrics import Scoring, score_rows
from pedcast.models.folder import VALIDATION, fingerprint
from pedcast.models.saved import load_model
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import Need, add_graphs, drop_context, join_windows
from pedcast.training.job import Job, run_job

Files = dict[str, bytes]  # a model's folder


@dataclass(frozen=True)
class Task:
    key: str
    job: Job
    trained_on: Sequence[str]
    tested_on: Sequence[str]
    device: str
    scoring: Mapping[str, Scoring]  # by part
    trained: Files = field(default_factory=dict)  # the finished model, if it only needs scoring


@dataclass(frozen=True)
class Outcome:
    key: str
    files: Files = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Data:
    """The recordings that a worker keeps for all its jobs, without edges, which depend on a job's `vision`."""

    recordings: Mapping[str, Recording]

    def take(self, names: Sequence[str], needs: Collection[Need], vision: OVDConfig) -> list[Recording]:
        found = [_with_edges(self, name, vision) if "edges" in needs else self.recordings[name] for name in names]
        return [replace(one, windows=drop_context(one.windows, needs)) for one in found]


def work(task: Task, data: Data, checkpoints: Path | None = None) -> Outcome:
    """A job's model and scores, or why it failed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # sums then run in one order, however many workers there are
    try:
        # The progress bars of many workers would garble each other.
        with tempfile.TemporaryDirectory() as scratch, redirect_stderr(io.StringIO()):
            return _train_and_score(task, data, Path(scratch), checkpoints)
    except Exception as error:
        return Outcome(task.key, error=str(error) if isinstance(error, UserError) else repr(error))
    finally:
        torch.set_num_threads(threads)


def read_files(folder: Path) -> Files:
    """A model's folder without its validation windows, which are most of its size."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file() and path.name != VALIDATION}


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _train_and_score(task: Task, data: Data, folder: Path, checkpoints: Path | None) -> Outcome:
    job, needs = task.job, task.job.model_class.needs
    split = split_in_time(data.take(task.trained_on, needs, job.vision))
    if task.trained:
        write_files(folder, task.trained)
    else:
        run_job(job, split, folder, task.device, checkpoints)
    model, parts = load_model(folder).model, {"validation": split.validation}
    if task.tested_on:
        parts["test"] = join_windows([one.windows for one in data.take(task.tested_on, needs, job.vision)])
    size = {"parameters": model.size}
    scores = {
        part: {row: values | size for row, values in score_rows(job.model, model, windows, task.scoring[part]).items()}
        for part, windows in parts.items()
    }
    return Outcome(task.key, read_files(folder), {"model": fingerprint(folder)} | scores)


@lru_cache(maxsize=32)
def _with_edges(data: Data, name: str, vision: OVDConfig) -> Recording:
    recording = data.recordings[name]
    windows = replace(
        recording.windows, batch=add_graphs(recording.windows.batch, ["edges"], vision, recording.windows.protocol)
    )
    return replace(recording, windows=windows)

"""What a worker does for one job: train and score. It reads no project file, so it runs the same on any machine."""

import io
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch

from pedcast.errors import UserError
from pedcast.evaluation.metrics import Scoring, score_rows
from pedcast.models.folder import VALIDATION, fingerprint
from pedcast.models.saved import SavedModel, load_model
from pedcast.models.trust import trusting_code
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import add_graphs, drop_context, join_windows
from pedcast.training.job import Job, run_job

ModelFiles = dict[str, bytes]  # a model's folder: each file's name and content


@dataclass(frozen=True)
class Task:
    """A job, with all that a worker must know to run it."""

    key: str
    job: Job
    trained_on: Sequence[str]
    tested_on: Sequence[str]
    device: str
    scoring: Mapping[str, Scoring]  # by part
    trained: ModelFiles = field(default_factory=dict)  # the finished model, if it only needs scoring


@dataclass(frozen=True)
class TaskResult:
    """A job's model and scores, or its error."""

    key: str
    files: ModelFiles = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True, eq=False)
class SharedData:
    """The recordings that a worker keeps for all its jobs, without edges, which depend on a job's `vision`."""

    recordings: Mapping[str, Recording]

    def take(self, names: Sequence[str], job: Job) -> list[Recording]:
        """These recordings with the graphs that the job's model needs, and with its number of paths."""
        needs = job.model_class.needs
        found = [_with_edges(self, name, job.vision) if "edges" in needs else self.recordings[name] for name in names]
        return [replace(one, windows=replace(drop_context(one.windows, needs), protocol=job.protocol)) for one in found]


def run_task(task: Task, data: SharedData, checkpoints: Path | None = None) -> TaskResult:
    """Train and score one job on one thread. An exception becomes the result's error."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # sums then run in one order, however many workers there are
    try:
        # The progress bars of many workers would garble each other.
        with tempfile.TemporaryDirectory() as scratch, redirect_stderr(io.StringIO()):
            return _train_and_score(task, data, Path(scratch), checkpoints)
    except Exception as error:
        return TaskResult(task.key, error=str(error) if isinstance(error, UserError) else repr(error))
    finally:
        torch.set_num_threads(threads)


def load_job_model(job: Job, folder: Path) -> SavedModel:
    """The model that `job` trained. Naming an outside class in the parameters allows its code to run."""
    with trusting_code(bool(job.outside_class)):
        return load_model(folder)


def read_files(folder: Path) -> ModelFiles:
    """A model's folder without its validation windows, which are most of its size."""
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file() and path.name != VALIDATION}


def write_files(folder: Path, files: ModelFiles) -> None:
    for name, content in files.items():
        (folder / name).write_bytes(content)


def _train_and_score(task: Task, data: SharedData, folder: Path, checkpoints: Path | None) -> TaskResult:
    job = task.job
    split = split_in_time(data.take(task.trained_on, job))
    if task.trained:
        write_files(folder, task.trained)
    else:
        run_job(job, split, folder, task.device, checkpoints)
    model, parts = load_job_model(job, folder).model, {"validation": split.validation}
    if task.tested_on:
        parts["test"] = join_windows([one.windows for one in data.take(task.tested_on, job)])
    size = {"parameters": model.size}
    scores = {
        part: {row: values | size for row, values in score_rows(job.model, model, windows, task.scoring[part]).items()}
        for part, windows in parts.items()
    }
    return TaskResult(task.key, read_files(folder), {"model": fingerprint(folder)} | scores)


@lru_cache(maxsize=32)
def _with_edges(data: SharedData, name: str, vision: OVDConfig) -> Recording:
    recording = data.recordings[name]
    windows = replace(
        recording.windows, batch=add_graphs(recording.windows.batch, ["edges"], vision, recording.windows.protocol)
    )
    return replace(recording, windows=windows)

"""Finished jobs on disk: a folder for each job's key, written atomically."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pedcast.errors import UserError
from pedcast.models.folder import SCORES, scores_are_current
from pedcast.sweep.task import TaskResult, write_files
from pedcast.utils.code_hash import code_hashes
from pedcast.utils.files import SCRATCH, read_json, short_hash, write_json
from pedcast.utils.project import Layout, root

SCORES_FOLDER = "scores"  # inside the model's folder; MLflow logs all that is in it


def job_folder(dataset: str, key: str) -> Path:
    """A finished job's model folder, which `Forecaster.load` takes."""
    return root() / Layout(dataset).folder("sweeps") / key


def job_scores(dataset: str, key: str) -> dict[str, Any] | None:
    """A job's scores file; None if it is unfinished or damaged, or if the code that scored it has changed since."""
    folder, code = job_folder(dataset, key), _scoring_code()
    with suppress(UserError, ValueError, KeyError):
        if scores_are_current(folder, folder / SCORES_FOLDER):
            scores = read_json(folder / SCORES_FOLDER / SCORES)
            return scores if scores["code"] == code else None
    return None


def save(dataset: str, result: TaskResult) -> None:
    """Write a job's model and scores, in place of any that were there."""
    folder = job_folder(dataset, result.key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        write_json(new / SCORES_FOLDER / SCORES, {"code": _scoring_code()} | result.scores)
        write_files(new, result.files)
        with suppress(FileNotFoundError):
            folder.rename(Path(scratch, "old"))
        new.rename(folder)


@cache
def _scoring_code() -> str:
    """One hash of all the code that a worker imports, as it was when the sweep began."""
    return short_hash(code_hashes(TaskResult.__module__))

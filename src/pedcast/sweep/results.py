"""Finished jobs on disk: a folder for each key, which is whole or absent."""

import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pedcast.errors import UserError
from pedcast.evaluation import metrics
from pedcast.models.folder import SCORES, scores_are_current
from pedcast.sweep.work import Outcome, write_files
from pedcast.utils.files import SCRATCH, digest, read_json, write_json
from pedcast.utils.project import Layout, root

SCORED = "scores"  # a folder of its own inside the model's, since MLflow takes a copy of it whole


def job_folder(dataset: str, key: str) -> Path:
    """A finished job's model folder, which `Forecaster.load` takes."""
    return root() / Layout(dataset).folder("sweeps") / key


def job_scores(dataset: str, key: str) -> dict[str, Any] | None:
    """A job's scores file; None if it is unfinished or damaged, or if the metrics' code has changed since."""
    folder = job_folder(dataset, key)
    with suppress(UserError, ValueError, KeyError):
        if scores_are_current(folder, folder / SCORED):
            scores = read_json(folder / SCORED / SCORES)
            return scores if scores["metrics"] == _metrics_code() else None
    return None


def save(dataset: str, outcome: Outcome) -> None:
    folder = job_folder(dataset, outcome.key)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=folder.parent) as scratch:
        new = Path(scratch, "new")
        write_json(new / SCORED / SCORES, {"metrics": _metrics_code()} | outcome.scores)
        write_files(new, outcome.files)
        with suppress(FileNotFoundError):
            folder.rename(Path(scratch, "old"))
        new.rename(folder)


@cache
def _metrics_code() -> str:
    return digest(Path(metrics.__file__))[:16]

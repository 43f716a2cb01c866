"""Logging a model as it trains. MLflow is imported at the first report, and its failure never costs the training."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.folder import fingerprint

PATIENCE = 10  # seconds that a training waits for the store


class LiveLog:
    def __init__(self) -> None:
        self.failed = False

    def __call__(self, folder: Path) -> None:
        from pedcast.registry.runs import log_folder
        from pedcast.registry.store import Busy, open_store

        if self.failed:
            return
        last = fingerprint(folder) is not None
        try:
            with _impatient(), open_store(patience=PATIENCE if last else 0) as store:
                log_folder(store, folder)
        except (UserError, OSError) as error:
            if last or not isinstance(error, Busy):  # otherwise the next report makes up for this one
                self.failed = True
                print(f"\n{error}\nTraining goes on, and is logged when it is registered.", file=sys.stderr)


@contextmanager
def _impatient() -> Iterator[None]:
    """Give up soon on a server that has fallen silent. MLflow takes these settings only from the environment."""
    brief = {"MLFLOW_HTTP_REQUEST_TIMEOUT": str(PATIENCE), "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
    before = {name: os.environ[name] for name in brief if name in os.environ}
    os.environ.update(brief)
    try:
        yield
    finally:
        for name in brief:
            del os.environ[name]
        os.environ.update(before)

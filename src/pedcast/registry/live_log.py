"""Logging a model as it trains. MLflow is imported at the first report, and its failure never stops the training."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.folder import fingerprint

TIMEOUT = 10  # seconds that a training waits for the store


class LiveLog:
    """A training's `report` callback, which logs its folder. After one failure of the store it stops trying."""

    def __init__(self) -> None:
        self.failed = False

    def __call__(self, folder: Path) -> None:
        from pedcast.registry.runs import log_folder
        from pedcast.registry.store import StoreBusy, open_store

        if self.failed:
            return
        finished = fingerprint(folder) is not None
        try:
            with _short_http_timeouts(), open_store(timeout=TIMEOUT if finished else 0) as store:
                log_folder(store, folder)
        except (UserError, OSError) as error:
            if finished or not isinstance(error, StoreBusy):  # otherwise the next report makes up for this one
                self.failed = True
                print(f"\n{error}\nTraining goes on, and is logged when it is registered.", file=sys.stderr)


@contextmanager
def _short_http_timeouts() -> Iterator[None]:
    """Give up soon on a server that has fallen silent. MLflow takes these settings only from the environment."""
    settings = {"MLFLOW_HTTP_REQUEST_TIMEOUT": str(TIMEOUT), "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1"}
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)

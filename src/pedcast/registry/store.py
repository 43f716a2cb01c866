"""Opening the MLflow store: a team's server if MLFLOW_TRACKING_URI is set, otherwise SQLite under mlruns/."""

import logging
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from sqlalchemy import make_url
from sqlalchemy.exc import SQLAlchemyError

from pedcast.errors import UserError
from pedcast.registry.run_locks import dead_writers
from pedcast.utils.files import atomic, short_hash
from pedcast.utils.project import root

ARTIFACTS = "/mlruns/artifacts/"
# MLflow stores absolute paths in these columns.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)
PATIENCE = 300  # seconds that a command waits for its turn at the store
# By the words of the failure, since MLflow passes SQLite's errors on as text.
CURES = {
    "database is locked": "Close the program that is writing to it, and run this again.",
    "disk is full|disk I/O error": "Free some space on its disk, or check the disk, and run this again.",
    "readonly database|unable to open database": "Check that it is still there, and that you have write permission.",
    r"malformed|not a database|duplicate column|table \w+ already exists": (
        "Restore it from a backup, or move it away and run pedcast register to rebuild it."
    ),
    "API request to": "Check the server, or unset MLFLOW_TRACKING_URI to use the project's own store.",
}

logging.getLogger("mlflow.store.db.utils").disabled = True  # it prints the traceback of an error that it also raises


class Busy(UserError):
    """Another of the project's processes has the store."""


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    artifacts: str | None  # None where a server chooses
    writers: Path  # the locks of this project's processes that log to it

    def experiment(self, name: str) -> str:
        """The id of a dataset's experiment, which is made, or brought back from the bin, if need be."""
        found = self.client.get_experiment_by_name(name)
        if found is None:
            return self.client.create_experiment(name, self.artifacts and self.artifacts + name.replace(" ", "-"))
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def runs(self, experiments: list[str], **tags: str) -> list[Run]:
        """The runs with these values of pedcast's tags, newest first."""
        query = " AND ".join(f"tags.`pedcast.{name}` = '{value}'" for name, value in tags.items())
        return every_page(self.client.search_runs, experiments, query) if experiments else []


def every_page(search: Callable[..., Any], *arguments: Any) -> list[Any]:
    found = list(page := search(*arguments))
    while page.token:
        found += (page := search(*arguments, page_token=page.token))
    return found


@contextmanager
def open_store(create: bool = True, patience: float | None = None) -> Iterator[Store]:
    """The store, locked against this project's other processes, with MLflow's errors turned into plain messages."""
    folder, patience = root() / "mlruns", PATIENCE if patience is None else patience
    own = f"sqlite:///{folder / 'mlflow.db'}"
    uri = os.environ.get("MLFLOW_TRACKING_URI") or own
    if uri == own and not (create or (folder / "mlflow.db").exists()):
        raise UserError(f"There is no MLflow store at {folder}/mlflow.db yet. Run dvc repro or pedcast finetune first.")
    if create:
        folder.mkdir(exist_ok=True)
    writable = os.access(folder, os.W_OK)  # a store on a read-only disk can still be read
    try:
        # Two processes that create one database crash in its migration, and two that log one folder make two runs.
        with _turn(folder / ".lock", patience) if writable else nullcontext():
            if uri == own:
                store = _open_own(folder, create)
            else:
                store = Store(MlflowClient(uri), uri, None, folder / "writers" / short_hash(uri))
            if writable:
                _close_abandoned_runs(store)
            yield store
    except (MlflowException, sqlite3.Error, SQLAlchemyError) as error:
        sqlite = re.search(r"\(sqlite3\.\w+\) (.*)", str(error))  # the rest is SQL and advice for programmers
        cause = sqlite[1] if sqlite else str(error)
        cures = [cure for words, cure in CURES.items() if re.search(words, cause)]
        message = "\n".join([f"The MLflow store at {uri} failed: {cause}", *cures])
        raise UserError(re.sub(r"//[^/\s]*@", "//", message)) from error


@contextmanager
def _turn(path: Path, patience: float) -> Iterator[None]:
    lock, holder = FileLock(path), f"Another pedcast process is using the store and holds {path}."
    try:
        try:
            lock.acquire(timeout=min(patience, 1))
        except Timeout:
            if patience <= 1:
                raise
            print(f"{holder} Waiting up to {patience:.0f} s.", file=sys.stderr)
            lock.acquire(timeout=patience)
    except Timeout:
        raise Busy(f"{holder} Let it finish, or end it if it is stuck.") from None
    try:
        yield
    finally:
        lock.release()


def _open_own(folder: Path, create: bool) -> Store:
    database, artifacts = folder / "mlflow.db", folder.parent.as_uri() + ARTIFACTS
    if make_url(uri := f"sqlite:///{database}").database != str(database):  # it would be kept somewhere else
        raise UserError(f"MLflow cannot address {database}. Rename the folder that has ? or % in its name.")
    if create:
        with suppress(OSError):  # a bare `mlflow ui` opens ./mlflow.db; it may be there, or refused
            (folder.parent / "mlflow.db").symlink_to("mlruns/mlflow.db")
    if not database.exists():
        # The journal of a deleted database would be played into the new one.
        (folder / "mlflow.db-journal").unlink(missing_ok=True)
        with atomic(database) as scratch:  # MLflow cannot finish a database that it was killed in making
            MlflowClient(f"sqlite:///{scratch}").search_experiments()
    store = Store(MlflowClient(uri, uri), uri, artifacts, folder / "writers" / "own")
    _follow_move(database, artifacts)
    return store


def _close_abandoned_runs(store: Store) -> None:
    for writer in dead_writers(store.writers):
        experiments = [found.experiment_id for found in every_page(store.client.search_experiments)]
        for run in store.runs(experiments, writer=writer):
            if run.info.status == "RUNNING":
                store.client.set_terminated(run.info.run_id, "KILLED")


def _follow_move(database: Path, artifacts: str) -> None:
    """Point the stored paths at where the project now is."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for table, column in PATH_COLUMNS:
            stale = f"instr({column}, :marker) > 0 AND instr({column}, :new) != 1"
            values = {"marker": ARTIFACTS, "new": artifacts}
            if connection.execute(f"SELECT 1 FROM {table} WHERE {stale}", values).fetchone():
                rest = f"substr({column}, instr({column}, :marker) + length(:marker))"
                connection.execute(f"UPDATE {table} SET {column} = :new || {rest} WHERE {stale}", values)

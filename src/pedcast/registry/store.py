"""Opening the MLflow store for one command: locking it, searching it, and explaining its failures."""

import logging
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from pedcast.errors import UserError
from pedcast.registry import local_database
from pedcast.registry.location import own_database, store_uri
from pedcast.registry.run_locks import dead_writers
from pedcast.utils.files import short_hash
from pedcast.utils.project import root

LOCK_TIMEOUT = 300  # seconds that a command waits for another to finish with the store
# Matched against the error's text, since MLflow passes SQLite's errors on as text.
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


class StoreBusy(UserError):
    """Another of the project's processes holds the store's lock."""


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    artifacts: str | None  # the root of the artifacts, or None where a server chooses it
    writers: Path  # the folder of run locks of this project's processes

    def experiment(self, name: str) -> str:
        """The id of an experiment, which is created if it is missing and restored if it was deleted."""
        found = self.client.get_experiment_by_name(name)
        if found is None:
            return self.client.create_experiment(name, self.artifacts and self.artifacts + name.replace(" ", "-"))
        if found.lifecycle_stage != "active":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def runs(self, experiments: list[str] | None = None, **tags: str) -> list[Run]:
        """pedcast's runs that have these values of its tags, newest first. By default, from every experiment."""
        if experiments is None:
            experiments = [found.experiment_id for found in every_page(self.client.search_experiments)]
        query = " AND ".join(f"tags.`pedcast.{name}` = '{value}'" for name, value in tags.items())
        query = query or "tags.`pedcast.kind` LIKE '%'"
        return every_page(self.client.search_runs, experiments, query) if experiments else []


def every_page(search: Callable[..., Any], *arguments: Any) -> list[Any]:
    """All the results of one of MLflow's paged searches."""
    found = list(page := search(*arguments))
    while page.token:
        found += (page := search(*arguments, page_token=page.token))
    return found


def is_missing(error: MlflowException) -> bool:
    """Whether the error says only that the thing asked for does not exist."""
    return error.error_code == "RESOURCE_DOES_NOT_EXIST"


def without_password(text: str) -> str:
    """The text with any user and password taken out of the addresses in it."""
    return re.sub(r"//[^/\s]*@", "//", text)


@contextmanager
def open_store(create: bool = True, timeout: float | None = None, lock: bool = True) -> Iterator[Store]:
    """The store, with MLflow's errors inside the block turned into plain messages.

    Args:
        create: Whether to create the project's database if there is none.
        timeout: Seconds to wait for the lock; by default LOCK_TIMEOUT.
        lock: Whether to keep the project's other processes out meanwhile. A caller that only reads need not.
    """
    project, uri, database = root(), store_uri(), own_database()
    folder = project / "mlruns"
    if database and not (create or database.exists()):
        raise UserError(f"There is no MLflow store at {database} yet. Run dvc repro or pedcast finetune first.")
    if create:
        folder.mkdir(exist_ok=True)
    lock = lock and os.access(folder, os.W_OK)  # a store on a read-only disk can still be read
    with _plain_errors(uri), ExitStack() as stack:
        # Two processes that create one database crash in its migration, and two that log one folder make two runs.
        if lock:
            stack.enter_context(_locked(folder / ".lock", LOCK_TIMEOUT if timeout is None else timeout))
        if database:
            stack.callback(local_database.disconnect, client := local_database.connect(project))
            store = Store(client, uri, local_database.artifact_root(project), folder / "writers" / "own")
        else:
            store = Store(MlflowClient(uri), uri, None, folder / "writers" / short_hash(uri))
        if lock:
            _mark_killed_runs(store)
        yield store


@contextmanager
def _plain_errors(uri: str) -> Iterator[None]:
    try:
        yield
    except (MlflowException, sqlite3.Error, SQLAlchemyError) as error:
        sqlite = re.search(r"\(sqlite3\.\w+\) (.*)", str(error))  # the rest is SQL and advice for programmers
        cause = sqlite[1] if sqlite else str(error)
        cures = [cure for words, cure in CURES.items() if re.search(words, cause)]
        message = "\n".join([f"The MLflow store at {uri} failed: {cause}", *cures])
        raise UserError(without_password(message)) from error


@contextmanager
def _locked(path: Path, timeout: float) -> Iterator[None]:
    lock, holder = FileLock(path), f"Another pedcast process is using the store and holds {path}."
    try:
        try:
            lock.acquire(timeout=min(timeout, 1))
        except Timeout:
            if timeout <= 1:
                raise
            print(f"{holder} Waiting up to {timeout:.0f} s.", file=sys.stderr)
            lock.acquire(timeout=timeout)
    except Timeout:
        raise StoreBusy(f"{holder} Let it finish, or end it if it is stuck.") from None
    try:
        yield
    finally:
        lock.release()


def _mark_killed_runs(store: Store) -> None:
    for writer in dead_writers(store.writers):
        for run in store.runs(writer=writer):
            if run.info.status == "RUNNING":
                store.client.set_terminated(run.info.run_id, "KILLED")

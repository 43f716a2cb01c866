"""Opening the MLflow store: a team's server if MLFLOW_TRACKING_URI is set, otherwise SQLite under mlruns/."""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from pedcast.errors import UserError
from pedcast.project import root

ARTIFACTS = "/mlruns/artifacts/"
# MLflow stores absolute paths in these columns.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


@dataclass(frozen=True)
class Store:
    client: MlflowClient
    uri: str
    artifacts: str | None  # None where a server chooses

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
def open_store(create: bool = True) -> Iterator[Store]:
    """The store, locked against this project's other processes, with MLflow's errors turned into plain messages."""
    folder, uri = root() / "mlruns", os.environ.get("MLFLOW_TRACKING_URI")
    database = folder / "mlflow.db"
    if not (uri or create or database.exists()):
        raise UserError(f"There is no MLflow store at {database} yet. Run dvc repro or pedcast finetune first.")
    if create:
        folder.mkdir(exist_ok=True)
    try:
        # Two processes that create one database crash in its migration, and two that log one folder make two runs.
        with FileLock(folder / ".lock") if folder.is_dir() else nullcontext():
            if uri and uri != f"sqlite:///{database}":
                yield Store(MlflowClient(uri), uri, None)
                return
            if create:
                with suppress(OSError):  # a bare `mlflow ui` opens ./mlflow.db; it may be there, or refused
                    (folder.parent / "mlflow.db").symlink_to("mlruns/mlflow.db")
            uri = f"sqlite:///{database}"
            store = Store(MlflowClient(uri, uri), uri, folder.parent.as_uri() + ARTIFACTS)
            _follow_move(database, folder.parent.as_uri() + ARTIFACTS)
            yield store
    except (MlflowException, sqlite3.Error, SQLAlchemyError) as error:
        raise UserError(f"The MLflow store at {re.sub('//[^/]*@', '//', uri or '')} failed: {error}") from error


def _follow_move(database: Path, artifacts: str) -> None:
    """Point the stored paths at where the project now is."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for table, column in PATH_COLUMNS:
            stale = f"instr({column}, :marker) > 0 AND instr({column}, :new) != 1"
            values = {"marker": ARTIFACTS, "new": artifacts}
            if connection.execute(f"SELECT 1 FROM {table} WHERE {stale}", values).fetchone():
                rest = f"substr({column}, instr({column}, :marker) + length(:marker))"
                connection.execute(f"UPDATE {table} SET {column} = :new || {rest} WHERE {stale}", values)

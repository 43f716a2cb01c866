"""The project's own MLflow database, mlruns/mlflow.db: creating it, linking to it, and following it when it moves."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from mlflow import MlflowClient
from sqlalchemy import make_url

from pedcast.errors import UserError
from pedcast.registry.location import DATABASE, sqlite_uri
from pedcast.utils.files import atomic

ARTIFACTS = "/mlruns/artifacts/"
# MLflow stores absolute paths in these columns.
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "storage_location"),
)


def artifact_root(project: Path) -> str:
    return project.as_uri() + ARTIFACTS


def connect(project: Path) -> MlflowClient:
    """A client of the project's database, which is created if it does not exist."""
    database = project / DATABASE
    uri = sqlite_uri(database)
    if make_url(uri).database != str(database):  # MLflow would create the file somewhere else
        raise UserError(f"MLflow cannot address {database}. Rename the folder that has ? or % in its name.")
    if not database.exists():
        _create(database)
    _link(project)
    client = MlflowClient(uri, uri)
    _update_paths(database, artifact_root(project))
    return client


def disconnect(client: MlflowClient) -> None:
    """Close the connections that MLflow keeps open, for which it has no public call.

    Windows cannot rename an open file, and elsewhere a process would go on reading a database that was replaced.
    """
    client._tracking_client.store.engine.dispose()
    client._get_registry_client().store.engine.dispose()


def _create(database: Path) -> None:
    # SQLite would apply the journal of a deleted database to the new one.
    database.with_name(f"{database.name}-journal").unlink(missing_ok=True)
    with atomic(database) as scratch:  # MLflow cannot finish a database that it was killed while creating
        disconnect(MlflowClient(sqlite_uri(scratch), sqlite_uri(scratch)))


def _link(project: Path) -> None:
    """Link ./mlflow.db, which the bare `mlflow` command opens, to the database. Any other file there is left alone."""
    link = project / "mlflow.db"
    with suppress(OSError):  # the link exists, or this system allows none
        # Version 0.2.0 kept the link in git, and a zip or a Windows checkout made a text file of it.
        if link.is_file() and link.stat().st_size == len(DATABASE) and link.read_bytes() == DATABASE.encode():
            link.unlink()
        link.symlink_to(Path(DATABASE))


def _update_paths(database: Path, artifacts: str) -> None:
    """Point the stored artifact paths at where the project now is."""
    with closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        for table, column in PATH_COLUMNS:
            stale = f"instr({column}, :marker) > 0 AND instr({column}, :new) != 1"
            values = {"marker": ARTIFACTS, "new": artifacts}
            if connection.execute(f"SELECT 1 FROM {table} WHERE {stale}", values).fetchone():
                rest = f"substr({column}, instr({column}, :marker) + length(:marker))"
                connection.execute(f"UPDATE {table} SET {column} = :new || {rest} WHERE {stale}", values)

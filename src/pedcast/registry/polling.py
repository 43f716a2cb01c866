"""Asking, cheaply and often, which version an alias such as @champion points to."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from pedcast.errors import UserError
from pedcast.registry.location import own_database, parse_reference

BUSY_TIMEOUT = 0.5  # seconds to wait for a write to the project's database to end
BY_ALIAS = """
SELECT version, creation_time FROM registered_model_aliases JOIN model_versions USING (name, version)
WHERE name = ? AND alias = ?
"""


@dataclass(frozen=True)
class ResolvedVersion:
    """One version of a registered model. Two are equal only if they are the same model."""

    name: str
    version: int
    created: int  # milliseconds since 1970; a store that was rebuilt uses the same numbers for other models

    @property
    def reference(self) -> str:
        """The address that `Forecaster.load` takes, which stays on this version when the alias moves."""
        return f"models:/{self.name}/{self.version}"


def resolve_version(reference: str) -> ResolvedVersion:
    """The version that "models:/NAME@ALIAS" or "models:/NAME/VERSION" means now.

    It does not take the store's lock and keeps no connection to the project's database, so it neither waits for other
    commands nor holds them up. An alias there costs one read-only query; on a team's server, two requests.

    Raises:
        UserError: If there is no such model or alias, or the store cannot be read.
    """
    name, which = parse_reference(reference)
    if (database := own_database()) and (row := _query_alias(database, name, which)):
        return ResolvedVersion(name, *row)
    # The slower way also explains why the query found nothing.
    from pedcast.registry.store import open_store
    from pedcast.registry.versions import find_version

    with open_store(create=False, lock=False) as store:
        version = find_version(store, name, which)
    return ResolvedVersion(name, int(version.version), version.creation_timestamp)


def _query_alias(database: Path, name: str, alias: str) -> tuple[int, int] | None:
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True, timeout=BUSY_TIMEOUT)) as connection:
            return connection.execute(BY_ALIAS, (name, alias)).fetchone()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise UserError(f"Another program is writing to {database}. Try again.") from error
        return None

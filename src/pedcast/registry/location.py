"""Where the MLflow store is, and how a registered model is addressed. Neither needs MLflow to be imported."""

import os
import re
from pathlib import Path

from pedcast.errors import UserError
from pedcast.utils.project import root

DATABASE = "mlruns/mlflow.db"  # from the project's root


def sqlite_uri(database: Path) -> str:
    return f"sqlite:///{database}"


def store_uri() -> str:
    """A team's server if MLFLOW_TRACKING_URI is set, and otherwise the project's own database."""
    return os.environ.get("MLFLOW_TRACKING_URI") or sqlite_uri(root() / DATABASE)


def own_database() -> Path | None:
    """The path of the project's own database, or None if another store is in use."""
    database = root() / DATABASE
    return database if store_uri() == sqlite_uri(database) else None


def parse_reference(reference: str) -> tuple[str, str]:
    """The name, and the alias or version, in "models:/NAME@ALIAS" or "models:/NAME/VERSION"."""
    if not (match := re.fullmatch(r"models:/([^/@]+)[/@]([^/@]+)", reference)):
        raise UserError(f"{reference} must look like models:/NAME@champion or models:/NAME/VERSION.")
    return match[1], match[2]

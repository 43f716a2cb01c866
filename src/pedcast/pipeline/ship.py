"""Making a trained model the one that comes with the package."""

import shutil
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.folder import PORTABLE, SHIPPED
from pedcast.models.saved import load_model
from pedcast.utils.files import atomic


def ship_model(folder: Path) -> Path:
    """Copy a trained `ov-modes` into the package, where `Forecaster.load()` finds it. Returns that folder."""
    if (name := load_model(folder).config["model"]) != "ov-modes":
        raise UserError(f"{folder} holds {name}, but the shipped model is loaded as ov-modes. Give an ov-modes folder.")
    for file in PORTABLE:
        with atomic(SHIPPED / file) as scratch:
            shutil.copyfile(folder / file, scratch)
    return SHIPPED

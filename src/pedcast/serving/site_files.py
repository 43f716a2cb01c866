"""Where a live site is kept, and which names it may have."""

import re
from dataclasses import dataclass
from pathlib import Path

from pedcast.errors import UserError

# These are safe in a path, a metric's label and an MLflow query. Windows keeps a few names for its devices.
NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)\Z)[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
SUFFIXES = (".site", ".settings", ".baseline")


@dataclass(frozen=True)
class SiteFiles:
    learnt: Path  # its memory and calibration, as `pedcast learn` writes them
    settings: Path  # JSON, under a suffix that no other file of the user's will have
    baseline: Path  # what the monitor takes for usual
    lock: Path

    @staticmethod
    def of(folder: Path, name: str) -> "SiteFiles":
        check_name(name)
        learnt, settings, baseline = (folder / (name + suffix) for suffix in SUFFIXES)
        return SiteFiles(learnt, settings, baseline, folder / f".{name}.lock")

    def delete(self) -> None:
        for path in (self.learnt, self.baseline, self.settings):
            path.unlink(missing_ok=True)


def check_name(name: str) -> None:
    if not NAME.fullmatch(name):
        rule = "Use up to 64 letters, digits, - and _, and begin with a letter or digit."
        raise UserError(f"{name!a:.80} cannot be a site's name. {rule}")


def stored_names(folder: Path) -> list[str]:
    """The sites that have files in the folder."""
    paths = folder.iterdir() if folder.exists() else ()
    return sorted({path.stem for path in paths if path.suffix in SUFFIXES and NAME.fullmatch(path.stem)})

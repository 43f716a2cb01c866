"""Checks on a fetched file: that it has its checksum, and that its name stays inside the target folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pedcast.errors import UserError
from pedcast.utils.files import atomic, digest


class SourceError(Exception):
    """One source did not deliver one file. Another source still may."""


class WrongBytes(SourceError):
    """The source delivered a file with the wrong checksum."""


def path_inside(folder: Path, name: str) -> Path:
    """`folder / name`, after checking that the name does not lead out of the folder."""
    if "\0" in name or folder.resolve() not in (folder / name).resolve().parents:
        raise UserError(f"The file name {name!r} does not lead to a place inside {folder}, so nothing was fetched.")
    return folder / name


def has_checksum(path: Path, checksum: str) -> bool:
    """Whether `path` is a file with this checksum, written `<algorithm>:<hex>`."""
    algorithm, expected = checksum.lower().split(":")
    return path.is_file() and digest(path, algorithm) == expected


@contextmanager
def verified(path: Path, checksum: str) -> Iterator[Path]:
    """Yield a scratch path, which replaces `path` only if what the block writes there has this checksum."""
    with atomic(path) as scratch:
        yield scratch
        if not has_checksum(scratch, checksum):
            found = digest(scratch, checksum.partition(":")[0])
            raise WrongBytes(f"refused, wrong hash ({found}, not {checksum})")

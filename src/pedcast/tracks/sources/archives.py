"""Reading chosen files out of a zip or tar archive. Nothing is unpacked, so a member's name never becomes a path."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from pedcast.tracks.sources.checks import SourceError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MEMBER_CAP = 64 << 20  # bytes; a member is cut off here, whatever size it claims, and so fails its hash


def members(archive: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each plain file in the archive whose name is `wanted` when it is reached."""
    try:
        for name, file in _files(archive, wanted):
            with file:
                yield name, file.read(MEMBER_CAP)
    # zipfile raises RuntimeError for encryption and for unknown compression.
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError) as error:
        raise SourceError(f"not a readable archive ({type(error).__name__})") from error


def _files(archive: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, IO[bytes]]]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and wanted(entry.filename):
                    yield entry.filename, zipped.open(entry)
    else:
        with tarfile.open(archive) as tarred:
            for member in tarred:
                if member.isfile() and wanted(member.name) and (file := tarred.extractfile(member)):
                    yield member.name, file

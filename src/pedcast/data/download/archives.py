"""Reading chosen files out of a zip or tar archive. Nothing is unpacked, so a member's name never becomes a path."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, cast

from pedcast.data.download.checksums import SourceError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MEMBER_CAP = 64 << 20  # bytes; a member is cut off here, whatever size it claims, and so fails its hash
ARCHIVE_CAP = 512 << 20  # bytes; the search of an archive ends here, since even passing over a member expands it
DECOMPRESSORS: dict[bytes, Callable[[Path, str], Any]] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
UNREADABLE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)


def members(archive: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, bytes]]:
    """The name and content of each plain file in the archive whose name is `wanted` when it is reached."""
    expanded = 0
    try:
        for name, file in _files(archive, wanted):
            with file:
                content = file.read(MEMBER_CAP)
            _check_size(ARCHIVE_CAP, expanded := expanded + len(content))
            yield name, content
    # zipfile raises RuntimeError for encryption and for unknown compression.
    except (*UNREADABLE, RuntimeError) as error:
        raise SourceError(f"not a readable archive ({type(error).__name__})") from error


def _files(archive: Path, wanted: Callable[[str], object]) -> Iterator[tuple[str, IO[bytes]]]:
    if archive.suffix.lower() == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for entry in zipped.infolist():
                if not entry.is_dir() and wanted(entry.filename):
                    # zipfile expands the other kinds whole, however little of them is asked for.
                    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                        raise SourceError("a zip that is compressed otherwise than by deflate, so not searched")
                    yield entry.filename, zipped.open(entry)
    else:
        with archive.open("rb") as raw:
            unpack = DECOMPRESSORS.get(raw.read(2), open)
        with unpack(archive, "rb") as stream, tarfile.TarFile(fileobj=cast(IO[bytes], _CappedStream(stream))) as tarred:
            for member in tarred:
                if member.isfile() and wanted(member.name) and (file := tarred.extractfile(member)):
                    yield member.name, file


class _CappedStream:
    """A tar's expanded bytes. tarfile reads and skips as many as a header claims, even for a member's name."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.tell, self.seekable = stream, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        _check_size(MEMBER_CAP, size)
        _check_size(ARCHIVE_CAP, self.tell() + size)
        return self.stream.read(size)

    def seek(self, position: int) -> int:
        _check_size(ARCHIVE_CAP, position)
        return self.stream.seek(position)


def _check_size(cap: int, size: int) -> None:
    if not 0 <= size <= cap:
        raise SourceError(f"expands to over {cap >> 20} MiB, so not searched further")

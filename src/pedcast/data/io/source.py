"""Where tracks come from: a file unpacked and decoded, its lines in pieces, and how a message points into it."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_LINE, MAX_ROWS
from pedcast.data.table import list_lines
from pedcast.errors import UserError

PIECE = 2**22  # characters parsed at a time
# A line of nothing else is an empty row. U+3000 is the last of Unicode's spaces.
BLANK = ',;|"\x1a' + "".join(filter(str.isspace, map(chr, range(0x3001))))
# By the bytes that a file starts with.
COMPRESSED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
CONTAINERS = {b"PAR1": "parquet", b"SQLite format 3\0": "sqlite", b"PK\3\4": "xlsx"}
JSON_ARRAY = re.compile(rb"(\xef\xbb\xbf)?\s*\[\s*\{")
UNPACK_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)
ONE_PER_LINE = "Write one position on each line; if the table is transposed, with a column for each, turn it back."


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None  # None for a DataFrame
    container: str = "dataframe"  # "text", "json" for an array, or a value of CONTAINERS
    text: str = field(default="", repr=False)  # the whole of a text file, with "\n" for every line end

    @property
    def line_word(self) -> str:
        """What this source calls its records. Both lines and rows count from 1."""
        return "line" if self.container == "text" else "row"

    def where(self, numbers: ArrayLike) -> str:
        return list_lines(numbers, self.line_word)

    def error(self, message: str, numbers: ArrayLike | None = None) -> UserError:
        return UserError(f"{self.name}{'' if numbers is None else ', ' + self.where(numbers)}: {message}")

    def check_size(self, rows: int = 0, columns: int = 0, size: int = 0) -> None:
        """Refuse a table beyond the limits, before it is held. `size` is in bytes."""
        if columns > MAX_COLUMNS:
            raise self.error(f"more than {MAX_COLUMNS:,} columns, which is the limit. {ONE_PER_LINE}")
        for amount, limit, wording in (
            (rows, MAX_ROWS, f"{MAX_ROWS:,} rows"),
            (rows * columns, MAX_CELLS, f"{MAX_CELLS:,} cells"),
            (size, MAX_BYTES, f"{MAX_BYTES // 2**30} GB"),
        ):
            if amount > limit:
                raise self.error(f"more than {wording}, which is the limit. Split the recording by time.")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes, unpacked if it is compressed or is a zip of one file."""
        assert self.path is not None
        with self.path.open("rb") as file:
            start = file.peek(8)
            decompress = next((opener for magic, opener in COMPRESSED.items() if start.startswith(magic)), None)
            try:
                if decompress:
                    with decompress(file) as unpacked:
                        # Seeking decompresses without keeping anything, so a file beyond the limit is never held.
                        self.check_size(size=unpacked.seek(MAX_BYTES + 1))
                        unpacked.seek(0)
                        yield unpacked
                elif start.startswith(b"PK\3\4"):
                    with zipfile.ZipFile(file) as archive:
                        member = self._only_member(archive)
                        file.seek(0)
                        yield archive.open(member) if member else file
                else:
                    yield file
            except UNPACK_ERRORS as error:
                raise self.error(f"damaged, unfinished or encrypted ({error!s:.200}). Copy it again.") from error

    def _only_member(self, archive: zipfile.ZipFile) -> str | None:
        """The name of a zip's one file; None for an Excel workbook, which is a zip itself."""
        self.check_size(size=sum(member.file_size for member in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            return None
        names = [name for name in archive.namelist() if not re.search(r"/$|^__MACOSX/|\.DS_Store$", name)]
        if len(names) != 1:
            cure = "Unpack it and give the track file; save a spreadsheet as .xlsx or CSV."
            raise self.error(f"a zip of {len(names):,} files ({', '.join(names[:4]):.200}). {cure}")
        return names[0]

    def pieces(self, size: int = PIECE) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """The line numbers and the text of the lines that are not blank, about `size` characters at a time."""
        first, start = 1, 0
        while start < len(self.text):
            end = self.text.find("\n", start + size, start + size + MAX_LINE + 1) + 1 or start + size + MAX_LINE + 1
            lines = pc.split_pattern(pa.array([self.text[start:end].removesuffix("\n")]), "\n").flatten()
            numbers, start = np.arange(first, first := first + len(lines), dtype=np.int32), end
            self.check_size(rows=first - 1)
            if (long := pc.utf8_length(lines).to_numpy() > MAX_LINE).any():
                raise self._too_long(numbers[long])
            filled = np.asarray(pc.not_equal(pc.utf8_ltrim(lines, BLANK), ""))
            if filled.any():
                yield (numbers, lines) if filled.all() else (numbers[filled], lines.filter(filled))

    def lines(self, size: int = PIECE) -> Iterator[tuple[int, str]]:
        for numbers, lines in self.pieces(size):
            yield from zip(numbers.tolist(), lines.to_pylist(), strict=True)

    def head(self, lines: int) -> list[tuple[int, str]]:
        return list(islice(self.lines(2**14), lines))

    def unended_line(self) -> int | None:
        """The number of the last line, if no line end follows it: its writer may have stopped in the middle."""
        return None if self.text.endswith("\n") else self.text.count("\n") + 1

    def _too_long(self, numbers: ArrayLike) -> UserError:
        return self.error(f"more than {MAX_LINE:,} characters, which is the limit. {ONE_PER_LINE}", numbers)


def open_source(name: str | Path) -> Source:
    from bs4.dammit import UnicodeDammit  # a DataFrame is read without it

    source = Source(str(name), Path(name), "text")
    try:
        source = replace(source, path=(path := Path(name).expanduser()))
        if path.exists() and not path.is_file():
            raise source.error(_why_not_a_file(path))
        source.check_size(size=path.stat().st_size)
        with source.open() as file:
            start = file.read(4 * MAX_LINE + 4)
            for magic, container in CONTAINERS.items():
                if start.startswith(magic):
                    return replace(source, container=container)
            if JSON_ARRAY.match(start):
                source = replace(source, container="json")
            elif len(start) > 4 * MAX_LINE and b"\n" not in start and b"\r" not in start:
                raise source._too_long(1)
            file.seek(0)
            text = UnicodeDammit(file.read(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    except UserError:
        raise
    except (OSError, ValueError, RuntimeError) as error:  # the last two from a name that no file can have
        raise source.error(f"cannot be opened ({getattr(error, 'strerror', error)}). Check the path.") from error
    if text.count("\0", 0, 1000) >= 3:
        raise source.error("not a kind of file that holds tracks. Save it as CSV, Parquet or .xlsx.")
    return replace(source, text=text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text)


def _why_not_a_file(path: Path) -> str:
    names = [file.name for folder in (path, path / "labels") for file in islice(folder.glob("*.txt"), 20)]
    if sum(bool(re.search(r"(^|_)\d+\.txt$", name)) for name in names) > max(1, 0.8 * len(names)):
        return (
            "a folder with a file for each frame, like the YOLO labels that Ultralytics' save_txt writes. Join them "
            "into one CSV with the header frame,id,class,cx,cy,w,h: the frame is the number in each file's name, and "
            "cx, cy, w and h are the fractions times the image's width and height."
        )
    return "a folder or a pipe, not a file. Give the path of one track file."

"""Where tracks come from: a file's text in pieces, and how a message points into it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_LINE, MAX_ROWS
from pedcast.errors import UserError

PIECE = 2**22  # characters read at a time
# A line of nothing else is an empty row. U+3000 is the last of Unicode's spaces.
BLANK = ',;|"' + "".join(filter(str.isspace, map(chr, range(0x3001))))


@dataclass(frozen=True)
class Source:
    name: str
    path: Path | None = None  # None for a DataFrame
    text: bool = False  # its records are lines, where those of Parquet and a DataFrame are rows; both count from 1

    def where(self, numbers: ArrayLike) -> str:
        """Such as "lines 3, 7, 8, 9, 12 and 40 more"."""
        numbers = np.unique(numbers)
        more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
        return f"{'line' if self.text else 'row'}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"

    def error(self, message: str, numbers: ArrayLike | None = None) -> UserError:
        return UserError(f"{self.name}{'' if numbers is None else ', ' + self.where(numbers)}: {message}")

    def check_size(self, rows: int = 0, columns: int = 0, size: int = 0) -> None:
        """Refuse a table beyond the limits, before it is held. `size` is in bytes."""
        if columns > MAX_COLUMNS:
            raise self.error(f"more than {MAX_COLUMNS:,} columns, which is the limit. Write one position in each row.")
        for amount, limit, said in (
            (rows, MAX_ROWS, f"{MAX_ROWS:,} rows"),
            (rows * columns, MAX_CELLS, f"{MAX_CELLS:,} cells"),
            (size, MAX_BYTES, f"{MAX_BYTES // 2**30} GB"),
        ):
            if amount > limit:
                raise self.error(f"more than {said}, which is the limit. Split the recording by time.")

    def pieces(self, size: int = PIECE) -> Iterator[tuple[np.ndarray, pa.Array]]:
        """The line numbers and the text of the lines that are not blank, about `size` characters at a time."""
        assert self.path is not None
        first = 1
        try:
            with self.path.open(encoding="utf-8-sig") as file:
                while text := file.read(size) + file.readline(MAX_LINE + 1):
                    lines = pc.split_pattern(pa.array([text.removesuffix("\n")]), "\n").flatten()
                    numbers = np.arange(first, first := first + len(lines), dtype=np.int32)
                    self.check_size(rows=first - 1)
                    if (long := pc.utf8_length(lines).to_numpy() > MAX_LINE).any():
                        cause = f"more than {MAX_LINE:,} characters, which is the limit."
                        raise self.error(f"{cause} Write one position on each line.", numbers[long])
                    filled = np.asarray(pc.not_equal(pc.utf8_ltrim(lines, BLANK), ""))
                    if filled.any():
                        yield numbers[filled], lines.filter(filled)
        except UnicodeDecodeError as error:
            cure = "Save it as CSV in UTF-8 or as Parquet; unpack a compressed file first."
            raise self.error(f"not UTF-8 text. {cure}") from error

    def lines(self, size: int = PIECE) -> Iterator[tuple[int, str]]:
        for numbers, lines in self.pieces(size):
            yield from zip(numbers.tolist(), lines.to_pylist(), strict=True)

    def head(self, lines: int) -> list[tuple[int, str]]:
        return [line for _, line in zip(range(lines), self.lines(2**14), strict=False)]


def open_source(name: str | Path) -> Source:
    path = Path(name).expanduser()
    source = Source(str(name), path)
    try:
        if path.exists() and not path.is_file():
            raise source.error("a folder or a pipe, not a file. Give the path of one track file.")
        source.check_size(size=path.stat().st_size)
        with path.open("rb") as file:
            return Source(source.name, path, text=file.read(4) != b"PAR1")
    except OSError as error:
        raise source.error(f"cannot be opened ({error.strerror}). Check the path.") from error

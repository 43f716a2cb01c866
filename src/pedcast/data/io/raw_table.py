"""Any source as a grid of cells that remembers its line numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.io.numbers import numbers, unreadable
from pedcast.data.io.source import Source


@dataclass(frozen=True, eq=False)
class RawTable:
    source: Source
    cells: pd.DataFrame  # columns 0, 1, ...; indexed by line number
    names: tuple[str, ...] = ()  # the header, where there is one
    preamble: str = ""  # the comments and titles above the table
    notes: tuple[str, ...] = ()
    skipped: tuple[int, ...] = ()  # lines that may be ruined rows: above a table with no header, or half-written
    maybe_cut: bool = False  # the file ends within the last row, in a cell that is shorter than the others

    @property
    def width(self) -> int:
        return self.cells.shape[1]


def from_frame(source: Source, frame: pd.DataFrame, lines: ArrayLike | None = None) -> RawTable:
    source.check_size(*frame.shape)
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = () if pd.api.types.is_integer_dtype(frame.columns) else tuple(map(str, frame.columns))
    cells = frame.set_axis(range(frame.shape[1]), axis=1)
    return RawTable(source, cells.set_axis(pd.RangeIndex(1, len(frame) + 1) if lines is None else lines), names)


def cut_note(line: int) -> str:
    """The note on a last line that is half-written."""
    return f"dropped 1 row that is cut short (line {line})"


def first_numbers(raw: RawTable, columns: Sequence[int], rows: int = 200) -> np.ndarray:
    """The first rows of some columns as numbers (columns, rows), enough to recognise a format by."""
    return np.stack([numbers(raw.cells[index].iloc[:rows]) for index in columns])


def mostly(mask: np.ndarray) -> bool:
    """True if four fifths of the mask is, so that a typing mistake does not hide a file's format."""
    return bool(np.mean(mask) >= 0.8)


def numeric(raw: RawTable, *columns: int) -> list[pd.Series]:
    """Whole columns as numbers, for a reader to compute with. A cell that is no number is refused with its line."""
    found = []
    for index in columns:
        column = raw.cells[index]
        values = numbers(column)
        if (bad := unreadable(column, values)).any():
            cause = f"{str(column[bad].iloc[0])[:40]!r} in column {index + 1} is not a number."
            raise raw.source.error(f"{cause} Correct or remove it.", column.index[bad])
        found.append(pd.Series(values, column.index))
    return found

"""What a format's adapter hands over: the four columns as they were written, and what the file says about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.io.numbers import numbers, unreadable
from pedcast.data.io.raw_table import RawTable


@dataclass(frozen=True)
class ReadOptions:
    """The reading options, checked."""

    fps: float | None = None
    transform: GroundTransform | None = None
    columns: str | None = None
    strict: bool = False


@dataclass(frozen=True, eq=False)
class RawTracks:
    id: pd.Series  # each indexed by line number, and holding text or numbers
    time: pd.Series
    x: pd.Series
    y: pd.Series
    notes: tuple[str, ...]  # first, which columns these are
    clock: str = "frame"  # or a key of clock.TICKS
    fps: tuple[float, str] | None = None  # frame numbers per second, and who says so
    samples: tuple[float, str] | None = None  # the same for a format that fixes a person's rows per second instead
    unit: tuple[str, str] | None = None  # a key of transform.UNITS or "px", and who says so
    skip: dict[str, np.ndarray] = field(default_factory=dict)  # rows that the format leaves out, by reason


def sample(raw: RawTable, columns: Sequence[int]) -> np.ndarray:
    """The first rows of some columns as numbers (columns, rows), enough to recognise a format by."""
    return np.stack([numbers(raw.cells[index].iloc[:200]) for index in columns])


def mostly(mask: np.ndarray) -> bool:
    """True but for a few cells, so that a typing mistake gets its own message and does not hide the format."""
    return bool(np.mean(mask) >= 0.8)


def numeric(raw: RawTable, *columns: int) -> list[pd.Series]:
    """Columns that an adapter computes with."""
    found = []
    for index in columns:
        column = raw.cells[index]
        values = numbers(column)
        if (bad := unreadable(column, values)).any():
            cause = f"{str(column[bad].iloc[0])[:40]!r} in column {index + 1} is not a number."
            raise raw.source.error(f"{cause} Correct or remove it.", column.index[bad])
        found.append(pd.Series(values, column.index))
    return found

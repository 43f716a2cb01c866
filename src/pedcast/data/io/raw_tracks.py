"""What each format's reader is given and what it returns: the columns as written, and what the file says of them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.io.class_names import Classes


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_tracks`, checked."""

    fps: float | None = None
    transform: GroundTransform | None = None
    format: str | None = None
    columns: str | None = None
    kinds: dict[str, str] = field(default_factory=dict)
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
    row_rate: tuple[float, str] | None = None  # the same for a format that fixes a person's rows per second instead
    unit: tuple[str, str] | None = None  # a key of ground_transform.UNITS or "px", and who says so
    scale: float | None = None  # metres per pixel, where the format fixes it
    centred: bool = False  # pixels count from the picture's centre, with y up
    skip: dict[str, np.ndarray] = field(default_factory=dict)  # rows that the format leaves out, by reason
    classes: Classes | None = None
    boxes: np.ndarray | None = None  # (rows, 4) left, top, right and bottom, in pixels
    maybe_cut: bool = False  # the file ends within the last row, in a cell that is shorter than the others

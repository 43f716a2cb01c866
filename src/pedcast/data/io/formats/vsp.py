"""UCY splines: the number of people, then for each a count and that many `x y frame gaze` control points.

Its pixels count from the centre of the picture, with y up.
"""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source
from pedcast.data.limits import MAX_SPLINE_GAP, MAX_SPLINE_ROWS

Spline = tuple[int, np.ndarray, np.ndarray]  # the person, and each control point's line (N,) and numbers (N, 4)


def load(source: Source) -> RawTable:
    """A row `id frame x y` for every frame, on straight lines between the control points as in the benchmark."""
    splines = list(_splines(source))
    if sum(np.ptp(points[:, 2]) + 1 for *_, points in splines) > MAX_SPLINE_ROWS:
        raise source.error(f"its splines fill more than {MAX_SPLINE_ROWS:,} rows, which is the limit. Split the file.")
    paths, origins = [np.empty((0, 4))], [np.empty(0, int)]
    for person, lines, points in splines:
        x, y, frames, _ = points.T
        every = frames[0] + np.arange(np.ptp(frames) + 1)
        paths.append(
            np.c_[np.full(len(every), person), every, np.interp(every, frames, x), np.interp(every, frames, y)]
        )
        origins.append(lines[np.searchsorted(frames, every, "right") - 1])
    return from_frame(source, pd.DataFrame(np.concatenate(paths)), np.concatenate(origins))


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    person, frame, x, y = (raw.cells[index] for index in range(4))
    origin = "UCY's convention"
    return RawTracks(
        person,
        frame,
        x,
        y,
        ("splines, filled in at every frame",),
        fps=(25.0, origin),
        unit=("px", origin),
        centred=True,
    )


def _splines(source: Source) -> Iterator[Spline]:
    lines = source.lines()

    def take(amount: int, fields: int, what: str) -> tuple[np.ndarray, np.ndarray]:
        numbers, rows = [], []
        for number, line in islice(lines, amount):
            row = _numbers(line)
            if len(row) != fields or (fields == 1 and not (0 <= row[0] < 1e9 and row[0].is_integer())):
                raise source.error(f"expected {what}, not {line[:60]!r}. Correct it, or the count above it.", number)
            numbers.append(number)
            rows.append(row)
        if len(rows) < amount:
            raise source.error(f"the file ends before {what}. Copy it again, or correct the count.")
        return np.array(numbers), np.array(rows).reshape(amount, fields)

    for person in range(1, int(take(1, 1, "the number of splines")[1].item()) + 1):
        size = int(take(1, 1, f"the number of control points of spline {person}")[1].item())
        numbers, points = take(size, 4, f"a control point (x y frame gaze) of spline {person}")
        step = np.diff(points[:, 2])
        if (back := step < 0).any():
            raise source.error("the frame goes backwards within a spline. Correct it.", numbers[1:][back])
        if (far := step > MAX_SPLINE_GAP).any():
            cause = f"more than {MAX_SPLINE_GAP:,} frames after the control point before it, which is the limit."
            raise source.error(f"{cause} Correct the frame.", numbers[1:][far])
        if size:
            yield person, numbers, points
    # Obstacles may follow, and open with their own count.
    for number, line in islice(lines, 1):
        if len(_numbers(line)) == 4 or "control points" in line:
            raise source.error("the splines go on beyond their count. Correct the count above.", number)


def _numbers(line: str) -> list[float]:
    """What stands before a line's " - remark"; nothing unless all of it is finite numbers."""
    try:
        row = [float(word) for word in re.split(r"\s[-–]\s", line, maxsplit=1)[0].split()]
    except ValueError:
        return []
    return row if np.isfinite(row).all() else []

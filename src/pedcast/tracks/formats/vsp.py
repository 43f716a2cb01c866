"""UCY splines: the number of people, then for each a count and that many `x y frame gaze` control points."""

from itertools import islice

import numpy as np
import pandas as pd

from pedcast.tracks.formats.raw import Options, Raw
from pedcast.tracks.sheet import Sheet, from_frame
from pedcast.tracks.source import Source


def from_splines(source: Source) -> Sheet:
    """A row `id frame x y` for every frame, on straight lines between the control points as in the benchmark."""
    lines, paths, origins, rows = source.lines(), [np.empty((0, 4))], [], 0

    def take(amount: int, fields: int, what: str) -> tuple[list[int], np.ndarray]:
        found = list(islice(lines, amount))
        if len(found) < amount:
            raise source.error(f"the file ends before {what}. Copy it again, or correct the count.")
        values = np.empty((amount, fields))
        for index, (number, line) in enumerate(found):
            try:
                row = [float(word) for word in line.split(" - ")[0].split()]
            except ValueError:
                row = []
            if len(row) != fields or not np.isfinite(row).all() or (fields == 1 and not 0 <= row[0] < 1e9):
                raise source.error(f"expected {what}, not {line[:60]!r}. Correct it, or the count above it.", number)
            values[index] = row
        return [number for number, _ in found], values

    # Obstacles may follow the last spline, and are never reached.
    for person in range(1, int(take(1, 1, "the number of splines")[1].item()) + 1):
        size = int(take(1, 1, f"the number of control points of spline {person}")[1].item())
        numbers, points = take(size, 4, f"a control point (x y frame gaze) of spline {person}")
        if size:
            x, y, frames, _ = points.T
            if (back := np.diff(frames) < 0).any():
                raise source.error("the frame goes backwards within a spline. Correct it.", np.array(numbers[1:])[back])
            source.check_rows(rows := rows + int(frames[-1] - frames[0]) + 1)
            every = np.arange(frames[0], frames[-1] + 1)
            paths.append(
                np.c_[np.full(len(every), person), every, np.interp(every, frames, x), np.interp(every, frames, y)]
            )
            origins += np.array(numbers)[np.searchsorted(frames, every, "right") - 1].tolist()
    return from_frame(source, pd.DataFrame(np.concatenate(paths)), origins)


def vsp(sheet: Sheet, _: Options) -> Raw:
    person, frame, x, y = (sheet.cells[index] for index in range(4))
    said = "UCY's convention"
    return Raw(person, frame, x, y, ("splines, filled in at every frame",), fps=(25.0, said), unit=("px", said))

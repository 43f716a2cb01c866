"""Whether a recording's clock runs forward: it neither goes back, nor starts again for a second recording."""

import numpy as np

from pedcast.data.motion import STRAY
from pedcast.data.table import Tracks
from pedcast.errors import UserError


def check_clock(tracks: Tracks) -> None:
    """Refuse a clock that goes back or restarts. That shows in the order of the lines, so tracks with none pass."""
    if tracks.lines is None:
        return
    if len(rows := _steps_back(tracks, tracks.lines)):
        cause = "the clock goes back while people walk on, as when it is reset or wraps."
        cure = "Correct the times from there on, or give each part its own file."
    elif len(rows := _restarts(tracks, tracks.lines)):
        cause = "the time starts again, as if several recordings were joined or the clock went back."
        cure = "Give each part its own file; or, if this is one recording, sort it by time."
    else:
        return
    raise UserError(f"{tracks.name}, {tracks.where(rows)}: {cause} {cure}")


def _steps_back(tracks: Tracks, lines: np.ndarray) -> np.ndarray:
    """The rows at which the time falls and stays lower, although the person goes on from where they were.

    In rows that are only out of order, the position falls back together with the time.
    """
    table = tracks.table
    person = table["id"].array.codes
    disordered = person[1:][(np.diff(lines) < 0) & (np.diff(person) == 0)]
    rows = np.flatnonzero(np.isin(person, disordered)) if len(disordered) else disordered
    if len(rows) < 8:
        return rows[:0]
    rows = rows[np.lexsort((lines[rows], person[rows]))]
    person, time, xy = person[rows], table["time"].to_numpy()[rows], table[["x", "y"]].to_numpy()[rows]
    same, step = np.diff(person) == 0, np.diff(time)
    if np.mean(step[same] < 0) > 0.2:  # shuffled, or newest first
        return rows[:0]
    at = np.flatnonzero(same[:-2] & same[1:-1] & same[2:] & (step[1:-1] < 0)) + 1
    at = at[np.maximum(time[at + 1], time[at + 2]) < time[at - 1]]
    first, last = np.searchsorted(person, person[at]), np.searchsorted(person, person[at], "right") - 1
    elapsed = np.r_[0, np.cumsum(np.where(same, step, 0).clip(0))]
    walked, jump = np.linalg.norm(xy[last] - xy[first], axis=1), np.linalg.norm(xy[at + 1] - xy[at], axis=1)
    way_back = walked * np.minimum(-step[at] / np.maximum(elapsed[last] - elapsed[first], 1e-9), 0.5)
    goes_on = (walked > 1) & (jump < 0.5 * way_back)
    return rows[at[goes_on] + 1] if goes_on.sum() > 0.3 * len(at) else rows[:0]


def _restarts(tracks: Tracks, lines: np.ndarray) -> np.ndarray:
    """The rows at which a file that goes frame by frame through a crowd returns to times already past."""
    order = lines.argsort(kind="stable")
    time = tracks.table["time"].to_numpy()[order]
    step = np.diff(time)
    bounds = np.concatenate([[0], np.flatnonzero(step < 0) + 1, [len(time)]])
    start, stop = bounds[:-1], bounds[1:]
    # In a file that goes person by person the time restarts too, but neighbouring rows do not share a moment.
    shared = np.concatenate([[0], np.cumsum(step == 0)])
    crowd = (stop - start >= 20) & (shared[stop - 1] - shared[start] >= 0.25 * (stop - start))
    start, first, last = start[crowd], time[start[crowd]], time[stop[crowd] - 1]
    overlap = np.minimum(last[1:], last[:-1]) - np.maximum(first[1:], first[:-1])
    # Parts that merely lie in the wrong order neither overlap nor leave a long silence between them.
    return order[start[1:][(overlap >= 3.0) | (first[:-1] - last[1:] > STRAY)]]

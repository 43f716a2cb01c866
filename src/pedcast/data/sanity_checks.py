"""Whether a track table looks like one recording of people on foot, in metres and seconds.

No one figure shows that: crowds stand and shuffle, trackers jitter, cyclists pass. So a refusal needs
most of the file to be impossible, and what is merely odd gets a note.
"""

import numpy as np
import pandas as pd

from pedcast.data.ground_transform import DEGREES
from pedcast.data.io.source import Source
from pedcast.data.motion import SPEED_INTERVAL, intervals, moves
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks

WALK = 1.3  # m/s
SPAN = 1.2  # seconds over which speed is taken, enough for a tracker's jitter to wash out
MIN_INTERVAL = 5e-4  # seconds between a person's rows; a spreadsheet's dates, which count days, give less
SLOW = 0.45  # m/s, below which somebody is standing or shuffling


def check_speeds(source: Source, tracks: Tracks) -> list[str]:
    """Refuse a wrong unit or rate with its likely cause, and return notes on what is odd but possible."""
    table = tracks.table
    people = len(table["id"].cat.categories)
    steps = intervals(table["id"].cat.codes.to_numpy(), table["time"].to_numpy())
    if people >= 50 and not len(steps) and table["time"].nunique() > 10:
        raise source.error("no id appears twice, so there are no tracks. Give the tracker's ids with --columns.")
    if len(steps) >= 7 and not MIN_INTERVAL <= (usual := np.median(steps)) <= MAX_GAP + 1e-6:
        why = f"a track is split at gaps of over {MAX_GAP:g} s" if usual > MAX_GAP else "no tracker is that fast"
        raise source.error(f"each person's rows are {usual:.3g} s apart, and {why}. {_rate_cure(tracks)}")
    distance, duration = moves(table, SPAN)
    if not len(distance):
        return []
    # Two jittery rows a frame apart say nothing about speed, so a shorter move counts as taking a whole step.
    speed = distance / np.maximum(duration, SPEED_INTERVAL)
    median, high = np.quantile(speed, [0.5, 0.9])
    # Among several people some walk, even beside a cycle lane; one or two may all be cycling.
    limit = 2.7 if people >= 5 else 8.0
    nobody_walks = median > limit and speed[speed < limit].sum() < 0.09 * speed.sum()
    if nobody_walks or (high > 25 and len(speed) > 10 * people):
        typical = float(np.median(speed[speed > high / 10]))
        cause = f"people would move at {typical:.3g} m/s, and walking is about {WALK}."
        raise source.error(f"{cause} {_unit_cure(tracks, typical)} {_rate_cure(tracks)}")
    # Weighing by distance finds the walking among people who wait for much longer than they walk.
    if speed[speed > SLOW].sum() < 0.05 * speed.sum():
        _check_slow(source, tracks, high)
    notes = []
    if median > 2.2:
        notes.append(f"the median speed of {median:.1f} m/s is high for walking: check the rate and unit")
    if jumps := np.mean(speed > 15):
        notes.append(f"{100 * jumps:.2g}% of moves are over 15 m/s: ids may be swapped or reused")
    return notes


def check_one_recording(source: Source, line: np.ndarray, table: pd.DataFrame) -> None:
    """Refuse a file that goes frame by frame through a crowd, and then through the same times again."""
    order = np.argsort(line, kind="stable")
    time = table["time"].to_numpy()[order]
    step = np.diff(time)
    bounds = np.concatenate([[0], np.flatnonzero(step < 0) + 1, [len(time)]])
    start, stop = bounds[:-1], bounds[1:]
    # In a file that goes person by person the time restarts too, but neighbouring rows do not share a moment.
    shared = np.concatenate([[0], np.cumsum(step == 0)])
    crowd = (stop - start >= 20) & (shared[stop - 1] - shared[start] >= 0.25 * (stop - start))
    start, first, last = start[crowd], time[start[crowd]], time[stop[crowd] - 1]
    overlap = np.minimum(last[1:], last[:-1]) - np.maximum(first[1:], first[:-1])
    if (again := overlap >= 3.0).any():
        raise source.error(
            "the time starts again, as if several recordings were joined. Give each its own file; "
            "or, if this is one recording, sort it by time.",
            line[order[start[1:][again]]],
        )


def _check_slow(source: Source, tracks: Tracks, high: float) -> None:
    """Nobody walks. That suits people who stand or are packed tight, but not those who cross open ground."""
    table = tracks.table
    xy = table[["x", "y"]].to_numpy()
    own = abs(tracks.transform.from_metres(xy)).max(0)
    # A walk is about 0.00001 degrees a second.
    if 2e-6 < high < 1e-4 and np.ptp(xy, axis=0).max() < 0.5 and own.max() <= 360 and own.min() <= 90:
        raise source.error(f"positions look like {DEGREES}")
    nearest, third = _spacing(table)
    if 0 < nearest < 0.15:
        raise source.error(
            f"people would be {nearest:.2g} m apart and hardly move. Check --unit, --scale or "
            "--homography; fractions of the image and degrees of latitude are not metres."
        )
    ends = table.groupby("id", observed=True)[["x", "y"]]
    crossed = np.linalg.norm(ends.last() - ends.first(), axis=1) > 3.0
    if crossed.sum() >= 3 and crossed.mean() >= 0.3 and third > 1.5:
        cause = f"people would cross open ground at {high:.2g} m/s or less, and walking is about {WALK}."
        raise source.error(f"{cause} {_rate_cure(tracks)}")


def _spacing(table: pd.DataFrame) -> tuple[float, float]:
    """The usual distance to the nearest and to the third nearest person; infinite where there are none."""
    time, found = table["time"].to_numpy(), []
    for moment in time[:: len(time) // 10 + 1]:
        xy = table[abs(time - moment) <= SPEED_INTERVAL / 2].drop_duplicates("id")[["x", "y"]].to_numpy()
        distance = np.linalg.norm(xy[:: len(xy) // 20 + 1, None] - xy, axis=-1)
        found.append(np.sort(np.pad(distance, ((0, 0), (0, 3)), constant_values=np.inf))[:, [1, 3]])
    nearest, third = np.quantile(np.concatenate(found), 0.5, axis=0, method="lower")
    return float(nearest), float(third)


def _unit_cure(tracks: Tracks, speed: float) -> str:
    if tracks.transform.unit != "m":
        return "Check --scale or --homography." if tracks.transform.unit == "px" else "Check --unit."
    pixels = "pixels (give --scale in metres per pixel, or --homography)"
    if speed > 400:
        return f"Positions may be millimetres (give --unit mm) or {pixels}."
    if speed > 50:
        return f"Positions may be centimetres (give --unit cm) or {pixels}."
    return f"Positions may be {pixels}{' or feet (give --unit ft)' * (speed < 7)}."


def _rate_cure(tracks: Tracks) -> str:
    if tracks.clock.column == "frame":
        return f"Check the rate of {tracks.clock.per_second:g}: --fps counts frame numbers per second, not rows."
    if tracks.clock.stamped:
        return "Check that the timestamps are those of the recording."
    return "Check that the time is in seconds, or give --columns time_ms=NAME, or --columns frame=NAME with --fps."

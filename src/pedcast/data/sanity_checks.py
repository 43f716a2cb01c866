"""Whether a track table looks like one recording of road users, in metres and seconds.

No one figure shows that: crowds stand and shuffle, trackers jitter, cyclists pass. So a refusal needs
most of the file to be impossible, and what is merely odd gets a note.
"""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from pedcast.data.clock_checks import check_clock
from pedcast.data.ground_transform import DEGREES, pixel_options
from pedcast.data.kinds import KINDS
from pedcast.data.motion import SPEED_INTERVAL, Moves, intervals, leaps, moves
from pedcast.data.perspective_check import check_perspective
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks, ids_by_kind, rows_of_kind
from pedcast.errors import UserError, option

WALK = 1.3  # m/s
SPAN = 1.2  # seconds over which speed is taken, enough for a tracker's jitter to wash out
MIN_INTERVAL = 5e-4  # seconds between a person's rows; a spreadsheet's dates, which count days, give less
SLOW = 0.45  # m/s, below which somebody is standing or shuffling
STROLL, RUN = 0.7, 2.7  # m/s; walks in metres lie between these, and walks in feet above the second
FAR = 15  # metres; shorter leaps are left for the cleaning to count
CROWD = 5  # people; fewer may all be running or cycling
TOP_SPEED = {"pedestrian": 12.5, "cyclist": 20.0, "vehicle": 70.0, "robot": 20.0, "other": 70.0}  # m/s
# Real crowds lie between these, and the same crowds at half or twice their frame rate mostly do not.
SLOW_CROWD = 0.92  # m/s, which the fastest tenth of moves exceed wherever there is room to walk
FAST_CROWD = 1.9  # m/s, which the median move of those who walk stays under


def check_tracks(tracks: Tracks) -> list[str]:
    """Refuse a wrong unit, rate or clock with its likely cause, and return notes on what is odd but possible.

    It needs no file: `Tracks(table, name, clock=..., transform=...)` will do, sorted by id and then time.
    """
    check_clock(tracks)
    _check_intervals(tracks)
    notes = []
    for kind, ids in ids_by_kind(tracks.table).items():
        table = rows_of_kind(tracks.table, KINDS.index(kind))
        if not len((found := moves(table, SPAN)).person):
            continue
        if kind == "pedestrian":
            notes += _check_walking(tracks, table, found, ids)
        elif (median := float(np.median(found.speed))) > TOP_SPEED[kind]:
            cause = f"{kind}s would move at {median:.3g} m/s"
            if len(table) == len(tracks.table):
                raise _refusal(tracks, f"{cause}. {_unit_cure(tracks, median / 4)} {_rate_cure(tracks)}")
            notes.append(f"{cause}: check {option('kinds')}")
    if (leaping := np.flatnonzero(leaps(tracks.table, FAR))).size:
        where = "" if tracks.lines is None else f" ({tracks.where(leaping + 1)})"
        notes.append(f"positions leap by over {FAR} m{where}: there are wild points, or ids may be swapped or reused")
    return notes + check_perspective(tracks)


def _refusal(tracks: Tracks, message: str) -> UserError:
    return UserError(f"{tracks.name}: {message}")


def _check_intervals(tracks: Tracks) -> None:
    table = tracks.table
    steps = intervals(table["id"].array.codes, table["time"].to_numpy())
    if len(table) >= 50 and not len(steps) and table["time"].nunique() > 10:
        cure = f"Give the tracker's ids with {option('columns')}."
        raise _refusal(tracks, f"no id appears twice, so there are no tracks. {cure}")
    usual = float(np.median(steps)) if len(steps) else np.nan
    # A few gaps may be chance, but not a few that are all over a minute.
    few_but_long = len(steps) >= 3 and len(steps) >= len(table) / 2 and steps.min() > 30 * MAX_GAP
    if few_but_long or (len(steps) >= 7 and not MIN_INTERVAL <= usual <= MAX_GAP + 1e-6):
        why = f"a track is split at gaps of over {MAX_GAP:g} s" if usual > MAX_GAP else "no tracker is that fast"
        raise _refusal(tracks, f"each person's rows are {usual:.3g} s apart, and {why}. {_rate_cure(tracks)}")


def _check_walking(tracks: Tracks, table: pd.DataFrame, found: Moves, people: int) -> list[str]:
    """The checks of the pedestrians' rows, given their moves."""
    speed, stated = found.speed, tracks.transform.stated
    median, high = np.quantile(speed, [0.5, 0.9])
    # Among several people some walk, even beside a cycle lane; one or two may all be cycling.
    limit = TOP_SPEED["pedestrian"] if stated else RUN if people >= CROWD else 8.0
    nobody_walks = median > limit and speed[speed < limit].sum() < 0.09 * speed.sum()
    nobody_walks |= not stated and people >= CROWD and _all_who_move_run(found)
    if nobody_walks or (high > 25 and len(speed) > 10 * people):
        typical = float(np.median(speed[speed > max(high / 10, STROLL)]))
        cause = f"people would move at {typical:.3g} m/s, and walking is about {WALK}."
        raise _refusal(tracks, f"{cause} {_unit_cure(tracks, typical)} {_rate_cure(tracks)}")
    # Weighing by distance finds the walking among people who wait for much longer than they walk.
    if speed[speed > SLOW].sum() < 0.05 * speed.sum():
        _check_slow(tracks, table, high)
    notes, walking = [], speed[speed > SLOW]
    if median > 2.2 or (people >= CROWD and len(walking) > 0.3 * len(speed) and np.median(walking) > FAST_CROWD):
        cure = "unless they run, the rate may be twice the true one, or the unit wrong"
        notes.append(f"the median speed of {np.median(walking):.1f} m/s is high for walking: {cure}")
    elif people >= CROWD and high < SLOW_CROWD and _cross_open_ground(table):
        cure = "the rate may be half the true one, or the unit wrong"
        notes.append(f"people cross open ground at {high:.1f} m/s or less, which is slow for walking: {cure}")
    return notes + (_check_height(tracks, table) if people >= CROWD and high > SLOW else [])


def _all_who_move_run(found: Moves) -> bool:
    """True if several people are fast and few walk, however many stand. That is what a crowd in feet looks like."""
    moving = (found.speed > STROLL) & (found.duration > SPEED_INTERVAL - 1e-4)
    speed, person = found.speed[moving], found.person[moving]
    if not len(speed) or np.median(speed) <= RUN or np.mean(speed < FAST_CROWD) >= 0.15:
        return False
    return bool((pd.Series(speed).groupby(person).median() > RUN).sum() >= 3)


def _check_height(tracks: Tracks, table: pd.DataFrame) -> list[str]:
    """A y that hardly varies is a narrow lane or a height. Only with a height do people walk through each other."""
    low, top = np.quantile(table["y"].to_numpy()[:: len(table) // 10_000 + 1], [0.02, 0.98])
    if top - low > 0.7:
        return []
    band = f"y stays between {low:.1f} and {top:.1f} m"
    rows = table.iloc[:50_000]
    rows = rows.assign(time=(rows["time"] * 10).round()).drop_duplicates(["id", "time"])
    points, person = rows[["time", "x", "y"]].to_numpy(), rows["id"].array.codes
    distance, nearest = (column[:, 1] for column in KDTree(points).query(points, 2))
    meet = (distance < 0.15) & (distance > 0)
    if len(np.union1d(person[meet], person[nearest[meet]])) >= 4:
        cure = (
            f"Give the ground's second axis, as in {option('columns', 'y=z')} or {option('columns', 'frame,id,x,_,y')}."
        )
        raise _refusal(tracks, f"{band} and people walk through each other, so it looks like a height. {cure}")
    return [f"{band}: if it is a height, give the ground's axis"] * bool(0.5 < low < top < 2.2)


def _check_slow(tracks: Tracks, table: pd.DataFrame, high: float) -> None:
    """Nobody walks. That suits people who stand or are packed tight, but not those who cross open ground."""
    xy = table[["x", "y"]].to_numpy()
    own = abs(tracks.transform.from_metres(xy)).max(0)
    # A walk is about 0.00001 degrees a second.
    if 2e-6 < high < 1e-4 and np.ptp(xy, axis=0).max() < 0.5 and own.max() <= 360 and own.min() <= 90:
        raise _refusal(tracks, f"positions look like {DEGREES}")
    if 0 < (nearest := _spacing(table)[0]) < 0.15:
        cure = f"Check {option('unit')}, {pixel_options()}; fractions of the image and degrees are not metres."
        raise _refusal(tracks, f"people would be {nearest:.2g} m apart and hardly move. {cure}")
    if _cross_open_ground(table):
        cause = f"people would cross open ground at {high:.2g} m/s or less, and walking is about {WALK}."
        raise _refusal(tracks, f"{cause} {_rate_cure(tracks)}")


def _cross_open_ground(table: pd.DataFrame) -> bool:
    """True if many people go somewhere, with room enough to choose their speed."""
    ends = table.groupby("id", observed=True)[["x", "y"]]
    crossed = np.linalg.norm(ends.last() - ends.first(), axis=1) > 3.0
    return bool(crossed.sum() >= 3 and crossed.mean() >= 0.3 and _spacing(table)[1] > 1.5)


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
    """The likely unit, from the `speed` that would be a walk in it."""
    if tracks.transform.unit != "m":
        cure = f"Check {pixel_options() if tracks.transform.unit == 'px' else option('unit')}."
        return cure + "".join(f" Also, {note}." for note in check_perspective(tracks))
    pixels = f"pixels (give {option('scale')} in metres per pixel, or {option('homography')})"
    if speed > 400:
        return f"Positions may be millimetres (give {option('unit', 'mm')}) or {pixels}."
    if speed > 50:
        return f"Positions may be centimetres (give {option('unit', 'cm')}) or {pixels}."
    feet = f" or feet (give {option('unit', 'ft')})" * (speed < 7)
    fast = f" If these are runners, give {option('unit', 'm')}; if cyclists, {option('kinds', 'cyclist')}."
    return f"Positions may be {pixels}{feet}.{fast * (speed < TOP_SPEED['pedestrian'] and not tracks.transform.stated)}"


def _rate_cure(tracks: Tracks) -> str:
    if tracks.clock.column == "frame":
        rate = tracks.clock.per_second
        return f"Check the rate of {rate:g}: {option('fps')} counts frame numbers per second, not rows."
    if tracks.clock.stamped:
        return "Check that the timestamps are those of the recording."
    in_frames = f"{option('columns', 'frame=NAME')} with {option('fps')}"
    return f"Check that the time is in seconds, or give {option('columns', 'time_ms=NAME')}, or {in_frames}."

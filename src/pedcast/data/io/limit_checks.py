"""Checks of a recording against the limits on time, space and people, and a note on stray times."""

import numpy as np
import pandas as pd

from pedcast.data.io.source import Source
from pedcast.data.limits import MAX_COORDINATE, MAX_PEOPLE, MAX_TIME, MAX_YEARS
from pedcast.data.motion import SPEED_INTERVAL, STRAY, joined, tracked_span
from pedcast.data.table import count
from pedcast.errors import option

YEAR = 365.25 * 86_400


def check_limits(source: Source, line: np.ndarray, table: pd.DataFrame) -> list[str]:
    """Refuse a recording beyond the limits, and return a note on any stray times within them."""
    time, x, y = (table[name].to_numpy() for name in ("time", "x", "y"))
    if not (near := (abs(x) <= MAX_COORDINATE) & (abs(y) <= MAX_COORDINATE)).all():
        cause = f"a position more than {MAX_COORDINATE:,.0f} m from the origin, which is the limit."
        raise source.error(f"{cause} Correct or remove it, or check the unit.", line[~near])
    if np.ptp(time) > MAX_YEARS * YEAR:
        distance = abs(time - np.median(time))
        cause = f"this time makes the recording longer than {MAX_YEARS} years, which is the limit."
        raise source.error(f"{cause} Correct or remove it, or check the rate.", line[distance >= distance.max() / 2])
    if (late := abs(time) >= MAX_TIME).any():
        cause = f"a time more than {MAX_TIME:,.0f} s from zero, which is the limit."
        raise source.error(f"{cause} Check the rate, and give the time's unit with {option('columns')}.", line[late])
    if len(table["id"].cat.categories) > MAX_PEOPLE and (most := _most_in_view(table)) > MAX_PEOPLE:
        cause = f"{most:,} people are in view at once, and the limit is {MAX_PEOPLE:,}."
        raise source.error(f"{cause} Check the time and the ids, or split the file by area.")
    first, last = tracked_span(table)
    if not (stray := (time < first - STRAY) | (time > last + STRAY)).any():
        return []
    where = source.where(line[stray])
    return [f"{count(stray.sum(), 'row')} over {STRAY:g} s away from all tracks ({where}): check the time"]


def _most_in_view(table: pd.DataFrame) -> int:
    time, split = table["time"].to_numpy(), ~joined(table)
    arrive, leave = np.sort(time[np.r_[True, split]]), np.sort(time[np.r_[split, True]]) + SPEED_INTERVAL
    return int((np.arange(1, len(arrive) + 1) - np.searchsorted(leave, arrive, side="right")).max())

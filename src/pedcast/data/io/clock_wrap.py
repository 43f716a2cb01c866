"""Clocks that start again from zero within a recording: at midnight, or when a counter overflows."""

from dataclasses import replace

import numpy as np

from pedcast.data.clock import Clock
from pedcast.data.resample import MAX_GAP
from pedcast.data.timestamps import DAY

COUNTERS = (2**16, 2**31, 2**32)  # the ticks at which a frame number or a time overflows
NEAR = 60.0  # seconds; numbers show a wrap only if they come this close to it on both sides


def unwrap(time: np.ndarray, clock: Clock) -> tuple[np.ndarray, Clock]:
    """Times (N,), in the clock's ticks and the file's order, made to run on through each wrap; and their clock."""
    if not len(time) or (clock.stamped and clock.notation != "time of day"):
        return time, clock
    periods = [DAY * clock.per_second] * (clock.column == "time") + list(COUNTERS) * (not clock.stamped)
    for period in periods:
        near = min(NEAR * clock.per_second, period / 20)
        if (wraps := _wraps(time, period, near, clock)) is not None:
            time = time + period * wraps
            latest = (time.max() + near) / clock.per_second
            return time, replace(clock, period=period / clock.per_second, latest=float(latest))
    return time, clock


def _wraps(time: np.ndarray, period: float, near: float, clock: Clock) -> np.ndarray | None:
    """How many times the clock has wrapped at each row; None if it shows no wrap of this period."""
    first, last = time.min(), time.max()
    at_both_ends = 0 <= first <= near and period - near <= last < period
    if not (at_both_ends or clock.stamped):
        return None
    step = np.diff(time)
    back = step < -MAX_GAP * clock.per_second
    # A time of day can only be that, so the night may be empty.
    wrapped = step < (-period / 2 if clock.stamped else 2 * near - period)
    if back.any() and (back == wrapped).all() and not (step > period - 2 * near).any():
        return np.r_[0, np.cumsum(back)]
    # The rows are not in time order, but a short recording leaves most of the clock's face empty.
    distinct = np.unique(time)
    if at_both_ends and (gap := np.diff(distinct)).max() > period / 2:
        return time <= distinct[gap.argmax()]
    return None

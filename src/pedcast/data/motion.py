"""How people move in a track table, whatever its rate."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pedcast.data.resample import MAX_GAP

SPEED_INTERVAL = 0.4  # seconds over which a speed is measured; between two frames it would be mostly jitter
STRAY = 60.0  # seconds before or after all tracks, beyond which a lone row's time is in doubt
LEAP = 5  # times the usual speed, beyond which a step is not a move
SAMPLE = 200_000  # moves measured in a large table


def intervals(person: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The time from each row to the same person's next, for rows sorted by person then time."""
    return np.diff(time)[np.diff(person) == 0]


def joined(table: pd.DataFrame) -> np.ndarray:
    """Which rows, of all but the last, are followed by one of the same track."""
    return (np.diff(table["id"].array.codes) == 0) & (np.diff(table["time"].to_numpy()) <= MAX_GAP + 1e-6)


def tracked_span(table: pd.DataFrame) -> tuple[float, float]:
    """The first and last time of the tracks that have two rows or more; where none has, of the table."""
    time, pairs = table["time"].to_numpy(), joined(table)
    first, last = (time[:-1][pairs], time[1:][pairs]) if pairs.any() else (time, time)
    return float(first.min()), float(last.max())


def leaps(table: pd.DataFrame, metres: float = 1.0) -> np.ndarray:
    """Which rows, of all but the last, are followed by a wild point or a jump, whatever the unit of the positions.

    Such a step is longer than `metres`, and many times as fast as the steps round it and as the table's usual one.
    """
    same, (time, x, y) = joined(table), (np.diff(table[name].to_numpy()) for name in ("time", "x", "y"))
    speed = np.hypot(x[same], y[same]) / time[same]
    found, moving = np.zeros(len(same), bool), speed[speed > 0]
    if len(moving):
        fast = np.flatnonzero(speed > LEAP * np.quantile(moving[:: len(moving) // SAMPLE + 1], 0.5, method="lower"))
        around = np.median(speed.take(fast[:, None] + np.arange(-4, 5), mode="wrap"), axis=1)
        found[np.flatnonzero(same)[fast[speed[fast] > LEAP * around]]] = True
    return found & (np.hypot(x, y) > metres)


@dataclass(frozen=True)
class Moves:
    person: np.ndarray
    distance: np.ndarray  # metres
    duration: np.ndarray  # seconds

    @property
    def speed(self) -> np.ndarray:
        """In m/s. Two jittery rows a frame apart say nothing about speed, so no move counts as very short."""
        return self.distance / np.maximum(self.duration, SPEED_INTERVAL)


def moves(table: pd.DataFrame, span: float) -> Moves:
    """The move from each row over the next `span` seconds, or less where its track ends or leaps."""
    if len(table) < 2:
        return Moves(*np.empty((3, 0)))
    step, split = np.diff(table["time"].to_numpy()), ~joined(table) | leaps(table)
    # Laying the tracks end to end on one axis lets a single interpolation serve them all.
    axis = np.concatenate([[0.0], np.cumsum(np.where(split, 1.0, step))])
    starts = np.flatnonzero(~split)
    if len(starts) > SAMPLE:
        starts = np.sort(np.random.default_rng(0).choice(starts, SAMPLE))
    ends = np.append(np.flatnonzero(split), len(split))
    stop = np.minimum(axis[starts] + span, axis[ends[np.searchsorted(ends, starts)]])
    dx, dy = (
        np.interp(stop, axis, values) - values[starts] for values in (table["x"].to_numpy(), table["y"].to_numpy())
    )
    return Moves(table["id"].array.codes[starts], np.hypot(dx, dy), stop - axis[starts])

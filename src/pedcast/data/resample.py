"""Samples at any rate to positions one model step apart, with a record of when each could first be known."""

from dataclasses import dataclass, field

import numpy as np

MAX_GAP = 2.0  # seconds; a shorter gap is bridged, a longer one starts a new track
TOLERANCE = 0.001  # seconds; times this close are the same time, which absorbs rounding in files


@dataclass(frozen=True)
class Samples:
    """One recording's raw samples, sorted by person and then time."""

    person: np.ndarray  # (S,) whole numbers
    time: np.ndarray  # (S,) seconds
    xy: np.ndarray  # (S, 2) metres
    kind: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))  # (S,) index into KINDS; or all pedestrians

    def __post_init__(self) -> None:
        if not len(self.kind):
            object.__setattr__(self, "kind", np.zeros(len(self.time), np.int8))

    @staticmethod
    def sorted(person: np.ndarray, time: np.ndarray, xy: np.ndarray, *kind: np.ndarray) -> "Samples":
        return Samples(person, time, xy, *kind).take(np.lexsort((time, person)))

    def take(self, rows: np.ndarray | slice) -> "Samples":
        """The samples at some rows, or where a mask is true."""
        return Samples(*(values[rows] for values in vars(self).values()))

    def between(self, start: float, end: float) -> "Samples":
        return self.take((self.time >= start - TOLERANCE) & (self.time <= end + TOLERANCE))

    def last_fifth(self) -> float:
        """The time from which a fifth of the samples remain: where validation starts unless it is told."""
        return float(np.quantile(self.time, 0.8, method="higher"))


@dataclass(frozen=True)
class Grid:
    """Positions at `origin + step * interval`. A track's rows lie together, in consecutive steps.

    Interpolating needs the next sample, which a forecast made in between cannot have. So each row also has a `live`
    position, carried forward from earlier samples alone, to be used until the interpolated one is `ready`.
    """

    origin: float
    interval: float  # seconds between steps
    person: np.ndarray  # (R,)
    kind: np.ndarray  # (R,)
    track: np.ndarray  # (R,) changes with the person and after a long gap
    step: np.ndarray  # (R,)
    xy: np.ndarray  # (R, 2) interpolated; NaN after the track's last sample
    ready: np.ndarray  # (R,) seconds; infinite where xy is NaN
    live: np.ndarray  # (R, 2); NaN when the person has been missing too long to count as in view


def resample(samples: Samples, origin: float, interval: float) -> Grid:
    """Each track's positions at the times that lie a whole number of `interval` seconds from `origin`."""
    at = (samples.time - origin) / interval
    at = np.where(np.abs(at - at.round()) * interval <= TOLERANCE, at.round(), at)
    since = np.diff(at, prepend=-np.inf)
    continues = (since * interval <= MAX_GAP + TOLERANCE) & (np.diff(samples.person, prepend=-1) == 0)
    has_next = np.roll(continues, -1)
    # A person stays in view for one step after a sample, or for their own sampling interval if that is longer.
    fades = at + np.where(continues, np.maximum(since - TOLERANCE / interval, 1), 1)

    # Each sample owns the steps up to the next one, so the grid's size follows the data and not its time span.
    count = (np.ceil(np.where(has_next, np.roll(at, -1), fades)) - np.ceil(at)).astype(np.int64)
    last = np.repeat(np.arange(len(at)), count)
    step = np.ceil(at[last]) + np.arange(len(last)) - (np.cumsum(count) - count)[last]
    ahead = step - at[last]
    following = np.where(has_next[last] & (ahead > 0), last + 1, last)
    known = (following > last) | (ahead == 0)
    share = ahead / np.maximum(at[following] - at[last], 1e-9)
    xy = samples.xy[last] + share[:, None] * (samples.xy[following] - samples.xy[last])

    # Velocity over about a whole step, because that between two frames of a fast camera is mostly jitter.
    elapsed = np.cumsum(np.where(continues, since, 2))
    start = np.flatnonzero(~continues)
    track = np.cumsum(~continues)[last] - 1
    earlier = np.maximum(np.searchsorted(elapsed, elapsed[last] - 0.99, side="right") - 1, start[track])
    velocity = (samples.xy[last] - samples.xy[earlier]) / np.maximum(at[last] - at[earlier], 0.5)[:, None]
    live = samples.xy[last] + ahead[:, None] * velocity

    return Grid(
        origin,
        interval,
        samples.person[last].astype(np.int64),
        samples.kind[last],
        track,
        step.astype(np.int64),
        np.where(known[:, None], xy, np.nan),
        np.where(known, samples.time[following], np.inf),
        np.where((step < fades[last])[:, None], live, np.nan),
    )

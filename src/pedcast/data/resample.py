"""Samples at any rate to positions one model step apart, with a record of when each could first be known."""

from dataclasses import dataclass

import numpy as np

from pedcast.protocol import STEP

MAX_GAP = 2.0  # seconds; a shorter gap is bridged, a longer one starts a new track
TOLERANCE = 0.001  # seconds; times this close are the same time, which absorbs rounding in files


@dataclass(frozen=True)
class Samples:
    """One recording's raw samples, sorted by person and then time."""

    person: np.ndarray  # (S,) whole numbers
    time: np.ndarray  # (S,) seconds
    xy: np.ndarray  # (S, 2) metres

    @staticmethod
    def sorted(person: np.ndarray, time: np.ndarray, xy: np.ndarray) -> "Samples":
        order = np.lexsort((time, person))
        return Samples(person[order], time[order], xy[order])

    def between(self, start: float, end: float) -> "Samples":
        keep = (self.time >= start - TOLERANCE) & (self.time <= end + TOLERANCE)
        return Samples(self.person[keep], self.time[keep], self.xy[keep])

    def last_fifth(self) -> float:
        """The time from which a fifth of the samples remain: where validation starts unless it is told."""
        return float(np.quantile(self.time, 0.8, method="higher"))


@dataclass(frozen=True)
class Grid:
    """Positions at `origin + step * STEP`. A track's rows lie together, in consecutive steps.

    Interpolating needs the next sample, which a forecast made in between cannot have. So each row also has a `live`
    position, carried forward from earlier samples alone, to be used until the interpolated one is `ready`.
    """

    origin: float
    person: np.ndarray  # (R,)
    track: np.ndarray  # (R,) changes with the person and after a long gap
    step: np.ndarray  # (R,)
    xy: np.ndarray  # (R, 2) interpolated; NaN after the track's last sample
    ready: np.ndarray  # (R,) seconds; infinite where xy is NaN
    live: np.ndarray  # (R, 2); NaN when the person has been missing too long to count as in view


def resample(samples: Samples, origin: float) -> Grid:
    at = (samples.time - origin) / STEP
    at = np.where(np.abs(at - at.round()) * STEP <= TOLERANCE, at.round(), at)
    since = np.diff(at, prepend=-np.inf)
    continues = (since * STEP <= MAX_GAP + TOLERANCE) & (np.diff(samples.person, prepend=-1) == 0)
    has_next = np.roll(continues, -1)
    # A person stays in view for one step after a sample, or for their own sampling interval if that is longer.
    fades = at + np.where(continues, np.maximum(since - TOLERANCE / STEP, 1), 1)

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
        samples.person[last].astype(np.int64),
        track,
        step.astype(np.int64),
        np.where(known[:, None], xy, np.nan),
        np.where(known, samples.time[following], np.inf),
        np.where((step < fades[last])[:, None], live, np.nan),
    )

"""Samples at any rate to positions one model step apart, with a record of when each could first be known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from pedcast.data.limits import MAX_GAP
from pedcast.data.walls import Walls
from pedcast.errors import check_type

LATE = 0.5  # seconds by which a frame of a stream may be late
TOLERANCE = 0.001  # seconds; times this close are the same time, which absorbs rounding in files


def longest_gap(max_gap: float) -> float:
    """The longest gap within one track. A small `max_gap` drops missing people sooner, but splits no more tracks."""
    return max(max_gap, MAX_GAP)


@dataclass(frozen=True)
class Samples:
    """One recording's samples as arrays, sorted by person and then time. Get them from `Tracks.samples()`.

    Args:
        person: (S,) a whole number for each id.
        time: (S,) seconds.
        xy: (S, 2) metres.
        kind: (S,) 0 pedestrian, 1 cyclist, 2 vehicle, 3 robot or 4 other. By default all are pedestrians.
        walls: The site's walls, if it has any.

    Example:
        >>> from pedcast import read_tracks
        >>> float(read_tracks("walk.csv").samples().between(10, 20).time.max())
        20.0
    """

    person: np.ndarray
    time: np.ndarray
    xy: np.ndarray
    kind: np.ndarray = field(default_factory=lambda: np.empty(0, np.int8))
    walls: Walls | None = None

    def __post_init__(self) -> None:
        if not len(self.kind):
            object.__setattr__(self, "kind", np.zeros(len(self.time), np.int8))

    @staticmethod
    def sorted(
        person: np.ndarray, time: np.ndarray, xy: np.ndarray, *kind: Any, walls: Walls | None = None
    ) -> "Samples":
        return replace(Samples(person, time, xy, *kind), walls=walls).take(np.lexsort((time, person)))

    @classmethod
    def join(cls, parts: Sequence[Self], order: np.ndarray | None = None) -> Self:
        """One table of parts in which each person's time advances. `order` is the stable sort by person, if known."""
        joined: dict[str, Any] = {name: np.concatenate([vars(p)[name] for p in parts]) for name in parts[0]._columns()}
        return replace(parts[0], **joined).take(joined["person"].argsort(kind="stable") if order is None else order)

    def take(self, rows: np.ndarray | slice) -> Self:
        """The samples at some rows, or where a mask is true."""
        if isinstance(rows, slice):
            rows = np.arange(*rows.indices(len(self.time)))
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return replace(self, **{name: vars(self)[name].take(rows, axis=0) for name in self._columns()})

    def between(self, start: float, end: float) -> Self:
        """The samples from the time `start` to the time `end`, in seconds."""
        for name, value in (("start", start), ("end", end)):
            check_type(name, value, Real, "a number of seconds")
        return self.take((self.time >= start - TOLERANCE) & (self.time <= end + TOLERANCE))

    def last_fifth(self) -> float:
        """The time from which a fifth of the samples remain: where validation starts unless it is told."""
        return float(np.quantile(self.time, 0.8, method="higher"))

    def _columns(self) -> list[str]:
        return [name for name, value in vars(self).items() if isinstance(value, np.ndarray)]


@dataclass(frozen=True, kw_only=True)
class CleanSamples(Samples):
    """The samples that cleaning kept, at the positions that the tracker gave, and what it learnt of each."""

    row: np.ndarray  # (S,) its row among the raw samples
    trusted: np.ndarray  # (S,) from when it may be used: its own time, or after a jump when that was confirmed
    fresh: np.ndarray  # (S,) True where the id jumped, so that a new track starts
    noise: np.ndarray  # (S,) metres on each axis, measured up to this sample; zero for an id's first two
    lasts: np.ndarray  # (S,) seconds for which the person stays in view, if no other sample comes
    max_gap: float

    def between(self, start: float, end: float) -> Self:
        """The samples from `start` on that were trusted by `end`."""
        return self.take((self.time >= start - TOLERANCE) & (self.trusted <= end + TOLERANCE))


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
    track: np.ndarray  # (R,) changes with the person, after a long gap and after a jump
    step: np.ndarray  # (R,)
    xy: np.ndarray  # (R, 2) interpolated; NaN after the track's last sample
    ready: np.ndarray  # (R,) seconds; infinite where xy is NaN
    live: np.ndarray  # (R, 2); NaN when the person has been missing too long to count as in view
    occluded: np.ndarray  # (R,) True where the person's next sample is overdue
    jumped: np.ndarray  # (R,) True at the first row of a track that began with a jump
    samples: Samples
    latest: np.ndarray  # (R,) the last trusted sample at or before the row's time
    first: np.ndarray  # (R,) the first sample of the row's track
    sample_row: np.ndarray  # (S,) each sample's row: the first of its track at or after it, or -1


def resample(samples: Samples, origin: float, interval: float) -> Grid:
    """Each track's positions at the times that lie a whole number of `interval` seconds from `origin`.

    Cleaned samples also end a track where its id jumps, and keep an occluded person in view.
    """

    def in_steps(time: np.ndarray) -> np.ndarray:
        steps = (time - origin) / interval
        return np.where(np.abs(steps - steps.round()) * interval <= TOLERANCE, steps.round(), steps)

    cleaned = samples if isinstance(samples, CleanSamples) else None
    at, same = in_steps(samples.time), np.diff(samples.person, prepend=-1) == 0
    since, jumps = np.diff(at, prepend=-np.inf), cleaned.fresh if cleaned else np.zeros(len(at), bool)
    continues = (since * interval <= longest_gap(cleaned.max_gap if cleaned else 0) + TOLERANCE) & same & ~jumps
    has_next = np.roll(continues, -1)
    # The next sample is due within a step, or within the person's own sampling interval if that is longer.
    usual = np.where(np.roll(continues, 1), np.minimum(since, np.roll(since, 1)), since) if cleaned else since
    due = leaves = at + np.where(continues, np.maximum(usual - TOLERANCE / interval, 1), 1)
    trusted = at
    if cleaned:
        trusted, leaves = in_steps(cleaned.trusted), np.maximum(due, at + (cleaned.lasts - TOLERANCE) / interval)
        replaced = np.flatnonzero(jumps & same)
        leaves[replaced - 1] = np.minimum(leaves[replaced - 1], trusted[replaced])

    # Each sample owns the steps up to the next one, so the grid's size follows the data and not its time span.
    count = (np.ceil(np.where(has_next, np.roll(at, -1), leaves)) - np.ceil(at)).astype(np.int64)
    last, own_row = np.repeat(np.arange(len(at)), count), np.cumsum(count) - count
    step = np.ceil(at[last]) + np.arange(len(last)) - own_row[last]
    ahead = step - at[last]
    following = np.where(has_next[last] & (ahead > 0), last + 1, last)
    known = (following > last) | (ahead == 0)
    share = ahead / np.maximum(at[following] - at[last], 1e-9)
    xy = samples.xy[last] + share[:, None] * (samples.xy[following] - samples.xy[last])

    # Until a doubtful sample has been borne out, its track is carried on from the one before.
    ready = np.where(known, (cleaned.trusted if cleaned else samples.time)[following], np.inf)
    last = last - ((step < trusted[last]) & continues[last])
    ahead = step - at[last]

    # Velocity over about a whole step, because that between two frames of a fast camera is mostly jitter.
    elapsed = np.cumsum(np.where(continues, since, 2))
    sample_track = np.cumsum(~continues) - 1
    track = sample_track[last]
    first = np.flatnonzero(~continues)[track]
    earlier = np.maximum(np.searchsorted(elapsed, elapsed[last] - 0.99, side="right") - 1, first)
    velocity = (samples.xy[last] - samples.xy[earlier]) / np.maximum(at[last] - at[earlier], 0.5)[:, None]
    live = samples.xy[last] + ahead[:, None] * velocity

    return Grid(
        origin,
        interval,
        person=samples.person[last].astype(np.int64),
        kind=samples.kind[last],
        track=track,
        step=step.astype(np.int64),
        xy=np.where(known[:, None], xy, np.nan),
        ready=ready,
        live=np.where(((step < leaves[last]) & (step >= trusted[last]))[:, None], live, np.nan),
        occluded=step >= due[last],
        jumped=jumps[first] & (np.diff(track, prepend=-1) != 0),
        samples=samples,
        latest=last,
        first=first,
        sample_row=np.where(np.append(track, -1)[own_row] == sample_track, own_row, -1),
    )

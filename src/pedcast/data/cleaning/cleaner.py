"""The cleaning step: raw samples in, trusted samples out, from a whole file or frame by frame."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from pedcast.data.cleaning.jumps import Motion, find_outliers, median_velocity, placeholders
from pedcast.data.cleaning.noise import NOISE_WINDOW, cautious_noise, log_residuals, measured_noise
from pedcast.data.cleaning.view_edge import EMPTY_OUTLINE, grow_outline, seconds_to_edge
from pedcast.data.limits import LARGEST_MAX_GAP
from pedcast.data.points import as_complex
from pedcast.data.resample import MAX_GAP, TOLERANCE, CleanSamples, Samples, longest_gap
from pedcast.errors import UserError, option

MIN_IN_VIEW = 0.3  # seconds; nobody is taken to have left sooner than this after a sample
TAIL = NOISE_WINDOW + 2  # an id's settled samples that bear on its next one
BATCH = 100_000  # samples of a file that are cleaned at a time, which keeps the work in the processor's cache


@dataclass(frozen=True, kw_only=True)
class NumberedSamples(Samples):
    """Raw samples, each with a number by which the caller knows it."""

    row: np.ndarray  # (S,)


@dataclass(frozen=True)
class Cleaned:
    samples: CleanSamples  # those that have become trusted
    wild: NumberedSamples  # those that have been set aside for good


def check_max_gap(max_gap: float) -> None:
    if not isinstance(max_gap, Real) or not 0 <= max_gap <= LARGEST_MAX_GAP:
        raise UserError(f"{option('max_gap')} must be from 0 to {LARGEST_MAX_GAP:g} seconds, not {max_gap!r:.40}.")


def clean(samples: Samples, max_gap: float = MAX_GAP) -> CleanSamples:
    """A recording's trusted samples. Someone who goes missing stays in view for up to `max_gap` seconds."""
    cleaner, order = Cleaner(max_gap), samples.time.argsort(kind="stable")
    time = samples.time[order]
    batches = np.split(order, np.unique(time.searchsorted(time[BATCH::BATCH])))
    parts = [cleaner.add(samples.take(rows), rows).samples for rows in map(np.sort, batches)]
    return replace(CleanSamples.join(parts), walls=samples.walls)


class Cleaner:
    """Cleans a recording in batches that advance in time. How it is cut into batches changes nothing.

    Its arrays are replaced and never changed, so a shallow copy keeps its state.
    """

    def __init__(self, max_gap: float = MAX_GAP) -> None:
        check_max_gap(max_gap)
        self.max_gap = float(max_gap)
        empty = np.empty(0, np.int64)
        self._tail = NumberedSamples(empty, np.empty(0), np.empty((0, 2)), row=empty)
        self._settled = np.empty(0, bool)  # which of the tail's samples are decided: kept, or wild
        self._faulty = np.empty(0, bool)  # and which of those were wild, or the first after a jump
        self._seen = self._ended = EMPTY_OUTLINE  # how far all samples, and the ends of tracks, have reached

    @property
    def suspects(self) -> NumberedSamples:
        """The samples that are set aside until later ones show whether they were wild."""
        return self._tail.take(~self._settled)

    def restarted(self) -> "Cleaner":
        """A cleaner for a new clock, which knows nobody but still knows the edges of the view."""
        cleaner = Cleaner(self.max_gap)
        cleaner._seen, cleaner._ended = self._seen, self._ended
        return cleaner

    def add(self, samples: Samples, rows: np.ndarray) -> Cleaned:
        """Take samples that are all later than those before, and the caller's number (S,) for each."""
        new = NumberedSamples(samples.person, samples.time, samples.xy, samples.kind, row=rows)
        order = np.concatenate([self._tail.person, new.person]).argsort(kind="stable")
        table = NumberedSamples.join([self._tail, new], order)
        settled, faulty = (np.append(flag, np.zeros(len(rows), bool))[order] for flag in (self._settled, self._faulty))
        now, gap = samples.time.max(initial=-np.inf), longest_gap(self.max_gap) + TOLERANCE

        index, undecided = np.arange(len(order)), np.flatnonzero(~settled)
        opens = (np.diff(table.person, prepend=-1) != 0) | (np.diff(table.time, prepend=-np.inf) > gap)
        age, closes = index - np.maximum.accumulate(index * opens), np.roll(opens, -1)
        z = as_complex(table.xy)
        residuals = log_residuals(table.time, z, age)
        motion = _motion(table, z, age, residuals, np.flatnonzero(~settled | np.roll(~settled, -1)))
        trusted, fresh = find_outliers(motion, undecided, gap)
        faulty, judged = (faulty & settled) | fresh | np.isinf(trusted), np.isfinite(trusted)
        stuck = placeholders(motion, faulty)
        trusted[stuck], faulty[stuck] = np.inf, True

        kept = undecided[np.isfinite(trusted[undecided])]
        ends = np.flatnonzero(closes & (table.time + gap < now) & np.isfinite(trusted))
        lasts = self._seconds_in_view(motion, trusted, kept, ends, gap)
        result = CleanSamples(
            *(column[kept] for column in (table.person, table.time, table.xy, motion.kind)),
            row=table.row[kept],
            trusted=trusted[kept],
            fresh=fresh[kept],
            noise=measured_noise(residuals, age, kept, faulty),
            lasts=lasts,
            max_gap=self.max_gap,
        )

        # A suspect is decided by a later sample that is trusted, or by the end of its track.
        last = np.flatnonzero(closes)[np.cumsum(opens) - 1]
        newest_trusted = np.maximum.accumulate(index * judged)[last]
        over = table.time[last] + gap < now
        was_settled, settled = settled, over | (index <= newest_trusted)
        wild = table.take(np.flatnonzero(settled & ~was_settled & np.isinf(trusted)))
        held = np.flatnonzero(~over & (index > newest_trusted - TAIL))
        self._tail, self._settled, self._faulty = table.take(held), settled[held], faulty[held]
        return Cleaned(result, wild)

    def _seconds_in_view(
        self, motion: Motion, trusted: np.ndarray, kept: np.ndarray, ends: np.ndarray, gap: float
    ) -> np.ndarray:
        """For how many seconds after each kept sample its person stays in view, should no other come."""
        soon_followed = (np.diff(trusted[kept], append=np.inf) < MIN_IN_VIEW) & (np.diff(kept, append=-1) == 1)
        soon_followed &= np.append(motion.age[kept[1:]] > 0, False)[: len(kept)]
        asked = kept[~soon_followed]
        self._seen, seen = grow_outline(self._seen, trusted[kept], motion.z[kept], trusted[asked])
        ended_at = np.nextafter(motion.time[ends] + gap, np.inf)
        self._ended, ended = grow_outline(self._ended, ended_at, motion.z[ends], trusted[asked])
        lasts = np.full(len(kept), MIN_IN_VIEW)
        lasts[~soon_followed] = seconds_to_edge(motion.z[asked], motion.velocity[asked], seen, ended)
        return np.minimum(np.maximum(lasts, MIN_IN_VIEW), self.max_gap)


def _motion(table: Samples, z: np.ndarray, age: np.ndarray, residuals: np.ndarray, rows: np.ndarray) -> Motion:
    """The table's motion, filled in at `rows` only."""
    velocity, (interval, noise) = np.zeros_like(z), np.zeros((2, len(z)))
    velocity[rows], interval[rows] = median_velocity(table.time, z, age, rows)
    noise[rows] = cautious_noise(residuals, age, rows)
    return Motion(table.time, z, _usual_kind(table.kind, age, rows), age, velocity, interval, noise)


def _usual_kind(kind: np.ndarray, age: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The kinds, with each of `rows` given the commonest in its id's latest samples, since a class can flicker."""
    if not ((np.diff(kind) != 0) & (age[1:] > 0)).any():
        return kind
    counts = np.pad((kind[:, None] == np.arange(kind.max() + 1)).cumsum(0), ((1, 0), (0, 0)))
    usual = kind.copy()
    usual[rows] = (counts[rows + 1] - counts[rows - np.minimum(age[rows], NOISE_WINDOW)]).argmax(1)
    return usual

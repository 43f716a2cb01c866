"""Finding where some tracks repeat a recording that was seen before, even at another origin, clock or rounding.

A recording is remembered by the shapes of short stretches of its tracks, with their times and no positions. As in audio
fingerprinting, similar shapes vote for a shift between the two clocks. A shift counts only if, under it, most of the
remembered stretches are walked again at the right moment, far more often than at other moments.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from pedcast.data.resample import MAX_GAP, TOLERANCE, Samples
from pedcast.errors import check_type

POINTS = np.linspace(0, 3.2, 5)  # seconds into a stretch at which its shape is taken
SPACING = 4.0  # seconds between the remembered stretches of a track
SHORTEST = 0.6  # metres; someone who moves less has no shape to speak of
MAX_VOTERS, MAX_CHECKED = 100_000, 60  # stretches that vote, and that are checked under one shift
SHIFT_BIN, SHIFTS_CHECKED = 0.05, 3  # seconds, and the best shifts that are checked for each remembered recording
SIMILAR = 0.16  # metres by which two shapes may differ, which allows for rounding to decimetres
PRECISION = 0.003  # metres; shapes that differ by less are as good as equal
CONTROLS = 12  # other times, near and far each, at which a shape is also tried
CHANCE = 1e-9  # a match is real if it is less likely than this to come about by chance
MAX_HASHED = 4000  # samples; a recording this short has few stretches, so each of its samples is also hashed
MIN_EXACT = 25  # different positions that must repeat exactly before that is more than chance


@dataclass(frozen=True)
class Signatures:
    """What is remembered of some recordings, so that their tracks can be recognised but not placed or identified.

    Args:
        shapes: (stretches, 7) in millimetres: each stretch's chord, and how its points stray from that.
        time: (stretches,) when each starts, in seconds.
        recording: (stretches,) which recording each is from.
        spans: (recordings, 2) each recording's first and last time.
        sample_hashes: (samples,) to find exact copies. Kept for short recordings; format 1 has only these.

    Example:
        >>> from pedcast import Forecaster, read_tracks
        >>> Forecaster.load().saved.trained_on.count_in([read_tracks("walk.csv").samples()])
        0
    """

    shapes: np.ndarray = field(default_factory=lambda: np.empty((0, 7), np.int16))
    time: np.ndarray = field(default_factory=lambda: np.empty(0))
    recording: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))
    spans: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    sample_hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def __add__(self, other: "Signatures") -> "Signatures":
        renumbered = vars(other) | {"recording": other.recording + len(self.spans)}
        return Signatures(**{name: np.concatenate([own, renumbered[name]]) for name, own in vars(self).items()})

    def count_in(self, recordings: Sequence[Samples]) -> int:
        """How many samples of the `recordings`, each from `Tracks.samples()`, repeat what is remembered here."""
        check_type("recordings", recordings, Sequence, "a list of `Tracks.samples()`")
        total = 0
        for samples in recordings:
            check_type("recordings", samples, Samples, "a list of `Tracks.samples()`")
            exact = repeated_frames(self.sample_hashes, samples)
            real = len(np.unique(samples.xy[exact], axis=0)) >= MIN_EXACT
            total += int((self.repeated_in(samples) | (exact & real)).sum())
        return total

    def repeated_in(self, samples: Samples) -> np.ndarray:
        """Mask (S,) of the samples that lie in a span of time in which a remembered recording plays again."""
        repeated = np.zeros(len(samples.time), bool)
        if not len(self.time) or not len((tracks := _Tracks(samples)).starts):
            return repeated
        random = np.random.default_rng(0)
        found: list[tuple[int, float]] = []
        for recording, shift in self._likely_shifts(tracks, random):
            # A frame either side of the right shift matches nearly as well.
            near_miss = any(one == recording and abs(better - shift) < SPACING for one, better in found)
            if not near_miss and self._confirms_shift(recording, shift, tracks, random):
                found.append((recording, shift))
                first, last = self.spans[recording] + shift
                repeated |= (samples.time >= first - SHIFT_BIN / 2) & (samples.time <= last + SHIFT_BIN / 2)
        return repeated

    def _likely_shifts(self, tracks: "_Tracks", random: np.random.Generator) -> list[tuple[int, float]]:
        """For each remembered recording, the shifts of its clock that similar shapes vote for, best first."""
        rows = np.sort(random.permutation(tracks.starts)[:MAX_VOTERS])
        shapes = tracks.shapes(tracks.axis[rows])
        moving = shapes[:, 0] >= SHORTEST
        distance, match = KDTree(self.shapes / 1000).query(shapes[moving], distance_upper_bound=SIMILAR)
        found = np.isfinite(distance)
        recording, weight = self.recording[match[found]], (distance[found] + 0.005) ** -2
        shift = tracks.time[rows[moving][found]] - self.time[match[found]]
        bins, vote, voters = np.unique(
            recording + 1j * (shift / SHIFT_BIN).round(), return_inverse=True, return_counts=True
        )
        total = np.bincount(vote, weight)
        mean_shift, score = np.bincount(vote, weight * shift) / total, total * (voters >= 3)
        order = np.lexsort((-score, bins.real))
        rank = np.arange(len(order)) - bins.real[order].searchsorted(bins.real[order])
        return [(int(bins[i].real), mean_shift[i]) for i in order[(rank < SHIFTS_CHECKED) & (score[order] > 0)]]

    def _confirms_shift(self, recording: int, shift: float, tracks: "_Tracks", random: np.random.Generator) -> bool:
        """True if the remembered recording matches the tracks under this shift, far better than by chance."""
        time = self.time + shift
        inside = (self.recording == recording) & (time >= tracks.first.min()) & (time + POINTS[-1] <= tracks.last.max())
        rows = random.permutation(np.flatnonzero(inside))[:MAX_CHECKED]
        error = tracks.closest(self.shapes[rows] / 1000, time[rows])
        rows, error = rows[np.isfinite(error)], error[np.isfinite(error)]  # the copy may have a break
        if 2 * (error < SIMILAR).sum() <= len(rows):
            return False
        # In a crowd somebody always walks much like this, so each must match better than at other times, near and far.
        near = time[rows, None] + random.uniform(1, 6, (len(rows), CONTROLS)) * np.resize([1, -1], CONTROLS)
        far = tracks.time[random.choice(tracks.starts, (len(rows), CONTROLS))]
        shapes = self.shapes[rows].repeat(2 * CONTROLS, axis=0) / 1000
        control = tracks.closest(shapes, np.hstack([near, far]).ravel()).reshape(len(rows), -1).min(1)
        ratio = (error + PRECISION) / (np.minimum(control, SIMILAR) + PRECISION)
        # Being the best of these times is one chance in CONTROLS + 1, and being far the best is rarer still.
        chances = ratio[ratio < 1] / (CONTROLS + 1)
        return 2 * len(chances) > len(rows) and math.comb(len(rows), len(chances)) * chances.prod() < CHANCE


def signatures_of(recordings: Sequence[Samples]) -> Signatures:
    """The signatures by which these recordings can be recognised later."""
    total = Signatures()
    for samples in recordings:
        if len(samples.time):
            tracks = _Tracks(samples)
            rows = tracks.starts[np.unique(tracks.axis[tracks.starts] // SPACING, return_index=True)[1]]
            shapes = tracks.shapes(tracks.axis[rows])
            kept = (shapes[:, 0] >= SHORTEST) & (shapes[:, 0] < 30)  # the rest would not fit 16 bits
            millimetres, time = (1000 * shapes[kept]).round().astype(np.int16), samples.time[rows[kept]]
            span = np.array([[samples.time.min(), samples.time.max()]])
            hashes = hash_samples(samples) if len(samples.time) <= MAX_HASHED else np.empty(0, np.int64)
            total += Signatures(millimetres, time, np.zeros(len(time), np.int32), span, hashes)
    return total


def hash_samples(samples: Samples) -> np.ndarray:
    """Time and position to the millisecond and millimetre, folded into one number by wrapping multiplication."""
    whole = (np.column_stack([samples.time, samples.xy]) * 1000).round().astype(np.int64)
    return (whole * np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])).sum(axis=1)


def repeated_frames(sample_hashes: np.ndarray, samples: Samples) -> np.ndarray:
    """Mask (S,) of the samples in frames where most people have exactly a known time and position."""
    if not len(sample_hashes) or not (known := np.isin(hash_samples(samples), sample_hashes)).any():
        return np.zeros(len(samples.time), bool)
    frame = np.unique(samples.time, return_inverse=True)[1]
    return (2 * np.bincount(frame, known) > np.bincount(frame))[frame]


class _Tracks:
    """A recording's unbroken tracks, laid end to end on one axis so that a single interpolation serves them all."""

    def __init__(self, samples: Samples) -> None:
        gap = np.diff(samples.time, prepend=-np.inf)
        opens = (np.diff(samples.person, prepend=-1) != 0) | (gap > MAX_GAP + TOLERANCE)
        self.time, self.xy = samples.time, samples.xy @ np.array([1, 1j])
        self.axis = np.cumsum(np.where(opens, SPACING, gap))
        self.first, self.last, self.offset = self.time[opens], self.time[np.roll(opens, -1)], self.axis[opens]
        # The samples at which a whole stretch can start.
        self.starts = np.flatnonzero(self.time + POINTS[-1] <= self.last[opens.cumsum() - 1] + TOLERANCE)

    def shapes(self, at: np.ndarray) -> np.ndarray:
        """(N, 7) for stretches that start at places on the axis: the chord, and how the points stray from it."""
        points = np.interp(at[:, None] + POINTS, self.axis, self.xy)
        chord = points[:, -1:] - points[:, :1]
        stray = (points[:, 1:-1] - points[:, :1] - chord * POINTS[1:-1] / POINTS[-1]) * np.exp(-1j * np.angle(chord))
        return np.hstack([abs(chord), stray.real, abs(stray.imag)])  # the last is unsigned, so a mirror image matches

    def closest(self, shapes: np.ndarray, time: np.ndarray) -> np.ndarray:
        """For each shape, the least difference from a stretch that starts at its time; infinite if none does."""
        slack = SHIFT_BIN / 2
        row, track = (
            (self.first <= time[:, None] + slack) & (self.last >= time[:, None] + POINTS[-1] - slack)
        ).nonzero()
        into = (time[row] - self.first[track]).clip(0, self.last[track] - self.first[track] - POINTS[-1])
        least = np.full(len(shapes), np.inf)
        np.minimum.at(least, row, abs(self.shapes(self.offset[track] + into) - shapes[row]).max(1, initial=0))
        return least

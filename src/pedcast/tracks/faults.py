"""A seeded model of a tracker's faults, to put on clean tracks for scoring and for training."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.spatial import KDTree

from pedcast.data.resample import MAX_GAP, Samples
from pedcast.errors import UserError, option
from pedcast.utils.settings import Settings

WILD_NEAREST, WILD_FURTHEST = 1.0, 10.0  # metres that a wild point is off, evenly on a log scale


@dataclass(frozen=True)
class Faults(Settings):
    """What a tracker gets wrong. The defaults are those of a fair one.

    Args:
        jitter: Metres of Gaussian noise on each axis of each sample.
        wild: The share of samples that are 1 to 10 m off.
        occlusions: How often each person is hidden, per minute.
        longest_occlusion: Seconds. The lengths are spread evenly up to this.
        swaps: How often a person swaps ids with a close neighbour, per minute in which they have one.
        swap_distance: Metres within which a neighbour is close.
        rate: Frames a second that are kept, at most; 0 keeps them all.

    Example:
        >>> from pedcast import Faults
        >>> Faults(jitter=0.1, swaps=0).wild
        0.01
    """

    jitter: float = 0.05
    wild: float = 0.01
    occlusions: float = 4.0
    longest_occlusion: float = 1.5
    swaps: float = 2.0
    swap_distance: float = 1.0
    rate: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            most = 1 if name == "wild" else 1000
            if not isinstance(value, Real) or not 0 <= float(value) <= most:
                raise UserError(f"{option(name)} must be a number from 0 to {most}, not {value!r:.40}.")


NO_FAULTS = Faults(jitter=0, wild=0, occlusions=0, swaps=0)


def add_faults(samples: Samples, faults: Faults, seed: int = 0) -> tuple[Samples, np.ndarray]:
    """What a faulty tracker would have written, and for each of its rows the row of `samples` that it shows."""
    jitter, wild, hiding, swapping = np.random.default_rng(seed).spawn(4)
    source = _thinned(samples, faults.rate)
    source = source[~_hidden(samples.take(source), faults, hiding)]
    seen = samples.take(source)
    xy = seen.xy + jitter.normal(0, faults.jitter, seen.xy.shape)
    rows = np.flatnonzero(wild.random(len(source)) < faults.wild)
    offset = np.exp(
        wild.uniform(np.log(WILD_NEAREST), np.log(WILD_FURTHEST), len(rows)) + 2j * np.pi * wild.random(len(rows))
    )
    xy[rows] += np.column_stack([offset.real, offset.imag])
    person = _swapped(seen, faults, swapping)
    order = np.lexsort((seen.time, person))
    return Samples(person, seen.time, xy, seen.kind, samples.walls).take(order), source[order]


def _thinned(samples: Samples, rate: float) -> np.ndarray:
    """The rows that a tracker of this rate would have: each person's first in each of its frames."""
    if not rate:
        return np.arange(len(samples.time))
    frame = np.floor((samples.time - samples.time.min(initial=np.inf)) * rate + 0.01)
    return np.flatnonzero((np.diff(frame, prepend=-1) != 0) | (np.diff(samples.person, prepend=-1) != 0))


def _events(samples: Samples, per_minute: float, rng: np.random.Generator) -> np.ndarray:
    """The rows at which something happens, at a rate for each person that does not depend on the frame rate."""
    since = np.diff(samples.time, prepend=-np.inf)
    since = np.where((np.diff(samples.person, prepend=-1) == 0) & (since <= MAX_GAP), since, 0)
    return np.flatnonzero(rng.random(len(since)) < since * per_minute / 60)


def _hidden(samples: Samples, faults: Faults, rng: np.random.Generator) -> np.ndarray:
    """Mask of the occluded samples. Occlusions never touch, so that none is longer than the longest."""
    starts = _events(samples, faults.occlusions, rng)
    hidden, free = np.zeros(len(samples.time), bool), -1
    stops = samples.person.searchsorted(samples.person[starts], side="right")
    for start, stop, length in zip(starts, stops, rng.uniform(0, faults.longest_occlusion, len(starts)), strict=True):
        if start > free:
            free = start + samples.time[start:stop].searchsorted(samples.time[start] + length)
            hidden[start:free] = True
    return hidden


def _swapped(samples: Samples, faults: Faults, rng: np.random.Generator) -> np.ndarray:
    """Each sample's id. Two neighbours of one kind who swap ids keep them from then on."""
    rows, label = _events(samples, faults.swaps / 2, rng), samples.person.copy()  # a swap takes two
    if not len(rows):
        return label
    # Time is stretched so that only samples within about 20 ms can be close, and kinds are set far apart.
    points = np.column_stack([samples.xy, (samples.time - samples.time.min()) * 50, samples.kind * 1e3])
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    for row in rows[samples.time[rows].argsort(kind="stable")]:
        near = np.array(tree.query_ball_point(points[row], faults.swap_distance, return_sorted=True))
        if len(near := near[samples.person[near] != samples.person[row]]):
            pair = row, near[np.linalg.norm(points[near] - points[row], axis=1).argmin()]
            later = [_from_time(samples, one, samples.time[row]) for one in pair]
            if all(part.start < part.stop for part in later):
                label[later[0]], label[later[1]] = label[later[1].start], label[later[0].start]
    return label


def _from_time(samples: Samples, row: int, time: float) -> slice:
    """The rows of this row's person from a time on."""
    start, stop = samples.person.searchsorted([samples.person[row], samples.person[row] + 1])
    return slice(start + samples.time[start:stop].searchsorted(time), stop)

"""The one distribution over each person's future, which every question is answered from.

It is the model's weighted paths, each blurred a little, and then moved towards or away from the best path until every
calibrated region holds just its share. So the paths say in which directions someone may stray, and the regions how far.
Whether they are still in view is taken to be independent of that. The samples are evenly spread and not random, so a
question always gets the same answer. Points here are complex, x + iy.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from pedcast.data.kinds import CYCLIST, KINDS, VEHICLE
from pedcast.data.resample import TOLERANCE
from pedcast.errors import UserError, option

BLUR = 0.15  # of a path, as a share of its distance from the best one plus the size of the region that holds half
MEDIAN_ROUNDS = 5
# Metres that a kind's body adds to a distance that is meant for a pedestrian. A track gives no outline.
BODY_MARGIN = np.zeros(len(KINDS))
BODY_MARGIN[CYCLIST], BODY_MARGIN[VEHICLE] = 0.5, 1.5


@dataclass(frozen=True)
class Futures:
    """Equally likely futures of each person. Step 0 is the forecast time."""

    position: np.ndarray  # (N,) complex metres
    offsets: np.ndarray  # (horizon + 1, N, samples) complex metres from there, in single precision
    in_view: np.ndarray  # (horizon + 1, N)
    step: float  # seconds

    @property
    def points(self) -> np.ndarray:
        """(horizon + 1, N, samples) in the site's metres."""
        return self.offsets + self.position[:, None]


def sample_levels(count: int) -> np.ndarray:
    """The probabilities (count,) of the regions on whose edges the samples lie."""
    return (np.arange(count) + 0.5) / count


def sample_offsets(
    paths: np.ndarray, probabilities: np.ndarray, centre: np.ndarray, spread: np.ndarray, radii: np.ndarray
) -> np.ndarray:
    """Samples (horizon + 1, N, samples), from `paths` (N, K, horizon) and the regions' `centre` (N, horizon).

    All are measured from each person's position. `radii` (N, samples, horizon) are the regions' sizes at the
    `sample_levels`, in units of `spread` (N, horizon, 3).
    """
    people, count, horizon = radii.shape
    chosen = (probabilities.cumsum(1)[:, :-1, None] < sample_levels(count)).sum(1)
    away = (paths - centre[:, None]).astype(np.complex64).transpose(2, 0, 1)[:, np.arange(people)[:, None], chosen]
    # The spread's square root takes a point z to round * z + oval * conj(z), and the regions to circles when undone.
    xx, xy, yy = spread.T.astype(float)[..., None]
    area = np.sqrt(np.maximum(xx * yy - xy * xy, 1e-20))
    round_ = np.sqrt(xx + yy + 2 * area) / 2
    oval = ((xx - yy + 2j * xy) / (4 * round_)).astype(np.complex64)
    round_, area, radii = round_.astype(np.float32), area.astype(np.float32), radii.transpose(2, 0, 1)
    heading = np.exp(1j * np.angle(centre[:, -1:])).astype(np.complex64)  # so that turning the axes changes nothing
    own = (round_ * away - oval * away.conj()) * (1 / area)
    own += BLUR * (np.abs(own) + radii[..., count // 2, None].astype(np.float32)) * (heading * _even_gaussian(count))
    reach = np.abs(own)
    wanted = np.empty_like(reach)
    np.put_along_axis(wanted, reach.argsort(-1), radii, axis=-1)
    own *= wanted / np.maximum(reach, 1e-12)
    offsets = np.zeros((horizon + 1, people, count), np.complex64)
    offsets[1:] = round_ * own + oval * own.conj() + centre.T[..., None].astype(np.complex64)
    return offsets


def median_path(paths: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The weighted geometric median (N, horizon) of paths (N, K, horizon), by Weiszfeld's iteration."""
    weights = probabilities[..., None]
    for _ in range(MEDIAN_ROUNDS):
        centre = (weights * paths).sum(1) / weights.sum(1)
        weights = probabilities[..., None] / (np.abs(paths - centre[:, None]) + 0.01)
    return centre


def at_times(values: np.ndarray, times: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Values (T, ...) at rising `times` (T,), interpolated in straight lines to the `wanted` times."""
    if np.array_equal(times, wanted):
        return values
    before = (times.searchsorted(wanted, side="right") - 1).clip(0, max(len(times) - 2, 0))
    after = np.minimum(before + 1, len(times) - 1)
    share = ((wanted - times[before]) / np.maximum(times[after] - times[before], 1e-12)).astype(values.real.dtype)
    return values[before] + share.reshape(-1, *[1] * (values.ndim - 1)) * (values[after] - values[before])


def checked_times(times: object, horizon_seconds: float) -> np.ndarray:
    """A caller's seconds after the forecast time, as an array (T,)."""
    meaning = f"{option('times')} are seconds after the forecast time, from 0 to {horizon_seconds:g}"
    try:
        seconds = np.atleast_1d(np.asarray(times, dtype=float))
    except (TypeError, ValueError) as error:
        raise UserError(f"{meaning}, not {times!r:.60}.") from error
    if seconds.ndim != 1:
        raise UserError(f"{meaning}: a list of them, not an array of shape {seconds.shape}.")
    if len(outside := seconds[~((seconds >= -TOLERANCE) & (seconds <= horizon_seconds + TOLERANCE))]):
        raise UserError(f"{meaning}, and {outside[0]:g} is not.")
    return seconds.clip(0, horizon_seconds)


@cache
def _even_gaussian(count: int) -> np.ndarray:
    """Points of a standard Gaussian such that any run of them is well spread (a Kronecker sequence)."""
    index = np.arange(count) + 0.5
    share, turn = (index * (np.sqrt(2) - 1)) % 1, index * (3 - np.sqrt(5)) / 2
    return (np.sqrt(-2 * np.log1p(-share)) * np.exp(2j * np.pi * turn)).astype(np.complex64)

"""Fitting a window's history to all of its samples, as smoothly as their noise calls for.

The history is a line that bends only at the steps. It is fitted by least squares, with a penalty on each bend that
grows with the measured noise. This is what a Kalman smoother gives for a person whose velocity drifts at random. It
uses no sample later than the window's own time.
"""

import numpy as np
from scipy.linalg import solveh_banded

from pedcast.data.cleaning.jumps import ACCELERATION, TOP_SPEED
from pedcast.data.resample import TOLERANCE, Grid

DRIFT = 0.05  # times a kind's hardest acceleration: how far its velocity usually drifts in a second, in m/s
USUAL_SPEED = 0.2  # times a kind's top speed: all that is known of a velocity before any sample
QUIET, NOISY = 0.012, 0.035  # metres of noise; below the first nothing is smoothed, and above the second all is
SPARSE, DENSE = 1.25, 1.75  # the same for samples in a step: with one, the model sees all that there is
UNMEASURED = 0.03  # metres of noise that two samples are taken to have
AT_ONCE = 20_000  # windows


def smooth_histories(history: np.ndarray, grid: Grid, rows: np.ndarray, noise: np.ndarray) -> None:
    """Improve in place the interpolated histories (N, observed, 2) up to these rows, given each sample's noise.

    Those of noisy, fast tracks are smoothed. A newcomer gains a second step, which holds the velocity of their samples.
    """
    observed, latest = history.shape[1], grid.latest[rows]
    last_seen, noise = grid.sample_row[latest], noise[latest]
    age = grid.samples.time[latest] - grid.samples.time[grid.first[rows]]
    newcomer = (age > 0) & (age < grid.interval - TOLERANCE)
    weight = np.interp(noise, [QUIET, NOISY], [0, 1]) * np.interp(
        _density(grid, last_seen, observed), [SPARSE, DENSE], [0, 1]
    )
    weight[newcomer] = 1
    if not len(chosen := np.flatnonzero(weight)):
        return
    sums = _step_sums(grid)
    for part in np.split(chosen, range(AT_ONCE, len(chosen), AT_ONCE)):
        fitted = _fit(grid, sums, last_seen[part], noise[part], observed)
        fitted = _extrapolated(fitted, rows[part] - last_seen[part])
        blend = history[part] + weight[part, None, None] * (fitted - history[part])
        blend[newcomer[part], -2] = fitted[newcomer[part], -2]
        history[part] = blend


def _density(grid: Grid, rows: np.ndarray, observed: int) -> np.ndarray:
    """The mean number of samples in those of the latest steps that have any."""
    start = np.maximum(rows - observed, grid.track.searchsorted(grid.track[rows]))
    occupied = np.cumsum(np.diff(grid.latest, prepend=-1) > 0)
    return (grid.latest[rows] - grid.latest[start]) / np.maximum(occupied[rows] - occupied[start], 1)


def _extrapolated(history: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Histories (N, observed, 2) as they are some steps (N,) later, at their last velocity."""
    index, last = steps[:, None] + np.arange(history.shape[1]), history.shape[1] - 1
    known = history[np.arange(len(history))[:, None], np.minimum(index, last)]
    return known + np.maximum(index - last, 0)[..., None] * (history[:, -1:] - history[:, -2:-1])


def _step_sums(grid: Grid) -> np.ndarray:
    """Sums (7, R) over the samples in the step that ends at each row.

    With a sample at z, a share b of the way through the step, and a = 1 - b, they are of aa, ab, bb, az and bz.
    """
    used = grid.sample_row >= 0
    # A sample that was still in doubt at the end of its step is left out, unless the track was not yet in view.
    own = grid.sample_row[used]
    used[used] = (grid.latest[own] >= np.flatnonzero(used)) | np.isnan(grid.live[own, 0])
    row, (x, y) = grid.sample_row[used], grid.samples.xy[used].T
    a = (grid.step[row] - (grid.samples.time[used] - grid.origin) / grid.interval).clip(0, 1)
    b = 1 - a
    return np.stack([np.bincount(row, v, len(grid.step)) for v in (a * a, a * b, b * b, a * x, a * y, b * x, b * y)])


def _fit(grid: Grid, sums: np.ndarray, rows: np.ndarray, noise: np.ndarray, observed: int) -> np.ndarray:
    """Positions (N, observed, 2) at the steps up to each row, which must have a sample in its last step."""
    steps = rows[:, None] + np.arange(1 - observed, 1)
    inside = (steps >= 0) & (grid.track.take(steps, mode="clip") == grid.track[rows, None])
    own = sums.take(steps, axis=1, mode="clip") * inside
    (aa, ab, bb), az, bz = own[:3], own[3:5], own[5:]
    # Measuring from the latest sample keeps map coordinates exact.
    origin, kind = grid.samples.xy[grid.latest[rows]], grid.kind[rows]
    noise = np.where(noise > 0, noise, UNMEASURED)
    right = np.zeros((2, len(rows), observed + 1))
    right[..., :-1] += az - origin.T[..., None] * (aa + ab)
    right[..., 1:] += bz - origin.T[..., None] * (ab + bb)

    # The normal equations of all windows make one banded system: its diagonal, and the two bands below it.
    bends = np.diff(np.eye(observed + 1), 2, axis=0)
    penalty = np.stack([np.pad(np.diagonal(bends.T @ bends, band), (0, band)) for band in range(3)])
    bands = penalty[:, None] * ((noise / (DRIFT * ACCELERATION[kind] * grid.interval**1.5)) ** 2)[:, None]
    bands[0, :, :-1] += aa
    bands[0, :, 1:] += bb
    bands[1, :, :-1] += ab
    slow = (noise / (USUAL_SPEED * TOP_SPEED[kind] * grid.interval)) ** 2
    bands[0, :, -2:] += slow[:, None]
    bands[1, :, -2] -= slow
    fitted = solveh_banded(bands.reshape(3, -1), right.reshape(2, -1).T, lower=True, check_finite=False)
    return fitted.reshape(len(rows), observed + 1, 2)[:, 1:] + origin[:, None]

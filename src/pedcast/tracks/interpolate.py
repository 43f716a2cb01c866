"""Tracks as a camera with another frame rate would see them. This uses later samples, so it is for training."""

from dataclasses import replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from pedcast.data.resample import MAX_GAP, TOLERANCE, Samples
from pedcast.data.walls import expand


def at_rate(samples: Samples, rate: float) -> Samples:
    """Samples at each multiple of 1 / `rate` seconds, on a smooth curve through each track. Long gaps stay."""
    if len(samples.time) < 2:
        return samples
    since = np.diff(samples.time, prepend=-np.inf)
    continues = (np.diff(samples.person, prepend=-1) == 0) & (since <= MAX_GAP + TOLERANCE)
    # All tracks lie on one axis, a second apart, so that one spline serves them all.
    along, rows = np.where(continues, since, 1).cumsum(), np.arange(len(since))
    before, after = rows - continues, rows + np.roll(continues, -1)
    velocity = (samples.xy[after] - samples.xy[before]) / np.maximum(along[after] - along[before], 1e-9)[:, None]
    first = np.ceil(samples.time * rate - 1e-6).astype(np.int64)
    source, frame = expand(first, first[after] - first)
    xy = CubicHermiteSpline(along, samples.xy, velocity)(along[source] + frame / rate - samples.time[source])
    return replace(samples.take(source), time=frame / rate, xy=xy)

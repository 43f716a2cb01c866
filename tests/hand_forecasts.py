"""Forecasts that are written by hand, so that the answers can be worked out by hand."""

import numpy as np

from pedcast import Forecast
from pedcast.models.base import LEVELS
from pedcast.models.region_sizes import no_corrections

STEP, HORIZON = 0.5, 6  # not the default protocol, which nothing may assume
TIMES = STEP * np.arange(1, HORIZON + 1)


def straight(*people, sigma=1e-3, in_view=1.0, kind=0):
    """People (x, y, vx, vy) who go straight on, with a round Gaussian error of `sigma` metres at every step."""
    position, velocity = np.hsplit(np.array(people, float).reshape(-1, 4), 2)
    best, count = position[:, None] + TIMES[:, None] * velocity[:, None], len(position)
    radii = (-2 * (1 - LEVELS).log()).sqrt()[:, None].repeat(1, HORIZON)
    spread = np.tile(sigma**2 * np.array([1.0, 0, 1]), (count, HORIZON, 1))
    return Forecast(
        np.ones((count, 1)),
        best,
        spread,
        radii,
        np.broadcast_to(np.float32(in_view), (count, HORIZON)),
        no_corrections(count, HORIZON),
        lambda _: best[:, None],
        position,
        velocity,
        np.broadcast_to(np.int8(kind), count),
        STEP,
    )


def waiting(x, y):
    return np.tile([x, y], (HORIZON, 1)).astype(float)

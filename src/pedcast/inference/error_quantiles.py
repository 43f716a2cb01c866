"""Quantiles of a site's latest forecast errors, as corrections to the regions' sizes for each group of people."""

import numpy as np

from pedcast.data.kinds import PEDESTRIAN
from pedcast.models.region_sizes import ANCHORS
from pedcast.scenes.batch import Batch
from pedcast.scenes.track_state import has_velocity, is_newcomer, is_standing

MIN_ERRORS = 40  # errors at the first step, below which the regions stay as the model has them
PRIOR = 4.0  # errors by which a group's starting size has mostly given way to its own
BINS, LOWEST, HIGHEST = 110, -5.0, 6.0  # the histogram of the errors' logarithms
# The groups, each with the one whose size it starts from.
GROUPS = {"walking": None, "standing": None, "riding": None, "new walking": "walking", "new standing": "standing"}
GROUPS |= {"new riding": "riding", "first position": "new walking"}
# Few errors understate a quantile, so that of n errors is taken about CAUTION / n higher. Newcomers are always few.
CAUTION = np.array([0.5 if parent is None else 2.0 for parent in GROUPS.values()])[:, None, None]


def groups_of(batch: Batch, step: float) -> np.ndarray:
    """Each person's index (N,) in GROUPS."""
    motion = np.where(is_standing(batch, step).numpy(), 1, 2 * (batch.kind.numpy() != PEDESTRIAN))
    return np.where(has_velocity(batch, step).numpy(), motion + 3 * is_newcomer(batch, step).numpy(), 6).astype(np.int8)


def corrections(log_error: np.ndarray, group: np.ndarray, weight: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The logarithms (groups, anchors, horizon + 1) of the factors that take the model's sizes to the site's.

    `log_error` is (R, horizon) with NaN where unknown. `prior` is the model's own (anchors, horizon + 1) in the same
    units. The last column is for the whole path: its largest error, in units of the site's 90% regions.
    """
    if np.isfinite(log_error[:, 0]).sum() < MIN_ERRORS:
        return np.zeros((len(GROUPS), *prior.shape), np.float32)
    by_step = _quantiles(log_error, group, weight, prior[:, :-1])
    worst = (log_error - by_step[group, ANCHORS.index(0.9)]).max(1, keepdims=True)
    return (np.dstack([by_step, _quantiles(worst, group, weight, prior[:, -1:])]) - prior).astype(np.float32)


def _quantiles(values: np.ndarray, group: np.ndarray, weight: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each group's and column's weighted quantiles (groups, anchors, columns), near the prior where they are few."""
    columns, width = values.shape[1], (HIGHEST - LOWEST) / BINS
    row, column = np.isfinite(values).nonzero()
    place = ((values[row, column] - LOWEST) / width).clip(0, BINS - 1).astype(np.int64)
    cell = (group[row].astype(np.int64) * columns + column) * BINS + place
    mass = np.bincount(cell, weight[row], len(GROUPS) * columns * BINS).reshape(len(GROUPS), 1, columns, BINS)
    below = mass.cumsum(-1)
    total, levels = below[..., -1], np.array(ANCHORS)[:, None]
    wanted = total * (levels + (1 - levels) * CAUTION / (CAUTION + total * (1 - levels)) * levels)
    found = (below < wanted[..., None]).sum(-1, keepdims=True).clip(max=BINS - 1)
    top, within = (np.take_along_axis(x, found, axis=-1)[..., 0] for x in (below, mass))
    sizes = LOWEST + width * (found[..., 0] + 1 - (top - wanted) / np.maximum(within, 1e-12))
    for index, parent in enumerate(GROUPS.values()):
        start = prior if parent is None else sizes[list(GROUPS).index(parent)]
        sizes[index] = start + (sizes[index] - start) * (1 - np.exp(-((total[index] / PRIOR) ** 2)))
    return sizes

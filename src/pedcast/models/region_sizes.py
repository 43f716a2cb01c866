"""How large a region is at any probability: the model's own sizes, times a site's corrections."""

import numpy as np
from torch import Tensor

from pedcast.models.base import radius_at

ANCHORS = (0.5, 0.75, 0.9, 0.97)  # the probabilities at which a site corrects the sizes; others lie between them
INDEPENDENT_STEPS = 2.5  # a path's errors go together, so it misses as often as this many unrelated steps would
TAIL = 0.25  # beyond 99%, a size grows with this power of one over the chance of a miss


def no_corrections(people: int, horizon: int) -> np.ndarray:
    return np.zeros((people, len(ANCHORS), horizon + 1), np.float32)


def region_radii(radii: Tensor, log_scales: np.ndarray, level: float, whole_path: bool = False) -> np.ndarray:
    """Each person's radius (N, horizon) in units of their spread.

    `radii` are the model's, and `log_scales` (N, anchors, horizon + 1) a site's corrections, the last for whole paths.
    """
    anchors, own = model_log_sizes(radii), _log_sizes(radii, level)
    upper = int(np.clip(np.searchsorted(ANCHORS, level), 1, len(ANCHORS) - 1))
    share = ((own - anchors[upper - 1]) / np.maximum(anchors[upper] - anchors[upper - 1], 1e-9)).clip(0, 1)
    sizes = own + (1 - share) * log_scales[:, upper - 1] + share * log_scales[:, upper]
    sizes = log_scales[:, ANCHORS.index(0.9), :-1] + sizes[:, -1:] if whole_path else sizes[:, :-1]
    return radius_at(radii, 0.9).double().numpy() * np.exp(sizes)


def model_log_sizes(radii: Tensor) -> np.ndarray:
    """The logarithms (anchors, horizon + 1) of the model's sizes, in units of its 90% regions."""
    return np.stack([_log_sizes(radii, level) for level in ANCHORS])


def _log_sizes(radii: Tensor, level: float) -> np.ndarray:
    """(horizon + 1,) at one probability: each step's size, and then the factor that holds a whole path."""
    each_step = level ** (1 / INDEPENDENT_STEPS)
    unit, own, whole = np.log([radius_at(radii, at).double().numpy() for at in (0.9, level, min(each_step, 0.99))])
    return np.append(own - unit, (whole - unit).mean() + TAIL * max(np.log(0.01 / (1 - each_step)), 0))

"""How large a region is at any probability: the model's own sizes, times a site's corrections."""

import numpy as np
from torch import Tensor

from pedcast.data.kinds import PEDESTRIAN
from pedcast.models.base import LEVELS, radius_at
from pedcast.scenes.batch import Batch
from pedcast.scenes.track_state import is_standing

ANCHORS = (0.5, 0.75, 0.9, 0.97)  # the probabilities at which a site corrects the sizes; others lie between them
INDEPENDENT_STEPS = 2.5  # a path's errors go together, so it misses as often as this many unrelated steps would
TAIL = 0.25  # beyond 99%, a size grows with this power of one over the chance of a miss
BRISK, SLACK = 1.5, 0.3  # m/s and metres: how far someone who stands can get


def no_corrections(people: int, horizon: int) -> np.ndarray:
    return np.zeros((people, len(ANCHORS), horizon + 1), np.float32)


def within_reach(log_scales: np.ndarray, spread: np.ndarray, batch: Batch, radii: Tensor, step: float) -> np.ndarray:
    """A site's corrections, held back where they would stretch a standing person's 90% region beyond a walk away.

    When some of those who stand set off, the factor for all of them grows large. It must not also multiply a region
    that the model has already made large.
    """
    rows = np.flatnonzero(is_standing(batch, step).numpy() & (batch.kind.numpy() == PEDESTRIAN))
    xx, xy, yy = np.moveaxis(spread[rows], -1, 0)
    major = np.sqrt((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)) * radius_at(radii, 0.9).numpy()
    noise = batch.context["noise"].numpy()[rows, None] if "noise" in batch.context else 0
    reach = BRISK * step * np.arange(1, major.shape[1] + 1) + SLACK + 4 * noise
    excess = log_scales[rows, ANCHORS.index(0.9), :-1] - np.log(np.maximum(reach / major, 1))
    held = log_scales.copy()
    held[rows, :, :-1] -= np.maximum(excess, 0)[:, None]
    return held


def region_radii(radii: Tensor, log_scales: np.ndarray, level: float, whole_path: bool = False) -> np.ndarray:
    """Each person's radius (N, horizon) in units of their spread.

    `radii` are the model's, and `log_scales` (N, anchors, horizon + 1) a site's corrections, the last for whole paths.
    """
    sizes = _site_log_sizes(radii, log_scales, np.array([level]))[:, 0]
    sizes = log_scales[:, ANCHORS.index(0.9), :-1] + sizes[:, -1:] if whole_path else sizes[:, :-1]
    return radius_at(radii, 0.9).double().numpy() * np.exp(sizes)


def radii_at_levels(radii: Tensor, log_scales: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """What `region_radii` gives for single steps, at many probabilities between 0 and 1: (N, levels, horizon)."""
    return radius_at(radii, 0.9).double().numpy() * np.exp(_site_log_sizes(radii, log_scales, levels)[..., :-1])


def model_log_sizes(radii: Tensor) -> np.ndarray:
    """The logarithms (anchors, horizon + 1) of the model's sizes, in units of its 90% regions."""
    return _log_sizes(radii, np.array(ANCHORS))


def _site_log_sizes(radii: Tensor, log_scales: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The model's log sizes with each person's corrections: (N, levels, horizon + 1)."""
    anchors, own = np.split(_log_sizes(radii, np.append(ANCHORS, levels)), [len(ANCHORS)])
    upper = np.searchsorted(ANCHORS, levels).clip(1, len(ANCHORS) - 1)
    share = ((own - anchors[upper - 1]) / np.maximum(anchors[upper] - anchors[upper - 1], 1e-9)).clip(0, 1)
    return own + (1 - share) * log_scales[:, upper - 1] + share * log_scales[:, upper]


def _log_sizes(radii: Tensor, levels: np.ndarray) -> np.ndarray:
    """(levels, horizon + 1) at each probability: each step's size, and then the factor that holds a whole path."""
    levels = np.concatenate([[0.9], levels, levels ** (1 / INDEPENDENT_STEPS)])[:, None]
    table, place = radii.double().numpy(), (100 * levels - 1).clip(0, len(LEVELS) - 1)
    below = place[:, 0].astype(int).clip(max=len(LEVELS) - 2)
    sizes = np.log(table[below] + (place - below[:, None]) * (table[below + 1] - table[below]))
    # Below the lowest level, a region's area is in proportion to its probability.
    sizes += TAIL * np.log(np.maximum(0.01 / (1 - levels), 1)) + np.log(np.minimum(100 * levels, 1)) / 2
    own, whole = np.split(sizes[1:] - sizes[0], 2)
    return np.column_stack([own, whole.mean(1)])

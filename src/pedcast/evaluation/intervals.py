"""Confidence intervals for means over windows that overlap.

One person's windows share most of their steps, and people who walk together err together. So whole people are grouped
by when they passed, and only the groups are taken as independent (a cluster-robust error, with Student's t).
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import stdtrit
from torch import Tensor

from pedcast.protocol import Protocol

MIN_GROUPS = 5  # with fewer groups than this, each person is a group


def groups(measured: Mapping[str, Tensor], protocol: Protocol) -> np.ndarray:
    """A group's number, from 0 up, for each scored row. A group spans the time of one whole window."""
    recording, person, time = (measured[name].numpy() for name in ("recording", "person", "time"))
    who = _number_pairs(recording, person)
    count = measured["count"].numpy() if "count" in measured else np.ones(len(who))
    middle = (np.bincount(who, (time - time.min()) * count) / np.bincount(who, count))[who]
    by_time = _number_pairs(recording, middle // (protocol.window_seconds + protocol.step))
    return by_time if by_time.max() + 1 >= MIN_GROUPS else who


def margin(values: np.ndarray, group: np.ndarray, count: np.ndarray | None = None) -> float | None:
    """Half the width of the 95% interval round the mean, or None if there is only one group.

    `count` says of how many windows each value is the mean; by default of one.
    """
    count = np.ones(len(values)) if count is None else count
    sums = np.bincount(group, (values - np.average(values, weights=count)) * count)
    if len(sums) < 2:
        return None
    error = np.sqrt(len(sums) / (len(sums) - 1) * (sums**2).sum()) / count.sum()
    return float(stdtrit(len(sums) - 1, 0.975) * error)


def _number_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number, from 0 up, for each different pair of values."""
    return np.unique(first + 1j * second, return_inverse=True)[1]

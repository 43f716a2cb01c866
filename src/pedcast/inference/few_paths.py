"""Choosing the few paths that best stand for all of a person's alternatives (weighted k-medoids)."""

import numpy as np

from pedcast.data.points import as_complex

COMPARED = 4  # steps, evenly spaced up to the last, at which two paths are compared
SWEEPS = 2
ENTRIES_AT_ONCE = 2**17


def covering_paths(paths: np.ndarray, probabilities: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The numbers (N, count) of the chosen paths among (N, K, T, 2), likeliest first, and their pooled probabilities.

    They make the expected distance from a path to the nearest chosen one small, and each takes the probability of the
    paths that it is nearest to.
    """
    people, total, horizon = paths.shape[:3]
    chosen, pooled = np.tile(np.arange(total)[:count], (people, 1)), probabilities[:, :count].copy()
    if count < total:
        compared = as_complex(paths[:, :, :: -max(horizon // COMPARED, 1)]).transpose(2, 0, 1)
        compared = np.ascontiguousarray(compared - compared[:, :, :1], np.complex64)
        for rows in np.array_split(np.arange(people), people * total**2 // ENTRIES_AT_ONCE + 1):
            distance = np.sum([np.abs(step[:, :, None] - step[:, None]) for step in compared[:, rows]], axis=0)
            chosen[rows], pooled[rows] = _medoids(distance, probabilities[rows], count)
    order = np.argsort(-pooled, axis=1, kind="stable")
    return np.take_along_axis(chosen, order, 1), np.take_along_axis(pooled, order, 1)


def _medoids(distance: np.ndarray, weight: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Fill each place with the path that adds most to the others, and then go round the places again."""
    rows, chosen = np.arange(len(weight)), np.full((len(weight), count), -1)
    reach = np.full((count, *weight.shape), np.inf, distance.dtype)  # from each place's path to every path
    for place in list(range(count)) * (1 + SWEEPS):
        reach[place], chosen[:, place] = np.inf, -1
        cost = (np.minimum(distance, reach.min(0)[:, None]) @ weight[..., None])[..., 0]
        person, filled = (chosen >= 0).nonzero()
        cost[person, chosen[person, filled]] = np.inf
        chosen[:, place] = cost.argmin(1)
        reach[place] = distance[rows, chosen[:, place]]
    return chosen, ((reach.argmin(0)[:, None] == np.arange(count)[:, None]) * weight[:, None]).sum(2)

"""Finding the paths that pass close to each other. Points here are complex, x + iy."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pedcast.data.walls import expand

PAIRS_AT_ONCE = 2**13


def bounding_boxes(
    paths: np.ndarray, position: np.ndarray, margin: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high corners (2, ...) round paths (T, ...), which are measured from `position`, with a margin."""
    xy, origin = np.stack([paths.real, paths.imag]), np.stack([position.real, position.imag])
    return xy.min(1) + (origin - margin), xy.max(1) + (origin + margin)


def overlapping(low: np.ndarray, high: np.ndarray, window: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows of each two boxes (2, N) in one window that overlap, a bounded number at a time (sweep and prune)."""
    span = high.max(1) - low.min(1)
    axis = int(span.argmax())
    start, end = (side[axis] - low[axis].min() + window * (span[axis] + 1) for side in (low, high))
    order, first = start.argsort(), np.arange(1, len(window) + 1)
    count = start[order].searchsorted(end[order], side="right") - first
    bottom, top = low[1 - axis, order], high[1 - axis, order]
    cuts = [0, *np.flatnonzero(np.diff(count.cumsum() // PAIRS_AT_ONCE)) + 1, len(order)]
    for begin, stop in pairwise(cuts):
        one, other = expand(first[begin:stop], count[begin:stop])
        one += begin
        both = np.flatnonzero((bottom[one] < top[other]) & (bottom[other] < top[one]))
        yield order[one[both]], order[other[both]]


def shortest_offset(start: np.ndarray, move: np.ndarray) -> np.ndarray:
    """The shortest offset between two people whose offset is `start` and then changes in a line by `move`."""
    share = (start * move.conj()).real / (move.real**2 + move.imag**2 + 1e-8)
    return start - move * np.minimum(np.maximum(share, -1), 0)


def close_passes(
    paths: np.ndarray, position: np.ndarray, window: np.ndarray, reach: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(move, path, other path) wherever two people's k-th paths come within `reach` metres, between points too.

    `paths` (points, N, K) are measured from each person's position (N,). A path's number is `row * K + k`.
    """
    (low, high), count = bounding_boxes(paths, position[:, None], reach / 2), paths.shape[2]
    flat, found = paths.reshape(len(paths), -1), []
    for row, other in overlapping(low.min(2), high.max(2), window):
        x, y = (low.take(row, 1) < high.take(other, 1)) & (low.take(other, 1) < high.take(row, 1))
        pair, scene = np.divmod(np.flatnonzero(x & y), count)
        one, two = row[pair] * count + scene, other[pair] * count + scene
        offset = flat.take(one, 1) - flat.take(two, 1) + (position[row] - position[other]).astype(paths.dtype)[pair]
        start, move = offset[:-1].ravel(), (offset[1:] - offset[:-1]).ravel()
        possible = np.flatnonzero(np.abs(start) - np.abs(move) < reach)
        step, hit = np.divmod(possible[np.abs(shortest_offset(start[possible], move[possible])) < reach], len(one))
        found.append((step, one[hit], two[hit]))
    step, one, two = map(np.concatenate, zip(*found, strict=True))
    return step, one, two


def time_first(paths: np.ndarray) -> np.ndarray:
    """Paths (..., T) with time as the first axis, which computes quickest, and their start at zero: (T + 1, ...)."""
    points = np.zeros((paths.shape[-1] + 1, *paths.shape[:-1]), paths.dtype)
    points[1:] = np.moveaxis(paths, -1, 0)
    return points

"""Walls as a model's input: how far each person can see along evenly spaced bearings."""

import math

import numpy as np
import torch
from torch import Tensor

from pedcast.data.points import as_complex, as_pairs
from pedcast.data.walls import Walls, expand

RAYS = 32
RAY_LENGTH = 8.0  # metres
BEARINGS = np.exp(1j * math.tau * np.arange(RAYS) / RAYS)
ROWS_AT_ONCE = 512  # few enough for their pairs with the walls to stay in the processor's cache


def wall_rays(walls: Walls, position: Tensor) -> Tensor:
    """Vectors (N, RAYS, 2) from each position (N, 2) to the first wall within RAY_LENGTH, and NaN for none.

    The first ray is along the x axis, and the others follow towards y.
    """
    points = as_complex(position.numpy(force=True))
    rays = np.empty((len(points), RAYS), np.complex64)
    for first in range(0, len(points), ROWS_AT_ONCE):
        distance = _distances(walls, points[first : first + ROWS_AT_ONCE])
        rays[first : first + ROWS_AT_ONCE] = np.where(distance <= RAY_LENGTH, distance, np.nan) * BEARINGS
    return torch.from_numpy(as_pairs(rays)).to(position.device)


def _distances(walls: Walls, points: np.ndarray) -> np.ndarray:
    """Each segment is tried only against the rays between its two ends, which for most is one or none."""
    row, segment = walls.near(points, RAY_LENGTH)
    own = walls.local(points[row], segment)
    facing = np.flatnonzero(own.imag > 0)
    row, segment, own = row[facing], segment[facing], own[facing]
    along, gap, heading = own.real, own.imag, np.angle(walls.direction)[segment]
    # The slack lets a ray through the very point where two segments meet hit one of them.
    first = np.ceil((heading - np.arctan2(gap, -along)) * (RAYS / math.tau) - 1e-9).astype(np.intp)
    last = np.floor((heading - np.arctan2(gap, walls.length[segment] - along)) * (RAYS / math.tau) + 1e-9)
    pair, ray = expand(first, last.astype(np.intp) - first + 1)
    ray %= RAYS
    closing = (walls.direction[segment[pair]] * BEARINGS[ray].conj()).imag
    distance = np.full(len(points) * RAYS, np.inf)
    np.minimum.at(distance, row[pair] * RAYS + ray, gap[pair] / np.maximum(closing, 1e-12))
    return distance.reshape(-1, RAYS)

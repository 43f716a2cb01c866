"""Points on the ground, as pairs (..., 2) or as complex numbers x + iy, which NumPy computes with more quickly."""

import numpy as np
from numpy.typing import ArrayLike

from pedcast.errors import UserError


def as_complex(xy: ArrayLike) -> np.ndarray:
    """Points (..., 2) as complex numbers (...)."""
    return np.ascontiguousarray(xy, dtype=np.float64).view(np.complex128)[..., 0]


def checked_points(xy: ArrayLike, axes: int = 2) -> np.ndarray:
    """A caller's points as floats (..., axes), or a UserError."""
    try:
        points = np.asarray(xy, dtype=float)
    except (ValueError, TypeError) as error:
        raise UserError(f"Points are numbers of shape (..., {axes}), not {xy!r:.60}.") from error
    if points.shape[-1:] != (axes,):
        raise UserError(f"Points have the shape (..., {axes}), not {points.shape}.")
    return points


def as_pairs(points: np.ndarray) -> np.ndarray:
    """Complex numbers (...) as points (..., 2)."""
    return np.ascontiguousarray(points)[..., None].view(points.real.dtype)


def box_feet(boxes: np.ndarray) -> np.ndarray:
    """The bottom centres (..., 2) of boxes (..., 4) given as left, top, right, bottom."""
    return np.stack([(boxes[..., 0] + boxes[..., 2]) / 2, boxes[..., 3]], axis=-1)

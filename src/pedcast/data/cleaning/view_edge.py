"""Telling someone who has left the view from someone who is occluded.

The view is taken to be a polygon round everything seen so far. Where a track has ended near one of its sides, the
view has an edge. Whoever goes missing while they walk out over such an edge has left.
"""

import numpy as np

DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)  # the outward normals of the polygon's sides
EMPTY_OUTLINE = np.full(len(DIRECTIONS), -np.inf)  # the outline of no points
NEAR = 1.0  # metres from a side, within which a track's end makes it an edge
OUTWARD_SPEED, OUTWARD_COSINE = 0.3, 0.7  # m/s, and of the angle to the normal; less is standing or passing along it


def _along(z: np.ndarray) -> np.ndarray:
    """How far (N, sides) each complex vector reaches in each direction."""
    return z.real[:, None] * DIRECTIONS.real + z.imag[:, None] * DIRECTIONS.imag


def grow_outline(
    reach: np.ndarray, time: np.ndarray, z: np.ndarray, asked: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add points, each known from its time, to an outline: the furthest reach (sides,) in each direction.

    Gives the new outline, and the outlines (len(asked), sides) at the times that are asked for.
    """
    order = time.argsort(kind="stable")
    reaches = np.maximum.accumulate(np.vstack([reach, _along(z[order])]))
    return reaches[-1].copy(), reaches[time[order].searchsorted(asked, side="right")]


def seconds_to_edge(z: np.ndarray, velocity: np.ndarray, seen: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """How long until each person walks out of the view, given the reach of all samples and of the tracks' ends."""
    outward = _along(velocity)
    leaves = (seen - ended < NEAR) & (outward > np.maximum(OUTWARD_COSINE * abs(velocity), OUTWARD_SPEED)[:, None])
    return np.where(leaves, (ended - _along(z)) / np.maximum(outward, OUTWARD_SPEED), np.inf).min(axis=1)

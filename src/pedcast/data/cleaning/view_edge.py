"""Telling someone who has left the view from someone who is occluded.

The view is taken to be a polygon round everything seen so far. A side of it is an edge of the view once a track has
ended there. Whoever goes missing while they walk out over such an edge has left.
"""

from dataclasses import dataclass, field

import numpy as np

DIRECTIONS = np.exp(2j * np.pi * np.arange(16) / 16)  # the outward normals of the polygon's sides
NEAR = 0.75  # metres from a side, within which a track's end makes it an edge
OUTWARD_SPEED, OUTWARD_COSINE = 0.3, 0.7  # m/s, and of the angle to the normal; less is standing or passing along it


def _along(z: np.ndarray) -> np.ndarray:
    """How far (N, sides) each complex vector reaches in each direction."""
    return z.real[:, None] * DIRECTIONS.real + z.imag[:, None] * DIRECTIONS.imag


@dataclass
class Outline:
    """The furthest that some points have reached in each direction."""

    reach: np.ndarray = field(default_factory=lambda: np.full(len(DIRECTIONS), -np.inf))

    def grow(self, time: np.ndarray, z: np.ndarray, asked: np.ndarray) -> np.ndarray:
        """Add points, each known from its time, and give the reach (len(asked), sides) at each time that is asked."""
        order = time.argsort(kind="stable")
        reach = np.maximum.accumulate(np.vstack([self.reach, _along(z[order])]))
        self.reach = reach[-1].copy()
        return reach[time[order].searchsorted(asked, side="right")]


def seconds_to_edge(z: np.ndarray, velocity: np.ndarray, seen: np.ndarray, ended: np.ndarray) -> np.ndarray:
    """How long until each person walks out of the view, given the reach of all samples and of the tracks' ends."""
    outward = _along(velocity)
    leaves = (seen - ended < NEAR) & (outward > np.maximum(OUTWARD_COSINE * abs(velocity), OUTWARD_SPEED)[:, None])
    return np.where(leaves, (seen - _along(z)) / np.maximum(outward, OUTWARD_SPEED), np.inf).min(axis=1)

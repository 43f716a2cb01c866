"""A file's own coordinates (a unit of length, or pixels), to and from metres on the ground."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.homography import read_homography
from pedcast.errors import UserError

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
DEGREES = "degrees of latitude and longitude. Project them to metres, as in UTM."


@dataclass(frozen=True, eq=False)
class GroundTransform:
    unit: str = "m"
    scale: float = 1.0  # metres per unit, where there is no homography
    homography: np.ndarray | None = None  # (3, 3), from (x, y, 1) in pixels to metres
    ground: int = 0  # the sign of the homography's depth on the ground's side of the horizon, once it is known

    def to_metres(self, xy: ArrayLike) -> np.ndarray:
        """Points (..., 2) in the file's coordinates, in metres."""
        xy = np.asarray(xy, dtype=float)
        return xy * self.scale if self.homography is None else _project(self.homography, xy)

    def from_metres(self, xy: ArrayLike) -> np.ndarray:
        """Points (..., 2) in metres, in the file's coordinates. Those behind the camera have no pixel, and give NaN."""
        xy = np.asarray(xy, dtype=float)
        if self.homography is None:
            return xy / self.scale
        inverse = np.linalg.inv(self.homography)
        return np.where(self.ground * _depth(inverse, xy)[..., None] < 0, np.nan, _project(inverse, xy))

    def facing(self, xy: np.ndarray) -> "GroundTransform":
        """This plane, with the ground taken to be the side of the horizon that holds most of the points in metres."""
        if self.homography is None or self.ground or not len(xy):
            return self
        return replace(self, ground=_usual_sign(_depth(np.linalg.inv(self.homography), xy)))

    def off_ground(self, xy: np.ndarray) -> np.ndarray:
        """Which pixels (..., 2) lie on or beyond the horizon. Until the ground is known, it is the side with most."""
        if self.homography is None:
            return np.zeros(xy.shape[:-1], bool)
        depth = _depth(self.homography, xy)
        return (self.ground or _usual_sign(depth)) * depth <= 0


def ground_transform(
    unit: str | None, scale: float | None, homography: str | Path | ArrayLike | None
) -> GroundTransform | None:
    """The plane that the reading options describe, if they describe one."""
    if sum(option is not None for option in (unit, scale, homography)) > 1:
        raise UserError("--unit, --scale and --homography each say how to get metres. Give only one of them.")
    if unit is not None:
        if unit not in UNITS:
            raise UserError(f"--unit {unit} is unknown. Use {', '.join(UNITS)}; for pixels, --scale or --homography.")
        return GroundTransform(unit, UNITS[unit])
    if scale is not None:
        if not 1e-12 < scale < 1e9:
            raise UserError(f"--scale is metres per pixel and must be an ordinary number above zero, not {scale}.")
        return GroundTransform("px", float(scale))
    return None if homography is None else GroundTransform("px", homography=read_homography(homography))


def _depth(matrix: np.ndarray, xy: np.ndarray) -> np.ndarray:
    return xy @ matrix[2, :2] + matrix[2, 2]


def _usual_sign(depth: np.ndarray) -> int:
    return 1 if (depth > 0).sum() >= (depth < 0).sum() else -1


def _project(matrix: np.ndarray, xy: np.ndarray) -> np.ndarray:
    point = xy @ matrix[:, :2].T + matrix[:, 2]
    return point[..., :2] / point[..., 2:]

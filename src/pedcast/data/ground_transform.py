"""A file's own coordinates (a unit of length, or pixels), to and from metres on the ground."""

from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.homography import read_homography
from pedcast.data.points import checked_points
from pedcast.errors import UserError, check_type, option

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048}
DEGREES = "degrees of latitude and longitude. Project them to metres, as in UTM."


@dataclass(frozen=True, eq=False)
class GroundTransform:
    """How a file writes positions. It converts between those and metres on the ground.

    Args:
        unit: "m", "cm", "mm", "ft" or "px".
        scale: Metres per pixel, where there is no homography. A unit of length sets its own.
        homography: (3, 3) from (x, y, 1) in pixels to metres, or None.
        ground: The sign of the homography's depth on the ground's side of the horizon; 0 until it is known.
        stated: True if the user or the file gave the unit, which the speed checks then believe.
        centred: True if pixel (0, 0) is the picture's centre and y goes up, as in UCY's splines. Otherwise it is the
            top left corner and y goes down.

    Example:
        >>> import pedcast
        >>> transform = pedcast.read_tracks("walk.csv", unit="m").transform
        >>> transform.unit, transform.scale, transform.stated
        ('m', 1.0, True)
    """

    unit: str = "m"
    scale: float = 1.0
    homography: np.ndarray | None = None
    ground: int = 0
    stated: bool = False
    centred: bool = False

    def __post_init__(self) -> None:
        if self.unit not in (*UNITS, "px"):
            raise UserError(f"{option('unit', self.unit):.60} is unknown. Use {', '.join(UNITS)} or px.")
        if isinstance(self.scale, bool) or not isinstance(self.scale, Real) or not 1e-12 < float(self.scale) < 1e9:
            meaning = "is metres per pixel and must be an ordinary number above zero"
            raise UserError(f"{option('scale')} {meaning}, not {self.scale!r:.40}.")
        if self.unit in UNITS and (self.homography is not None or self.scale not in (1, UNITS[self.unit])):
            raise UserError(f"{pixel_options()} is for pixels, so it needs {option('unit', 'px')}.")
        object.__setattr__(self, "scale", UNITS.get(self.unit, float(self.scale)))
        if self.homography is not None and getattr(self.homography, "shape", None) != (3, 3):
            object.__setattr__(self, "homography", read_homography(self.homography))

    def to_metres(self, xy: ArrayLike) -> np.ndarray:
        """Convert points from the file's coordinates.

        Args:
            xy: (..., 2) in the file's unit or pixels.

        Returns:
            (..., 2) in metres.

        Example:
            >>> import pedcast
            >>> pedcast.GroundTransform("px", scale=0.02).to_metres([100, 50]).tolist()
            [2.0, 1.0]
        """
        xy = checked_points(xy)
        return xy * self.scale if self.homography is None else _project(self.homography, xy)

    def from_metres(self, xy: ArrayLike) -> np.ndarray:
        """Convert points to the file's coordinates.

        Args:
            xy: (..., 2) in metres.

        Returns:
            (..., 2) in the file's unit or pixels. A point behind the camera has no pixel, and gives NaN.

        Example:
            >>> import pedcast
            >>> pedcast.GroundTransform("cm").from_metres([2, 1]).tolist()
            [200.0, 100.0]
        """
        xy = checked_points(xy)
        if self.homography is None:
            return xy / self.scale
        inverse = np.linalg.inv(self.homography)
        return np.where(self.ground * _depth(inverse, xy)[..., None] < 0, np.nan, _project(inverse, xy))

    def on_image(self, width: int, height: int) -> "GroundTransform":
        """The same transform for a picture of the scene, whose pixels count from its top left corner with y down.

        Args:
            width: The picture's width in pixels.
            height: Its height in pixels.

        Returns:
            A transform between the picture's (column, row) and metres.

        Example:
            >>> import pedcast
            >>> centred = pedcast.GroundTransform("px", scale=0.5, centred=True)
            >>> centred.on_image(720, 576).from_metres([0, 4]).tolist()
            [360.0, 280.0]
        """
        if not self.centred:
            return self
        own = np.diag([self.scale, self.scale, 1]) if self.homography is None else self.homography
        return replace(self, homography=own @ [[1, 0, -width / 2], [0, -1, height / 2], [0, 0, 1]], centred=False)

    def facing(self, xy: np.ndarray) -> "GroundTransform":
        """Settle which side of the homography's horizon is the ground.

        Args:
            xy: (N, 2) points in metres, most of which are on the ground.

        Returns:
            This transform with `ground` set.

        Example:
            >>> import numpy as np, pedcast
            >>> pedcast.GroundTransform("px", homography=np.eye(3)).facing(np.ones((1, 2))).ground
            1
        """
        if self.homography is None or self.ground or not len(xy):
            return self
        return replace(self, ground=_usual_sign(_depth(np.linalg.inv(self.homography), xy)))

    def off_ground(self, xy: np.ndarray) -> np.ndarray:
        """Find the pixels on or beyond the horizon. Until the ground is known, it is the side with most of them.

        Args:
            xy: (..., 2) pixels.

        Returns:
            (...) True where a pixel shows no ground.

        Example:
            >>> import numpy as np, pedcast
            >>> camera = pedcast.GroundTransform("px", homography=np.array([[1, 0, 0], [0, 0, 1], [0, 1, 0]]), ground=1)
            >>> camera.off_ground(np.array([[0, 5], [0, -5]])).tolist()
            [False, True]
        """
        if self.homography is None:
            return np.zeros(xy.shape[:-1], bool)
        depth = _depth(self.homography, xy)
        return (self.ground or _usual_sign(depth)) * depth <= 0


def ground_transform(
    unit: str | None, scale: float | None, homography: str | Path | ArrayLike | None
) -> GroundTransform | None:
    """The transform that the reading options describe, if they describe one."""
    if sum(given is not None for given in (unit, scale, homography)) > 1:
        names = f"{option('unit')}, {option('scale')} and {option('homography')}"
        raise UserError(f"{names} each say how to get metres. Give only one of them.")
    if unit is not None:
        if not isinstance(unit, str) or unit not in UNITS:
            cure = f"Use {', '.join(UNITS)}; for pixels, {pixel_options()}."
            raise UserError(f"{option('unit', unit):.60} is unknown. {cure}")
        return GroundTransform(unit, stated=True)
    if scale is not None:
        return GroundTransform("px", scale, stated=True)
    return None if homography is None else GroundTransform("px", homography=read_homography(homography), stated=True)


def check_transform(transform: object) -> None:
    """Refuse a `transform` argument that is neither a GroundTransform nor None."""
    check_type("transform", transform, GroundTransform | None, "a GroundTransform, such as `tracks.transform`")


def pixel_options() -> str:
    """The two options that convert pixels, as a message names them."""
    return f"{option('scale')} or {option('homography')}"


def _depth(matrix: np.ndarray, xy: np.ndarray) -> np.ndarray:
    """The homogeneous coordinate of points under a homography. Its sign tells the side of the horizon."""
    return xy @ matrix[2, :2] + matrix[2, 2]


def _usual_sign(depth: np.ndarray) -> int:
    return 1 if (depth > 0).sum() >= (depth < 0).sum() else -1


def _project(matrix: np.ndarray, xy: np.ndarray) -> np.ndarray:
    point = xy @ matrix[:, :2].T + matrix[:, 2]
    return point[..., :2] / point[..., 2:]

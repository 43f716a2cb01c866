"""A calibration's result: the homography, how far to trust it, and what it was fitted to."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pedcast.data.camera.pinhole import Camera
from pedcast.data.ground_transform import GroundTransform
from pedcast.errors import check_type
from pedcast.utils.files import write_text

GOOD, USELESS = 0.15, 0.4  # relative errors of a distance: below the first is good, and above the second is refused


@dataclass(frozen=True, eq=False)
class CameraCalibration:
    """What `calibrate` found.

    Args:
        homography: (3, 3), from (x, y, 1) in pixels to metres. It is what the `homography` options take.
        error: The relative error that nine in ten short distances on the ground are expected to stay within.
        pixels: (N, 2) where the ground was seen: the point pairs' pixels, or people's feet.
        notes: What it rests on, and what to check.
        ground: From point pairs: (N, 2) their stated positions, in metres.
        camera: From boxes: the fitted camera.
        boxes: From boxes: (N, 4) those used, as left, top, right and bottom in pixels.
        people: From boxes: how many people were used.
        person_height: From boxes: their assumed mean height, in metres.
        walking_speed: From boxes: their median speed while walking, in m/s. It is not fitted, so it is a check.

    Example:
        >>> import pedcast
        >>> pairs = [[100, 400, 0, 0], [500, 400, 4, 0], [400, 200, 4, 6], [200, 200, 0, 6]]
        >>> pedcast.calibrate(points=pairs).save("H.txt")
    """

    homography: np.ndarray
    error: float
    pixels: np.ndarray
    notes: tuple[str, ...] = ()
    ground: np.ndarray | None = None
    camera: Camera | None = None
    boxes: np.ndarray | None = None
    people: int | None = None
    person_height: float | None = None
    walking_speed: float | None = None

    @property
    def transform(self) -> GroundTransform:
        """The homography as a transform between pixels and metres, which `Stream` takes."""
        transform = GroundTransform("px", homography=self.homography, stated=True)
        return transform.facing(transform.to_metres(self.pixels))

    @property
    def residuals(self) -> np.ndarray | None:
        """From point pairs: (N, 2) how far each pair is from the fit, in metres and in pixels."""
        if self.ground is None:
            return None
        transform = self.transform
        misses = [transform.to_metres(self.pixels) - self.ground, transform.from_metres(self.ground) - self.pixels]
        return np.linalg.norm(misses, axis=-1).T

    def describe(self) -> str:
        """How far to trust the result.

        Returns:
            A few sentences, one on each line.
        """
        verdict = "Good" if self.error <= GOOD else "Rough"
        if self.ground is not None and len(self.ground) == 4:
            verdict = "If the pairs are right"
        return "\n".join([f"{verdict}: expect distances to be right within {max(self.error, 0.01):.0%}.", *self.notes])

    def summary(self) -> dict[str, Any]:
        """The result in a form that JSON can hold.

        Returns:
            `homography`, `error` and `notes`, with `pairs` (each with its residual) or the camera's figures.
        """
        found: dict[str, Any] = {"homography": self.homography.tolist(), "error": self.error, "notes": list(self.notes)}
        if self.ground is not None:
            rows = np.column_stack([self.pixels, self.ground, np.asarray(self.residuals)]).round(3).tolist()
            names = ("u", "v", "x", "y", "residual_m", "residual_px")
            found["pairs"] = [{"pair": n, **dict(zip(names, row, strict=True))} for n, row in enumerate(rows, 1)]
        if self.camera is not None:
            found |= {
                "height_m": self.camera.height,
                "tilt_deg": float(np.degrees(self.camera.tilt)),
                "roll_deg": float(np.degrees(self.camera.roll)),
                "focal_px": self.camera.focal,
                "people": self.people,
                "walking_speed_m_s": self.walking_speed,
            }
        return found

    def save(self, path: str | Path) -> None:
        """Write the homography as three lines of three numbers.

        Args:
            path: The text file to write.
        """
        check_type("path", path, str | Path, "a file's path")
        write_text(Path(path), "".join(" ".join(map(repr, row)) + "\n" for row in self.homography.tolist()))


def step_lengths(homography: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The lengths in metres (N,) of steps (N, 2, 2), each given as its first and last pixel."""
    ends = GroundTransform("px", homography=homography).to_metres(steps)
    return np.linalg.norm(ends[:, 1] - ends[:, 0], axis=-1)


def distance_error(homography: np.ndarray, plausible: list[np.ndarray], steps: np.ndarray) -> float:
    """The 90th percentile of the relative change in the steps' lengths, among other plausible homographies."""
    ratios = np.array([step_lengths(other, steps) for other in plausible]) / step_lengths(homography, steps)
    return float(np.expm1(np.quantile(abs(np.log(ratios)), 0.9)))

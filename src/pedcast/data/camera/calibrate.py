"""`calibrate`: a camera's homography from point pairs or from a tracker's boxes."""

import re
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.camera.calibration import CameraCalibration
from pedcast.data.camera.from_boxes import PERSON_HEIGHT, calibrate_from_boxes
from pedcast.data.camera.from_points import calibrate_from_points
from pedcast.data.io.read import read_boxes
from pedcast.errors import UserError, option


def calibrate(
    boxes: str | Path | pd.DataFrame | None = None,
    *,
    points: str | Path | pd.DataFrame | ArrayLike | None = None,
    image_size: tuple[int, int] | str | None = None,
    fps: float | None = None,
    person_height: float = PERSON_HEIGHT,
    format: str | None = None,
    columns: str | None = None,
    kinds: str | None = None,
) -> CameraCalibration:
    """Find the homography from a fixed camera's pixels to metres on the ground. Give `boxes` or `points`.

    Args:
        boxes: A tracker's output with a box in pixels in each row, such as a MOT file. Only pedestrians are used.
        points: Four or more pairs (N, 4), or a file of them: u and v in pixels, then x and y in metres.
        image_size: The frames' width and height in pixels, as (768, 576) or "768x576". Boxes need it.
        fps: Frame numbers per second, where the boxes' time is in frames.
        person_height: The mean height of the people in the boxes, in metres. All distances scale with it.
        format: The boxes' format, as in `read_tracks`.
        columns: Their columns, as in `read_tracks`.
        kinds: What their class values mean, as in `read_tracks`.

    Returns:
        The homography, with how far to trust it.

    Raises:
        UserError: If the input cannot fix the homography, such as points in a line or too few people.

    Example:
        >>> import pedcast
        >>> pairs = [[100, 400, 0, 0], [500, 400, 4, 0], [400, 200, 4, 6], [200, 200, 0, 6]]
        >>> pedcast.calibrate(points=pairs).transform.to_metres([300, 200]).round(3).tolist()
        [2.0, 6.0]
    """
    if points is not None and boxes is None:
        return calibrate_from_points(points)
    if boxes is None or points is not None:
        raise UserError(f"Give either a tracker's boxes or {option('points')}, and not both.")
    if image_size is None:
        raise UserError(f"Boxes need the frames' width and height. Give {option('image_size', '1920x1080')} or so.")
    if not isinstance(person_height, Real) or not 0.5 <= float(person_height) <= 2.5:
        raise UserError(f"{option('person_height')} is in metres, from 0.5 to 2.5, not {person_height!r:.40}.")
    size = parse_image_size(image_size)
    table = read_boxes(boxes, fps=fps, format=format, columns=columns, kinds=kinds)
    return calibrate_from_boxes(table[table["kind"] == "pedestrian"], size, person_height)


def parse_image_size(given: tuple[int, int] | str) -> tuple[int, int]:
    """The width and height in (768, 576) or "768x576"."""
    text = "x".join(str(side).removesuffix(".0") for side in given) if np.ndim(given) == 1 else str(given)
    if not (found := re.fullmatch(r"([1-9]\d{1,4}) *[xX×,] *([1-9]\d{1,4})", text.strip())):
        raise UserError(f"{option('image_size')} is a width and a height in pixels, such as 768x576, not {text:.40}.")
    return int(found[1]), int(found[2])

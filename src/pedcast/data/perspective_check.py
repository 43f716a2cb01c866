"""Whether a scale or a homography agrees with how people's boxes grow towards the camera."""

import numpy as np

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.points import box_feet
from pedcast.data.table import Tracks
from pedcast.errors import option

UPRIGHT = 1.4  # a box's height over its width, above which people are seen from the side
MIN_GROWTH = 1.15  # large boxes over small ones, below which there is no perspective to measure
MAX_RATIO = 1.25  # of people's size near the camera to their size far from it
SAMPLE = 5000  # boxes looked at in a large file
CURE = "`pedcast calibrate` makes a homography from the boxes"


def box_aspect(boxes: np.ndarray) -> float:
    """The usual height over width of boxes (N, 4)."""
    return float(np.median((boxes[:, 3] - boxes[:, 1]) / (boxes[:, 2] - boxes[:, 0])))


def check_perspective(tracks: Tracks) -> list[str]:
    """A note if the tracks' scale or homography gives pedestrians sizes that they cannot have, and otherwise none.

    A box's height in pixels, times the metres that a pixel spans across the view at its feet, is about a person's
    height wherever they stand. It is less from high up, where people are foreshortened, but it never grows towards
    the camera.
    """
    transform, some = tracks.transform, slice(None, None, len(tracks.table) // SAMPLE + 1)
    if tracks.boxes is None or transform.unit != "px":
        return []
    boxes = tracks.boxes[some][(tracks.table["kind"].iloc[some] == "pedestrian").to_numpy()]
    # The frame's edge, whose place is known only from the boxes, may have cut those that reach it.
    boxes = boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1) & (boxes[:, 1] > 1)]
    boxes = boxes[boxes[:, 3] < boxes[:, 3].max(initial=0) - 1]
    if len(boxes) < 100 or box_aspect(boxes) < UPRIGHT:
        return []
    feet, height = box_feet(boxes), boxes[:, 3] - boxes[:, 1]
    order = np.argsort(feet[:, 1])
    far, near = order[: len(order) // 6], order[-len(order) // 6 :]
    growth = np.median(height[near]) / np.median(height[far])
    # People differ in size too, which says nothing about the view unless they are far apart in it.
    apart = np.median(feet[near, 1]) - np.median(feet[far, 1]) > 0.15 * np.median(height)
    if growth < MIN_GROWTH or not apart or _rank_correlation(feet[:, 1], height) < 0.6:
        return []
    if transform.homography is None:
        if growth < MAX_RATIO:
            return []
        cause = f"boxes are {growth:.1f} times as tall near the camera as far from it, so no one {option('scale')} fits"
    else:
        size = height * _metres_across(transform, feet)
        far_size, near_size = np.median(size[far]), np.median(size[near])
        if 0.5 < near_size / far_size < MAX_RATIO and 1.1 < far_size < 2.7:
            return []
        cause = (
            f"{option('homography')} makes people {near_size:.2g} m tall near the camera and {far_size:.2g} m far "
            "from it, so it may not be this camera's"
        )
    return [f"{cause}: {CURE}"]


def _rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first.argsort().argsort(), second.argsort().argsort())[0, 1])


def _metres_across(transform: GroundTransform, pixels: np.ndarray) -> np.ndarray:
    """The metres (N,) that one pixel spans along the horizon, the direction that is not foreshortened."""
    assert transform.homography is not None
    a, b = transform.homography[2, :2]
    across = np.array([b, -a]) / np.hypot(a, b) if abs(b) > abs(a) else np.array([1, 0])
    return np.linalg.norm(transform.to_metres(pixels + across) - transform.to_metres(pixels), axis=1)

"""Boxes in pixels, however they are written, as corners and as the point where a person touches the ground."""

import numpy as np
import pandas as pd

from pedcast.data.io.raw_table import RawTable, numeric
from pedcast.errors import option

# Each way to write a box, by the roles of its columns.
LAYOUTS = (
    ("left", "top", "right", "bottom"),
    ("left", "top", "width", "height"),
    ("center_x", "center_y", "width", "height"),
)
FEET = "feet (bottom centre of each box)"
ENOUGH = 10  # boxes; fewer say nothing about their layout


def corners(raw: RawTable, columns: dict[str, int]) -> np.ndarray:
    """(rows, 4) left, top, right and bottom, from the columns of one of LAYOUTS, in its order."""
    boxes = np.stack([column.to_numpy() for column in numeric(raw, *columns.values())], 1)
    if "center_x" in columns:
        boxes[:, :2] -= boxes[:, 2:] / 2
    if "width" in columns:
        boxes[:, 2:] += boxes[:, :2]
    return boxes


def feet(raw: RawTable, boxes: np.ndarray) -> tuple[pd.Series, pd.Series]:
    """The x and y of the middle of each box's lower edge, where a person seen from the side touches the ground."""
    left, top, right, bottom = boxes.T
    if np.mean((right < left) | (bottom < top)) > 0.2:
        cure = f"If they are a corner and a size, say so with {option('columns')}: left, top, width and height."
        raise raw.source.error(f"many boxes end before they begin. {cure}")
    return pd.Series((left + right) / 2, raw.cells.index), pd.Series(bottom, raw.cells.index)


def sizes_are_corners(boxes: np.ndarray) -> bool:
    """True if what was read as width and height is the far corner: it lies beyond the near one, and moves with it."""
    boxes = boxes[:: len(boxes) // 5000 + 1]
    boxes = boxes[np.isfinite(boxes).all(1)]
    near, size = boxes[:, :2], boxes[:, 2:] - boxes[:, :2]
    if len(boxes) < ENOUGH or np.mean((size > near).all(1)) < 0.98:
        return False
    return bool((size - near).std(0).sum() < size.std(0).sum())

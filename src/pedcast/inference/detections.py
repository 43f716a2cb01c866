"""One frame of supervision's `Detections`, or of anything with the same attributes, as the stream takes a frame."""

from collections.abc import Container
from typing import Any

import numpy as np

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.points import box_feet
from pedcast.errors import UserError, option


def unpack_detections(
    detections: Any, transform: GroundTransform, explained: Container[str]
) -> tuple[list[object], np.ndarray, list[object] | None]:
    """The ids, feet (N, 2) in pixels and classes of the confirmed tracks.

    A class is given by its name where the detections have one, unless its number is among those `explained`.
    """
    if transform.unit != "px":
        raise UserError(
            f"Detections are in pixels, so the stream needs a {option('transform')} from pixels to metres, such as "
            "`pedcast.calibrate(...).transform` or `pedcast.GroundTransform('px', scale=0.02)`."
        )
    if not len(detections.xyxy):
        return [], np.empty((0, 2)), None
    if detections.tracker_id is None:
        raise UserError("These detections have no `tracker_id`. Pass them through a tracker first.")
    ids = np.asarray(detections.tracker_id)
    tracked = ids != -1  # a tracker's mark for a track that it has not confirmed
    numbers, names = getattr(detections, "class_id", None), getattr(detections, "data", {}).get("class_name")
    classes = names if numbers is None else numbers
    if numbers is not None and names is not None:
        classes = [number if str(number) in explained else name for number, name in zip(numbers, names, strict=True)]
    kept = None if classes is None else np.asarray(classes, object)[tracked].tolist()
    return ids[tracked].tolist(), box_feet(np.asarray(detections.xyxy, float)[tracked]), kept

"""MOTChallenge: `frame,id,left,top,width,height,confidence`, then `X,Y,Z` or `class,visibility`."""

import configparser
import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from pedcast.data.clock import is_rate
from pedcast.data.io.boxes import ENOUGH, FEET, LAYOUTS, corners, feet, sizes_are_corners
from pedcast.data.io.class_names import Classes, labels_file
from pedcast.data.io.column_names import RECORDING_ROLES, meaning
from pedcast.data.io.column_roles import frame_column
from pedcast.data.io.numbers import numbers, unreadable
from pedcast.data.io.raw_table import RawTable, first_numbers, mostly, numeric
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source
from pedcast.errors import option

HEADER = ("frame", "id$", "left$", "top$", "(^|_)w(idth)?$", "(^|_)h(eight)?$")
CLASS = 7  # the index of its column
# The ground truth's classes: pedestrian, person on a vehicle, car, bicycle, motorbike and unpowered vehicle.
KINDS = {"1": "pedestrian", "2": "cyclist", "3": "vehicle", "4": "cyclist", "5": "vehicle", "6": "other"}
DISTRACTORS = range(7, 14)  # static person, distractor, three kinds of occluder, reflection and crowd


def fits(raw: RawTable) -> bool:
    if raw.names:
        # Any other class column, or a camera's, needs the reader that goes by names.
        roles = {meaning(name)[0] for index, name in enumerate(raw.names) if index != CLASS}
        named = all(map(re.search, HEADER, map(str.lower, raw.names)))
        return raw.width >= 6 and named and not roles & {"kind", *RECORDING_ROLES}
    if not 6 <= raw.width <= 11:
        return False
    sized = mostly(first_numbers(raw, (4, 5)).min(0) >= 3) or _has_aspect_ratio(raw)
    return mostly(first_numbers(raw, (0, 1)) % 1 == 0) and sized


def _has_aspect_ratio(raw: RawTable) -> bool:
    """True for the state of SORT's successors: a box's centre, width over height, and height, in pixels."""
    y, ratio, height = first_numbers(raw, (3, 4, 5))
    return mostly((ratio > 0.15) & (ratio < 1) & (height >= 20) & (y >= height / 4))


def read(raw: RawTable, options: ReadOptions) -> RawTracks:
    boxes = corners(raw, dict(zip(LAYOUTS[1], range(2, 6), strict=True)))
    flag = numeric(raw, 6)[0].to_numpy() if raw.width > 6 and not _is_text(raw, 6) else np.empty(0)
    # Ground truth has a flag of 0 or 1 where a tracker writes its confidence.
    flagged = np.isin(flag[~np.isnan(flag)], (0, 1)).all() and (flag == 1).any()
    skip = {"flagged to ignore": flag == 0} if flagged else {}
    world = _world(raw)
    classes = None if world else _classes(raw)
    if options.format is None:
        _check_layout(raw, boxes, only_people=not options.kinds and not (classes and _may_name_others(classes)))
    if classes and flagged and _is_ground_truth(raw, flag, number := numbers(classes.cells)):
        # The flag is 0 for every class but the pedestrians, so it says nothing about the other road users.
        named = [int(value) for value in options.kinds if value.isdecimal()]
        distractor = np.isin(number, DISTRACTORS) & ~np.isin(number, named)
        skip = {"flagged to ignore": (flag == 0) & (number == 1), "of a distractor, occluder or reflection": distractor}
        classes = replace(classes, convention=KINDS)
    if world and not (options.transform and options.transform.unit == "px"):
        (x, y), used, unit = world, "world X and Y", "m"
    else:
        (x, y), used, unit = feet(raw, boxes), FEET, "px"
    fps = None if options.fps else _sequence_fps(raw.source)
    stated = (unit, "MOT's convention")
    return RawTracks(
        raw.cells[1], raw.cells[0], x, y, (used,), fps=fps, unit=stated, skip=skip, classes=classes, boxes=boxes
    )


def _check_layout(raw: RawTable, boxes: np.ndarray, only_people: bool) -> None:
    """Many tools write six numbers and more that are not MOT's. Ask, unless they look like people's boxes."""
    width, height = (boxes[:50_000, 2:] - boxes[:50_000, :2]).T
    upright = (0.5 * width <= height) & (height <= 8 * width)
    if _has_aspect_ratio(raw):
        points = option("columns", "frame,id,x,y")
        cure = f"Convert them to left, top, width and height; if they are points on the ground, give {points}."
        raise raw.source.error(f"columns 3 to 6 look like a box's centre, aspect ratio and height. {cure}")
    if sizes_are_corners(boxes):
        cause, guess = "columns 5 and 6 look like a box's far corner, not its size", "frame,id,left,top,right,bottom"
    elif only_people and len(width) >= ENOUGH and upright.mean() < 0.2:
        cause, guess = "read as MOT's, the boxes are not the shape of people", "frame,id,kind,left,top,width,height"
    elif not raw.names and frame_column(first_numbers(raw, range(4), 50_000).T) == 1:
        cause, guess = "the id seems to come before the frame", "id,frame,left,top,width,height"
    else:
        return
    cure = f"Say what the columns are, as in {option('columns', guess)}; if it is MOT, give {option('format', 'mot')}."
    raise raw.source.error(f"{cause}. {cure}")


def _may_name_others(classes: Classes) -> bool:
    return not np.isin(numbers(classes.cells.iloc[:50_000]), (-1, 0, 1)).all()


def _is_text(raw: RawTable, index: int) -> bool:
    first = raw.cells[index].iloc[:200]
    return mostly(unreadable(first, numbers(first)))


def _world(raw: RawTable) -> tuple[pd.Series, pd.Series] | None:
    """The positions in metres that MOT15's ground truth has, and where trackers write -1."""
    if raw.width < 10 or _is_text(raw, CLASS):
        return None
    x, y, z = numeric(raw, 7, 8, 9)
    if not ((x % 1).any() and (y % 1).any() and z.notna().any()):
        return None
    unknown = (x == -1) & (y == -1)
    return x.mask(unknown), y.mask(unknown)


def _classes(raw: RawTable) -> Classes | None:
    """The column after the box that holds words, or else column 8 if it holds whole numbers."""
    index = next((index for index in range(6, raw.width) if _is_text(raw, index)), None)
    if index is None:
        if raw.width <= CLASS or (numeric(raw, CLASS)[0] % 1).any():
            return None
        index = CLASS
    if raw.names and meaning(raw.names[index])[0] != "kind":
        return None
    return Classes(raw.cells[index], f"column {index + 1}", first_label=1)


def _is_ground_truth(raw: RawTable, flag: np.ndarray, number: np.ndarray) -> bool:
    """True if the class numbers are MOTChallenge's own. CVAT and trackers use the same columns for theirs."""
    if raw.width < 9 or labels_file(raw.source) or not mostly(np.isin(number, range(1, 14))) or (number == 0).any():
        return False
    visibility = first_numbers(raw, (8,))
    others_unflagged = not flag[(number > 1) & ~np.isin(number, DISTRACTORS)].any()
    return mostly((visibility >= 0) & (visibility <= 1)) and (others_unflagged or bool(_seqinfo(raw.source)))


def _seqinfo(source: Source) -> Path | None:
    """The seqinfo.ini that MOTChallenge keeps beside a sequence's gt and det folders."""
    folders = source.path.absolute().parents[:2] if source.path else ()
    return next((path for folder in folders if (path := folder / "seqinfo.ini").is_file()), None)


def _sequence_fps(source: Source) -> tuple[float, str] | None:
    if not (path := _seqinfo(source)):
        return None
    info = configparser.ConfigParser(inline_comment_prefixes=("#", ";"))
    try:
        info.read(path, encoding="utf-8-sig")
        fps = float(info.get("Sequence", "frameRate").strip("\"'"))
    except (configparser.Error, ValueError):
        fps = math.nan
    if not is_rate(fps):
        raise source.error(f"{path} gives no frameRate under [Sequence]. Correct it, or give {option('fps')}.")
    return fps, "from seqinfo.ini"

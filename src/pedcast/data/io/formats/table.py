"""Any table of positions or boxes, whatever holds it."""

import re

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from pedcast.data.clock import is_rate
from pedcast.data.ground_transform import DEGREES, UNITS
from pedcast.data.ids import id_label
from pedcast.data.io.boxes import FEET, corners, feet, sizes_are_corners
from pedcast.data.io.class_names import PLAIN_NAMES, Classes, kind_of_name
from pedcast.data.io.column_checks import check_one_recording, check_y_is_not_height
from pedcast.data.io.column_names import meaning
from pedcast.data.io.column_roles import Columns, find_columns
from pedcast.data.io.raw_table import RawTable, numeric
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.timestamps import TIME_OF_DAY
from pedcast.errors import option


def read(raw: RawTable, options: ReadOptions) -> RawTracks:
    columns = find_columns(raw, options)
    chosen, clock = columns.chosen, columns.clock
    check_one_recording(raw, columns)
    boxes = corners(raw, columns.box) if columns.box else None
    if "x" in chosen:
        check_y_is_not_height(raw, columns)
        x, y, unit, used = raw.cells[chosen["x"]], raw.cells[chosen["y"]], _stated_unit(raw, chosen), chosen
    else:
        assert boxes is not None
        if "width" in columns.box and "width" not in columns.given and sizes_are_corners(boxes):
            cure = f"Say which they are with {option('columns')}: right and bottom, or width and height."
            raise raw.source.error(f"the boxes' width and height look like their far corner. {cure}")
        (x, y), unit, used = feet(raw, boxes), ("px", "boxes"), chosen | columns.box
    roles = [role for role in dict.fromkeys(["id", clock, "x", "y", *used]) if role in used and role != "kind"]
    named = ", ".join(f"{role}={(raw.names and raw.names[used[role]]) or used[role] + 1}" for role in roles)
    notes = (f"columns {named}", *[FEET] * ("x" not in chosen))
    person, time, classes = raw.cells[chosen["id"]], _time(raw, columns), find_classes(raw, columns, options.kinds)
    return RawTracks(person, time, x, y, notes, clock, fps=stated_fps(raw), unit=unit, classes=classes, boxes=boxes)


def stated_fps(raw: RawTable) -> tuple[float, str] | None:
    """A rate above the table, such as "# framerate: 25.00"."""
    found = re.search(
        r"\b(?:frame[ _]?rate|fps)\s*[:=,;\t]\s*(\d+(?:[.,]\d+)?)(?![\d./-])", raw.preamble, re.IGNORECASE
    )
    fps = float(found[1].replace(",", ".")) if found else 0.0
    return (fps, "stated in the file") if is_rate(fps) else None


def _stated_unit(raw: RawTable, chosen: dict[str, int]) -> tuple[str, str] | None:
    units = {meaning(raw.names[chosen[axis]])[1] for axis in "xy" if raw.names} - {None}
    if "deg" in units:
        raise raw.source.error(f"positions are {DEGREES}")
    if len(units) > 1:
        raise raw.source.error("the header gives x and y different units. Convert one of them.")
    unit = units.pop() if units else None
    return (unit, "from the header") if unit and unit in (*UNITS, "px") else None


def _time(raw: RawTable, columns: Columns) -> pd.Series:
    """The time column, with the date of a time of day, or the nanoseconds of whole seconds, from a column beside it."""
    time, dates = raw.cells[columns.chosen[columns.clock]], columns.others.get("date")
    if dates and re.match(TIME_OF_DAY, str(time.iloc[0]).strip()):
        date = raw.cells[dates[0]].astype("string").str.strip().str.removesuffix(" 00:00:00")
        return (date + " " + time.astype("string").str.strip()).mask(time.astype("string") == "")
    if columns.clock == "time" and (fraction := columns.others.get("nanoseconds")):
        seconds, nanoseconds = numeric(raw, columns.chosen[columns.clock], fraction[0])
        return seconds + nanoseconds / 1e9 if (nanoseconds < 1e9).all() and not (seconds % 1).any() else time
    return time


def find_classes(raw: RawTable, columns: Columns, kinds: dict[str, str]) -> Classes | None:
    """Among several class columns, the one whose values the `kinds` option names, or else the one with known names."""

    def sample(index: int) -> list[str]:
        return [id_label(value).lower() for value in raw.cells[index].iloc[:: len(raw.cells) // 200 + 1]]

    def preference(index: int) -> tuple[bool, bool, bool]:
        values = sample(index)
        return any(value in kinds for value in values), any(map(kind_of_name, values)), is_class(index)

    def is_class(index: int) -> bool:
        return "kind" in columns.chosen or index in by_content or bool(re.search("(?i)cla?s|kind", raw.names[index]))

    # Whatever it is called, a column that mostly says "person" or "car" holds classes.
    unnamed = [index for index in columns.others.get(None, [])[:50] if not is_numeric_dtype(raw.cells[index])]
    by_content = [index for index in unnamed if np.mean([value in PLAIN_NAMES for value in sample(index)]) > 0.5]
    candidates = [columns.chosen["kind"]] if "kind" in columns.chosen else columns.others.get("kind", []) + by_content
    if not candidates:
        return None
    index = max(candidates, key=preference)
    title = f"{raw.names[index]!r:.40}" if raw.names else f"column {index + 1}"
    return Classes(raw.cells[index], title, certain=is_class(index))

"""One JSON line of a stream as its time and its detections."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd

from pedcast.data.clock import TICKS, Clock, role_by_size
from pedcast.data.io.column_names import meaning
from pedcast.data.limits import MAX_COORDINATE, MAX_PEOPLE, MAX_STREAM_LINE, MAX_TIME
from pedcast.data.timestamps import is_stamped, stamps
from pedcast.errors import UserError
from pedcast.inference.stream import track_id

Detection = tuple[str, float, float]


class FatalStreamError(UserError):
    """A fault of the whole stream, such as a wrong unit, which skipping lines would not cure."""


@dataclass(frozen=True)
class Line:
    clock: Clock
    written: str  # the time as the line has it, such as "frame 125"
    time: float  # seconds
    whole: bool  # a whole frame, rather than a lone detection
    detections: list[Detection]
    faults: list[str]  # why the frame's other detections were left out


def parse_line(text: bytes | str, unit: str, fps: float | None, clock: Clock | None) -> Line:
    """Raises UserError for a line that cannot be used. With no `clock` yet, the line's own time sets one."""
    if len(text) > MAX_STREAM_LINE:
        raise UserError(f"it is longer than {MAX_STREAM_LINE:,} bytes.")
    try:
        record = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(str(error)) from None
    if not isinstance(record, dict):
        raise UserError("it is not a JSON object.")
    whole = "detections" in record
    detections, faults = _detections(record["detections"], unit) if whole else ([_detection(record, unit)], [])
    clock, value = _moment(record, fps, clock)
    written = f"{clock.column} {value!s:.40}"
    if abs(time := clock.to_seconds(value)) >= MAX_TIME:
        raise UserError(f"{written} is more than {MAX_TIME:,.0f} s from zero, which is the limit.")
    return Line(clock, written, time, whole, detections, faults)


@lru_cache(maxsize=64)
def _roles(keys: tuple[str, ...]) -> dict[str, tuple[str, str | None]]:
    """The key and the unit of each role, by the same names that tables use."""
    roles: dict[str, tuple[str, str | None]] = {}
    for key in keys:
        role, unit = meaning(key)
        if role in ("id", "x", "y") and role in roles:
            raise UserError(f"both {roles[role][0]!r:.40} and {key!r:.40} could be the {role}. Leave one out.")
        roles.setdefault(role or "", (key, unit))
    return roles


def _detections(items: Any, unit: str) -> tuple[list[Detection], list[str]]:
    if not isinstance(items, list):
        raise UserError('"detections" is not a list.')
    if len(items) > MAX_PEOPLE:
        raise UserError(f"it has more than {MAX_PEOPLE:,} detections, which is the limit.")
    found, faults = [], []
    for item in items:
        try:
            found.append(_detection(item, unit))
        except FatalStreamError:
            raise
        except UserError as error:
            faults.append(str(error))
    return found, faults


def _detection(item: Any, unit: str) -> Detection:
    roles = _roles(tuple(item)) if isinstance(item, dict) else {}
    if not {"id", "x", "y"} <= roles.keys():
        raise UserError('a detection needs "id", "x" and "y".')
    name, x, y = item[roles["id"][0]], item[roles["x"][0]], item[roles["y"][0]]
    for key, stated in (roles["x"], roles["y"]):
        if stated not in (None, unit):
            raise FatalStreamError(f"The key {key!r:.40} names a unit. Give --unit, --scale or --homography to match.")
    if type(name) not in (str, int, float):
        raise UserError(f"{name!r:.40} is not a track's id.")
    if not all(type(value) in (int, float) and abs(value) < MAX_COORDINATE for value in (x, y)):
        raise UserError(f"the position ({x!r:.40}, {y!r:.40}) is not two ordinary numbers.")
    return track_id(name), x, y


def _moment(record: dict[str, Any], fps: float | None, clock: Clock | None) -> tuple[Clock, Any]:
    """The stream's clock, and the line's time as it is written."""
    roles = _roles(tuple(record))
    column = clock.column if clock else "frame" if "frame" in roles and (fps or "time" not in roles) else "time"
    if column not in roles or type(value := record[roles[column][0]]) not in (str, int, float):
        raise UserError(f"it has no {column}.")
    key, unit = roles[column]
    ticks = TICKS.get(f"time_{unit}") if column == "time" else None
    if clock:
        if ticks not in (None, clock.per_second) and not clock.stamped:
            raise UserError(f"the key {key!r:.40} names another unit of time than the lines before it.")
        return clock, value
    if column == "frame":
        if fps is None:
            raise FatalStreamError("The lines give frame numbers, and nothing states their rate. Give --fps.")
        return Clock("frame", fps), value
    if fps is not None:
        raise FatalStreamError('--fps is given, but the lines have a time. Name the key "frame", or leave --fps out.')
    if is_stamped(written := pd.Series([str(value)], dtype=object)):
        _, zone, notation = stamps(written)
        return Clock(stamped=True, zone=zone, notation=notation), value
    return Clock("time", ticks or TICKS[role_by_size(abs(Clock().to_seconds(value)))]), value

"""A stream's JSON record as its time and its detections. Keys mean what a table's columns do."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pedcast.data.clock import TICKS, Clock, role_by_size
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.io.clock_wrap import unwrap
from pedcast.data.io.column_checks import check_one_recording, check_y_is_not_height
from pedcast.data.io.column_names import meaning
from pedcast.data.io.column_roles import TIMES, Columns, find_columns
from pedcast.data.io.formats.jsonl import flatten
from pedcast.data.io.formats.table import find_classes
from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.raw_tracks import ReadOptions
from pedcast.data.io.source import Source
from pedcast.data.limits import MAX_COLUMNS, MAX_COORDINATE, MAX_PEOPLE, MAX_TIME
from pedcast.data.resample import MAX_GAP
from pedcast.data.timestamps import is_stamped, stamps
from pedcast.errors import UserError, option
from pedcast.inference.streaming.checks import ENOUGH_ROWS, FatalStreamError
from pedcast.inference.streaming.kinds import StreamKinds
from pedcast.inference.streaming.stream import track_id

SOURCE = Source("The stream")
CHECK_SECONDS = (3.0, 15.0, 60.0)  # when the other keys of the detections so far are checked
MAX_LAYOUTS = 64  # sets of keys that are remembered; finding one takes a millisecond


@dataclass(frozen=True)
class Detection:
    id: str
    xy: tuple[float, float]
    label: object  # the tracker's class, or None


@dataclass(frozen=True)
class Record:
    written: str  # the time as the record has it, such as "frame 125"
    time: float  # seconds
    whole: bool  # a whole frame, rather than a lone detection
    detections: list[Detection]
    faults: list[str]  # why the frame's other detections were left out


@dataclass(frozen=True)
class Layout:
    """Which key is which, in the detections that have one set of keys."""

    id: str
    position: dict[str, str]  # the keys of x and y, or of a box, by role
    label: str | None  # the class
    cameras: tuple[str, ...]  # keys that name the recording
    doubtful: bool  # other keys may show a height in place of y, or several recordings


class RecordParser:
    """Parses one stream's records. The first sets the clock. The arguments are the reading options."""

    def __init__(self, transform: GroundTransform, kinds: StreamKinds, fps: float | None, columns: str | None) -> None:
        self.unit, self.kinds, self.fps = transform.unit, kinds, fps
        self.stated = transform if transform.stated else None
        self.clock: Clock | None = None
        self._last_time = -np.inf
        named = [item.strip().partition("=") for item in columns.split(",")] if columns else []
        if not all(equals for _, equals, _ in named):
            raise UserError(f"A stream's {option('columns')} are named, as in {option('columns', 'id=track,y=z')}.")
        self._time_keys = {key.strip(): role.strip() for role, _, key in named if role.strip() in TIMES}
        self._named = [(role, key.strip()) for role, _, key in named if role.strip() not in TIMES]
        self._layouts: dict[tuple[str, ...], Layout | str] = {}  # or why there is none
        self._cameras: dict[str, str] = {}
        self._sample: list[dict[str, Any]] = []  # the first detections, if their layout is doubtful
        self._checks = list(CHECK_SECONDS)

    def parse(self, record: Any) -> Record:
        """Raises UserError for a record that cannot be used, and FatalStreamError if none could be."""
        if not isinstance(record, dict):
            raise UserError("it is not a JSON object.")
        items = record["detections"] if (whole := "detections" in record) else [record]
        if not isinstance(items, list):
            raise UserError('"detections" is not a list.')
        if len(items) > MAX_PEOPLE:
            raise UserError(f"it has more than {MAX_PEOPLE:,} detections, which is the limit.")
        clock, value = self._time(record)
        written = f"{clock.column} {value!s:.40}"
        clock, time = self._unwrapped(clock, value)
        if abs(time) >= MAX_TIME:
            raise UserError(f"{written} is more than {MAX_TIME:,.0f} s from zero, which is the limit.")
        shared = {key: record[key] for key in record if whole and meaning(key)[0] in ("recording", "file")}
        found, faults = [], []
        if len(self._layouts) > MAX_LAYOUTS:
            self._layouts.clear()
        if items and isinstance(items[0], dict) and dict in map(type, items[0].values()):
            items = [flatten(item) if isinstance(item, dict) else item for item in items]
        for item in items:
            try:
                found.append(self._detection(shared | item if shared and isinstance(item, dict) else item, time))
            except UserError as error:
                if isinstance(error, FatalStreamError) or not whole:
                    raise
                faults.append(str(error))
        self.clock, self._last_time = clock, time
        if self._sample and (time - self._sample[0]["time"] >= self._checks[0] or len(self._sample) >= ENOUGH_ROWS):
            self.check_other_keys()
            self._checks = self._checks[1:] if len(self._sample) < ENOUGH_ROWS else []
            self._sample = self._sample if self._checks else []
        return Record(written, time, whole, found, faults)

    def _unwrapped(self, clock: Clock, value: str | float) -> tuple[Clock, float]:
        """The clock and a value's seconds, which run on through midnight or a counter's overflow."""
        if clock.period:
            clock = replace(clock, latest=self._last_time + clock.period / 2)
        elif (time := clock.to_seconds(value)) < self._last_time - MAX_GAP:
            clock = unwrap(np.array([self._last_time, time]) * clock.per_second, clock)[1]
        else:
            return clock, time
        return clock, clock.to_seconds(value)

    def check_other_keys(self) -> None:
        """Run a file's checks for several recordings, and for a height in place of y, on the detections so far."""
        if len(self._sample) > 1 and self._sample[-1]["time"] - self._sample[0]["time"] >= 1:
            self._check(self._sample)

    def _check(self, rows: list[dict[str, Any]]) -> None:
        raw, columns = self._table(rows)
        try:
            check_one_recording(raw, columns)
            if not columns.box:
                check_y_is_not_height(raw, columns)
        except UserError as error:
            raise FatalStreamError(str(error).replace("its own file", "its own stream")) from None

    def _detection(self, item: Any, time: float) -> Detection:
        if not isinstance(item, dict) or len(item) > MAX_COLUMNS:
            raise UserError('a detection needs "id", "x" and "y".')
        if (keys := tuple(item)) not in self._layouts:
            if len(self._layouts) >= 2 * MAX_LAYOUTS:
                raise UserError(f"the detections have more than {MAX_LAYOUTS} different sets of keys.")
            self._layouts[keys] = self._layout(item)
        if isinstance(layout := self._layouts[keys], str):
            raise UserError(layout)
        values = [_number(item[key]) for key in layout.position.values()]
        if not all(abs(value) < MAX_COORDINATE for value in values):
            written = ", ".join(f"{item[key]!r:.40}" for key in layout.position.values())
            raise UserError(f"the position ({written}) is not made of ordinary numbers.")
        if type(name := item[layout.id]) not in (str, int, float):
            raise UserError(f"{name!r:.40} is not a track's id.")
        detection = Detection(
            track_id(name), _feet(layout.position, values), layout.label and _cell(item[layout.label])
        )
        for key in layout.cameras:
            if item[key] not in (None, "") and self._cameras.setdefault(key, str(item[key])) != str(item[key]):
                self._check([_row(item | {key: camera}, time) for camera in (self._cameras[key], str(item[key]))])
        if layout.doubtful and self._checks:
            self._sample.append(_row(item, time))
        return detection

    def _table(self, rows: list[dict[str, Any]]) -> tuple[RawTable, Columns]:
        raw = from_frame(SOURCE, pd.DataFrame(rows))
        # A key to ignore need not be in every detection.
        named = [f"{role}={key}" for role, key in self._named if role.strip() != "_" or key in raw.names]
        return raw, find_columns(raw, ReadOptions(transform=self.stated, columns=",".join([*named, "time=time"])))

    def _layout(self, item: dict[str, Any]) -> Layout | str:
        try:
            raw, columns = self._table([_row(item, 0)])
        except UserError as error:
            cause = str(error).removeprefix(f"{SOURCE.name}: ").partition(f" Give {option('columns')} by")[0]
            return f'a detection needs "id", and "x" and "y" or a box: {cause}'
        key = {role: raw.names[index] for role, index in columns.chosen.items()}
        box = {role: raw.names[index] for role, index in columns.box.items()}
        position = {axis: key[axis] for axis in "xy"} if "x" in key else box
        for name in position.values():
            if (meaning(name)[1] or ("px" if position is box else self.unit)) != self.unit:
                cure = f"Give {option('unit')}, {option('scale')} or {option('homography')} to match."
                cause = "is a box's, in pixels" if position is box else "names a unit"
                raise FatalStreamError(f"The key {name!r:.40} {cause}. {cure}")
        others = {role: [raw.names[index] for index in found] for role, found in columns.others.items()}
        label = None
        if classes := find_classes(raw, columns, self.kinds.given):
            label, self.kinds.title, self.kinds.certain = raw.names[classes.cells.name], classes.title, classes.certain
        doubtful = bool(others.keys() & {"z", "file"})
        return Layout(key["id"], position, label, tuple(others.get("recording", [])), doubtful)

    def _time(self, record: dict[str, Any]) -> tuple[Clock, Any]:
        """The stream's clock, and the record's time as it is written."""
        roles: dict[str | None, tuple[str, str | None]] = {}
        for key in record:
            role, unit = meaning(self._time_keys.get(key, "") if self._time_keys else key)
            roles.setdefault(role, (key, unit))
        fps, clock = self.fps, self.clock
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
                cause = "The lines give frame numbers, and nothing states their rate."
                raise FatalStreamError(f"{cause} Give {option('fps')}.")
            return Clock("frame", fps), value
        if fps is not None:
            cure = f'Name the key "frame", or leave {option("fps")} out.'
            raise FatalStreamError(f"{option('fps')} is given, but the lines have a time. {cure}")
        if is_stamped(written := pd.Series([_cell(str(value))], dtype=object)):
            _, zone, notation = stamps(written)
            return Clock(stamped=True, zone=zone, notation=notation), value
        return Clock("time", ticks or TICKS[role_by_size(abs(Clock().to_seconds(value)))]), value


def _row(item: dict[str, Any], time: float) -> dict[str, Any]:
    """A detection as a table's row, with its time in seconds."""
    plain = {key: _cell(value) for key, value in item.items() if key.isprintable()}
    return {key: value for key, value in plain.items() if meaning(key)[0] not in ("time", "frame")} | {"time": time}


def _cell(value: Any) -> Any:
    """A JSON value as a table can hold it: not nested, and not with half a character."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    return None if isinstance(value, list | dict) else value


def _number(value: Any) -> float:
    """A JSON number, or one written as text. Anything else gives NaN."""
    try:
        return float(value) if type(value) in (int, float, str) else float("nan")
    except (ValueError, OverflowError):
        return float("nan")


def _feet(roles: dict[str, str], values: list[float]) -> tuple[float, float]:
    """The position itself, or the middle of a box's lower edge."""
    if "x" in roles:
        return values[0], values[1]
    x, y, across, down = values
    if "right" in roles:
        return (x + across) / 2, down
    return (x + across / 2, y + down) if "left" in roles else (x, y + down / 2)

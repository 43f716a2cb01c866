"""The stream's text form: JSON lines of detections in, JSON lines of forecasts out."""

import json
import logging
import math
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, BinaryIO

import pandas as pd
from pydantic_core import to_json

from pedcast.errors import UserError
from pedcast.protocol import PATHS, STEP
from pedcast.tasks.evidence import Evidence
from pedcast.tasks.stream import Stream, track_id
from pedcast.tracks.cells import is_stamped, stamps
from pedcast.tracks.clock import TICKS, Clock, role_by_size
from pedcast.tracks.names import meaning
from pedcast.tracks.resample import TOLERANCE

MAX_LINE = 2**24  # bytes
Detection = tuple[str, float, float]
log = logging.getLogger(__name__)


class Unusable(UserError):
    """A fault of the whole stream, such as a wrong unit, which skipping lines would not cure."""


def bounded_lines(file: BinaryIO) -> Iterator[bytes]:
    """Lines, of which one that passes MAX_LINE is cut short and so never held whole."""
    while line := file.readline(MAX_LINE + 1):
        yield line
        while len(line) > MAX_LINE and not line.endswith(b"\n"):
            line = file.readline(MAX_LINE + 1)


def forecast_lines(
    stream: Stream, lines: Iterable[bytes | str], fps: float | None = None, every: float = STEP, paths: int = PATHS
) -> Iterator[bytes]:
    """A line of forecasts for the first frame, then for each that is `every` seconds on, and for the last."""
    if fps is not None and not 0 < fps < math.inf:
        raise UserError(f"--fps is frame numbers per second and must be above zero, not {fps}.")
    answered, evidence = -math.inf, Evidence(stream)

    def answer() -> bytes:
        moment, records = stream.clock.for_json([stream.now])[0], stream.forecast().json_records(paths)
        return b'{"%s":%s,"forecasts":[%s]}\n' % (stream.clock.column.encode(), to_json(moment), b",".join(records))

    for number, time, people in _frames(stream, lines, fps):
        try:
            stream.add(time, list(people), list(people.values()))
        except UserError as error:
            log.warning(f"line {number}: {error}")
            continue
        evidence.add()
        if abs(time - answered) >= every - TOLERANCE:
            answered = time
            yield answer()
    if stream.frames and answered != stream.now:
        yield answer()


def _frames(
    stream: Stream, lines: Iterable[bytes | str], fps: float | None
) -> Iterator[tuple[int, float, dict[str, tuple[float, float]]]]:
    """Each frame's first line, time and people. Lone detections make a frame once another time is seen."""
    start, now, people, known = 0, -math.inf, {}, False  # type: ignore[var-annotated]
    skipped = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            if len(line) > MAX_LINE:
                raise UserError(f"it is longer than {MAX_LINE:,} bytes.")
            record = json.loads(line)
            if not isinstance(record, dict):
                raise UserError("it is not a JSON object.")
            whole = "detections" in record
            detections = _detections(record["detections"], number, stream) if whole else [_detection(record, stream)]
            clock, value = _moment(record, fps, stream.clock if known else None)
            time = clock.to_seconds(value)
        except Unusable:
            raise
        except (ValueError, OverflowError, RecursionError) as error:
            log.warning(f"line {number}: skipped: {error}")
            skipped = True
            continue
        if not known:
            stream.clock, known = clock, True
            rate = f" at {fps:g} fps" if clock.column == "frame" else ""
            log.info(f"Reading JSON lines: {clock.column}{rate}, positions in {stream.plane.unit}.")
        if time < now:
            log.warning(f"line {number}: skipped: {clock.column} {value} is late.")
            if stream.restarts_at(time):
                now, people, known = -math.inf, {}, False
            continue
        stream.late.clear()
        if people and time != now:
            yield start, now, people
            people = {}
        start, now = start if people else number, time
        for label, x, y in detections:
            if label in people:
                log.warning(f"line {number}: skipped: id {label!r} is a duplicate at {clock.column} {value}.")
            people.setdefault(label, (x, y))
        if whole:
            yield start, now, people
            people = {}
    if people:
        yield start, now, people
    if skipped and not start:
        raise UserError('No line could be used. Each must be JSON such as {"time": 0.4, "id": 1, "x": 2.5, "y": 3.0}.')


@lru_cache(maxsize=64)
def _roles(keys: tuple[str, ...]) -> dict[str, tuple[str, str | None]]:
    """The key and the unit of each role, by the same names that tables use."""
    roles: dict[str, tuple[str, str | None]] = {}
    for key in keys:
        role, unit = meaning(key)
        if role in ("id", "x", "y") and role in roles:
            raise UserError(f"both {roles[role][0]!r} and {key!r} could be the {role}. Leave one out.")
        roles.setdefault(role or "", (key, unit))
    return roles


def _detections(items: Any, number: int, stream: Stream) -> list[Detection]:
    if not isinstance(items, list):
        raise UserError('"detections" is not a list.')
    found = []
    for item in items:
        try:
            found.append(_detection(item, stream))
        except Unusable:
            raise
        except (UserError, OverflowError) as error:
            log.warning(f"line {number}: a detection is skipped: {error}")
    return found


def _detection(item: Any, stream: Stream) -> Detection:
    roles = _roles(tuple(item)) if isinstance(item, dict) else {}
    if not {"id", "x", "y"} <= roles.keys():
        raise UserError('a detection needs "id", "x" and "y".')
    name, x, y = item[roles["id"][0]], item[roles["x"][0]], item[roles["y"][0]]
    if roles["x"][1] not in (None, stream.plane.unit):
        raise Unusable(f"The key {roles['x'][0]!r} names a unit. Give --unit, --scale or --homography to match.")
    if type(name) not in (str, int, float):
        raise UserError(f"{name!r:.40} is not a track's id.")
    if not all(type(value) in (int, float) and abs(value) < 1e9 for value in (x, y)):
        raise UserError(f"the position ({x!r:.40}, {y!r:.40}) is not two ordinary numbers.")
    return track_id(name), x, y


def _moment(record: dict[str, Any], fps: float | None, clock: Clock | None) -> tuple[Clock, Any]:
    """The line's time as it is written, and the stream's clock, which the first good line sets."""
    roles = _roles(tuple(record))
    column = clock.column if clock else "frame" if "frame" in roles and (fps or "time" not in roles) else "time"
    if column not in roles or type(value := record[roles[column][0]]) not in (str, int, float):
        raise UserError(f"it has no {column}.")
    if clock:
        return clock, value
    if column == "frame":
        if fps is None:
            raise Unusable("The lines give frame numbers, and nothing states their rate. Give --fps.")
        return Clock("frame", fps), value
    if fps is not None:
        raise Unusable('--fps is given, but the lines have a time. Name the key "frame", or leave --fps out.')
    if is_stamped(written := pd.Series([value])):
        return Clock(stamped=True, zone=stamps(written)[1]), value
    return Clock("time", TICKS.get(f"time_{roles['time'][1]}") or TICKS[role_by_size(abs(float(value)))]), value

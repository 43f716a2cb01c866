"""The stream's text form: JSON lines of detections in, JSON lines of forecasts out."""

import logging
import math
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from pydantic_core import to_json

from pedcast.data.clock import check_fps
from pedcast.data.limits import MAX_PEOPLE, MAX_STREAM_LINE, MAX_STREAM_TIMES
from pedcast.data.motion import STRAY
from pedcast.data.resample import TOLERANCE
from pedcast.data.table import count
from pedcast.errors import UserError
from pedcast.inference.stream import Stream
from pedcast.inference.stream_parsing import FatalStreamError, Line, parse_line
from pedcast.inference.unit_check import UnitCheck

People = dict[str, tuple[float, float]]
log = logging.getLogger(__name__)


def bounded_lines(file: BinaryIO) -> Iterator[bytes]:
    """Lines, of which one that passes MAX_STREAM_LINE is cut short and so never held whole."""
    while line := file.readline(MAX_STREAM_LINE + 1):
        yield line
        while len(line) > MAX_STREAM_LINE and not line.endswith(b"\n"):
            line = file.readline(MAX_STREAM_LINE + 1)


def forecast_lines(
    stream: Stream,
    lines: Iterable[bytes | str],
    fps: float | None = None,
    every: float | None = None,
    paths: int | None = None,
) -> Iterator[bytes]:
    """A line of forecasts for the first frame, then for each that is `every` seconds on, and for the last."""
    check_fps(fps)
    every = stream.protocol.step if every is None else every
    if not every >= 0:
        raise UserError(f"--every is seconds between forecasts and must be zero or more, not {every}.")
    answered, evidence = -math.inf, UnitCheck(stream)

    def answer() -> bytes:
        moment, records = stream.clock.for_json([stream.now])[0], stream.forecast().json_records(paths)
        return b'{"%s":%s,"forecasts":[%s]}\n' % (stream.clock.column.encode(), to_json(moment), b",".join(records))

    for number, time, people in _frames(stream, lines, fps):
        try:
            stream.add(time, list(people), list(people.values()))
        except UserError as error:
            log.warning(f"line {number}: {error}")
            continue
        if len(stream.frames) > MAX_STREAM_TIMES:
            cause = f"more than {MAX_STREAM_TIMES:,} different times within a few seconds, which is the limit."
            raise UserError(f"line {number}: {cause} Check --fps, or the unit of the time.")
        evidence.add()
        if abs(time - answered) >= every - TOLERANCE:
            answered = time
            yield answer()
    if stream.frames and answered != stream.now:
        yield answer()


def _frames(stream: Stream, lines: Iterable[bytes | str], fps: float | None) -> Iterator[tuple[int, float, People]]:
    """Each frame's first line, time and people. Lone detections make a frame once another time is seen."""
    people: People = {}
    start, now, skipped = 0, -math.inf, False
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        try:
            line = parse_line(text, stream.transform.unit, fps, stream.clock if now > -math.inf else None)
        except FatalStreamError:
            raise
        except UserError as error:
            log.warning(f"line {number}: skipped: {error}")
            skipped = True
            continue
        if now == -math.inf:
            stream.clock = line.clock
            rate = f" at {fps:g} fps" if line.clock.column == "frame" else ""
            log.info(f"Reading JSON lines: {line.clock.column}{rate}, positions in {stream.transform.unit}.")
        elif line.time < now:
            log.warning(f"line {number}: skipped: {line.written} is late.")
            if stream.restarts_at(line.time):
                now, people = -math.inf, {}
            continue
        elif line.time > now + STRAY:
            log.warning(f"line {number}: {line.written} jumps {line.time - now:,.0f} s ahead, past everyone in view.")
        stream.late.clear()
        if people and line.time != now:
            yield start, now, people
            people = {}
        start, now = start if people else number, line.time
        _gather(people, line, number)
        if line.whole:
            yield start, now, people
            people = {}
    if people:
        yield start, now, people
    if skipped and not start:
        raise UserError('No line could be used. Each must be JSON such as {"time": 0.4, "id": 1, "x": 2.5, "y": 3.0}.')


def _gather(people: People, line: Line, number: int) -> None:
    """Add a line's detections to its frame, with one warning for all that are left out."""
    faults = list(line.faults)
    for label, x, y in line.detections:
        if label in people:
            faults.append(f"id {label!r:.40} is a duplicate at {line.written}.")
        people.setdefault(label, (x, y))
    if faults:
        log.warning(f"line {number}: skipped {count(len(faults), 'detection')}: {faults[0]}")
    if len(people) > MAX_PEOPLE:
        cause = f"more than {MAX_PEOPLE:,} people at {line.written}, which is the limit."
        raise UserError(f"line {number}: {cause} Check that the time advances.")

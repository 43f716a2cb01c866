"""The stream's text form: JSON lines of detections in, JSON lines of forecasts out."""

import json
import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import BinaryIO

from pydantic_core import to_json

from pedcast.data.limits import MAX_STREAM_LINE
from pedcast.errors import UserError
from pedcast.inference.streaming.feed import Answer, Feed
from pedcast.inference.streaming.stream import Stream
from pedcast.inference.track_forecasts import TrackForecasts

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
    columns: str | None = None,
    questions: Mapping[str, Callable[[TrackForecasts], object]] | None = None,
) -> Iterator[bytes]:
    """A line of forecasts for the first frame, then for each that is `every` seconds on, and for the last.

    Each of the `questions` adds a key to the line, with its answer for those forecasts.
    """
    for answer in _answers(Feed(stream, fps, every, columns), lines):
        records = b",".join(answer.forecasts.json_records(paths))
        more = b"".join(
            b",%s:%s" % (to_json(key), to_json(ask(answer.forecasts))) for key, ask in (questions or {}).items()
        )
        yield b'{"%s":%s,"forecasts":[%s]%s}\n' % (stream.clock.column.encode(), to_json(answer.time), records, more)


def _answers(feed: Feed, lines: Iterable[bytes | str]) -> Iterator[Answer]:
    anything = False
    for number, text in enumerate(lines, 1):
        if not text.strip():
            continue
        anything, started = True, feed.stream.now > -math.inf or feed.parser.clock is not None
        try:
            if len(text) > MAX_STREAM_LINE:
                raise ValueError(f"it is longer than {MAX_STREAM_LINE:,} bytes.")
            record = json.loads(text)
        except (ValueError, RecursionError) as error:
            feed.stream.note(f"line {number}: skipped: {error}")
            continue
        answers = feed.push(record, f"line {number}")
        if not started and (clock := feed.parser.clock):
            rate = f" at {clock.per_second:g} fps" if clock.column == "frame" else ""
            log.info(f"Reading JSON lines: {clock.column}{rate}, positions in {feed.stream.transform.unit}.")
        yield from answers
    if anything and feed.parser.clock is None and feed.stream.now == -math.inf:
        raise UserError('No line could be used. Each must be JSON such as {"time": 0.4, "id": 1, "x": 2.5, "y": 3.0}.')
    yield from feed.finish()

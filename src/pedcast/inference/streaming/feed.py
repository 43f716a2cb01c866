"""Feeding JSON records to a Stream: gathering them into frames, skipping what is unusable, and timing the answers."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from pedcast.data.clock import check_fps
from pedcast.data.limits import MAX_PEOPLE
from pedcast.data.motion import STRAY
from pedcast.data.resample import LATE, TOLERANCE
from pedcast.data.table import count
from pedcast.errors import UserError, option
from pedcast.inference.streaming.checks import FatalStreamError
from pedcast.inference.streaming.parsing import Detection, Record, RecordParser
from pedcast.inference.streaming.stream import Stream
from pedcast.inference.track_forecasts import TrackForecasts

FRAME_SPREAD = 0.02  # seconds; lone detections of different ids that are this close in time are one frame


@dataclass(frozen=True)
class Answer:
    time: float | str  # as the records write it
    forecasts: TrackForecasts


class Feed:
    """Takes records, each a lone detection or a whole frame, and answers at most once in `every` seconds.

    What cannot be used is skipped with a note, which the stream's next forecast carries. Only a fault of the whole
    stream raises, as FatalStreamError. `fps` and `columns` are as for a file. With `answers` false it gives none,
    and the caller asks the stream.
    """

    def __init__(
        self,
        stream: Stream,
        fps: float | None = None,
        every: float | None = None,
        columns: str | None = None,
        answers: bool = True,
    ) -> None:
        check_fps(fps)
        if every is not None and not (isinstance(every, Real) and every >= 0):
            raise UserError(f"{option('every')} is seconds between forecasts and must be zero or more, not {every}.")
        self.stream, self.every = stream, stream.protocol.step if every is None else every
        self.parser = RecordParser(stream.transform, stream.kinds, fps, columns)
        self._held: dict[str, Detection] = {}  # lone detections that share a time, on their way to the stream
        self._held_time, self._held_where = math.nan, ""
        self._frame_start, self._frame_ids = -math.inf, set[str]()
        self._answers, self._answered, self._unanswered = answers, -math.inf, False

    def push(self, given: Any, where: str) -> list[Answer]:
        """Take one record, which notes will call `where`, such as "line 7". Gives the answers that fall due."""
        try:
            record = self.parser.parse(given)
        except FatalStreamError:
            raise
        except UserError as error:
            self.stream.note(f"{where}: skipped: {error}")
            return []
        self.stream.clock = self.parser.clock or self.stream.clock
        answers = []
        if record.time != self._held_time or record.whole:
            self._release()
            answers += self._answer() if self._begins_frame(record) else []
            self._held_time, self._held_where = record.time, where
        if record.time - self.stream.now > STRAY and self.stream.now > -math.inf and not self._held:
            ahead = f"jumps {record.time - self.stream.now:,.0f} s ahead, past everyone in view"
            self.stream.note(f"{where}: {record.written} {ahead}.")
        self._hold(record, where)
        if record.whole or record.time < self.stream.now - LATE or len(self._held) > MAX_PEOPLE:
            self._release()
        return answers + (self._answer() if record.whole else [])

    def flush(self) -> list[Answer]:
        """Answer now for whatever has come since the last answer, as at the end of a request. More may follow."""
        self._release()
        return self._answer(always=True)

    def finish(self) -> list[Answer]:
        """End the stream: run the checks that were waiting for more, and give the last answer."""
        self._release()
        self.parser.check_other_keys()
        self.stream.finish()
        return self.flush()

    def _begins_frame(self, record: Record) -> bool:
        """True if the record shows that the frame before it is complete."""
        again = any(detection.id in self._frame_ids for detection in record.detections)
        if record.time <= self.stream.now or not (again or abs(record.time - self._frame_start) > FRAME_SPREAD):
            return False
        self._frame_start, self._frame_ids = record.time, set()
        return True

    def _hold(self, record: Record, where: str) -> None:
        """Keep a record's detections, with one note for all that are left out."""
        faults, earlier = list(record.faults), self.stream.ids_at(record.time)
        for detection in record.detections:
            if detection.id in self._held or detection.id in earlier:
                faults.append(f"id {detection.id!r:.40} is a duplicate at {record.written}.")
            else:
                self._held[detection.id] = detection
        if faults:
            self.stream.note(f"{where}: skipped {count(len(faults), 'detection')}: {faults[0]}")

    def _release(self) -> None:
        """Pass the held detections to the stream."""
        if math.isnan(time := self._held_time):
            return
        held, self._held, self._held_time = self._held.values(), {}, math.nan
        reached = self.stream.now
        try:
            self.stream.add(time, *([getattr(one, name) for one in held] for name in ("id", "xy", "label")))
        except FatalStreamError as error:
            raise FatalStreamError(f"{self._held_where}: {error}") from None
        except UserError as error:
            self.stream.note(f"{self._held_where}: skipped: {error}")
            return
        if self.stream.now < reached:  # it has started again, perhaps because a stray time set a wrong clock
            self.parser.clock = None
        self._frame_ids.update(one.id for one in held)
        self._unanswered = self._answers

    def _answer(self, always: bool = False) -> list[Answer]:
        now = self.stream.now
        if not self._unanswered or not (always or abs(now - self._answered) >= self.every - TOLERANCE):
            return []
        self._answered, self._unanswered = now, False
        return [Answer(self.stream.clock.for_json([now])[0], self.stream.forecast())]

"""Whether a stream's unit and rate are those of people on foot, judged from its start as a file's would be."""

import logging

import pandas as pd

from pedcast.data.sanity_checks import check_tracks
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.inference.stream import Frame, Stream, samples_of

ENOUGH_FRAMES, ENOUGH_ROWS = 4096, 50_000  # after either, the stream is trusted
SURE_PEOPLE, SURE_SECONDS = 5, 30  # with less than both, what looks wrong may be one cyclist
log = logging.getLogger(__name__)


class UnitCheck:
    def __init__(self, stream: Stream) -> None:
        self.stream, self.rows, self.done = stream, 0, False
        self.frames: list[Frame] = []

    def add(self) -> None:
        """Take the stream's newest frame, and judge all so far each time that their number doubles."""
        if self.done:
            return
        if self.frames and self.stream.now <= self.frames[-1].time:
            self.frames, self.rows = [], 0  # the stream has started again
        self.frames.append(self.stream.frames[-1])
        self.rows += len(self.frames[-1].person)
        self.done = len(self.frames) >= ENOUGH_FRAMES or self.rows >= ENOUGH_ROWS
        if self.rows and len(self.frames) >= 8 and (self.done or len(self.frames).bit_count() == 1):
            self._judge()
        if self.done:
            self.frames = []

    def _judge(self) -> None:
        samples, seconds = samples_of(self.frames), self.frames[-1].time - self.frames[0].time
        if seconds < 2:
            return
        table = pd.DataFrame({"id": pd.Categorical(samples.person), "time": samples.time})
        table[["x", "y"]] = samples.xy
        try:
            check_tracks(Tracks(table, "The stream", clock=self.stream.clock, transform=self.stream.transform))
        except UserError as error:
            message = f'{error} In a stream, the key names the kind of time: "frame", "time" or "time_ms".'
            if table["id"].nunique() >= SURE_PEOPLE or seconds >= SURE_SECONDS:
                raise UserError(message) from None
            log.warning(message)

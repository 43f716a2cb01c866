"""A file's checks of its unit and clock, run on the start of a stream."""

import re

import numpy as np
import pandas as pd

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.kinds import KINDS
from pedcast.data.motion import moves
from pedcast.data.resample import Samples
from pedcast.data.sanity_checks import CROWD, SLOW, SPAN, check_tracks
from pedcast.data.table import Tracks
from pedcast.errors import UserError

ENOUGH_FRAMES, ENOUGH_ROWS = 4096, 50_000  # after either, a stream in which people have walked is trusted
SURE_SECONDS = 30  # sooner than this and short of a crowd, what looks wrong may be one stray track
RUNNING = (2.0, 20.0)  # m/s; runners and riders may pass first, so these end a stream only for a crowd with no unit


class FatalStreamError(UserError):
    """A fault of the whole stream, such as a wrong unit, which skipping a frame would not cure."""


class StreamCheck:
    """Collects frames, and judges them each time that their number doubles. Empty frames do not count."""

    def __init__(self) -> None:
        self.trusted = False
        self._frames: list[Samples] = []
        self._rows = 0
        self._said: set[str] = set()
        self._refusal: str | None = None

    def restart(self) -> None:
        self._frames, self._rows = [], 0

    def add(self, frame: Samples, clock: Clock, transform: GroundTransform) -> list[str]:
        """Take a frame in metres, and give any new notes. Once it has raised FatalStreamError, it always does."""
        if self._refusal:
            raise FatalStreamError(self._refusal)
        if self.trusted or not len(frame.time):
            return []
        self._frames.append(frame)
        self._rows += len(frame.time)
        full = len(self._frames) >= ENOUGH_FRAMES or self._rows >= ENOUGH_ROWS
        due = full or (len(self._frames) >= 8 and len(self._frames).bit_count() == 1)
        notes = self.judge(clock, transform, enough=full) if due else []
        if full:
            self.restart()
        return notes

    def judge(self, clock: Clock, transform: GroundTransform, enough: bool) -> list[str]:
        """Check the frames so far. `enough` says that there will be no more to wait for."""
        if not self._frames:
            return []
        samples = Samples.join(self._frames)
        samples = samples.take(np.lexsort((samples.time, samples.person)))  # some may have come late
        if (seconds := np.ptp(samples.time)) < SPAN:
            return []
        table = pd.DataFrame({"id": pd.Categorical(samples.person), "time": samples.time})
        table[["x", "y"]], table["kind"] = samples.xy, pd.Categorical.from_codes(samples.kind, KINDS)
        speed, crowd = moves(table, SPAN).speed, table["id"].nunique() >= CROWD
        fast = np.quantile(speed, 0.9) if len(speed) else 0
        try:
            notes = check_tracks(Tracks(table, "The stream", clock=clock, transform=transform))
            self.trusted = enough and fast > SLOW
        except UserError as error:
            notes = [str(error)]
            may_run = RUNNING[0] < fast < RUNNING[1] and (transform.stated or not crowd)
            if (enough or crowd or seconds >= SURE_SECONDS) and not may_run:
                self._refusal = str(error)
                raise FatalStreamError(self._refusal) from None
        # Each doubt is said once, though its figures change.
        fresh = {re.sub(r"[\d.]+", "", note): note for note in notes}
        notes = [note for gist, note in fresh.items() if gist not in self._said]
        self._said.update(fresh)
        return notes

"""A stream's last few seconds of cleaned tracks. A frame that comes a little late is put in its place."""

from collections import deque
from copy import copy
from dataclasses import dataclass
from itertools import count

import numpy as np

from pedcast.data.cleaning.cleaner import Cleaner, NumberedSamples
from pedcast.data.cleaning.notes import jump_note, wild_note
from pedcast.data.clock import Clock
from pedcast.data.ids import id_order
from pedcast.data.resample import LATE, TOLERANCE, CleanSamples, Samples
from pedcast.inference.calibration import samples_needed
from pedcast.inference.forecast_time import look_back
from pedcast.inference.site_state import Revision
from pedcast.protocol import Protocol


@dataclass(frozen=True)
class Checkpoint:
    """The state before some samples were cleaned, so that they can be cleaned again with a late one among them."""

    cleaner: Cleaner
    recent: CleanSamples
    raw: NumberedSamples
    until: float  # the stream's time once they had been


class LiveTracks:
    """Frames are only collected as they come, and are cleaned together when `clean` is called."""

    def __init__(self, max_gap: float, protocol: Protocol) -> None:
        self.protocol, self._cleaner = protocol, Cleaner(max_gap)
        self._kept_for = samples_needed(protocol, max_gap)
        self._numbers, self._rows = count(), 0
        self._told: deque[int] = deque(maxlen=1000)  # the rows that notes have named, which a replay must not repeat
        self.restart()

    def restart(self) -> None:
        """Forget everyone, to begin a new clock."""
        self._cleaner = self._cleaner.restarted()
        self.recent = self._cleaner.add(self._cleaner.suspects, np.empty(0, np.int64)).samples
        self.now = self.cleaned_until = -np.inf
        self.labels: dict[int, str] = {}  # the id of each person's number
        self.ranks: dict[int, tuple[int, int, str]] = {}  # and its key for sorting
        self.present: dict[float, set[str]] = {}  # the ids at each time that a late frame could still have
        self._people: dict[str, int] = {}
        self._waiting: list[NumberedSamples] = []
        self._checkpoints: deque[Checkpoint] = deque()
        self._cleaned: deque[tuple[float, CleanSamples]] = deque()  # what each cleaning gave, with the stream's time

    def frame(self, time: float, labels: list[str], xy: np.ndarray, kind: np.ndarray) -> NumberedSamples:
        """A frame's detections as samples, with a number for each id."""
        for label in labels:
            if label not in self._people:
                self._people[label] = number = next(self._numbers)
                self.labels[number], self.ranks[number] = label, id_order(label)
        person, first = np.array([self._people[label] for label in labels], np.int64), self._rows
        self._rows += len(labels)
        return NumberedSamples(person, np.full(len(labels), time), xy, kind, row=np.arange(first, self._rows))

    def add(self, time: float, labels: list[str], frame: NumberedSamples) -> None:
        self.now = max(self.now, time)
        self.present.setdefault(time, set()).update(labels)
        self._waiting.append(frame)

    def clean(self, clock: Clock) -> tuple[Revision | None, list[str]]:
        """Bring `recent` up to date. Gives the revision, if a late frame has changed the past; and notes."""
        revised, notes = None, []
        if self._waiting:
            earliest = min(frame.time.min(initial=np.inf) for frame in self._waiting)
            while self._checkpoints and self._checkpoints[-1].until + TOLERANCE >= earliest:
                revised, back = revised or Revision(self.recent, earliest), self._checkpoints.pop()
                self._cleaner, self.recent, self._waiting = back.cleaner, back.recent, [back.raw, *self._waiting]
                self._cleaned.pop()
            raw = NumberedSamples.join(self._waiting)
            raw = raw.take(np.lexsort((raw.time, raw.person)))
            self._checkpoints.append(Checkpoint(copy(self._cleaner), self.recent, raw, self.now))
            cleaned = self._cleaner.add(raw, raw.row)
            while self._cleaned and self._cleaned[0][0] < self.cleaned_until - self._kept_for:
                self._cleaned.popleft()
            self._cleaned.append((self.now, cleaned.samples))
            # What is too old for a history is kept until now, because the site memory had yet to see it.
            kept = self._needed(self.recent)
            self.recent = CleanSamples.join([kept, cleaned.samples])
            notes = self._notes(cleaned.wild, cleaned.samples.take(cleaned.samples.fresh), clock)
            self._waiting, self.cleaned_until = [], self.now
            self._forget()
        return revised, notes

    def longer_past(self) -> CleanSamples:
        """The samples of the last `samples_needed` seconds, which calibration needs now and then."""
        return CleanSamples.join([samples for _, samples in self._cleaned])

    def _needed(self, samples: CleanSamples) -> CleanSamples:
        """The samples that a later history, or the replay of a late frame, can still need."""
        closes = np.diff(samples.person, append=-1) != 0
        newest = samples.time[closes][np.cumsum(closes) - closes]
        needed = samples.time >= newest - (self.protocol.observed + 1) * self.protocol.step - LATE
        # The two before those show the person's sampling interval, and where their first step lies.
        for _ in range(2):
            needed |= np.roll(needed, -1)
        return samples.take(needed & (samples.time >= self.cleaned_until - look_back(self.protocol, samples.max_gap)))

    def last_notes(self, clock: Clock) -> list[str]:
        """The note on the samples that are still set aside when the stream ends."""
        return self._notes(self._cleaner.suspects, self.recent.take(slice(0)), clock)

    def _notes(self, wild: NumberedSamples, jumps: CleanSamples, clock: Clock) -> list[str]:
        notes = []
        for describe, rows, samples in ((wild_note, wild.row, wild), (jump_note, jumps.row, jumps)):
            if len(rows) and (new := ~np.isin(rows, self._told)).any():
                self._told.extend(rows[new].tolist())
                notes += describe(self._ids(samples.take(new)), _when(samples.take(new), clock))
        return notes

    def _ids(self, samples: Samples) -> list[str]:
        return [self.labels[number] for number in samples.person.tolist()]

    def _forget(self) -> None:
        self.present = {time: ids for time, ids in self.present.items() if time >= self.now - LATE - TOLERANCE}
        while self._checkpoints[0].until < self.now - LATE - 2 * TOLERANCE:
            self._checkpoints.popleft()
        person = self.recent.person
        held = {*person[np.diff(person, prepend=-1) != 0].tolist(), *self._cleaner.suspects.person.tolist()}
        for number in self.labels.keys() - held:
            del self._people[self.labels.pop(number)], self.ranks[number]


def _when(samples: Samples, clock: Clock) -> str:
    first, last = clock.for_json([samples.time.min(), samples.time.max()])
    return f"{clock.column} {first}" + f" to {last}" * (last != first)

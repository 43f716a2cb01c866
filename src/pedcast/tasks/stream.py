"""Forecasting from live detections, in memory that does not grow."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import torch
from numpy.typing import ArrayLike

from pedcast.errors import UserError
from pedcast.forecaster import MAX_COORDINATE, MAX_PEOPLE, Forecaster
from pedcast.scenes.site import Site
from pedcast.tasks.moments import LOOK_BACK, window_at
from pedcast.tasks.output import Forecasts
from pedcast.tracks.cells import id_label, id_order
from pedcast.tracks.clock import Clock
from pedcast.tracks.plane import Plane
from pedcast.tracks.resample import Samples, resample

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Frame:
    time: float
    person: np.ndarray
    xy: np.ndarray


class Stream:
    """Takes each frame's detections, and forecasts what `predict` would from a file of the same frames.

    Times are seconds. Positions are in the coordinates of `plane`, by default metres; `clock` only labels the output.
    """

    def __init__(
        self,
        forecaster: Forecaster | None = None,
        *,
        site: bool = True,
        clock: Clock | None = None,
        plane: Plane | None = None,
    ) -> None:
        self.forecaster = forecaster or Forecaster.load()
        self.clock, self.plane = clock or Clock(), plane or Plane()
        self.site = Site() if site and self.forecaster.uses_site else None
        self._frames: deque[_Frame] = deque()
        self._people: dict[str, int] = {}
        self._numbers = count()
        self._origin: float | None = None  # the first frame's time, from which the site memory's steps count
        self._settled = -np.inf  # the site memory has the frames up to this time

    @property
    def now(self) -> float:
        return self._frames[-1].time if self._frames else -np.inf

    def update(self, time: float, ids: Sequence[object], positions: ArrayLike) -> Forecasts:
        """Add a frame, with positions (people, 2), and forecast everyone in view."""
        self.add(time, ids, positions)
        return self.forecast()

    def add(self, time: float, ids: Sequence[object], positions: ArrayLike) -> None:
        """Add a frame. One that is late, names someone twice or is malformed raises UserError and changes nothing."""
        labels, xy = self._checked(time, ids, positions)
        if self.is_late(time):
            late, latest = self.clock.for_json([time, self.now])
            raise UserError(f"{self.clock.column} {late} is late or repeated: the stream has reached {latest}.")
        if time <= self.now:
            log.warning(
                f"The frame at {self.clock.for_json([self._frames.pop().time])[0]} was a stray, and is dropped."
            )
        elif time - self._settled > LOOK_BACK and self._frames:
            self._settle()
        for label in labels:
            if label not in self._people:
                self._people[label] = next(self._numbers)
        self._frames.append(_Frame(float(time), np.array([self._people[label] for label in labels], np.int64), xy))

    def is_late(self, time: float) -> bool:
        """After a long jump, a time that carries on from before it shows that the jump was the mistake."""
        before = self._frames[-2].time if len(self._frames) > 1 else -np.inf
        return time <= self.now and not (self._jumped() and before < time < self.now - LOOK_BACK)

    def forecast(self) -> Forecasts:
        """Everyone in view at the newest frame, in the order of their ids."""
        samples = self.samples() if self._jumped() else self._settle()
        window = window_at(samples, self.now if self._frames else 0)
        labels = {number: label for label, number in self._people.items()}
        ids = np.array([labels[number] for number in window.person.tolist()], object)
        order = sorted(range(len(ids)), key=lambda row: id_order(ids[row]))
        window = window.take(torch.tensor(order, dtype=torch.long))
        forecast = self.forecaster.forecast(window.batch, self.site)
        return Forecasts(ids[order], window.time.numpy(), forecast, self.clock, self.plane)

    def samples(self) -> Samples:
        """The last few seconds' samples, which is all that is kept of them outside the site memory."""
        frames = self._frames or [_Frame(0, np.empty(0, np.int64), np.empty((0, 2)))]
        person = np.concatenate([frame.person for frame in frames])
        time = np.repeat([frame.time for frame in frames], [len(frame.person) for frame in frames])
        return Samples.sorted(person, time, np.concatenate([frame.xy for frame in frames]))

    def _jumped(self) -> bool:
        """Whether the newest frame follows a long silence. Until another follows it, nothing is built on it."""
        return len(self._frames) < 2 or self.now - self._frames[-2].time > LOOK_BACK

    def _settle(self) -> Samples:
        """Pass the frames to the site memory, and drop those that no later history can need."""
        samples = self.samples()
        if self.site is not None and len(samples.time):
            self._origin = samples.time.min() if self._origin is None else self._origin
            self.site.extend(resample(samples, self._origin), after=self._settled).forget()
        self._settled = self.now
        while self._frames[0].time < self.now - LOOK_BACK:
            self._frames.popleft()
        present = set(samples.person.tolist())
        self._people = {label: number for label, number in self._people.items() if number in present}
        return samples

    def _checked(self, time: float, ids: Sequence[object], positions: ArrayLike) -> tuple[list[str], np.ndarray]:
        labels = [id_label(value) for value in ids]
        try:
            xy = self.plane.to_metres(np.array(positions, dtype=float).reshape(len(labels), 2))
        except (TypeError, ValueError) as error:
            raise UserError(f"Each id needs a position of two numbers: {error}") from error
        if not (abs(time) < 1e11 and (np.abs(xy) < MAX_COORDINATE).all()):
            raise UserError("A time or a position is not a finite, ordinary number.")
        if len(labels) > MAX_PEOPLE or len(set(labels)) < len(labels):
            raise UserError(f"A frame may name each id once, and up to {MAX_PEOPLE:,} of them.")
        return labels, xy

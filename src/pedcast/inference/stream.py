"""Forecasting from live detections, in memory that does not grow."""

import logging
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, count

import numpy as np
import torch
from numpy.typing import ArrayLike

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.ids import NO_ID, id_label, id_order
from pedcast.data.limits import MAX_COORDINATE, MAX_TIME
from pedcast.data.resample import MAX_GAP, Samples, resample
from pedcast.errors import UserError
from pedcast.inference.forecast_time import look_back, window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.scenes.site_memory import SiteMemory

RESTART = 5
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Frame:
    time: float
    person: np.ndarray
    xy: np.ndarray


def samples_of(frames: Sequence[Frame]) -> Samples:
    frames = frames or [Frame(0, np.empty(0, np.int64), np.empty((0, 2)))]
    time = np.repeat([frame.time for frame in frames], [len(frame.person) for frame in frames])
    person, xy = np.concatenate([f.person for f in frames]), np.concatenate([f.xy for f in frames])
    order = person.argsort(kind="stable")  # the frames are in the order of time already
    return Samples(person[order], time[order], xy.take(order, axis=0))


def track_id(value: object) -> str:
    if value is None or (label := id_label(value)) in NO_ID or label == "-1" or not label.isprintable():
        raise UserError(f"{value!r:.40} is not a track's id.")
    return label


class Stream:
    """Takes each frame's detections, and forecasts what `predict` would from a file of the same frames.

    Times are seconds, and `clock` only labels the output. Positions are in `transform`, by default metres.
    """

    def __init__(
        self,
        forecaster: ModelRef = None,
        *,
        site: bool = True,
        clock: Clock | None = None,
        transform: GroundTransform | None = None,
    ) -> None:
        self.forecaster = Forecaster.load(forecaster)
        self.clock, self.transform = clock or Clock(), transform or GroundTransform()
        self.protocol = self.forecaster.protocol
        self.site = SiteMemory(self.protocol) if site and self.forecaster.uses_site else None
        self.frames: deque[Frame] = deque()  # the last few seconds
        self.late: list[float] = []  # the advancing late times since the last good one
        self._people: dict[str, int] = {}
        self._numbers = count()
        self._origin: float | None = None  # the first frame's time, from which the site memory's steps count
        self._settled = -np.inf  # the site memory has the frames up to this time

    @property
    def now(self) -> float:
        return self.frames[-1].time if self.frames else -np.inf

    def update(self, time: float, ids: Sequence[object], positions: ArrayLike) -> TrackForecasts:
        """Add a frame, with positions (people, 2), and forecast everyone in view."""
        self.add(time, ids, positions)
        return self.forecast()

    def add(self, time: float, ids: Sequence[object], positions: ArrayLike) -> None:
        """Add a frame. One that is late, names someone twice or is malformed raises UserError and changes nothing."""
        labels, xy = self._checked(time, ids, positions)
        if time <= self.now and not self.restarts_at(time):
            late, latest = self.clock.for_json([time, self.now])
            raise UserError(f"{self.clock.column} {late} is late or repeated: the stream has reached {latest}.")
        self.late.clear()
        if self.frames and time - self._settled > look_back(self.protocol):
            self._settle()
        on_ground = ~self.transform.off_ground(xy)
        if not on_ground.all():
            log.warning(f"Skipped {', '.join(map(repr, compress(labels, ~on_ground)))}: beyond the horizon.")
        labels, xy = list(compress(labels, on_ground)), self.transform.to_metres(xy[on_ground])
        self.transform = self.transform.facing(xy)
        for label in labels:
            if label not in self._people:
                self._people[label] = next(self._numbers)
        self.frames.append(Frame(float(time), np.array([self._people[label] for label in labels], np.int64), xy))

    def restarts_at(self, late: float) -> bool:
        """Note a late time. Several in a row that advance mean that the clock was reset, or that a stray time ran
        ahead of it, so the stream drops the people in view and starts again. The site memory stays.
        """
        self.late = [*(time for time in self.late if time < late), late]
        if len(self.late) < RESTART:
            return False
        log.warning(f"The last {RESTART} times were late, so the stream starts again from them.")
        self.frames.clear()
        self._people, self.late, self._origin, self._settled = {}, [], None, -np.inf
        return True

    def forecast(self) -> TrackForecasts:
        """Everyone in view at the newest frame, in the order of their ids."""
        samples = self._settle()
        window = window_at(samples, self.now if self.frames else 0, self.protocol)
        labels = {number: label for label, number in self._people.items()}
        ids = np.array([labels[number] for number in window.person.tolist()], object)
        order = sorted(range(len(ids)), key=lambda row: id_order(ids[row]))
        window = window.take(torch.tensor(order, dtype=torch.long))
        forecast = self.forecaster.forecast(window.batch, self.site)
        return TrackForecasts(ids[order], window.time.numpy(), forecast, self.protocol, self.clock, self.transform)

    def _settle(self) -> Samples:
        """Pass the frames to the site memory, and drop those that no later history can need."""
        samples = samples_of(self.frames)
        if self.site is not None and len(samples.time):
            self._origin = samples.time.min() if self._origin is None else self._origin
            recent = samples.between(self._settled - MAX_GAP, np.inf)  # no earlier sample bears on a new position
            self.site.extend(resample(recent, self._origin, self.protocol.step), after=self._settled).forget()
        self._settled = self.now
        while self.frames and self.frames[0].time < self.now - look_back(self.protocol):
            self.frames.popleft()
        present = set(samples.person[np.diff(samples.person, prepend=-1) != 0].tolist())
        self._people = {label: number for label, number in self._people.items() if number in present}
        return samples

    def _checked(self, time: float, ids: Sequence[object], positions: ArrayLike) -> tuple[list[str], np.ndarray]:
        labels = [track_id(value) for value in ids]
        try:
            xy = np.array(positions if labels else np.empty((0, 2)), dtype=float)
            if xy.shape != (len(labels), 2):
                raise ValueError(f"got the shape {xy.shape} for {len(labels)} ids")
        except (TypeError, ValueError) as error:
            raise UserError(f"Each id needs a position of two numbers: {error}.") from error
        if not (abs(time) < MAX_TIME and (np.abs(xy) < MAX_COORDINATE).all()):
            raise UserError("A time or a position is not a finite, ordinary number.")
        if len(labels) > (most := self.forecaster.model.most_people) or len(set(labels)) < len(labels):
            raise UserError(f"A frame may name each id once, and up to {most:,} of them.")
        return labels, xy

"""Forecasting from live detections, in memory that does not grow."""

import logging
import typing
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import compress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from pedcast.data.cleaning.cleaner import check_max_gap
from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform, check_transform, ground_transform
from pedcast.data.ids import NO_ID, UNTRACKED, id_label
from pedcast.data.kinds import KINDS
from pedcast.data.limits import MAX_COORDINATE, MAX_PEOPLE, MAX_STREAM_TIMES, MAX_TIME
from pedcast.data.resample import LATE, MAX_GAP, TOLERANCE, CleanSamples
from pedcast.data.walls_reader import WallsLike, read_walls
from pedcast.errors import UserError, check_type, option
from pedcast.inference.arrivals import ArrivalLog
from pedcast.inference.detections import unpack_detections
from pedcast.inference.forecast_time import window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site import Site
from pedcast.inference.site_state import SiteOption, SiteState
from pedcast.inference.streaming.checks import FatalStreamError, StreamCheck
from pedcast.inference.streaming.kinds import StreamKinds
from pedcast.inference.streaming.live_tracks import LiveTracks
from pedcast.inference.streaming.live_walls import LiveWalls
from pedcast.inference.targets import Targets, parse_targets
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.scenes.windows import with_walls

RESTART = 5  # late times in a row that show a new clock
MOST_NOTES = 100  # kept for the next forecast
Time = float | datetime | np.datetime64
log = logging.getLogger(__name__)


def track_id(value: Any) -> str:
    """An id as text, or a UserError for what is none."""
    if type(value) is int and 0 <= value < 2**31:  # the usual case, which is worth a short cut
        return str(value)
    value = value.item() if getattr(value, "ndim", None) == 0 else value
    label = id_label(value) if isinstance(value, str) or not isinstance(value, Iterable | None) else ""
    if label in NO_ID or label in UNTRACKED or not label.isprintable():
        raise UserError(f"{value!r:.40} is not a track's id.")
    return label


class Observer(typing.Protocol):
    """Whatever follows a stream's cleaned tracks, as the monitor does."""

    def observe(self, samples: Callable[[], CleanSamples], now: float) -> None:
        """The stream has learnt up to `now`. `samples` gives its last ten seconds or so."""

    def restart(self) -> None:
        """The stream has begun a new clock."""


class Stream:
    """Takes each frame's detections, and forecasts what `predict` would from a file of the same frames.

    The frames are checked and cleaned as a file is. What is set aside or in doubt is logged, and is in the `notes` of
    the next forecast. A frame may be up to half a second late.

    Args:
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        site: True learns a site memory from the frames, and False uses none. A `Site` is what was learnt before, and
            the frames add to it. A `site_memory` is used as it is, in their place.
        calibrate: Correct the regions' sizes by the errors of earlier forecasts here.
        clock: How the forecasts' times are written. By default as the frames' times are: seconds or timestamps.
        transform: From the positions' coordinates to metres, such as `tracks.transform`. By default they are metres.
        unit: "m", "cm", "mm" or "ft", in place of a `transform`. With neither, a crowd that all runs is refused.
        kinds: What the tracker's classes are, such as "0=pedestrian,2=vehicle". Usual names such as "car" need none.
        targets: The kinds that are forecast, such as "pedestrian,cyclist". The others are only context.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        walls: The walkable area in the positions' coordinates, as `read_walls` takes it.

    Example:
        >>> from pedcast import Stream
        >>> stream = Stream()
        >>> for frame in range(20):
        ...     positions = [[0.14 * frame, 0.0], [0.9 * frame, 6.0]]
        ...     forecasts = stream.update(frame / 10, ["a", "b"], positions, kinds=["person", "car"])
        >>> forecasts.ids.tolist(), forecasts.forecast.best.shape
        (['a'], (1, 12, 2))
        >>> stream.update(2.4, [], []).unseen.tolist()  # occluded since 1.9 s
        [0.5]
    """

    def __init__(
        self,
        forecaster: ModelRef = None,
        *,
        site: SiteOption = True,
        calibrate: bool = True,
        clock: Clock | None = None,
        transform: GroundTransform | None = None,
        unit: str | None = None,
        kinds: str | Mapping[Any, str] | None = None,
        targets: Targets = "pedestrian",
        max_gap: float = MAX_GAP,
        walls: WallsLike = None,
    ) -> None:
        check_type("clock", clock, Clock | None, "a Clock")
        check_transform(transform)
        if transform is not None and unit is not None:
            raise UserError(f"{option('unit')} and {option('transform')} each say how to get metres. Give only one.")
        check_max_gap(max_gap)
        self.forecaster = Forecaster.load(forecaster)
        self.protocol, self.clock = self.forecaster.protocol, clock or Clock()
        self.transform = transform or ground_transform(unit, None, None) or GroundTransform()
        self.state, self.kinds = SiteState(self.forecaster, site, KINDS, calibrate), StreamKinds(kinds)
        self.targets = parse_targets(targets)
        self._arrivals = ArrivalLog.start(self.protocol, max_gap, self.state.earlier.arrivals)
        self._walls = None if walls is None else LiveWalls(read_walls(walls, self.transform))
        self._tracks, self._check = LiveTracks(max_gap, self.protocol), StreamCheck()
        self.observer: Observer | None = None
        self._late: list[float] = []  # the advancing late times since the last good one
        self._notes: deque[str] = deque(maxlen=MOST_NOTES)

    @property
    def now(self) -> float:
        """The newest frame's time in seconds, or minus infinity before the first."""
        return self._tracks.now

    @property
    def site(self) -> Site:
        """A copy of what has been learnt so far, which `Site.save` keeps over a restart."""
        self._clean()
        return replace(self.state.learnt(), arrivals=self._arrivals.known.latest())

    @property
    def tracked(self) -> int:
        """How many ids the stream holds, which are those of its last few seconds."""
        return len(self._tracks.labels)

    def update(
        self, time: Time, ids: Any, positions: ArrayLike | None = None, kinds: Sequence[object] | None = None
    ) -> TrackForecasts:
        """Add a frame and forecast: `add`, and then `forecast`.

        Args:
            time: The frame's time: seconds, or a datetime or Timestamp.
            ids: (people,) each detection's track id, as text or a number. Or supervision's `Detections`, alone.
            positions: (people, 2) in metres, or in the coordinates of the stream's `transform`.
            kinds: (people,) each one's kind or class, such as "pedestrian", "car" or 2. By default all pedestrians.

        Returns:
            The forecast of everyone in view at the newest frame.
        """
        self.add(time, ids, positions, kinds)
        return self.forecast()

    def add(
        self, time: Time, ids: Any, positions: ArrayLike | None = None, kinds: Sequence[object] | None = None
    ) -> None:
        """Add a frame, or more detections to a recent one, without forecasting. This is far quicker than `update`.

        Args:
            time: The frame's time: seconds, or a datetime or Timestamp.
            ids: (people,) each detection's track id, as text or a number. Or supervision's `Detections`, alone.
            positions: (people, 2) in metres, or in the coordinates of the stream's `transform`.
            kinds: (people,) each one's kind or class, such as "pedestrian", "car" or 2. By default all pedestrians.

        Raises:
            UserError: For a frame that is malformed, is too late or repeats an id at one time, which is then left out.
                Also when the frames so far show a wrong unit or clock.
        """
        if positions is None and kinds is None and hasattr(ids, "xyxy"):
            ids, positions, kinds = unpack_detections(ids, self.transform, self.kinds.given)
        (seconds, clock), (labels, xy, classes) = self._seconds(time), self._detections(ids, positions, kinds)
        self._check_order(seconds, labels)
        kind, notes = self.kinds.of(labels, classes)
        if not (on_ground := ~self.transform.off_ground(xy)).all():
            notes.append(f"skipped {', '.join(map(repr, compress(labels, ~on_ground))):.200}: beyond the horizon")
        if seconds - self._tracks.cleaned_until > MAX_GAP:
            self._clean()
        metres = self.transform.to_metres(xy[on_ground])
        frame = self._tracks.frame(seconds, list(compress(labels, on_ground)), metres, kind[on_ground])
        self.clock, self.transform = clock, self.transform.facing(metres)
        self.note(*notes, *self._check.add(frame, self.clock, self.transform))
        self._tracks.add(seconds, labels, frame)
        if self._walls:
            self.note(*self._walls.add(frame))

    def forecast(self) -> TrackForecasts:
        """Forecast from the frames so far.

        Returns:
            Everyone in view at the newest frame, in the order of their ids, with the notes since the last forecast.
        """
        self._clean()
        window = window_at(self._tracks.recent, self.now if self.now > -np.inf else 0, self.protocol)
        window = with_walls(window, self._walls.walls if self._walls else None)
        ids, ranks = self._tracks.labels, [self._tracks.ranks[number] for number in window.person.tolist()]
        order = sorted(range(len(ranks)), key=ranks.__getitem__)
        window, forecast = self.state.forecast(window.take(torch.tensor(order, dtype=torch.long)))
        labels = np.array([ids[number] for number in window.person.tolist()], object)
        about = self.clock, self.transform, self.now, self._arrivals, self.take_notes()
        return TrackForecasts.of(window, labels, forecast, *about).of_targets(self.targets)

    def finish(self) -> None:
        """Run the checks that were waiting for more frames, at the end of a stream. Their notes are logged."""
        self._clean()
        self.note(*self._tracks.last_notes(self.clock), *self._check.judge(self.clock, self.transform, enough=True))
        if self._walls:
            self.note(*self._walls.check())

    def use_model(self, forecaster: ModelRef) -> None:
        """Go on with another model. The people in view and the site memory stay; the calibration starts again.

        Args:
            forecaster: A `Forecaster` with the same protocol, or what `Forecaster.load` takes.
        """
        forecaster = Forecaster.load(forecaster)
        if forecaster.protocol != self.protocol:
            raise UserError(f"The stream has {self.protocol}, and that model {forecaster.protocol}. Start a new one.")
        self.forecaster = forecaster
        self.state.use_model(forecaster)

    def restart(self) -> None:
        """Drop the people in view and begin a new clock. What has been learnt of the site stays."""
        for part in (self._tracks, self.state, self._check, self._walls, self.observer):
            if part is not None:
                part.restart()
        self._arrivals = ArrivalLog.start(self.protocol, self._arrivals.gap, self._arrivals.known)

    def ids_at(self, seconds: float) -> set[str]:
        """The ids that the stream already has at a time in `seconds`, within its last half second."""
        return self._tracks.present.get(seconds, set())

    def note(self, *notes: str) -> None:
        """Log some `notes`, and keep them for the next forecast."""
        for note in notes:
            log.warning(note)
        self._notes.extend(notes)

    def take_notes(self) -> list[str]:
        """The notes that no forecast has carried yet, up to the latest 100. They are not given again."""
        notes = list(self._notes)
        self._notes.clear()
        return notes

    def _clean(self) -> None:
        if self.now > -np.inf:
            revised, notes = self._tracks.clean(self.clock)
            self.state.learn_memory(self._tracks.recent, self.now, revised)
            self.note(*notes)
            if self._walls:
                self._walls.update(self.now)
            walls = self._walls.walls if self._walls else None
            past = cache(lambda: replace(self._tracks.longer_past(), walls=walls))
            self.state.learn_errors(past)
            if self._arrivals.is_due(self.now):
                self._arrivals = self._arrivals.learn(past(), self.now)
            if self.observer:
                self.observer.observe(past, self.now)

    def _check_order(self, seconds: float, labels: list[str]) -> None:
        """Refuse a late or repeated frame. Several late times in a row that advance mean that the clock was reset, or
        that a stray time ran ahead of it, so the stream drops the people in view and starts again.
        """
        if seconds < self.now - LATE - TOLERANCE:
            self._late = [*(time for time in self._late if time < seconds), seconds]
            if len(self._late) < RESTART:
                late, latest = self.clock.for_json([seconds, self.now])
                raise UserError(f"{self.clock.column} {late} is too late: the stream has reached {latest}.")
            self._clean()
            self.note(f"the last {RESTART} times were late, so the stream starts again from them")
            self.restart()
        self._late, earlier = [], self.ids_at(seconds)
        if len(set(labels)) < len(labels) or not earlier.isdisjoint(labels):
            raise UserError(f"An id is repeated at {self.clock.column} {self.clock.for_json([seconds])[0]}.")
        if len(earlier) + len(labels) > MAX_PEOPLE:
            raise FatalStreamError(f"more than {MAX_PEOPLE:,} people at one time, which is the limit. Check the time.")
        if len(self._tracks.present) >= MAX_STREAM_TIMES:
            cause = f"more than {MAX_STREAM_TIMES:,} different times within a few seconds, which is the limit."
            raise FatalStreamError(f"{cause} Check the frame rate, or the unit of the time.")

    def _seconds(self, time: Time) -> tuple[float, Clock]:
        """A frame's time in seconds, and the clock that writes it. A first timestamp sets the clock."""
        clock = self.clock
        if isinstance(time, datetime | np.datetime64) and not pd.isna(time):
            stamp = pd.Timestamp(time)
            if self.now == -np.inf and not clock.stamped:
                clock = Clock(stamped=True, zone=stamp.tzinfo)
            if not clock.stamped or (stamp.tzinfo is None) != (clock.zone is None):
                kind = "seconds" if not clock.stamped else f"timestamps with {'a' if clock.zone else 'no'} time zone"
                raise UserError(f"The stream's times are {kind}, but this frame's is {stamp}.")
            time = stamp.timestamp()
        if isinstance(time, bool) or not isinstance(time, Real) or not abs(time) < MAX_TIME:
            raise UserError(f"A frame's time is seconds below {MAX_TIME:.0e}, or a datetime, not {time!r:.40}.")
        return float(time), clock

    def _detections(
        self, ids: Sequence[object], positions: ArrayLike | None, kinds: Sequence[object] | None
    ) -> tuple[list[str], np.ndarray, list[object]]:
        labels = [track_id(value) for value in _listed(ids, "ids")]
        classes = [None] * len(labels) if kinds is None else _listed(kinds, "kinds")
        try:
            xy = np.asarray(positions).astype(float)
            xy = xy if labels or (xy.size and positions is not None) else np.empty((0, 2))
            if xy.shape != (len(labels), 2):
                raise ValueError(f"got the shape {xy.shape} for {len(labels)} ids")
        except (TypeError, ValueError, OverflowError, RuntimeError) as error:
            raise UserError(f"Each id needs a position of two numbers: {error}.") from error
        if not (np.abs(xy) < MAX_COORDINATE).all():
            raise UserError("A position is not a finite, ordinary number. Leave out whoever was not seen.")
        if len(classes) != len(labels):
            raise UserError(f"{option('kinds')} needs one entry for each id: got {len(classes)} for {len(labels)}.")
        if len(labels) > (most := self.forecaster.model.most_people):
            raise UserError(f"A frame may name up to {most:,} people with this model.")
        return labels, xy, classes


def _listed(values: Any, name: str) -> list[Any]:
    """A list, an array or a tensor as a list of plain values."""
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise UserError(f"{option(name)} must be a list with an entry for each detection, not {values!r:.40}.")
    return list(values)

"""Regions that follow the site's own errors: conformal calibration over a sliding window, with delayed truth.

Every 1.2 s or so, a trial forecast is made for everyone in view. As its truth arrives, the error at each step is noted
in units of the model's own 90% region. A region is then as large as the matching quantile of the latest errors, for
each step and for each group of people apart. The trials' times count from the first sample, and not from when forecasts
are asked for, so a file and a stream learn the same.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from pedcast.data.resample import LATE, TOLERANCE, CleanSamples, Grid, longest_gap, resample
from pedcast.inference.error_quantiles import corrections, groups_of
from pedcast.inference.forecast_time import look_back
from pedcast.inference.site import Calibration
from pedcast.models.base import Model, Prediction, radius_at
from pedcast.models.region_sizes import model_log_sizes
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows, cut_windows, rows_in_view

TRIAL_EVERY = 1.2  # seconds
# Each CROWD people in view make trials rarer by one period, up to MAX_PERIODS_APART, which bounds the work.
CROWD, MAX_PERIODS_APART = 32, 8
WINDOW = 2000  # people's trial forecasts that count, with a weight that falls to zero for the oldest
MAX_PER_TRIAL = WINDOW // 4  # so that the window holds several trials however large the crowd


@dataclass(frozen=True)
class Errors:
    """The latest trial forecasts' errors, a row for each person, oldest first."""

    count: np.ndarray  # (R,) people in view, summed over the trials up to this row's
    group: np.ndarray  # (R,) index into GROUPS
    log_error: np.ndarray  # (R, horizon) in units of the model's 90% region; NaN while there is no truth
    made: np.ndarray  # (R,) the trial's time in seconds
    known: np.ndarray  # (R, horizon) when each error became known

    @staticmethod
    def settled(count: np.ndarray, group: np.ndarray, log_error: np.ndarray) -> "Errors":
        """Errors from before the present clock began."""
        known = np.where(np.isnan(log_error), np.inf, -np.inf)
        return Errors(count, group, log_error, np.full(len(count), -np.inf), known)

    @staticmethod
    def none(horizon: int) -> "Errors":
        return Errors.settled(np.empty(0, np.int64), np.empty(0, np.int8), np.empty((0, horizon), np.float32))


@dataclass(frozen=True)
class _PendingTrials:
    """The forecasts behind the newest rows of `Errors`, whose truth may still come."""

    key: np.ndarray  # (R,) step + 1j * person
    best: np.ndarray  # (R, horizon, 2) in the site's metres
    spread: np.ndarray  # (R, horizon, 3)


def trial_steps(protocol: Protocol) -> int:
    """The number of steps between two trial forecasts."""
    return max(round(TRIAL_EVERY / protocol.step), 1)


def samples_needed(protocol: Protocol, max_gap: float) -> float:
    """The seconds before its last call that `Calibrator.learn` needs samples from."""
    waiting = protocol.horizon_seconds + 2 * longest_gap(max_gap) + protocol.step
    return max(look_back(protocol, max_gap), waiting) + trial_steps(protocol) * protocol.step + LATE


class Calibrator:
    """Learns one model's errors at one site, in the order of time."""

    def __init__(self, model: Model, earlier: Calibration | None = None) -> None:
        self.protocol, self.errors = model.protocol, Errors.none(model.protocol.horizon)
        if earlier:
            self.errors = Errors.settled(earlier.count, earlier.group, earlier.log_error.copy())
        self._log_unit, self._prior = radius_at(model.radii, 0.9).log().numpy(), model_log_sizes(model.radii)
        self._at_once = model.at_once
        self.restart()

    def restart(self) -> None:
        """Begin a new clock. The errors so far go on counting."""
        errors, horizon = self.errors, self.protocol.horizon
        self.errors = Errors.settled(errors.count, errors.group, errors.log_error)
        self._waiting = _PendingTrials(
            np.empty(0, complex), np.empty((0, horizon, 2)), np.empty((0, horizon, 3), np.float32)
        )
        self._origin, self._done = np.inf, -1  # the time of step 0, and the last step up to which trials are made
        self._cached: tuple[int, np.ndarray] | None = None

    def skip_to(self, samples: CleanSamples, origin: float, first: float) -> float:
        """Leave out the trials that no forecast from the time `first` on would count. Returns when the rest begin."""
        self._origin, step, span = origin, self.protocol.step, 64
        last = int(self._cutoffs(np.array(first))) - self.protocol.horizon
        while (start := last - span * trial_steps(self.protocol)) > 0:
            recent = samples.between(origin + start * step - look_back(self.protocol, samples.max_gap), first)
            steps, counts = self._trials(resample(recent, origin, step), start, last)
            if (enough := np.cumsum(counts[::-1]) >= WINDOW).any():
                self._done = int(steps[-1 - enough.argmax()]) - 1
                break
            span *= 2
        return origin + self._done * step

    def is_due(self, origin: float, until: float) -> bool:
        """True if there is more to learn by the time `until`. `origin` is the time of the first sample."""
        self._origin = origin
        return bool(self._cutoffs(np.array(until)) > self._done)

    def learn(self, samples: CleanSamples, origin: float, until: float, run: Callable[[Windows], Prediction]) -> None:
        """Make the trials that are due by the time `until` with `run`, and note the truth that has come."""
        if not self.is_due(origin, until):
            return
        step, cutoff = self.protocol.step, int(self._cutoffs(np.array(until)))
        self._forget(origin + self._done * step)
        start = origin + self._done * step - samples_needed(self.protocol, samples.max_gap)
        grid = resample(samples.between(start, origin + cutoff * step), origin, step)
        steps, counts = self._trials(grid, self._done, cutoff)
        totals = self.errors.count.max(initial=0) + counts.cumsum()
        for windows in cut_windows(grid, self.protocol, steps).chunks(self._at_once) if len(steps) else ():
            self._add(windows, run(windows), steps, totals)
        self._match(grid, origin + cutoff * step - longest_gap(samples.max_gap) - self.protocol.horizon_seconds)
        self._done = cutoff

    def log_scales(self, windows: Windows) -> np.ndarray:
        """Each person's corrections (N, anchors, horizon + 1), from what was known at their window's time."""
        cutoffs, which = np.unique(np.minimum(self._cutoffs(windows.time.numpy()), self._done), return_inverse=True)
        tables = np.stack([self._table(int(cutoff)) for cutoff in cutoffs])
        return tables[which, groups_of(windows.batch, self.protocol.step)]

    def learnt(self, model: str) -> Calibration:
        """What is known by now, to be kept under the name of the model whose errors they are."""
        errors = self.errors
        return Calibration(model, errors.count, errors.group, errors.log_error.copy(), self._table(self._done))

    def _cutoffs(self, time: np.ndarray) -> np.ndarray:
        """The last trial step that a late frame can no longer change, at each time; -1 before the first."""
        every = trial_steps(self.protocol)
        periods = np.floor((time - LATE - 2 * TOLERANCE - self._origin) / (every * self.protocol.step))
        return np.maximum(periods * every, -1).astype(np.int64)

    def _trials(self, grid: Grid, after: int, last: int) -> tuple[np.ndarray, np.ndarray]:
        """The steps after one and up to another that get a trial, and how much of the window each takes."""
        steps, people = np.unique(grid.step[rows_in_view(grid)], return_counts=True)
        every = trial_steps(self.protocol) * np.minimum(-(-people // CROWD), MAX_PERIODS_APART)
        due = (steps > after) & (steps <= last) & (steps % every == 0)
        return steps[due], np.minimum(people[due], MAX_PER_TRIAL)

    def _add(self, windows: Windows, prediction: Prediction, steps: np.ndarray, totals: np.ndarray) -> None:
        """Start waiting for the truth of these trial forecasts."""
        batch, time = windows.batch, windows.time.numpy()
        rows = batch.seen[:, -1].numpy()  # an occluded person's region is widened by a rule of its own
        step = ((time[rows] - self._origin) / self.protocol.step).round()
        unknown = np.full((len(step), self.protocol.horizon), np.nan, np.float32)
        group = groups_of(batch, self.protocol.step)[rows]
        errors = Errors(totals[steps.searchsorted(step)], group, unknown, time[rows], np.full(unknown.shape, np.inf))
        best = (batch.position[:, None] + prediction.best).numpy()[rows]
        waiting = _PendingTrials(step + 1j * windows.person.numpy()[rows], best, prediction.spread.numpy()[rows])
        self.errors, self._waiting = _joined(self.errors, errors), _joined(self._waiting, waiting)

    def _match(self, grid: Grid, expired: float) -> None:
        """Note the waiting forecasts' errors, and stop waiting for those made before the time `expired`."""
        waiting, errors, present = self._waiting, self.errors, rows_in_view(grid)
        newest = slice(len(errors.made) - len(waiting.key), None)
        if len(present) and len(waiting.key):
            keys = grid.step[present] + 1j * grid.person[present]
            order = keys.argsort()
            place = order[keys.searchsorted(waiting.key, sorter=order).clip(max=len(keys) - 1)]
            own = present[place][:, None]
            rows = np.minimum(own + np.arange(1, self.protocol.horizon + 1), len(grid.step) - 1)
            follows = (grid.track[rows] == grid.track[own]) & (rows - own == np.arange(1, rows.shape[1] + 1))
            arrived = (keys[place] == waiting.key)[:, None] & follows & np.isfinite(grid.ready[rows])
            best, spread = torch.from_numpy(waiting.best), torch.from_numpy(waiting.spread)
            distance = Prediction(best, best, best, spread).mahalanobis(torch.from_numpy(grid.xy[rows])).numpy()
            np.copyto(errors.log_error[newest], np.log(distance + 1e-9) - self._log_unit, where=arrived)
            np.copyto(errors.known[newest], grid.ready[rows], where=arrived)
        self._waiting = _taken(waiting, errors.made[newest] >= expired)

    def _in_window(self, time: float) -> tuple[slice, np.ndarray]:
        """The rows that count at a time, and their weights. Those whose horizon has yet to pass count in full."""
        errors = self.errors
        complete, end = errors.made.searchsorted([time - self.protocol.horizon_seconds + TOLERANCE, time])
        newest = errors.count[complete - 1] if complete else 0
        rows = slice(errors.count.searchsorted(newest - WINDOW, side="right"), end)
        return rows, np.minimum(1 - (newest - errors.count[rows]) / WINDOW, 1)

    def _forget(self, time: float) -> None:
        oldest = min(self._in_window(time)[0].start, len(self.errors.made) - len(self._waiting.key))
        self.errors = _taken(self.errors, slice(oldest, None))

    def _table(self, cutoff: int) -> np.ndarray:
        """The corrections (groups, anchors, horizon + 1) from the errors that were known at a trial's step."""
        if self._cached is None or self._cached[0] != cutoff:
            time = self._origin + cutoff * self.protocol.step if cutoff >= 0 else np.finfo(float).min
            rows, weight = self._in_window(time)
            errors = _taken(self.errors, rows)
            known = np.where(errors.known <= time + TOLERANCE, errors.log_error, np.nan)
            self._cached = cutoff, corrections(known, errors.group, weight, self._prior)
        return self._cached[1]


def _joined(first: Any, second: Any) -> Any:
    """Two dataclasses of arrays, concatenated field by field."""
    return replace(first, **{name: np.concatenate([own, vars(second)[name]]) for name, own in vars(first).items()})


def _taken(table: Any, rows: np.ndarray | slice) -> Any:
    """Some rows of a dataclass of arrays."""
    return replace(table, **{name: column[rows] for name, column in vars(table).items()})

"""Scoring a site's forecasts as their truth arrives, and cutting its time into periods."""

from dataclasses import replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from pedcast.data.resample import TOLERANCE, CleanSamples, longest_gap, resample
from pedcast.evaluation.monitor.periods import SCORES, Period, describe_people, score_figures
from pedcast.evaluation.score import measure_at_site
from pedcast.inference.calibration import trial_steps
from pedcast.inference.forecast_time import look_back
from pedcast.inference.site_state import SiteState
from pedcast.models.base import distances
from pedcast.models.saved import untrained_model
from pedcast.scenes.windows import Windows, cut_windows, rows_in_view

CROWD, RAREST = (
    8,
    8,
)  # each CROWD people in view make the scored moments rarer, up to RAREST times, which bounds the work
COLUMNS = ("time", "person", *SCORES)


class LiveScores:
    """Takes one clock's cleaned samples in the order of time. How they are cut into parts changes nothing.

    A moment is scored by forecasting it again from what the site's `state` knew then, which gives what was answered.
    Periods last `length` seconds from the first sample, and those with nobody in them are left out.
    """

    def __init__(self, state: SiteState, targets: tuple[int, ...], length: float) -> None:
        self.state, self.targets, self.length, self.protocol = state, targets, length, state.protocol
        self.taken_until = self._scored_until = -np.inf  # seconds
        self._line = untrained_model("linear", self.protocol).model
        self._origin = self._start = np.inf  # the times of the first sample, and of the present period's start
        self._parts: list[tuple[float, CleanSamples]] = []  # each with the time up to which it runs
        self._scored = self._last_scored = np.empty((0, len(COLUMNS)))  # in the present period, and the one before
        self._figures: dict[str, float] = {}

    def add(self, samples: CleanSamples, until: float) -> list[Period]:
        """Take the samples that were trusted since the last call, up to `until`. Gives the periods that have ended."""
        new = samples.take((samples.trusted > self.taken_until + TOLERANCE) & (samples.trusted <= until + TOLERANCE))
        self.taken_until = until
        self._parts.append((until, new))
        if self._origin == np.inf and len(new.time):
            self._origin = self._start = new.time.min()
        return self._ripen(until - self.protocol.horizon_seconds - longest_gap(new.max_gap))

    def finish(self) -> list[Period]:
        """End the recording. Its last period may be short."""
        periods = self._ripen(self.taken_until) if self._parts else []
        return periods + self._end_periods(self.taken_until, cut_short=True)

    def figures(self) -> dict[str, float]:
        """The scores over the present period and the one before."""
        return self._figures

    def _ripen(self, ripe: float) -> list[Period]:
        """Score the moments up to the time `ripe`, whose truth is all in."""
        reach = look_back(self.protocol, self._parts[-1][1].max_gap)
        if self._origin < np.inf and ripe > self._scored_until:
            self._score(self._samples(self._scored_until - reach), ripe)
            self._scored_until = ripe
        periods = self._end_periods(ripe)
        rows = np.concatenate([self._last_scored, self._scored])
        self._figures = score_figures(dict(zip(COLUMNS, rows.T, strict=True)), np.ones(len(rows)))
        self._parts = [part for part in self._parts if part[0] >= min(self._start, ripe - reach) - TOLERANCE]
        return periods

    def _samples(self, since: float) -> CleanSamples:
        joined = CleanSamples.join([samples for until, samples in self._parts if until >= since - TOLERANCE])
        return replace(joined.between(since, np.inf), walls=self._parts[-1][1].walls)

    def _score(self, samples: CleanSamples, ripe: float) -> None:
        grid = resample(samples, self._origin, self.protocol.step)
        steps, people = np.unique(grid.step[rows_in_view(grid)], return_counts=True)
        time = self._origin + steps * self.protocol.step
        every = trial_steps(self.protocol) * np.minimum(-(-people // CROWD), RAREST)
        steps = steps[(time > self._scored_until) & (time <= ripe) & (steps % every == 0)]
        if len(steps):
            windows = replace(cut_windows(grid, self.protocol, steps), targets=self.targets)
            if measured := measure_at_site(self.state, windows):
                measured["linear_ade"] = self._line_errors(windows)
                self._scored = np.concatenate([self._scored, np.stack([measured[name] for name in COLUMNS], axis=1)])

    def _line_errors(self, windows: Windows) -> Tensor:
        parts = (part.where(part.scored) for part in windows.chunks() if part.scored.any())
        errors = [distances(self._line.predict_best(part.batch).best[:, None], part.future) for part in parts]
        return torch.cat(errors).mean((1, 2))

    def _end_periods(self, until: float, cut_short: bool = False) -> list[Period]:
        if self._start + (0 if cut_short else self.length) > until:
            return []
        samples = self._samples(self._start)
        samples = samples.take(np.isin(samples.kind, self.targets))
        scored, periods = pd.DataFrame(self._scored, columns=COLUMNS), []
        numbers, scored_numbers = (self._number(time) for time in (samples.time, scored["time"].to_numpy()))
        present = self._number(np.array(until)) + cut_short
        for number in np.unique(numbers[numbers < present]):
            start = self._origin + number * self.length
            people = describe_people(samples.take(numbers == number), scored[scored_numbers == number])
            periods.append(Period(start, min(start + self.length, until), people))
        self._start = self._origin + present * self.length
        self._last_scored, self._scored = (
            self._scored[mask] for mask in (scored_numbers == present - 1, scored_numbers >= present)
        )
        return periods

    def _number(self, time: np.ndarray) -> np.ndarray:
        return np.floor((time - self._origin + TOLERANCE) / self.length)

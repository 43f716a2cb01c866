"""The stretches of real recordings that the answers are measured on, with their forecasts and what then happened."""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from pedcast import TrackForecasts, Tracks
from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.kinds import KINDS
from pedcast.data.points import as_complex
from pedcast.data.resample import MAX_GAP, resample
from pedcast.inference.predict import forecast_parts
from pedcast.pipeline.params import load_params
from pedcast.pipeline.validate import read_recording

EVERY = 3  # steps between the forecasts that are scored


@dataclass(frozen=True)
class Replay:
    """One recording, forecast at every step from its past alone."""

    tracks: Tracks
    parts: list[TrackForecasts]  # of everyone, whatever their kind
    truth: np.ndarray  # (people, steps) complex metres, NaN where absent; the last step is the recording's end
    kind: np.ndarray  # (people,)

    @property
    def step(self) -> float:
        return self.parts[0].protocol.step

    @property
    def horizon(self) -> int:
        return self.parts[0].protocol.horizon

    def step_at(self, seconds: np.ndarray) -> np.ndarray:
        return np.round((seconds - self.parts[0].end) / self.step).astype(int) + self.truth.shape[1] - 1

    @cached_property
    def moments(self) -> dict[int, TrackForecasts]:
        """The forecasts at each step at which someone is in view."""
        found = {}
        for part in self.parts:
            step = self.step_at(part.seconds)
            for one in np.unique(step):
                found[int(one)] = moment = part.take(rows := np.flatnonzero(step == one))
                # Or each moment would finish the paths of its whole part again.
                vars(moment.forecast)["independent_paths"] = part.forecast.independent_paths[rows]
        return found

    def scored_moments(self) -> list[TrackForecasts]:
        last = self.truth.shape[1] - 1 - self.horizon
        return [moment for step, moment in self.moments.items() if step % EVERY == 0 and step <= last]

    def person(self, ids: np.ndarray) -> np.ndarray:
        return self.tracks.table["id"].cat.categories.get_indexer(ids)

    def true_paths(self, forecasts: TrackForecasts) -> np.ndarray:
        """(horizon + 1, N) where each person really was, from the forecast time on."""
        steps = self.step_at(forecasts.seconds) + np.arange(self.horizon + 1)[:, None]
        return self.truth[self.person(forecasts.ids), steps]


@cache
def replay(name: str, seconds: float, model: str | None) -> Replay:
    """The first `seconds` of one of pipelines/sites' recordings."""
    tracks = read_recording(load_params(Path("pipelines/sites/params.yaml")), name)
    time = tracks.table["time"]
    tracks = replace(tracks, table=tracks.table[time <= time.min() + seconds], lines=None, boxes=None)
    options = {"site": True, "calibrate": True, "targets": KINDS, "max_gap": MAX_GAP}
    parts = list(forecast_parts(tracks, model, at=tracks.end, every_step=True, **options))
    grid = resample(clean_tracks(tracks, MAX_GAP)[0], parts[0].end, parts[0].protocol.step)
    past = (grid.step <= 0) & np.isfinite(grid.xy[:, 0])
    truth = np.full((grid.person.max() + 1, 1 - grid.step.min()), np.nan + 0j)
    truth[grid.person[past], grid.step[past] - grid.step.min()] = as_complex(grid.xy[past])
    kind = np.zeros(len(truth), np.int8)
    kind[grid.person] = grid.kind
    return Replay(tracks, parts, truth, kind)

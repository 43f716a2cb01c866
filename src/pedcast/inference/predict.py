"""Forecasting from a user's tracks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from pedcast.data.io.read import as_tracks
from pedcast.data.resample import TOLERANCE, Samples, resample
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.inference.forecast import Forecast
from pedcast.inference.forecast_time import look_back, seconds_at, window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site_memory import remember
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.protocol import Protocol
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import Windows, cut_windows

STRETCH = 100_000  # samples that are cut into windows at a time


def predict(
    tracks: Tracks,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    every_step: bool = False,
    site: bool | SiteMemory = True,
) -> TrackForecasts:
    """Forecast everyone in view at the end of the tracks, or at a time written as the file writes it.

    `every_step` also forecasts at each step before that. `site` uses the earlier tracks as site memory; give
    a `site_memory` to use the whole of that one instead.
    """
    parts = list(predict_in_parts(as_tracks(tracks), forecaster, at=at, every_step=every_step, site=site))
    ids, seconds = (np.concatenate([getattr(part, name) for part in parts]) for name in ("ids", "seconds"))
    return replace(parts[0], ids=ids, seconds=seconds, forecast=Forecast.join([part.forecast for part in parts]))


def predict_in_parts(
    tracks: Tracks, forecaster: ModelRef, *, at: str | float | None, every_step: bool, site: bool | SiteMemory
) -> Iterator[TrackForecasts]:
    forecaster, samples = Forecaster.load(forecaster), tracks.samples()
    protocol = forecaster.protocol
    now = seconds_at(tracks, at, protocol.step)
    own, given = site is True and forecaster.uses_site, site if isinstance(site, SiteMemory) else None
    ids, anyone = tracks.table["id"].cat.categories.to_numpy(object), False
    for windows, memory in (_every_step if every_step else _one_step)(samples, now, protocol, own):
        anyone |= len(windows) > 0
        for part in windows.chunks(forecaster.model.at_once):
            forecast = forecaster.forecast(part.batch, memory if own else given, part.time if own else None)
            people, seconds = ids[part.person.numpy()], part.time.numpy()
            yield TrackForecasts(people, seconds, forecast, protocol, tracks.clock, tracks.transform, tracks.name)
    if not anyone:
        raise UserError(f"Nobody is in view at {at} in {tracks.name}. Choose another time.")


def _one_step(
    samples: Samples, now: float, protocol: Protocol, with_memory: bool
) -> Iterator[tuple[Windows, SiteMemory | None]]:
    yield window_at(samples, now, protocol), remember(samples, now, now, protocol) if with_memory else None


def _every_step(
    samples: Samples, now: float, protocol: Protocol, with_memory: bool
) -> Iterator[tuple[Windows, SiteMemory | None]]:
    """The windows up to `now`, a stretch of time after another, and the memory as it grows. Both stay small."""
    origin, memory = samples.time.min(), SiteMemory(protocol) if with_memory else None
    ends = np.unique(np.sort(samples.time)[STRETCH::STRETCH])
    for start, end in pairwise([-np.inf, *ends[ends < now], now]):
        stretch = samples.between(start - look_back(protocol), end)
        if memory is not None:
            memory.forget().extend(resample(stretch, origin, protocol.step), after=start + TOLERANCE)
        windows = cut_windows(resample(stretch, now, protocol.step), protocol)
        yield windows.where((windows.time > start) & (windows.time <= end)), memory

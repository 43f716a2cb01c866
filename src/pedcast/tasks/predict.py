"""Forecasting from a user's tracks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pedcast.errors import UserError
from pedcast.forecast import Forecast
from pedcast.forecaster import Forecaster, Reference
from pedcast.scenes.site import Site
from pedcast.scenes.windows import cut
from pedcast.tasks.moments import remember, seconds_at, window_at
from pedcast.tasks.output import Forecasts
from pedcast.tracks.read import as_tracks
from pedcast.tracks.resample import resample
from pedcast.tracks.table import Tracks


def predict(
    tracks: Tracks,
    forecaster: Reference = None,
    *,
    at: str | float | None = None,
    every_step: bool = False,
    site: bool | Site = True,
) -> Forecasts:
    """Forecast everyone in view at the end of the tracks, or at a time written as the file writes it.

    `every_step` also forecasts at each 0.4 s before that. `site` uses the earlier tracks as site memory; give
    a `site_memory` to use the whole of that one instead.
    """
    parts = list(predict_in_parts(as_tracks(tracks), forecaster, at=at, every_step=every_step, site=site))
    ids, seconds = (np.concatenate([getattr(part, name) for part in parts]) for name in ("ids", "seconds"))
    return replace(parts[0], ids=ids, seconds=seconds, forecast=Forecast.join([part.forecast for part in parts]))


def predict_in_parts(
    tracks: Tracks, forecaster: Reference, *, at: str | float | None, every_step: bool, site: bool | Site
) -> Iterator[Forecasts]:
    forecaster, samples, now = Forecaster.load(forecaster), tracks.samples(), seconds_at(tracks, at)
    windows = cut(resample(samples.between(-np.inf, now), now)) if every_step else window_at(samples, now)
    if every_step:  # people stay in view for a moment after their last sample, which must not pass the time asked for
        windows = windows.where(windows.time <= now)
    if not len(windows):
        raise UserError(f"Nobody is in view at {at} in {tracks.name}. Choose another time.")
    own = site is True and forecaster.uses_site
    memory = site if isinstance(site, Site) else remember(samples, now) if own else None
    ids = tracks.table["id"].cat.categories.to_numpy(object)
    for part in windows.chunks():
        forecast = forecaster.forecast(part.batch, memory, part.time if own else None)
        yield Forecasts(ids[part.person.numpy()], part.time.numpy(), forecast, tracks.clock, tracks.plane, tracks.name)

"""Forecasting from a user's tracks."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_tracks
from pedcast.data.kinds import KINDS
from pedcast.data.resample import MAX_GAP, CleanSamples, resample
from pedcast.data.table import Tracks, kind_codes
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, check_type
from pedcast.inference.arrivals import ArrivalLog
from pedcast.inference.forecast_time import check_end, look_back, seconds_at, steps_between, stretches, window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site_state import SiteOption, SiteState
from pedcast.inference.targets import Targets, others_hint, parse_targets
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.scenes.windows import Windows, cut_windows

log = logging.getLogger(__name__)


def predict(
    tracks: Tracks,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    every_step: bool = False,
    site: SiteOption = True,
    calibrate: bool = True,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
) -> TrackForecasts:
    """Clean a recording's tracks, and forecast everyone in view at one moment from what came before it.

    Args:
        tracks: Tracks from `read_tracks`, or a file or DataFrame that needs no reading options.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        at: The forecast time, as the file writes its time. By default the file's end.
        every_step: Also forecast at each of the model's steps before that time.
        site: True uses the earlier tracks as site memory, and False none. A `Site` is what was learnt before these
            tracks, and they add to it. A `site_memory` is used as it is, in their place.
        calibrate: Correct the regions' sizes by the errors of earlier forecasts here.
        targets: The kinds that are forecast, such as "pedestrian,cyclist". The others are only context.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        walls: The walkable area in the tracks' coordinates, as `read_walls` takes it. By default the tracks' own.

    Returns:
        A forecast for each person and forecast time.

    Example:
        >>> from pedcast import predict, read_tracks
        >>> forecasts = predict(read_tracks("walk.csv"), at=20)
        >>> list(forecasts.table(paths=0).columns[:6])
        ['id', 'at', 'step', 'time', 'x', 'y']
    """
    tracks = attach_walls(as_tracks(tracks), walls)
    parts = predict_in_parts(
        tracks,
        forecaster,
        at=at,
        every_step=every_step,
        site=site,
        calibrate=calibrate,
        targets=targets,
        max_gap=max_gap,
    )
    return TrackForecasts.join(list(parts))


def predict_in_parts(tracks: Tracks, forecaster: ModelRef, **options: Any) -> Iterator[TrackForecasts]:
    """What `predict` gives with these options, a few thousand rows at a time."""
    anyone = False
    for part in forecast_parts(tracks, forecaster, **options):
        if len(part):
            anyone = True
            yield part
    if not anyone:
        hint = others_hint(np.unique(kind_codes(tracks.table)), part.targets)
        at = options["at"] or tracks.end
        raise UserError(f"Nobody is in view at {at} in {tracks.name}. Choose another time.{hint}")


def forecast_parts(
    tracks: Tracks,
    forecaster: ModelRef,
    *,
    at: str | float | None,
    every_step: bool,
    site: SiteOption,
    calibrate: bool,
    targets: Targets,
    max_gap: float,
) -> Iterator[TrackForecasts]:
    """The forecasts of whole moments, in the order of time. If nobody is ever in view, there is one empty part."""
    check_type("every_step", every_step, int | np.bool_, "True or False")
    state, wanted = SiteState(Forecaster.load(forecaster), site, KINDS, calibrate), parse_targets(targets)
    now, doubts = seconds_at(tracks, at, state.protocol.step), check_end(tracks) if at is None else []
    for doubt in doubts:
        log.warning(doubt)
    samples, faults = clean_tracks(tracks, max_gap, until=now)
    ids, notes = tracks.table["id"].cat.categories.to_numpy(object), (*tracks.notes, *doubts, *faults)
    state.check_unseen(tracks)
    arrivals = ArrivalLog.start(state.protocol, max_gap, state.earlier.arrivals).learn(samples, now)

    def part(chunk: Windows) -> TrackForecasts:
        labels, forecast = ids[chunk.person.numpy()], state.forecast(chunk)[1]
        about = tracks.clock, tracks.transform, now, arrivals, notes, tracks.name
        return TrackForecasts.of(chunk, labels, forecast, *about).of_targets(wanted)

    anyone = False
    for windows in (_every_step if every_step else _one_step)(samples, now, state):
        anyone |= len(windows) > 0
        yield from map(part, windows.chunks(state.forecaster.model.at_once))
    if not anyone:
        yield part(windows)


def _one_step(samples: CleanSamples, now: float, state: SiteState) -> Iterator[Windows]:
    state.catch_up(samples, now, now)
    yield window_at(samples, now, state.protocol)


def _every_step(samples: CleanSamples, now: float, state: SiteState) -> Iterator[Windows]:
    """The windows up to `now`, one stretch of time after another, so that they and the site memory stay small."""
    protocol = state.protocol
    for start, end in stretches(samples, now):
        state.learn(samples, end)
        grid = resample(samples.between(start - look_back(protocol, samples.max_gap), end), now, protocol.step)
        yield cut_windows(grid, protocol, steps_between(grid, start, end))

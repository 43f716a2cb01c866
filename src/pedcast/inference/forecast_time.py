"""Which moment of a recording is meant, and its window, the same way for a file, a stream and a server."""

import logging
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pedcast.data.motion import STRAY, tracked_span
from pedcast.data.resample import MAX_GAP, TOLERANCE, Grid, Samples, resample
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows, cut_windows

PIECE = 50_000  # samples resampled at a time
log = logging.getLogger(__name__)


def look_back(protocol: Protocol) -> float:
    """Seconds before a forecast, beyond which no sample bears on a history."""
    return protocol.observed * protocol.step + MAX_GAP


def window_at(samples: Samples, now: float, protocol: Protocol) -> Windows:
    """Everyone in view at `now`, from the samples up to then alone."""
    return cut_windows(
        resample(samples.between(now - look_back(protocol), now), now, protocol.step), protocol, only_step=0
    )


def grids(samples: Samples, origin: float, step: float) -> Iterator[Grid]:
    """A recording's grid, some whole people at a time, since all of it at once can take gigabytes."""
    starts = np.unique(np.searchsorted(samples.person, samples.person[::PIECE]))[1:]
    for start, stop in pairwise([0, *starts, len(samples.time)]):
        yield resample(samples.take(slice(start, stop)), origin, step)


def seconds_at(tracks: Tracks, at: str | float | None, step: float) -> float:
    """A forecast time as the file writes it, or None for the file's end, in the track table's seconds."""
    first, last = tracks.table["time"].agg(["min", "max"])
    if at is None:
        _check_end(tracks, last)
        return float(last)
    now = tracks.clock.to_seconds(at)
    if not first - TOLERANCE <= now < last + step:
        start, end = tracks.clock.for_json([first, last])
        raise UserError(f"{at} is outside {tracks.name}, whose {tracks.clock.column} runs from {start} to {end}.")
    return now


def _check_end(tracks: Tracks, last: float) -> None:
    """A lone last row may be a newcomer on an empty site, or a stray time that would hide everyone else."""
    end = tracked_span(tracks.table)[1]
    if last - end > MAX_GAP:
        tracked, lone = tracks.clock.for_json([end, last])
        message = (
            f"{tracks.name} ends at {tracks.clock.column} {lone}, {last - end:,.1f} s after its last track, so that "
            f"may be a stray time. Give --at {tracked} to forecast the tracks, or --at {lone} if it is right."
        )
        if last - end > STRAY:
            raise UserError(message)
        log.warning(message)


def drop_stray_times(tracks: Tracks) -> Samples:
    """The samples for steps that count from the first one, which a stray time would put out of step with the rest."""
    first, last = tracked_span(tracks.table)
    return tracks.samples().between(first - STRAY, last + STRAY)


def busiest_time(tracks: Tracks, person: int | None, protocol: Protocol) -> float:
    """When most people have both a history and a future to show; for one person, when most are round them."""
    origin, samples, own = drop_stray_times(tracks).time.min(), tracks.samples(), None
    if person is not None:
        own = resample(samples.take(samples.person == person), origin, protocol.step)
    step, worth = map(
        np.concatenate,
        zip(*(_worth(grid, own, protocol) for grid in grids(samples, origin, protocol.step)), strict=True),
    )
    steps = np.unique(step)
    return float(origin + protocol.step * steps[np.bincount(steps.searchsorted(step), worth).argmax()])


def _worth(grid: Grid, own: Grid | None, protocol: Protocol) -> tuple[np.ndarray, np.ndarray]:
    """Each row's step, and how much it would add to a picture of everyone or of the person whose grid is `own`."""
    rows = np.arange(len(grid.step))
    before = rows - np.searchsorted(grid.track, grid.track)
    if own is None:
        after = np.searchsorted(grid.track, grid.track, side="right") - 1 - rows
        worth = (np.minimum(before, protocol.observed - 1) + 0.1) * (np.minimum(after, protocol.horizon) + 0.1)
        return grid.step, worth * np.isfinite(grid.ready)
    match = own.step.searchsorted(grid.step).clip(max=len(own.step) - 1)
    near = np.nan_to_num(np.exp(-np.hypot(*(grid.live - own.live[match]).T))) * (own.step[match] == grid.step)
    return grid.step, near * (1 + np.minimum(before, 3))

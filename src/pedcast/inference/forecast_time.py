"""Choosing the forecast time in a recording, and cutting the window at that time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from pedcast.data.motion import STRAY, tracked_span
from pedcast.data.resample import MAX_GAP, TOLERANCE, CleanSamples, Grid, Samples, longest_gap, resample
from pedcast.data.table import Tracks
from pedcast.errors import UserError, option
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows, cut_windows

STRETCH = 100_000  # samples that are cut into windows at a time
PIECE = 50_000  # samples resampled at a time


def look_back(protocol: Protocol, max_gap: float) -> float:
    """Seconds before a forecast, beyond which no cleaned sample bears on a history."""
    return (protocol.observed + 1) * protocol.step + 2 * longest_gap(max_gap)


def window_at(samples: CleanSamples, now: float, protocol: Protocol, with_future: bool = False) -> Windows:
    """Everyone in view at `now`. Their histories come from the samples up to then alone."""
    recent = with_futures(samples, now, now, protocol)
    recent = recent if with_future else recent.between(-np.inf, now)
    return cut_windows(resample(recent, now, protocol.step), protocol, steps=0)


def stretches(samples: Samples, until: float) -> Iterator[tuple[float, float]]:
    """The times after which and up to which each part of a long recording runs, so that its windows stay small."""
    ends = np.unique(np.sort(samples.time)[STRETCH::STRETCH])
    return pairwise([-np.inf, *ends[ends < until], until])


def steps_between(grid: Grid, start: float, end: float) -> np.ndarray:
    """The grid's steps whose times are after `start` and up to `end`."""
    steps = np.unique(grid.step)
    time = grid.origin + steps * grid.interval
    return steps[(time > start + TOLERANCE) & (time <= end + TOLERANCE)]


def with_futures(samples: CleanSamples, start: float, end: float, protocol: Protocol) -> CleanSamples:
    """The samples that the histories and futures of the windows from `start` to `end` rest on."""
    after = protocol.horizon_seconds + longest_gap(samples.max_gap)
    return samples.between(start - look_back(protocol, samples.max_gap), end + after)


def grids(samples: Samples, origin: float, step: float) -> Iterator[Grid]:
    """A recording's grid, some whole people at a time, since all of it at once can take gigabytes."""
    starts = np.unique(np.searchsorted(samples.person, samples.person[::PIECE]))[1:]
    for start, stop in pairwise([0, *starts, len(samples.time)]):
        yield resample(samples.take(slice(start, stop)), origin, step)


def seconds_at(tracks: Tracks, at: str | float | None, step: float) -> float:
    """A forecast time as the file writes it, or None for the file's end, in the track table's seconds."""
    time = tracks.table["time"].to_numpy()
    first, last = time.min(), time.max()
    if at is None:
        return float(last)
    now = tracks.clock.to_seconds(at)
    if not first - TOLERANCE <= now < last + step:
        start, end = tracks.clock.for_json([first, last])
        raise UserError(f"{at} is outside {tracks.name}, whose {tracks.clock.column} runs from {start} to {end}.")
    return now


def check_end(tracks: Tracks) -> list[str]:
    """Note or refuse a lone last row: it may be a newcomer on an empty site, or a stray time that hides everyone."""
    end, last = tracked_span(tracks.table)[1], tracks.table["time"].max()
    if last - end <= MAX_GAP:
        return []
    tracked, lone = tracks.clock.for_json([end, last])
    message = (
        f"{tracks.name} ends at {tracks.clock.column} {lone}, {last - end:,.1f} s after its last track, so that may "
        f"be a stray time. Give {option('at', str(tracked))} to forecast the tracks, or {option('at', str(lone))} "
        "if it is right."
    )
    if last - end > STRAY:
        raise UserError(message)
    return [message]


def busiest_time(samples: Samples, person: int | None, protocol: Protocol) -> float:
    """When most people have both a history and a future to show; for one person, when most are round them."""
    origin, own = samples.time.min(), None
    if person is not None:
        own = resample(samples.take(samples.person == person), origin, protocol.step)
    step, value = map(
        np.concatenate,
        zip(*(_picture_value(grid, own, protocol) for grid in grids(samples, origin, protocol.step)), strict=True),
    )
    steps = np.unique(step)
    return float(origin + protocol.step * steps[np.bincount(steps.searchsorted(step), value).argmax()])


def _picture_value(grid: Grid, own: Grid | None, protocol: Protocol) -> tuple[np.ndarray, np.ndarray]:
    """Each row's step, and its score for `busiest_time`: a long history and future, or nearness to `own`."""
    rows = np.arange(len(grid.step))
    before = rows - np.searchsorted(grid.track, grid.track)
    if own is None:
        known = np.cumsum(np.isfinite(grid.ready))
        after = known[np.searchsorted(grid.track, grid.track, side="right") - 1] - known
        value = (np.minimum(before, protocol.observed - 1) + 0.1) * (np.minimum(after, protocol.horizon) + 0.1)
        return grid.step, value * np.isfinite(grid.ready)
    if not len(own.step):
        return grid.step, np.zeros(len(rows))
    match = own.step.searchsorted(grid.step).clip(max=len(own.step) - 1)
    near = np.nan_to_num(np.exp(-np.hypot(*(grid.live - own.live[match]).T))) * (own.step[match] == grid.step)
    return grid.step, near * ~grid.occluded * ~own.occluded[match] * (1 + np.minimum(before, 3))

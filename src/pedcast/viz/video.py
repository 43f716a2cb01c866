"""Tracks, ids, forecasts, regions, walls and zones on each frame of a video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from pedcast.data.motion import intervals
from pedcast.data.resample import TOLERANCE
from pedcast.data.table import Tracks, usual_kinds
from pedcast.inference.site_state import SiteState
from pedcast.viz.pen import Pen
from pedcast.viz.scene import Canvas, Snapshot, opacity, region_outlines, region_title, wall_pieces
from pedcast.viz.style import INK, colour
from pedcast.viz.zones import ZONE_INK, ZONE_TEXT, ZoneOutline

LIKELY = 3  # paths drawn for each person, beside the best
OTHERS = "#888888"  # road users who are not forecast
CORNERS = np.array([[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]])  # a box's outline, from its left, top, right and bottom


@dataclass(frozen=True)
class PixelForecast:
    """One moment's forecast, in pixels."""

    time: float = -np.inf  # seconds
    person: np.ndarray = field(default_factory=lambda: np.empty(0, int))  # (N,)
    paths: np.ndarray = field(default_factory=lambda: np.empty(0))  # (N, paths, 1 + horizon, 2), the best first
    opacity: np.ndarray = field(default_factory=lambda: np.empty(0))  # (N, paths - 1) of all but the best
    regions: np.ndarray = field(default_factory=lambda: np.empty(0))  # (N, points, 2)
    walls: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2)))  # (pieces, 2, 2), without the exits


def overlay(
    frames: Iterable[tuple[float, np.ndarray]],
    snapshots: Iterable[tuple[float, Snapshot]],
    tracks: Tracks,
    state: SiteState,
    canvas: Canvas,
    zones: list[ZoneOutline],
    with_boxes: bool,
) -> Iterator[np.ndarray]:
    """Each RGBA frame with the tracks up to its time, and the newest forecast made by then.

    Frames and snapshots come with their times, in order. `with_boxes` says that the tracks' boxes are in these pixels.
    """
    assert canvas.image is not None
    samples, ids, protocol = tracks.samples(), tracks.table["id"].cat.categories, state.protocol
    order = np.argsort(samples.time, kind="stable")
    time, person, feet = samples.time[order], samples.person[order], canvas(samples.xy[order])
    is_target = np.isin(usual_kinds(tracks.table)[order], state.targets)
    boxes = tracks.boxes[order] if tracks.boxes is not None and with_boxes else None
    # Tracks may have fewer rows than the video has frames, and should not flicker.
    steps = intervals(samples.person, samples.time)
    hold = (np.median(steps) if len(steps) else protocol.step) - TOLERANCE
    caption = f"{state.forecaster.name}: the next {protocol.horizon_seconds:g} s, and the {region_title(protocol)}"
    pen = Pen((canvas.image.shape[1], canvas.image.shape[0]))
    for now, frame, forecast in _with_forecasts(frames, snapshots, canvas, protocol.step):
        first, last = time.searchsorted([now - protocol.history_seconds, now + TOLERANCE])
        rows = first + np.argsort(person[first:last], kind="stable")
        trails = np.split(rows, np.flatnonzero(np.diff(person[rows])) + 1) if len(rows) else []
        seen = {person[trail[-1]]: trail for trail in trails if now - time[trail[-1]] < hold}
        pen.start(frame)
        for zone in zones:
            pen.lines(zone.line[None], ZONE_INK, 2)
            pen.text(zone.name, zone.label_at, ZONE_TEXT, centred=True)
        pen.lines(forecast.walls, INK, 4)
        pen.lines(forecast.walls, "white", 1.5)
        for row, number in enumerate(forecast.person):
            if number in seen:  # who has walked on since the forecast
                forecast.paths[row, :, 0] = feet[seen[number][-1]]
            _draw_forecast(pen, forecast, row, faint=number not in seen)
        for number, trail in seen.items():
            ink = colour(number) if is_target[trail[-1]] else OTHERS
            _draw_track(pen, feet[trail], None if boxes is None else boxes[trail[-1]], f"{ids[number]:.12}", ink)
        pen.caption(caption)
        yield pen.pixels


def _with_forecasts(
    frames: Iterable[tuple[float, np.ndarray]], snapshots: Iterable[tuple[float, Snapshot]], canvas: Canvas, step: float
) -> Iterator[tuple[float, np.ndarray, PixelForecast]]:
    upcoming = (_in_pixels(time, snapshot, canvas) for time, snapshot in snapshots)
    newest, waiting = PixelForecast(), next(upcoming, None)
    for now, frame in frames:
        while waiting is not None and waiting.time <= now + TOLERANCE:
            newest, waiting = waiting, next(upcoming, None)
        walls = (newest if newest.time > -np.inf else waiting or newest).walls
        yield now, frame, newest if now - newest.time < step else PixelForecast(walls=walls)


def _in_pixels(time: float, snapshot: Snapshot, canvas: Canvas) -> PixelForecast:
    forecast, (pieces, is_exit) = snapshot.forecast, wall_pieces(snapshot.batch.walls)
    walls = canvas(pieces[~is_exit])
    if not len(forecast):
        return PixelForecast(time, walls=walls)
    few, chance = forecast.few_paths(min(LIKELY, forecast.probabilities.shape[1]))
    paths = np.concatenate([forecast.best[:, None], few], axis=1)
    start = np.broadcast_to(snapshot.batch.position.numpy()[:, None, None], (*paths.shape[:2], 1, 2))
    paths = np.concatenate([start, paths], axis=2)
    return PixelForecast(
        time, snapshot.person, canvas(paths), opacity(chance), canvas(region_outlines(forecast)), walls
    )


def _draw_forecast(pen: Pen, forecast: PixelForecast, row: int, faint: bool) -> None:
    """`faint` is for someone whom the tracker does not see in this frame."""
    paths, ink, strength = forecast.paths[row], colour(forecast.person[row]), 0.45 if faint else 1.0
    pen.lines(forecast.regions[row][None], ink, 1.2, 0.9 * strength, fill=0.14 * strength)
    for path, alpha in zip(paths[1:], forecast.opacity[row].tolist(), strict=True):
        pen.lines(path[None], ink, 1.1, alpha * strength)
    pen.lines(paths[:1], "white", 4.2, 0.75 * strength)
    pen.lines(paths[:1], ink, 2.6, strength)


def _draw_track(pen: Pen, feet: np.ndarray, box: np.ndarray | None, label: str, ink: str) -> None:
    if not np.isfinite(feet[-1]).all():
        return
    pen.lines(feet[None], INK, 3.2, 0.6)
    pen.lines(feet[None], "white", 1.3, 0.9)
    pen.dot(feet[-1], ink)
    if box is None or not np.isfinite(box).all():
        pen.text(label, feet[-1] + np.array([6, -6]) * pen.unit, ink)
    else:
        pen.lines(box[CORNERS][None], ink, 1.5)
        pen.text(label, box[:2] + np.array([1, -4]) * pen.unit, ink)

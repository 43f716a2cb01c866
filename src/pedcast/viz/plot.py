"""Pictures and animations of forecasts on a user's tracks."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Real
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image
from tqdm import tqdm

from pedcast.data.camera.from_points import calibrate_from_points
from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.ground_transform import ground_transform
from pedcast.data.ids import id_label
from pedcast.data.io.read import as_tracks
from pedcast.data.kinds import KINDS
from pedcast.data.points import box_feet
from pedcast.data.resample import MAX_GAP, CleanSamples
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.data.zones_reader import ZonesLike, read_zones
from pedcast.errors import UserError, check_type, option
from pedcast.inference.forecast_time import busiest_time, seconds_at, window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site_state import SiteOption, SiteState
from pedcast.inference.targets import Targets, others_hint
from pedcast.inference.writers import PICTURES, check_output
from pedcast.utils.files import atomic
from pedcast.viz.footage import Footage, align_video, check_in_frame
from pedcast.viz.images import read_image
from pedcast.viz.scene import (
    METRES,
    Canvas,
    Snapshot,
    draw_field_of_view,
    draw_ids,
    draw_snapshot,
    frame_in_metres,
    legend_handles,
)
from pedcast.viz.style import save_figure
from pedcast.viz.video import overlay
from pedcast.viz.video_io import write_mp4
from pedcast.viz.zones import ZoneOutline, draw_zones, zone_outlines

SECONDS, MAX_SECONDS = 10.0, 120.0  # of an animation: by default, and at most
MAX_WIDTH = 10_000.0  # metres; on a wider picture a whole path is less than a pixel


@dataclass(frozen=True)
class Moment:
    time: float  # seconds
    snapshot: Snapshot  # of those who are forecast
    others: np.ndarray  # (M, 2) metres: where the other road users are


def plot(
    tracks: Tracks,
    output: str | Path,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    site: SiteOption = True,
    calibrate: bool = True,
    seconds: float | None = None,
    person: str | int | None = None,
    image: str | Path | None = None,
    video: str | Path | None = None,
    video_start: str | float | None = None,
    image_scale: float | None = None,
    image_homography: str | Path | ArrayLike | None = None,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
    zones: ZonesLike | None = None,
) -> None:
    """Draw a forecast, with each person's history and, where it is known, their true path.

    Args:
        tracks: Tracks from `read_tracks`, or a file or DataFrame that needs no reading options.
        output: A .png, .pdf or .svg file for a picture, a .gif file for an animation, or an .mp4 for `video`.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        at: The forecast time, as the file writes its time. By default when most people's whole future is known.
        site: True uses the earlier tracks as site memory, and False none. A `Site` is what was learnt before these
            tracks, and they add to it. A `site_memory` is used as it is, in their place.
        calibrate: Correct the regions' sizes by the errors of earlier forecasts here.
        seconds: The length of an animation, which ends at `at`. By default 10, or all of a video with no `at`.
        person: An id, to draw that person's field of view and OVD edges in place of the forecast.
        image: A picture of the scene to draw over, in the tracks' own pixels unless a scale or matrix is given.
        video: Or the video that the tracks came from. An .mp4 has its frames, and a picture has the one at `at`.
        video_start: The time of its first frame, as the tracks' file writes it. By default 0, or frame 1 for MOT.
        image_scale: The image's or the video's metres per pixel.
        image_homography: Or its (3, 3) matrix from pixels to metres, as an array or a text file.
        targets: The kinds that are forecast, such as "pedestrian,cyclist". The others are drawn as grey squares.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        walls: The walkable area in the tracks' coordinates, as `read_walls` takes it. By default the tracks' own.
        zones: Named areas to outline, in the tracks' coordinates, as `read_zones` takes them.

    Example:
        >>> from pedcast import plot
        >>> plot("walk.csv", "forecast.png", at=20)
    """
    tracks, forecaster = attach_walls(as_tracks(tracks), walls), Forecaster.load(forecaster)
    for name, path in (("image", image), ("video", video)):
        check_type(name, path, str | Path | None, "a file's path")
    output = check_output(output, (*PICTURES, ".mp4"), tracks.name, image, video)
    _check_options(output.suffix.lower(), seconds, person, image, video)
    footage = None if video is None else align_video(video, tracks, video_start)
    scene = footage.video.first_frame if footage else None if image is None else read_image(image)
    canvas = _canvas(tracks, scene, image_scale, image_homography)
    outlines = zone_outlines(None if zones is None else read_zones(zones, tracks.transform), canvas)
    number = None if person is None else _person(tracks, person)
    state, step = SiteState(forecaster, site, targets if person is None else KINDS, calibrate), forecaster.protocol.step
    state.check_unseen(tracks)
    samples = clean_tracks(tracks, max_gap, drop_strays=at is None)[0]
    if footage:
        check_in_frame(footage, canvas(samples.xy))
    if footage and output.suffix.lower() == ".mp4":
        end = min(footage.end, samples.time.max()) if at is None else seconds_at(tracks, at, step)
        span = (-np.inf, np.inf) if at is None and seconds is None else (end - (seconds or SECONDS), end)
        with_boxes = image_scale is None and image_homography is None
        _write_video(tracks, samples, state, footage, canvas, outlines, span, output, with_boxes)
        return
    if at is None:
        shown = np.isin(samples.kind, state.targets)
        shown &= footage is None or (samples.time >= footage.start) & (samples.time <= footage.end)
        end = busiest_time(samples.take(shown) if shown.any() else samples, number, forecaster.protocol)
    else:
        end = seconds_at(tracks, at, step)
    animated = output.suffix.lower() == ".gif"
    if footage:
        canvas = replace(canvas, image=footage.frame_at(end))
    times = end - step * np.arange(int((seconds or SECONDS) / step + 1e-6) if animated else 0, -1, -1)
    moments = [
        moment
        for moment in _moments(samples, state, times)
        if len(moment.snapshot.person) and (number is None or number in moment.snapshot.person)
    ]
    if not moments:
        missing = f"{'Nobody is' if person is None else f'{person} is not'} in view at {at or 'any time'}."
        raise UserError(f"{missing} Choose another time.{others_hint(np.unique(samples.kind), state.targets)}")
    corners = np.concatenate([moment.snapshot.bounds() for moment in moments])
    if canvas.image is None:
        corners = np.concatenate([corners, *(zone.line + margin for zone in outlines for margin in (-0.5, 0.5))])
    bounds = np.stack([np.nanmin(corners, axis=0), np.nanmax(corners, axis=0)])
    if (width := np.ptp(bounds, axis=0).max()) > MAX_WIDTH and number is None and image is None:
        raise UserError(
            f"The picture would be {width / 1000:,.0f} km wide, and the limit is {MAX_WIDTH / 1000:g}. "
            "Remove the stray position, or choose another time."
        )
    figures = (_figure(tracks, forecaster, moment, bounds, number, canvas, outlines) for moment in moments)
    if not animated:
        save_figure(next(figures), output, dpi=170)
        return
    first, *rest = map(_raster, figures)
    with atomic(output) as scratch:
        first.save(scratch, save_all=True, append_images=rest, duration=int(500 * step), loop=0)


def _check_options(suffix: str, seconds: object, person: object, image: object, video: object) -> None:
    longest = np.inf if suffix == ".mp4" else MAX_SECONDS
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) <= longest):
        raise UserError(f"{option('seconds')} must be above 0 and at most {longest:g}, not {seconds!r:.40}.")
    if video is None and suffix == ".mp4":
        raise UserError(f"An .mp4 is drawn on the frames of {option('video')}. Give it, or write a .gif.")
    if video is not None and (image is not None or suffix == ".gif"):
        raise UserError(f"With {option('video')}, write an .mp4 or a still picture, and give no {option('image')}.")
    if person is not None and suffix == ".mp4":
        raise UserError(f"{option('person')} is for a picture or a .gif, not an .mp4.")


def _write_video(
    tracks: Tracks,
    samples: CleanSamples,
    state: SiteState,
    footage: Footage,
    canvas: Canvas,
    zones: list[ZoneOutline],
    span: tuple[float, float],
    output: Path,
    with_boxes: bool,
) -> None:
    """The frames within `span`, in seconds, with a forecast at each of the model's steps."""
    start, end, step = max(span[0], footage.start), min(span[1], footage.end), state.protocol.step
    first, last = max(start, samples.time.min()), min(end, samples.time.max())
    times = first + step * np.arange(int(max(last - first, 0) / step + 1e-6) + 1)
    snapshots = ((moment.time, moment.snapshot) for moment in _moments(samples, state, times))
    total = round((end - start) * footage.rate) + 1 if np.isfinite(end) else None
    with tqdm(footage.frames(*span), total=total, unit="frame", disable=None) as frames:
        write_mp4(overlay(frames, snapshots, tracks, state, canvas, zones, with_boxes), output, footage.rate)


def _moments(samples: CleanSamples, state: SiteState, times: np.ndarray) -> Iterator[Moment]:
    """The forecast at each of these times."""
    state.catch_up(samples, times[0], times[-1])
    for time in times:
        window = window_at(samples, time, state.protocol, with_future=True)
        chosen, forecast = state.forecast(window)
        future = (chosen.batch.position[:, None] + chosen.future).numpy()
        others = window.batch.position.numpy()[~np.isin(window.batch.kind.numpy(), state.targets)]
        yield Moment(time, Snapshot(chosen.batch, forecast, future, chosen.person.numpy()), others)


def _person(tracks: Tracks, person: str | int) -> int:
    ids = tracks.table["id"].cat.categories
    if id_label(person) not in ids:
        raise UserError(f"{tracks.name} has no id {person!r}. Its ids start {', '.join(ids[:8])}.")
    return int(ids.get_loc(id_label(person)))


def _canvas(
    tracks: Tracks, image: np.ndarray | None, scale: float | None, homography: str | Path | ArrayLike | None
) -> Canvas:
    """What to draw on: metres, or the scene's image with a transform from its pixels."""
    if image is None:
        return METRES
    transform = ground_transform(None, scale, homography) or tracks.transform
    if transform.unit != "px" and tracks.boxes is not None:  # each row is then a point pair, as in MOT15's ground truth
        pairs = np.column_stack([box_feet(tracks.boxes), tracks.samples().xy])[:: len(tracks.table) // 200 + 1]
        with suppress(UserError):
            transform = calibrate_from_points(pairs[np.isfinite(pairs).all(axis=1)]).transform
    if transform.unit != "px":
        raise UserError(
            f"The tracks are not in pixels, so drawing over the scene needs {option('image_scale')} or "
            f"{option('image_homography')}."
        )
    return Canvas(transform.on_image(image.shape[1], image.shape[0]).facing(tracks.samples().xy), image)


def _figure(
    tracks: Tracks,
    forecaster: Forecaster,
    moment: Moment,
    bounds: np.ndarray,
    number: int | None,
    canvas: Canvas,
    zones: list[ZoneOutline],
) -> Figure:
    snapshot = moment.snapshot
    vision, row = forecaster.model.vision, None if number is None else int(np.argmax(snapshot.person == number))
    if row is not None:
        bounds = snapshot.batch.position[row].numpy() + np.array([[-1.5], [1.5]]) * vision.radius
    width, height = np.ptp(bounds, axis=0) if canvas.image is None else canvas.image.shape[1::-1]
    shape = float(np.clip(height / width, 0.35, 1.6))
    across = min(9.0, 6.5 / shape)
    figure = Figure(figsize=(max(across + 0.7, 6.5), across * shape + 1.7), layout="constrained")
    axes = figure.subplots()
    if row is None:
        draw_snapshot(axes, snapshot, bounds, canvas)
        x, y = canvas(moment.others).T
        axes.scatter(x, y, s=42, marker="s", color="#999999", edgecolors="white", zorder=4)
        handles = legend_handles(forecaster.protocol)[: 5 + bool(np.isfinite(snapshot.future).any())]
        figure.legend(handles=handles, loc="outside lower center", ncols=6 if across > 8.5 else 3, frameon=False)
        subject = f"{forecaster.name}: the next {forecaster.protocol.horizon_seconds:g} s"
    else:
        draw_field_of_view(axes, snapshot, row, forecaster.model, canvas)
        subject = f"Field of view and OVD edges of id {tracks.table['id'].cat.categories[number]:.40}"
    draw_zones(axes, zones)
    draw_ids(axes, snapshot, tracks.table["id"].cat.categories, canvas)
    if canvas.image is not None:
        axes.imshow(canvas.image, alpha=0.75, zorder=0)
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xticks=[], yticks=[])
    else:
        frame_in_metres(axes, bounds)
        axes.set(xlabel="x (m)", ylabel="y (m)")
        if tracks.transform.unit == "px" and tracks.transform.homography is None and not tracks.transform.centred:
            axes.invert_yaxis()  # as in the image that the pixels came from
    when = tracks.clock.for_json([moment.time])[0]
    when = when if isinstance(when, str) else np.format_float_positional(when, 3, trim="-")
    axes.set_title(f"{subject}, at {tracks.clock.column} {when}", fontsize=11, parse_math=False)
    return figure


def _raster(figure: Figure) -> Image.Image:
    figure.set_dpi(90)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(dither=Image.Dither.NONE)

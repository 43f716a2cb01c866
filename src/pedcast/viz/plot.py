"""Pictures and animations of forecasts on a user's tracks."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from pedcast.data.ground_transform import ground_transform
from pedcast.data.ids import id_label
from pedcast.data.io.read import as_tracks
from pedcast.data.resample import MAX_GAP, resample
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.inference.forecast_time import busiest_time, look_back, seconds_at, window_at
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site_memory import remember
from pedcast.inference.writers import PICTURES, check_output
from pedcast.scenes.windows import cut_windows
from pedcast.utils.files import atomic
from pedcast.viz.scene import METRES, Canvas, Snapshot, draw_field, draw_snapshot, frame_in_metres, legend_handles
from pedcast.viz.style import save_figure

MAX_SECONDS = 120.0  # of an animation
MAX_WIDTH = 10_000.0  # metres; on a wider picture a whole path is less than a pixel


def plot(
    tracks: Tracks,
    output: str | Path,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    site: bool = True,
    seconds: float = 10.0,
    person: str | int | None = None,
    image: str | Path | None = None,
    image_scale: float | None = None,
    image_homography: str | Path | ArrayLike | None = None,
) -> None:
    """Draw the forecast at `at` to a .png, .pdf or .svg, or the `seconds` that lead up to it to a .gif.

    By default `at` is the moment with most people whose whole future is known. `person` draws that id's field of view
    instead. `image` is the scene, in the file's own pixels unless `image_scale` or `image_homography` says otherwise.
    """
    tracks, output, forecaster = as_tracks(tracks), Path(output), Forecaster.load(forecaster)
    check_output(output, PICTURES, tracks.name, image)
    if not 0 < seconds <= MAX_SECONDS:
        raise UserError(f"--seconds must be above 0 and at most {MAX_SECONDS:g}, not {seconds}.")
    canvas = _canvas(tracks, image, image_scale, image_homography)
    number = None if person is None else _person(tracks, person)
    step = forecaster.protocol.step
    end = busiest_time(tracks, number, forecaster.protocol) if at is None else seconds_at(tracks, at, step)
    animated = output.suffix.lower() == ".gif"
    times = end - step * np.arange(int(seconds / step + 1e-6) if animated else 0, -1, -1)
    moments = {
        time: moment
        for time, moment in _moments(tracks, forecaster, times, site)
        if len(moment.person) and (number is None or number in moment.person)
    }
    if not moments:
        raise UserError(
            f"{'Nobody is' if person is None else f'{person} is not'} in view at {at}. Choose another time."
        )
    corners = np.concatenate([moment.bounds() for moment in moments.values()])
    bounds = np.stack([corners.min(axis=0), corners.max(axis=0)])
    if (width := np.ptp(bounds, axis=0).max()) > MAX_WIDTH and number is None and image is None:
        raise UserError(
            f"The picture would be {width / 1000:,.0f} km wide, and the limit is {MAX_WIDTH / 1000:g}. "
            "Remove the stray position, or choose another time."
        )
    figures = (_figure(tracks, forecaster, time, moment, bounds, number, canvas) for time, moment in moments.items())
    if not animated:
        save_figure(next(figures), output, dpi=170)
        return
    first, *rest = map(_raster, figures)
    with atomic(output) as scratch:
        first.save(scratch, save_all=True, append_images=rest, duration=int(500 * step), loop=0)


def _moments(tracks: Tracks, forecaster: Forecaster, times: np.ndarray, site: bool) -> Iterator[tuple[float, Snapshot]]:
    samples, protocol = tracks.samples(), forecaster.protocol
    before, after = look_back(protocol), protocol.horizon_seconds + MAX_GAP
    memory = remember(samples, times[0], times[-1], protocol) if site and forecaster.uses_site else None
    samples = samples.between(times[0] - before, times[-1] + after)
    for time in times:
        window = window_at(samples, time, protocol)
        later = cut_windows(
            resample(samples.between(time - before, time + after), time, protocol.step), protocol, only_step=0
        )
        future = (later.batch.position[:, None] + later.future).numpy()
        yield (
            time,
            Snapshot(
                window.batch, forecaster.forecast(window.batch, memory, window.time), future, window.person.numpy()
            ),
        )


def _person(tracks: Tracks, person: str | int) -> int:
    ids = tracks.table["id"].cat.categories
    if id_label(person) not in ids:
        raise UserError(f"{tracks.name} has no id {person!r}. Its ids start {', '.join(ids[:8])}.")
    return int(ids.get_loc(id_label(person)))


def _canvas(
    tracks: Tracks, image: str | Path | None, scale: float | None, homography: str | Path | ArrayLike | None
) -> Canvas:
    if image is None:
        return METRES
    transform = ground_transform(None, scale, homography) or tracks.transform
    if transform.unit != "px":
        raise UserError("The tracks are not in pixels, so --image needs --image-scale or --image-homography.")
    try:
        with Image.open(image) as opened:
            return Canvas(
                transform.on_image(*opened.size).facing(tracks.samples().xy), np.asarray(opened.convert("RGB"))
            )
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"The image {image} cannot be read: {error}") from error


def _figure(
    tracks: Tracks,
    forecaster: Forecaster,
    time: float,
    moment: Snapshot,
    bounds: np.ndarray,
    number: int | None,
    canvas: Canvas,
) -> Figure:
    vision, row = forecaster.model.vision, None if number is None else int(np.argmax(moment.person == number))
    if row is not None:
        bounds = moment.batch.position[row].numpy() + np.array([[-1.5], [1.5]]) * vision.radius
    width, height = np.ptp(bounds, axis=0) if canvas.image is None else canvas.image.shape[1::-1]
    shape = float(np.clip(height / width, 0.35, 1.6))
    across = min(9.0, 6.5 / shape)
    figure = Figure(figsize=(max(across + 0.7, 6.5), across * shape + 1.3), layout="constrained")
    axes = figure.subplots()
    if row is None:
        draw_snapshot(axes, moment, bounds, canvas)
        handles = legend_handles()[: 4 + bool(np.isfinite(moment.future).any())]
        figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False)
        subject = f"{forecaster.name}: the next {forecaster.protocol.horizon_seconds:g} s"
    else:
        draw_field(axes, moment, row, forecaster.model, canvas)
        subject = f"Field of view and OVD edges of id {tracks.table['id'].cat.categories[number]:.40}"
    if canvas.image is not None:
        axes.imshow(canvas.image, alpha=0.75, zorder=0)
        axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal", xticks=[], yticks=[])
    else:
        frame_in_metres(axes, bounds)
        axes.set(xlabel="x (m)", ylabel="y (m)")
        if tracks.transform.unit == "px" and tracks.transform.homography is None and not tracks.transform.centred:
            axes.invert_yaxis()  # as in the image that the pixels came from
    when = tracks.clock.for_json([time])[0]
    when = when if isinstance(when, str) else np.format_float_positional(when, 3, trim="-")
    axes.set_title(f"{subject}, at {tracks.clock.column} {when}", fontsize=11, parse_math=False)
    return figure


def _raster(figure: Figure) -> Image.Image:
    figure.set_dpi(90)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(dither=Image.Dither.NONE)

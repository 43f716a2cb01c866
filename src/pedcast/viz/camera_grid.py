"""A metre grid drawn over a camera's view, to check a calibration by eye."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from pedcast.data.camera.calibration import CameraCalibration
from pedcast.data.camera.pinhole import box_heights
from pedcast.data.points import box_feet
from pedcast.errors import UserError, check_type, option
from pedcast.inference.writers import check_output
from pedcast.viz.images import read_image
from pedcast.viz.scene import HALO
from pedcast.viz.style import COLOURS, save_figure

GRID_PICTURES = (".png", ".jpg", ".pdf", ".svg")
MAX_LINES = 60  # each way


def plot_grid(calibration: CameraCalibration, output: str | Path, image: str | Path | np.ndarray | None = None) -> None:
    """Draw a metre grid on the ground, with the point pairs or some of the boxes that the calibration rests on.

    Args:
        calibration: What `calibrate` returned.
        output: The .png, .jpg, .pdf or .svg to write.
        image: A frame from the camera to draw over: a file, or RGB (height, width, 3).

    Example:
        >>> import pedcast
        >>> pairs = [[100, 400, 0, 0], [500, 400, 4, 0], [400, 200, 4, 6], [200, 200, 0, 6]]
        >>> pedcast.plot_grid(pedcast.calibrate(points=pairs), "grid.png")
    """
    check_type("calibration", calibration, CameraCalibration, "what `calibrate` returned")
    if not (isinstance(image, str | Path | None) or (isinstance(image, np.ndarray) and image.ndim in (2, 3))):
        raise UserError(f"{option('image')} must be a file's path, or an array (height, width, 3).")
    check_output(output, GRID_PICTURES, None if isinstance(image, np.ndarray) else image)
    frame = read_image(image) if isinstance(image, str | Path) else image
    if frame is not None:
        width, height = frame.shape[1::-1]
    else:
        width, height = calibration.camera.image_size if calibration.camera else 1.1 * abs(calibration.pixels).max(0)
    shape = float(np.clip(height / width, 0.3, 1.8))
    figure = Figure(figsize=(9, 9 * shape + 0.8), layout="constrained")
    axes = figure.subplots()
    if frame is not None:
        axes.imshow(frame, extent=(0, width, height, 0))
    cell = _draw_grid(axes, calibration, "#FFE14D" if frame is not None else "#999999")
    (_draw_pairs if calibration.camera is None else _draw_people)(axes, calibration)
    axes.set(xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.set_title(f"Squares of {cell:g} m. {calibration.describe().splitlines()[0]}", fontsize=11)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save_figure(figure, Path(output))


def _draw_grid(axes: Axes, calibration: CameraCalibration, colour: str) -> float:
    """Cover the ground that the calibration saw, with every fifth line bold, and return the squares' side in metres."""
    transform = calibration.transform
    tail = 0.02 if calibration.camera else 0  # feet near the horizon can be very far away
    low, high = np.quantile(transform.to_metres(calibration.pixels), [tail, 1 - tail], axis=0)
    cell = 10 ** max(0.0, np.ceil(np.log10((high - low).max() / MAX_LINES)))
    x, y = (np.arange(np.floor(a / cell) - 2, np.ceil(b / cell) + 3) for a, b in zip(low, high, strict=True))
    corners = transform.from_metres(cell * np.stack(np.meshgrid(x, y), axis=-1))
    widths = np.where(np.concatenate([y, x]) % 5 == 0, 1.5, 0.6)
    axes.add_collection(
        LineCollection([*corners, *corners.swapaxes(0, 1)], colors=colour, linewidths=widths, alpha=0.8)
    )
    return float(cell)


def _draw_pairs(axes: Axes, calibration: CameraCalibration) -> None:
    given, fitted = calibration.pixels, calibration.transform.from_metres(np.asarray(calibration.ground))
    axes.scatter(given[:, 0], given[:, 1], s=90, facecolors="none", edgecolors=COLOURS[0], linewidths=2, label="given")
    axes.scatter(fitted[:, 0], fitted[:, 1], s=60, marker="+", c=COLOURS[3], label="fitted", zorder=3)
    for number, pixel in enumerate(given[:50], 1):
        axes.annotate(str(number), pixel, (7, 7), textcoords="offset points", path_effects=HALO)


def _draw_people(axes: Axes, calibration: CameraCalibration) -> None:
    """Boxes spread over the view, each with a pole as tall as the camera makes an average person there."""
    assert calibration.camera and calibration.boxes is not None and calibration.person_height
    boxes = calibration.boxes
    places = calibration.pixels // (np.array(calibration.camera.image_size) / [6, 4])
    place = np.unique(places, axis=0, return_inverse=True)[1]
    # The middle one by size, so that a child or a half-hidden person does not stand for the place.
    by_size = np.argsort((boxes[:, 3] - boxes[:, 1]) / box_heights(calibration.camera, calibration.pixels, 1.0))
    boxes = boxes[[(rows := by_size[place[by_size] == at])[len(rows) // 2] for at in range(place.max() + 1)]]
    for index, (left, top, right, bottom) in enumerate(boxes):
        label = None if index else "the tracker's boxes"
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, ec=COLOURS[5], label=label))
    x, y = box_feet(boxes).T
    tops = y - box_heights(calibration.camera, box_feet(boxes), calibration.person_height)
    axes.vlines(x, y, tops, colors=COLOURS[3], linewidths=2, label=f"a person of {calibration.person_height:g} m")

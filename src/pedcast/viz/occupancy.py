"""A picture of the occupancy grids, with a panel for each step."""

from pathlib import Path

import numpy as np
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from numpy.typing import ArrayLike

from pedcast.analysis.occupancy_grid import occupancy_grid
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.inference.writers import check_output
from pedcast.viz.scene import Canvas, draw_walls, frame_in_metres
from pedcast.viz.style import INK, save_figure

STILLS = (".png", ".pdf", ".svg")
MAX_PANELS = 12
FAINTEST = 0.001  # the lowest chance that has a colour of its own
WIDTH = 13.0  # inches


def plot_occupancy(
    forecasts: TrackForecasts, output: str | Path, bounds: ArrayLike | None = None, cell: float | None = None
) -> None:
    """Draw the chance that anyone is in each cell of a grid, with a panel for each step ahead, up to 12 panels.

    Args:
        forecasts: Of one moment, from `predict` or a `Stream`.
        output: A .png, .pdf or .svg file.
        bounds: The lowest x and y, and then the highest x and y, in the tracks' coordinates. By default round everyone.
        cell: The side of a cell in the tracks' coordinates. By default about 0.25 m.

    Example:
        >>> from pedcast import plot_occupancy, predict
        >>> plot_occupancy(predict("walk.csv", at=20), "occupancy.png")
    """
    grid = occupancy_grid(forecasts, bounds, cell)
    output = check_output(output, STILLS, forecasts.source)
    steps = np.unique(np.linspace(0, len(grid.seconds) - 1, MAX_PANELS).round().astype(int))
    corners, everyone = np.column_stack([grid.x[[0, -1]], grid.y[[0, -1]]]), forecasts.with_others().forecast
    shape = np.clip(np.ptp(grid.y) / np.ptp(grid.x), 0.15, 3)
    columns = min(len(steps), 2 if shape < 0.3 else 3 if shape < 0.7 else 4 if shape < 1.6 else 6)
    rows, canvas, unit = -(-len(steps) // columns), Canvas(forecasts.transform), forecasts.transform.unit
    figure = Figure(figsize=(WIDTH, rows * (0.85 * WIDTH / columns * shape + 0.35) + 0.8), layout="compressed")
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, step in zip(panels, steps, strict=False):
        chance, extent = np.ma.masked_equal(grid.occupancy[step], 0), tuple(corners.T.ravel())
        image = axes.imshow(chance, "YlOrRd", LogNorm(FAINTEST, 1), origin="lower", extent=extent, interpolation="none")
        draw_walls(axes, everyone.walls, canvas)
        for lines in axes.collections:  # lighter than on a single large picture
            lines.set(linewidth=0.7, color="#777777")
        axes.scatter(*canvas(everyone.position).T, s=7, color=INK, linewidths=0, zorder=3)
        axes.set_title(f"in {grid.seconds[step]:g} s", fontsize=10, loc="left")
        frame_in_metres(axes, corners)
    for axes in panels[len(steps) :]:
        axes.set_axis_off()
    if unit == "px" and not forecasts.transform.centred:
        panels[0].invert_yaxis()
    label = f"chance that anyone is in a cell of {grid.x[1] - grid.x[0]:.3g} {unit}"
    figure.colorbar(
        image, ax=panels, label=label, shrink=0.6, format=FuncFormatter(lambda value, _: f"{100 * value:g}%")
    )
    moment = f" at {forecasts.clock.column} {forecasts.clock.for_json([forecasts.end])[0]}" if len(everyone) else ""
    figure.suptitle(f"Occupancy forecast{moment}. Dots are where people are now; axes are in {unit}.", fontsize=11)
    save_figure(figure, output, dpi=110)

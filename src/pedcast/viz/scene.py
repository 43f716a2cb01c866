"""Drawing one moment: histories, likely paths, density, regions and true paths, and one person's field of view."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from scipy.ndimage import map_coordinates

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.points import as_pairs
from pedcast.data.walls import Walls, expand
from pedcast.inference.forecast import Forecast
from pedcast.models.base import Model
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import headings, ovd_edges
from pedcast.viz.style import INK, colour, style_axes

LIKELY = 6  # paths drawn for each person
REGION = 0.9  # the probability of the region that is drawn
MAX_LABELS = 300
HALO = [withStroke(linewidth=3.4, foreground="white", alpha=0.75)]


@dataclass(frozen=True)
class Canvas:
    """What is drawn on: metres, or the pixels of a scene's image."""

    transform: GroundTransform = field(default_factory=GroundTransform)
    image: np.ndarray | None = None

    def __call__(self, metres: np.ndarray) -> np.ndarray:
        return self.transform.from_metres(metres)


METRES = Canvas()


@dataclass(frozen=True)
class Snapshot:
    """One window with its forecast and its true future, ready to draw."""

    batch: Batch  # one window
    forecast: Forecast
    future: np.ndarray  # (N, horizon, 2) metres, NaN where unknown
    person: np.ndarray  # (N,) picks each one's colour

    @property
    def history(self) -> np.ndarray:
        walked = (self.batch.position[:, None] + self.batch.history).numpy()
        return np.where(self.batch.seen.cummax(1).values.numpy()[..., None], walked, np.nan)

    def only(self, rows: list[int]) -> "Snapshot":
        forecast = self.forecast.take(rows)
        return Snapshot(self.batch.take(torch.tensor(rows)), forecast, self.future[rows], self.person[rows])

    def bounds(self) -> np.ndarray:
        """The low and high corners (2, 2) of all that is drawn, in metres, with a margin."""
        points = np.concatenate([self.history, self.forecast.best, self.future], axis=1).reshape(-1, 2)
        return np.stack([np.nanmin(points, axis=0) - 1.5, np.nanmax(points, axis=0) + 1.5])


def draw_snapshot(axes: Axes, moment: Snapshot, bounds: np.ndarray, canvas: Canvas = METRES) -> None:
    forecast, colours = moment.forecast, np.array([to_rgb(colour(person)) for person in moment.person])
    now = moment.batch.position.numpy()[:, None]

    def lines(paths: np.ndarray, **style: object) -> None:
        axes.add_collection(LineCollection(list(canvas(paths)), capstyle="round", **style), autolim=False)  # type: ignore[arg-type]

    def onward(paths: np.ndarray) -> np.ndarray:
        return np.concatenate([now, paths], axis=1)

    _shade(axes, *density(forecast, now[:, 0], colours, bounds), canvas)
    draw_walls(axes, moment.batch.walls, canvas)
    count = min(LIKELY if len(forecast) < 30 else LIKELY // 2, forecast.probabilities.shape[1])
    for paths, chance in zip(*(part.swapaxes(0, 1) for part in forecast.few_paths(count)), strict=True):
        lines(onward(paths), colors=np.column_stack([colours, opacity(chance)]), linewidths=0.8)
    lines(region_outlines(forecast), colors=colours, linewidths=1.0, alpha=0.9, linestyles=(0, (4, 1.5)))
    lines(moment.history, colors="#666666", linewidths=1.6, path_effects=HALO)
    lines(onward(forecast.best), colors=colours, linewidths=2.0, path_effects=HALO)
    lines(onward(moment.future), colors=INK, linewidths=1.2, linestyles=(0, (2, 2)))
    x, y = canvas(now[:, 0]).T
    axes.scatter(x, y, s=42, c=colours, edgecolors="white", linewidths=1.0, zorder=5)


def opacity(chance: np.ndarray) -> np.ndarray:
    """How strongly to draw paths of these probabilities, so that a remote one does not look likely."""
    return (4 * chance).clip(0.06, 0.8)


def draw_walls(axes: Axes, walls: Walls | None, canvas: Canvas = METRES) -> None:
    """Solid lines, and dotted ones where the outline is an exit."""
    pieces, is_exit = wall_pieces(walls)
    for drawn, style in ((~is_exit, "-"), (is_exit, ":")):
        lines = LineCollection(list(canvas(pieces[drawn])), colors=INK, linewidths=1.8, linestyles=style, zorder=2)
        axes.add_collection(lines, autolim=False)


def wall_pieces(walls: Walls | None) -> tuple[np.ndarray, np.ndarray]:
    """The ends (pieces, 2, 2) of short pieces of wall in metres, and the mask (pieces,) of those that are exits."""
    if walls is None:
        return np.empty((0, 2, 2)), np.empty(0, bool)
    segment, piece = expand(0 * walls.pieces, walls.pieces)
    along = (piece[:, None] + np.arange(2)) * (walls.length / walls.pieces)[segment, None]
    pieces = as_pairs(walls.start[segment, None] + along * walls.direction[segment, None])
    return pieces, np.zeros(len(pieces), bool) if walls.open_from is None else walls.open_from < np.inf


def region_outlines(forecast: Forecast) -> np.ndarray:
    """Each person's region (people, points, 2) halfway through the horizon, in metres. Later ones hide each other."""
    return forecast.region(REGION).outline(np.linspace(0, 2 * np.pi, 49))[:, (forecast.best.shape[1] - 1) // 2]


def region_title(protocol: Protocol) -> str:
    """What `region_outlines` shows."""
    return f"{REGION:.0%} region at {(protocol.horizon + 1) // 2 * protocol.step:g} s"


def draw_ids(axes: Axes, moment: Snapshot, ids: Sequence[str], canvas: Canvas) -> None:
    """Label each person. `ids` has every id, by the person's number."""
    style: dict[str, Any] = {"textcoords": "offset points", "fontsize": 8, "path_effects": HALO, "parse_math": False}
    for person, point in zip(moment.person[:MAX_LABELS], canvas(moment.batch.position.numpy()), strict=False):
        axes.annotate(f"{ids[person]:.12}", point, (4, 5), color=colour(person), weight="bold", zorder=6, **style)


def draw_field_of_view(axes: Axes, moment: Snapshot, row: int, model: Model, canvas: Canvas = METRES) -> None:
    """One person's OVD weight over the ground, with the edges to those whom they heed."""
    batch, centre = moment.batch, moment.batch.position[row].numpy()
    vision, step = model.vision, model.protocol.step
    offsets = np.stack(np.meshgrid(*[np.linspace(-vision.radius, vision.radius, 201)] * 2), axis=-1)
    weight = vision.weight(headings(batch.history, step)[row, -1], torch.tensor(offsets, dtype=torch.float32)).numpy()
    tint = to_rgb(colour(moment.person[row]))
    _shade(axes, centre + offsets, np.dstack([np.full((*weight.shape, 3), tint), 0.85 * weight**0.7]), canvas)
    draw_walls(axes, batch.walls, canvas)
    axes.plot(*canvas(centre + vision.radius * _circle()).T, color="#999999", linewidth=0.8, linestyle=":")
    axes.add_collection(LineCollection(list(canvas(moment.history)), colors="#666666", linewidths=1.4), autolim=False)
    colours = [colour(person) for person in moment.person]
    x, y = canvas(batch.position.numpy()).T
    axes.scatter(x, y, s=80, c=colours, edgecolors="white", zorder=5)
    own = ovd_edges(batch, vision, step).take(torch.tensor([row]))
    latest = own.step == batch.history.shape[1] - 1
    for offset, strength in zip(own.offset[latest].tolist(), own.weight[latest].tolist(), strict=True):
        start, end = canvas(centre), canvas(batch.position[row + offset].numpy())
        arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 0.6 + 3 * strength, "shrinkA": 5, "shrinkB": 6}
        axes.annotate("", tuple(end), tuple(start), arrowprops=arrow)
        axes.annotate(f"{strength:.2f}", tuple(end), (7, 7), textcoords="offset points", fontsize=9, path_effects=HALO)


def density(
    forecast: Forecast, now: np.ndarray, colours: np.ndarray, bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Points (H, W, 2) and their RGBA: where each person may pass, by the paths' probabilities."""
    cell = np.ptp(bounds, axis=0).max() / 420
    x, y = (np.arange(low, high, cell) for low, high in bounds.T)
    ink, cover = np.zeros((len(y), len(x), 3), np.float32), np.zeros((len(y), len(x)), np.float32)
    share = np.linspace(0, 1, 2 * forecast.best.shape[1] + 1)[1:]
    for start, paths, chance, tint in zip(now, forecast.paths, forecast.probabilities, colours, strict=True):
        before = np.concatenate([np.broadcast_to(start, paths[:, :1].shape), paths[:, :-1]], axis=1)
        points = np.stack([(before + paths) / 2, paths], axis=2).reshape(-1, 2)
        # A path stands for those round it, which lie further apart as time goes on.
        scatter = np.sqrt(chance @ ((paths[:, -1] - chance @ paths[:, -1]) ** 2).sum(axis=1))
        width = np.tile(np.maximum(0.08 + 0.22 * share * scatter, cell), len(paths))
        (columns, across), (rows, up) = _gaussians(x, points[:, 0], width), _gaussians(y, points[:, 1], width)
        mass = (up * (chance.repeat(len(share)) / width**0.5).astype(np.float32)) @ across.T
        strength = mass / (mass.max(initial=0) + 1e-12)
        ink[rows, columns] += strength[..., None] * tint
        cover[rows, columns] += strength
    rgba = np.dstack([ink / (cover[..., None] + 1e-12), 0.55 * (1 - np.exp(-2 * cover))])
    return np.stack(np.meshgrid(x, y), axis=-1), rgba.clip(0, 1)


def frame_in_metres(axes: Axes, bounds: np.ndarray) -> None:
    """Set the axes to show these bounds at equal scale."""
    axes.set(xlim=bounds[:, 0], ylim=bounds[:, 1], aspect="equal")
    axes.ticklabel_format(useOffset=False, style="plain")
    style_axes(axes)


def legend_handles(protocol: Protocol) -> list[Line2D | Patch]:
    return [
        Line2D([], [], color="#666666", linewidth=1.6, label="history"),
        Line2D([], [], color=colour(0), linewidth=2, label="best path"),
        Line2D([], [], color=colour(0), linewidth=0.7, label="likely paths"),
        Patch(color=colour(0), alpha=0.3, linewidth=0, label="density"),
        Line2D([], [], color=colour(0), linewidth=1, linestyle=(0, (4, 1.5)), label=region_title(protocol)),
        Line2D([], [], color=INK, linewidth=1.2, linestyle=(0, (2, 2)), label="truth"),
    ]


def _gaussians(grid: np.ndarray, centres: np.ndarray, width: np.ndarray) -> tuple[slice, np.ndarray]:
    """The part of a grid's axis that some Gaussians reach, and their values (grid points, centres) there."""
    near = slice(*np.searchsorted(grid, [(centres - 3 * width).min(), (centres + 3 * width).max()]))
    return near, np.exp(-0.5 * np.minimum(((grid[near, None] - centres) / width) ** 2, 50)).astype(np.float32)


def _shade(axes: Axes, points: np.ndarray, rgba: np.ndarray, canvas: Canvas) -> None:
    """Colour a regular grid of points."""
    low, high = points[0, 0], points[-1, -1]
    if canvas.image is not None:  # each of its pixels takes the colour of the ground that it shows
        height, width = canvas.image.shape[:2]
        pixels = np.stack(np.meshgrid(np.linspace(0, width, 600), np.linspace(0, height, 600)), axis=-1)
        ground = np.where(canvas.transform.off_ground(pixels)[..., None], np.inf, canvas.transform.to_metres(pixels))
        cells = np.moveaxis((ground - low) / (high - low) * (np.array(rgba.shape[1::-1]) - 1), -1, 0)[::-1].clip(
            -9, 1e6
        )
        rgba = np.dstack([map_coordinates(channel, cells, order=1) for channel in np.moveaxis(rgba, -1, 0)])
        low, high = pixels[0, 0], pixels[-1, -1]
    extent = (low[0], high[0], low[1], high[1])
    axes.imshow(rgba.clip(0, 1), origin="lower", extent=extent, interpolation="bilinear", zorder=1)


def _circle() -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 100)
    return np.stack([np.cos(turn), np.sin(turn)], axis=-1)

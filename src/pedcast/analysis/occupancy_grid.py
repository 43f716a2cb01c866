"""An occupancy grid round everyone in view, in the tracks' own coordinates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pedcast.errors import UserError, option
from pedcast.inference.occupancy import grid_shape
from pedcast.inference.track_forecasts import TrackForecasts, check_forecasts
from pedcast.utils.files import atomic

CELL, MARGIN = 0.25, 2.0  # metres
MAX_COLUMNS = 1000  # of a grid whose cell is not given


@dataclass(frozen=True)
class OccupancyGrid:
    occupancy: np.ndarray  # (horizon, rows, columns)
    x: np.ndarray  # (columns + 1,) the cells' edges
    y: np.ndarray  # (rows + 1,)
    seconds: np.ndarray  # (horizon,) after the forecast time


def occupancy_grid(forecasts: TrackForecasts, bounds: ArrayLike | None, cell: float | None) -> OccupancyGrid:
    """The grid over `bounds`, by default round everyone's best path, with cells of about CELL metres by default."""
    check_forecasts(forecasts)
    everyone, convert, protocol = forecasts.with_others().forecast, forecasts.transform.from_metres, forecasts.protocol
    if not len(everyone) and (bounds is None or cell is None):
        raise UserError(f"Nobody is in view, so the grid needs its {option('bounds')} and {option('cell')}.")
    around = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    if bounds is None:
        path = np.concatenate([everyone.position[:, None], everyone.best], axis=1).reshape(-1, 1, 2)
        points = convert(path + MARGIN * around).reshape(-1, 2)
        bounds = np.concatenate([np.nanmin(points, 0), np.nanmax(points, 0)])
    if cell is None:
        now = everyone.position[:, None]
        cell = float(f"{np.nanmedian(np.hypot(*(convert(now + CELL * around) - convert(now)).T)):.2g}")
        cell *= -(-max(grid_shape(bounds, cell, 0)[1:]) // MAX_COLUMNS)
    (left, bottom), rows, columns = grid_shape(bounds, cell, protocol.horizon)
    x, y = left + cell * np.arange(columns + 1), bottom + cell * np.arange(rows + 1)
    return OccupancyGrid(forecasts.occupancy(bounds, cell), x, y, protocol.step * np.arange(1, protocol.horizon + 1))


def save_occupancy(forecasts: TrackForecasts, output: Path, bounds: ArrayLike | None, cell: float | None) -> None:
    """Write the grid's arrays to an .npz file."""
    grid = occupancy_grid(forecasts, bounds, cell)
    with atomic(output) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **vars(grid))

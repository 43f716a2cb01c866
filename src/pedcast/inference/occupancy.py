"""The chance that anyone is in each cell of a grid, at each step."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.points import as_pairs
from pedcast.errors import UserError, option
from pedcast.inference.futures import Futures

GRID_SAMPLES = 1024  # futures of each person
GRID_PEOPLE = 64  # whose futures are held at a time
MAX_GRID_CELLS = 100_000_000  # over all steps


def grid_shape(bounds: ArrayLike, cell: float, horizon: int) -> tuple[np.ndarray, int, int]:
    """The low corner (2,) of a grid that covers the bounds, and its numbers of rows and columns."""
    meaning = f"{option('bounds')} are four numbers: the lowest x and y, and then the highest x and y"
    try:
        corners = np.asarray(bounds, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{meaning}, not {bounds!r:.60}.") from error
    if corners.shape != (4,) or not np.isfinite(corners).all() or (corners[2:] <= corners[:2]).any():
        raise UserError(f"{meaning}, not {bounds!r:.60}.")
    if isinstance(cell, bool) or not isinstance(cell, Real) or not 0 < float(cell) < np.inf:
        raise UserError(f"{option('cell')} is the side of a cell and must be above zero, not {cell!r:.40}.")
    columns, rows = np.maximum(np.ceil((corners[2:] - corners[:2]) / cell - 1e-9), 1).tolist()
    if columns * rows * horizon > MAX_GRID_CELLS:
        cure = f"Give a larger {option('cell')} or smaller {option('bounds')}."
        raise UserError(f"That grid has more than {MAX_GRID_CELLS:,} cells over all steps, which is the limit. {cure}")
    return corners[:2], int(rows), int(columns)


def occupancy(
    parts: Iterable[Futures], horizon: int, bounds: ArrayLike, cell: float, transform: GroundTransform
) -> np.ndarray:
    """The grids (horizon, rows, columns) for everyone in `parts`, in the coordinates that `transform` converts to."""
    low, rows, columns = grid_shape(bounds, cell, horizon)
    free = np.ones(horizon * rows * columns, np.float32)
    for futures in parts:
        column, row = np.moveaxis((transform.from_metres(as_pairs(futures.points[1:])) - low) / cell, -1, 0)
        inside = (column >= 0) & (column < columns) & (row >= 0) & (row < rows)
        (step, person, _), (_, people, samples) = inside.nonzero(), inside.shape
        place = (step * rows + row[inside].astype(int)) * columns + column[inside].astype(int)
        key, count = np.unique(place * people + person, return_counts=True)
        place, person = np.divmod(key, people)
        chance = count / samples * futures.in_view[1 + place // (rows * columns), person]
        np.multiply.at(free, place, (1 - chance).astype(np.float32))
    return 1 - free.reshape(horizon, rows, columns)

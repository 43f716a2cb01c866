"""A site's walls as line segments in metres, and the search for those near a point. It needs only NumPy.

Here and in the modules that use walls, a point is the complex number x + iy, which is quicker than a pair.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.points import as_complex, checked_points

PIECE = 3.0  # metres of a segment, at most, that open together as an exit
MAX_CELLS = 2**18  # in a search grid; a larger site gets larger cells
MAX_PIECES = 2**15  # cell widths of wall in a search grid, likewise


def expand(start: np.ndarray, count: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs (i, start[i] + j) for each j below count[i]."""
    owner = np.arange(len(count)).repeat(count)
    return owner, np.arange(len(owner)) + (start + count - count.cumsum())[owner]


@dataclass(frozen=True, eq=False)
class Walls:
    """The edges of a site's walkable area. Get them from `read_walls`.

    A wall stops only those who come from its walkable side, so someone who is tracked inside one can walk out.

    Args:
        segments: (S, 2, 2) the start and the end of each edge in metres, with the walkable side on its left. Together
            they form closed outlines.
        open_from: For each piece of the segments, up to 3 m long, the time in seconds from which tracks have shown it
            to be an exit, or infinity. Paths may leave through an exit. None if there are no exits.

    Example:
        >>> import shapely
        >>> from pedcast import read_walls
        >>> walls = read_walls(shapely.box(0, 0, 10, 4))
        >>> walls.segments.shape, walls.walkable([[5, 2], [5, 5]]).tolist()
        ((4, 2, 2), [True, False])
    """

    segments: np.ndarray = field(repr=False)
    open_from: np.ndarray | None = field(default=None, repr=False)

    @cached_property
    def start(self) -> np.ndarray:
        """(S,) where each segment starts, as x + iy."""
        return as_complex(self.segments[:, 0])

    @cached_property
    def length(self) -> np.ndarray:
        """(S,) metres."""
        return np.abs(as_complex(self.segments[:, 1]) - self.start)

    @cached_property
    def direction(self) -> np.ndarray:
        """(S,) a unit vector along each segment, as x + iy."""
        return (as_complex(self.segments[:, 1]) - self.start) / self.length

    @cached_property
    def cornered(self) -> np.ndarray:
        """(S, 2) True where a segment's start, or its end, is an inside corner of 45° or more."""
        order = self.start.argsort()
        following = order[self.start[order].searchsorted(as_complex(self.segments[:, 1])).clip(max=len(order) - 1)]
        corners = np.zeros((len(order), 2), bool)
        corners[following, 0] = corners[:, 1] = np.angle(self.direction[following] / self.direction) >= math.pi / 4
        return corners

    @cached_property
    def enclosed(self) -> bool:
        """True if the outlines bound the walkable area, and False if they are obstacles in open ground."""
        return bool((((self.start - self.start[0]).conj() * self.direction).imag * self.length).sum() > 0)

    @cached_property
    def pieces(self) -> np.ndarray:
        """(S,) the number of equal pieces in each segment."""
        return np.ceil(self.length / PIECE).clip(max=100).astype(int)

    @cached_property
    def _grids(self) -> dict[float, "_Grid"]:
        return {}

    def piece(self, segment: np.ndarray, along: np.ndarray) -> np.ndarray:
        """The number of the piece that lies `along` metres from the start of each `segment`."""
        count = self.pieces[segment]
        return (
            self.pieces.cumsum()[segment]
            - count
            + (along / self.length[segment] * count).astype(int).clip(0, count - 1)
        )

    def known_at(self, time: float) -> "Walls":
        """The walls with only the exits that were known at a time in seconds."""
        if self.open_from is None or not ((self.open_from >= time) & (self.open_from < np.inf)).any():
            return self
        earlier = replace(self, open_from=np.where(self.open_from < time, self.open_from, np.inf))
        vars(earlier)["_grids"] = self._grids  # they are slow to build, and the segments are the same
        return earlier

    def local(self, points: np.ndarray, segment: np.ndarray) -> np.ndarray:
        """Complex `points` in each one's `segment`'s frame: metres along it, plus i times metres to its left."""
        return (points - self.start[segment]) * self.direction[segment].conj()

    def near(self, points: np.ndarray, reach: float) -> tuple[np.ndarray, np.ndarray]:
        """(row, segment) for every segment within `reach` metres of the complex `points` (N,), and a few more.

        The first search at each reach builds a grid, so callers keep to a few values.
        """
        if reach not in self._grids:
            self._grids[reach] = _Grid(self, reach)
        return self._grids[reach].search(points)

    def walkable(self, xy: ArrayLike) -> np.ndarray:
        """Mask (N,) of the points `xy` (N, 2), in metres, that lie in the walkable area."""
        start, end = self.start - self.start[0], as_complex(self.segments[:, 1]) - self.start[0]
        # The outlines wind once round an enclosed area, or once backwards round each obstacle in open ground.
        points = as_complex(checked_points(xy))
        turns = [np.angle((end - at) * (start - at).conj()).sum() for at in points.ravel() - self.start[0]]
        return np.round(np.reshape(turns, points.shape) / math.tau) == self.enclosed


class _Grid:
    """Square cells, each with the segments that lie within reach of any point in it."""

    def __init__(self, walls: Walls, reach: float) -> None:
        corners = walls.segments.reshape(-1, 2)
        low, span = corners.min(0), np.ptp(corners, axis=0)
        self.cell = max(reach / 2, span.max() / math.sqrt(MAX_CELLS), walls.length.sum() / MAX_PIECES)
        rings = math.ceil(reach / self.cell) + 1
        border = rings + 1  # the outermost cells stay empty, and stand for everywhere beyond
        self.origin = complex(*(low - (border + 0.5) * self.cell))
        self.side = int(span.max() // self.cell) + 2 * border + 3

        pieces = np.ceil(walls.length / self.cell).astype(int)
        segment, piece = expand(0 * pieces, pieces)
        along = (piece + 0.5) * (walls.length / pieces)[segment]
        offsets = np.arange(-rings, rings + 1)
        block = (offsets[:, None] * self.side + offsets).ravel()
        cells = self._cells(walls.start[segment] + along * walls.direction[segment])[:, None] + block
        cell, segment = np.divmod(np.unique(cells * len(pieces) + segment[:, None]), len(pieces))
        centre = walls.local(
            self.origin + (cell // self.side + 1j * (cell % self.side) + 0.5 + 0.5j) * self.cell, segment
        )
        close = np.abs(centre - centre.real.clip(0, walls.length[segment])) <= reach + self.cell * math.sqrt(0.5)
        self.segment, self.count = segment[close], np.bincount(cell[close], minlength=self.side**2)
        self.first, self.occupied = self.count.cumsum() - self.count, self.count > 0

    def _cells(self, points: np.ndarray) -> np.ndarray:
        at = (points - self.origin).view(np.float64) * (1 / self.cell)
        # fmax and fmin also send NaN to an empty cell.
        whole = np.fmin(np.fmax(at, 0, out=at), self.side - 1, out=at).astype(np.intp)
        return whole[::2] * self.side + whole[1::2]

    def search(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cell = self._cells(points)
        rows = self.occupied[cell].nonzero()[0]
        row, entry = expand(self.first[cell[rows]], self.count[cell[rows]])
        return rows[row], self.segment[entry]

"""Site memory: how people walked on from a similar position and velocity in the same place.

The memory is a log of positions in the order in which they became known, so "what had happened by then" is a prefix of
it, and a live stream and a finished file give the same answers. The search is exact within the newest CAPACITY rows.
"""

import bisect

import numpy as np
from scipy.spatial import KDTree

from pedcast.protocol import HORIZON
from pedcast.tracks.resample import TOLERANCE, Grid

RECALLED = 12  # walks recalled for each person, each from a different track
CANDIDATES = 40  # nearest moments that they are picked from
VELOCITY_WEIGHT = 6.0  # a difference of one metre per step counts as this many metres of distance
REACH = 4.0  # in that measure, anything further is no match
LEAD = 3  # steps that must follow a moment before it is worth recalling
CAPACITY = 65_536  # rows; about 2,000 crossings of a square
BLOCK = 1024  # the large index is rebuilt when this many rows have arrived; a small one covers the rest

ROW = np.dtype(
    [("xy", "f8", 2), ("ready", "f8"), ("step", "i8"), ("track", "i8"), ("previous", "i8"), ("next", "i8")], align=True
)
NONE = -1


def _key(position: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    return np.concatenate([position, VELOCITY_WEIGHT * velocity], axis=1)


class Site:
    """The memory of one place. Rows are numbered from the first ever added, also once the oldest are forgotten."""

    def __init__(self) -> None:
        self._log = np.empty(0, ROW)
        self._forgotten = 0
        self._tips: dict[int, int] = {}  # each person's newest row
        self._sealed: tuple[int, KDTree, np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self._log)

    def extend(self, grid: Grid, after: float = -np.inf) -> "Site":
        """Add the grid's positions that became known later than `after`, which must not precede those already here."""
        new = np.flatnonzero(np.isfinite(grid.ready) & (grid.ready > after))
        order = np.lexsort((grid.step[new], grid.xy[new, 1], grid.xy[new, 0], grid.ready[new]))
        number = np.empty(len(new), np.int64)
        number[order] = self._forgotten + len(self._log) + np.arange(len(new))
        rows = np.empty(len(new), ROW)
        rows["xy"], rows["ready"], rows["step"] = grid.xy[new], grid.ready[new], grid.step[new]
        rows["previous"], rows["next"], rows["track"] = np.roll(number, 1), NONE, number

        opens = np.diff(grid.track[new], prepend=-1) != 0
        starts, ends = np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
        people = grid.person[new[starts]].tolist()
        tip = np.array([self._tips.get(person, NONE) for person in people], np.int64)
        joins = tip >= self._forgotten
        joins[joins] = self._read("step", tip[joins]) == rows["step"][starts[joins]] - 1
        rows["previous"][starts] = np.where(joins, tip, NONE)
        rows["track"][starts[joins]] = self._read("track", tip[joins])
        rows["track"] = rows["track"][starts][np.cumsum(opens) - 1]
        self._tips.update(zip(people, number[ends].tolist(), strict=True))

        # Joining as bytes is many times quicker than joining records.
        self._log = np.concatenate([self._log.view(np.uint8), rows[order].view(np.uint8)]).view(ROW)
        linked = rows["previous"] != NONE
        self._log["next"][rows["previous"][linked] - self._forgotten] = number[linked]
        return self

    def forget(self) -> "Site":
        """Drop the rows that no look-up at or after the newest row can reach."""
        oldest = self._span(np.inf)[0]
        if oldest > self._forgotten:
            self._log, self._forgotten = self._log[oldest - self._forgotten :].copy(), oldest
            self._tips = {person: row for person, row in self._tips.items() if row >= oldest}
        return self

    def recall(self, position: np.ndarray, velocity: np.ndarray, now: float = np.inf) -> np.ndarray:
        """Walks (N, RECALLED, HORIZON + 2, 2) as far as they were known at `now`, measured from each position.

        Position and velocity are (N, 2), in metres and metres per step. Each walk starts a step before its match.
        """
        walks = np.full((len(position), RECALLED, HORIZON + 2, 2), np.nan, np.float32)
        oldest, sealed, end = self._span(now)
        if self._sealed is None or self._sealed[0] != sealed:
            self._sealed = (sealed, *self._index(oldest, oldest, sealed))
        distances, starts = [], []
        for tree, start in (self._sealed[1:], self._index(oldest, sealed, end)):
            distance, found = tree.query(_key(position, velocity), CANDIDATES, distance_upper_bound=REACH)
            distances.append(distance)
            starts.append(np.append(start, NONE)[found])
        closest = np.hstack(distances).argsort(axis=1, kind="stable")[:, :CANDIDATES]
        candidates = np.take_along_axis(np.hstack(starts), closest, axis=1)
        if (candidates == NONE).all():
            return walks

        track = np.where(candidates == NONE, NONE, self._read("track", candidates))
        repeated = np.tril(track[:, :, None] == track[:, None, :], -1).any(axis=2)
        best = repeated.argsort(axis=1, kind="stable")[:, :RECALLED]
        chain = [np.take_along_axis(np.where(repeated, NONE, candidates), best, axis=1)]
        for _ in range(HORIZON + 1):
            following = self._read("next", chain[-1])
            chain.append(np.where((chain[-1] != NONE) & (following < end), following, NONE))
        rows = np.stack(chain, axis=-1)
        np.copyto(walks, self._read("xy", rows) - position[:, None, None], where=(rows != NONE)[..., None])
        return walks

    def _read(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A field of some rows. NONE and forgotten rows read as the oldest, for the caller to mask."""
        return self._log[name][np.maximum(rows - self._forgotten, 0)]

    def _span(self, now: float) -> tuple[int, int, int]:
        """The oldest row in reach at `now`, the end of the large index, and the end of what was known."""
        end = self._forgotten + bisect.bisect_right(self._log["ready"], now + TOLERANCE)
        sealed = end - end % BLOCK
        return max(sealed - CAPACITY, 0), sealed, end

    def _index(self, oldest: int, begin: int, end: int) -> tuple[KDTree, np.ndarray]:
        """An index of the moments whose LEAD ends in rows begin to end, and the row at which each one's walk starts."""
        start = match = np.arange(begin, end)
        for _ in range(LEAD + 1):
            previous = self._read("previous", start)
            match, start = start[previous >= oldest], previous[previous >= oldest]
        position = self._read("xy", match)
        velocity = position - self._read("xy", start)
        # One person standing would otherwise fill everyone's candidates.
        kept = (np.hypot(*velocity.T) > 0.083) | (self._read("step", match) % 8 == 0)
        return KDTree(_key(position[kept], velocity[kept]), balanced_tree=False, compact_nodes=False), start[kept]

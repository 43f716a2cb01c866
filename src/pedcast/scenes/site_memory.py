"""Site memory: how people walked on from a similar position and velocity in the same place.

The memory is a log of positions in the order in which they became known, so "what had happened by then" is a prefix of
it, and a live stream and a finished file give the same answers. The search is exact within the newest CAPACITY rows.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from pedcast.data.limits import LARGEST_MAX_GAP
from pedcast.data.points import as_complex
from pedcast.data.resample import TOLERANCE, Grid, Samples
from pedcast.protocol import Protocol

RECALLED = 12  # walks recalled for each person, each from a different track
CANDIDATES = 40  # nearest indexed positions that they are picked from
VELOCITY_WEIGHT = 2.4  # a difference of 1 m/s counts as this many metres of distance
REACH = 4.0  # in that measure, anything further is no match
LEAD = 1.2  # seconds that must follow a position before it is worth recalling
STANDING, STANDING_EVERY = 0.2075, 3.2  # m/s, below which a position is indexed only once in so many seconds
CAPACITY = 65_536  # rows; about 2,000 crossings of a square
# A large index is rebuilt when BLOCK rows have arrived, and a small one at each SLICE. The rest are searched directly.
BLOCK, SLICE = 4096, 256
AT_ONCE = 1024  # people looked up together

ROW = np.dtype(
    [
        *[("xy", "c16"), ("ready", "f8"), ("step", "i8"), ("track", "i8"), ("previous", "i8"), ("next", "i8")],
        # The position LEAD seconds back, which this row makes worth recalling, and the row at which its walk starts.
        *[("key", "V32"), ("start", "i8")],
    ],
    align=True,
)
LINKS, VECTORS = ("step", "track", "previous", "next", "start"), {"xy": 2, "key": 4}  # the fields that are stored
NONE = -1


def _oldest(end: int) -> int:
    """The oldest row in reach when the rows before `end` are known."""
    return max(end - end % BLOCK - CAPACITY, 0)


class SiteMemory:
    """How people walked in one place. Get one from `site_memory`.

    Args:
        protocol: That of the model which will use it.
        forgotten: The number of rows that came before the first that will be added. Rows keep their numbers, counted
            from the first ever, also once the oldest have been dropped.

    Example:
        >>> from pedcast import site_memory
        >>> len(site_memory("walk.csv", until=10)) < len(site_memory("walk.csv"))
        True
    """

    def __init__(self, protocol: Protocol, forgotten: int = 0) -> None:
        self._log = self._buffer = np.empty(0, ROW)  # the buffer starts with the log, and has space for it to grow
        self.protocol, self._forgotten = protocol, forgotten
        self._newest_rows: dict[int, int] = {}  # each person's newest row
        self._indexes: dict[int, tuple[int, KDTree, np.ndarray]] = {}

    def __len__(self) -> int:
        return len(self._log)

    def extend(self, grid: Grid, after: float = -np.inf) -> "SiteMemory":
        """Add the grid's positions that became known later than `after`, which must not precede those already here."""
        new = np.flatnonzero(np.isfinite(grid.ready) & (grid.ready > after))
        order = np.lexsort((grid.xy[new, 1], grid.xy[new, 0], grid.step[new], grid.ready[new]))
        number = np.empty(len(new), np.int64)
        number[order] = self._forgotten + len(self._log) + np.arange(len(new))
        rows = np.empty(len(new), ROW)
        rows["xy"], rows["ready"], rows["step"] = as_complex(grid.xy[new]), grid.ready[new], grid.step[new]
        rows["previous"], rows["next"], rows["track"] = np.roll(number, 1), NONE, number

        opens = np.diff(grid.track[new], prepend=-1) != 0
        starts, ends = np.flatnonzero(opens), np.flatnonzero(np.roll(opens, -1))
        people = grid.person[new[starts]].tolist()
        newest = np.array([self._newest_rows.get(person, NONE) for person in people], np.int64)
        joins = (newest >= self._forgotten) & ~grid.jumped[new[starts]]
        joins[joins] = self._read("step", newest[joins]) == rows["step"][starts[joins]] - 1
        rows["previous"][starts] = np.where(joins, newest, NONE)
        rows["track"][starts[joins]] = self._read("track", newest[joins])
        rows["track"] = rows["track"][starts][np.cumsum(opens) - 1]
        self._newest_rows.update(zip(people, number[ends].tolist(), strict=True))

        old = len(self._log)
        if old + len(rows) > len(self._buffer):
            self._buffer = np.zeros(2 * old + len(rows), ROW)
            self._buffer[:old].view(np.uint8)[:] = self._log.view(np.uint8)  # as bytes, which is many times quicker
        self._log = self._buffer[: old + len(rows)]
        rows.take(order, out=self._log[old:])
        linked = rows["previous"] != NONE
        self._log["next"][rows["previous"][linked] - self._forgotten] = number[linked]
        self._set_keys(old)
        return self

    def forget(self, before: float = np.inf) -> "SiteMemory":
        """Drop the rows that no look-up at the time `before` or later can reach."""
        oldest = _oldest(self._forgotten + int(self._log["ready"].searchsorted(before, side="right")))
        if oldest > self._forgotten:
            gone, self._forgotten = oldest - self._forgotten, oldest
            self._log, self._buffer = self._log[gone:], self._buffer[gone:]
            self._newest_rows = {person: row for person, row in self._newest_rows.items() if row >= oldest}
        return self

    def arrays(self) -> dict[str, np.ndarray]:
        """The memory as plain arrays to store. Times are left out, but for each position's step."""
        log = self._log
        numbers = {name: log[name].copy() for name in LINKS} | {"forgotten": np.array(self._forgotten)}
        return numbers | {name: log[name].copy().view(float).reshape(len(log), size) for name, size in VECTORS.items()}

    @staticmethod
    def from_arrays(protocol: Protocol, arrays: dict[str, np.ndarray]) -> "SiteMemory":
        """The memory that gave these `arrays` under this `protocol`, with all of it known before any time."""
        memory = SiteMemory(protocol, int(arrays["forgotten"]))
        memory._log = memory._buffer = log = np.zeros(len(arrays["xy"]), ROW)
        for name in LINKS:
            log[name] = arrays[name]
        for name in VECTORS:
            log[name] = np.ascontiguousarray(arrays[name]).view(ROW[name])[:, 0]
        log["ready"] = -np.inf
        return memory

    def recordings(self) -> list[Samples]:
        """The remembered positions, apart for each clock. Their times count from that clock's first sample."""
        time = self._log["step"] * self.protocol.step
        # A position can be known a gap's length late, but only a new clock goes further back than that.
        starts = np.flatnonzero(np.diff(time) < -2 * LARGEST_MAX_GAP) + 1
        columns = (np.split(x, starts) for x in (self._log["track"], time, self.arrays()["xy"]))
        return [Samples.sorted(*part) for part in zip(*columns, strict=True)]

    def for_new_clock(self) -> "SiteMemory":
        """A copy to which tracks on another clock, and with other ids, can be added."""
        return SiteMemory.from_arrays(self.protocol, self.arrays())

    def recall(self, position: np.ndarray, velocity: np.ndarray, now: ArrayLike = np.inf) -> np.ndarray:
        """Walks (N, RECALLED, horizon + 2, 2) as far as they were known at `now`, measured from each position.

        Position and velocity are (N, 2), in metres and metres per step, and `now` is one time or one for each.
        Each walk starts a step before its match.
        """
        walks = np.full((len(position), RECALLED, self.protocol.horizon + 2), complex(np.nan, np.nan), np.complex64)
        known = self._log["ready"].searchsorted(np.add(now, TOLERANCE), side="right")
        end, position = np.broadcast_to(self._forgotten + known, len(position)), as_complex(position)
        keys, changes = self._key(position, as_complex(velocity)), np.flatnonzero(np.diff(end // SLICE)) + 1
        edges = sorted({*changes, *range(0, len(end), AT_ONCE), len(end)}) if len(self._log) else []
        for part in (slice(*pair) for pair in pairwise(edges)):
            rows = self._follow(self._nearest(keys[part], end[part]), end[part])
            np.copyto(walks[part], self._read("xy", rows) - position[part, None, None], where=rows != NONE)
        return walks[..., None].view(np.float32)

    def _key(self, position: np.ndarray, velocity: np.ndarray) -> np.ndarray:
        """Points (N, 4) to search by, from complex positions and moves per step."""
        return np.stack([position, round(VELOCITY_WEIGHT / self.protocol.step, 9) * velocity], axis=1).view(float)

    def _steps(self, seconds: float) -> int:
        return max(round(seconds / self.protocol.step), 1)

    def _nearest(self, keys: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The first rows (N, CANDIDATES) of the closest matches' walks. The ends must all lie in one slice."""
        last = int(end.max())
        oldest, block, tail = _oldest(last), last - last % BLOCK, last - last % SLICE
        distances, starts = [], []
        for size, first, stop in ((BLOCK, oldest, block), (SLICE, block, tail)):
            if (index := self._indexes.get(size)) is None or index[0] != stop:
                _, points, start = self._indexed_rows(oldest, first, stop)
                index = self._indexes[size] = stop, KDTree(points, 48, False, balanced_tree=False), start
            distance, found = index[1].query(keys, CANDIDATES, distance_upper_bound=REACH)
            distances.append(distance)
            starts.append(index[2][found])
        row, points, start = self._indexed_rows(oldest, tail, last)
        distance = cdist(keys, points)
        distance[(distance >= REACH) | (row >= end[:, None])] = np.inf
        distances.append(distance)
        starts.append(np.broadcast_to(start[:-1], distance.shape))
        # Places that the large index left empty come first among the infinite distances, and hold NONE.
        closest = np.hstack(distances).argsort(axis=1, kind="stable")[:, :CANDIDATES]
        return np.take_along_axis(np.hstack(starts), closest, axis=1)

    def _follow(self, candidates: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The rows (N, RECALLED, horizon + 2) of the first candidate from each track, up to each end."""
        track = np.where(candidates == NONE, NONE, self._read("track", candidates)).astype(np.int32)
        repeated = (track[:, :, None] == track[:, None, :]).argmax(axis=2) < np.arange(CANDIDATES)
        best = repeated.argsort(axis=1, kind="stable")[:, :RECALLED]
        chain = [np.take_along_axis(np.where(repeated, NONE, candidates), best, axis=1)]
        for _ in range(self.protocol.horizon + 1):
            following = self._read("next", chain[-1])
            chain.append(np.where((chain[-1] != NONE) & (following < end[:, None]), following, NONE))
        return np.stack(chain, axis=-1)

    def _read(self, name: str, rows: np.ndarray) -> np.ndarray:
        """A field of some rows. NONE and forgotten rows read as the oldest, for the caller to mask."""
        return self._log[name][np.maximum(rows - self._forgotten, 0)]

    def _set_keys(self, first: int) -> None:
        """Fill in the key and the start of the log's rows from `first` on."""
        new = self._log[first:]
        match = start = new["previous"]
        for _ in range(min(self._steps(LEAD), self.protocol.horizon)):
            match, start = start, np.where(start >= self._forgotten, self._read("previous", start), NONE)
        position = self._read("xy", match)
        velocity = position - self._read("xy", start)
        # One person standing would otherwise fill everyone's candidates.
        kept = abs(velocity) > round(STANDING * self.protocol.step, 9)
        kept |= self._read("step", match) % self._steps(STANDING_EVERY) == 0
        new["key"], new["start"] = self._key(position, velocity).view("V32")[:, 0], np.where(kept, start, NONE)

    def _indexed_rows(self, oldest: int, begin: int, end: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Those of the rows from begin to end that can be matched, their keys, and their starts followed by NONE."""
        rows = self._log[begin - self._forgotten : end - self._forgotten]
        kept = np.flatnonzero(rows["start"] >= oldest)
        return begin + kept, rows["key"][kept].view(float).reshape(-1, 4), np.append(rows["start"][kept], NONE)

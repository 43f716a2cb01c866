"""Finding where an area's outline is the edge of the view, or a doorway, and not a wall.

A piece of the outermost edge becomes an exit once several tracks have ended on their way into it, if most of the
walking towards it ends that way. The second test keeps a real wall closed however often a tracker loses people.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import ConvexHull

from pedcast.data.points import as_complex
from pedcast.data.resample import MAX_GAP, TOLERANCE, Samples
from pedcast.data.wall_crossings import first_crossings
from pedcast.data.walls import Walls

APPROACH = 3.0  # metres from the outline within which someone is on their way into it
WALKING = 0.3  # m/s
SPAN = 1.0  # seconds over which a velocity is taken, or as many more as the samples need
LEAVERS = 3
METRES_PER_LEAVER = 2 * APPROACH  # of walking towards a piece, at most
LOOK_BACK = SPAN + 2 * MAX_GAP  # seconds before a batch of samples that bear on it
SAMPLES_AT_ONCE = 100_000


def with_exits(walls: Walls, samples: Samples) -> Walls:
    """The walls with the exits that a recording shows, each open from the time at which it became known."""
    return ExitFinder(walls).add(samples, -np.inf, samples.time.max())


class ExitFinder:
    """Follows a recording in batches that advance in time. How it is cut into batches changes nothing."""

    def __init__(self, walls: Walls) -> None:
        self.walls, self._outermost = replace(walls, open_from=None), _outermost(walls)
        self._outline = Walls(walls.segments[self._outermost])
        self._metres, self._leavers = np.zeros((2, walls.pieces.sum()))

    def add(self, samples: Samples, after: float, until: float) -> Walls:
        """Count what became known between two times, from samples that start LOOK_BACK earlier. Returns the walls."""
        if not len(self._outermost) or not len(samples.time):
            return self.walls
        time = samples.time
        since = np.diff(time, prepend=-np.inf)
        continues = (since <= MAX_GAP + TOLERANCE) & (np.diff(samples.person, prepend=-1) == 0)
        # A sample counts once it is known whether another follows.
        known = time + MAX_GAP + TOLERANCE
        rows = np.flatnonzero(continues & (known >= after) & (known < until))
        rows, piece, speed = self._approaches(samples, np.cumsum(np.where(continues, since, 1e3)), rows)
        metres, last = speed * since[rows], ~np.append(continues[1:], False)[rows]
        for one in np.unique(piece):
            own = np.flatnonzero(piece == one)
            own = own[np.lexsort((last[own], time[rows[own]]))]
            walked, left = self._metres[one] + metres[own].cumsum(), self._leavers[one] + last[own].cumsum()
            self._metres[one], self._leavers[one] = walked[-1], left[-1]
            if (shown := (left >= LEAVERS) & (walked <= METRES_PER_LEAVER * left)).any():
                self._open(one, known[rows[own[shown.argmax()]]])
        return self.walls

    def _approaches(self, samples: Samples, elapsed: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """Those of the rows that head for the outline within 45° of square on, with its piece and their speed."""
        points, found = as_complex(samples.xy), []
        for part in np.array_split(rows, len(rows) // SAMPLES_AT_ONCE + 1):
            earlier = np.maximum(elapsed.searchsorted(elapsed[part] - SPAN + TOLERANCE, side="right") - 1, 0)
            seconds = elapsed[part] - elapsed[earlier]
            velocity = (points[part] - points[earlier]) / seconds
            walking = (np.abs(velocity) > WALKING) & (seconds >= SPAN - TOLERANCE) & (seconds <= SPAN + MAX_GAP)
            part, velocity = part[walking], velocity[walking]
            ahead = points[part] + APPROACH * velocity / np.abs(velocity)
            hit = first_crossings(self._outline, np.stack([points[part], ahead], axis=1))
            impact = velocity[hit.row] * self._outline.direction[hit.segment].conj()
            hit = hit.take(-impact.imag > np.abs(impact.real))
            piece = self.walls.piece(self._outermost[hit.segment], hit.along)
            found.append((part[hit.row], piece, np.abs(velocity[hit.row])))
        return tuple(map(np.concatenate, zip(*found, strict=True)))

    def _open(self, piece: int, time: float) -> None:
        open_from = np.full(len(self._metres), np.inf) if self.walls.open_from is None else self.walls.open_from.copy()
        if time < open_from[piece]:
            open_from[piece] = time
            self.walls = replace(self.walls, open_from=open_from)


def _outermost(walls: Walls) -> np.ndarray:
    """The segments on the convex hull of an enclosed area. Obstacles in open ground have none."""
    if not walls.enclosed:
        return np.empty(0, int)
    segments = walls.segments - walls.segments[0, 0]
    faces = ConvexHull(segments[:, 0]).equations
    # The hull's face that points as a segment's outer side does is the only one that the segment can lie on.
    bearing, outward = np.arctan2(faces[:, 1], faces[:, 0]), np.angle(-1j * walls.direction)
    order = bearing.argsort()
    beside = faces[order[(bearing[order].searchsorted(outward) - [[0], [1]]) % len(order)]]
    depth = -(np.einsum("nsc,sec->nse", beside[..., :2], segments) + beside[..., 2:])
    return np.flatnonzero(depth.max(2).min(0) < 0.05)

"""Where paths first cross a wall. Paths here are complex (M, points), in the site's metres."""

from dataclasses import dataclass

import numpy as np

from pedcast.data.walls import Walls

NEAR = 0.5  # metres from the middle of an ordinary move to its ends, at most


@dataclass(frozen=True)
class Crossings:
    """The first crossing of each path that has one. All are (C,)."""

    row: np.ndarray
    move: np.ndarray  # it lies between the path's points `move` and `move + 1`
    share: np.ndarray  # of that move, before the wall
    segment: np.ndarray
    along: np.ndarray  # metres from the segment's start

    def take(self, kept: np.ndarray) -> "Crossings":
        return Crossings(*(values[kept] for values in vars(self).values()))


def first_crossings(walls: Walls, paths: np.ndarray) -> Crossings:
    """Where each path first passes from a wall's walkable side to its other, anywhere but at an exit."""
    # The paths as one long row compute quickest. The move from one path to the next is taken out.
    points, start = paths.shape[1], paths.ravel()
    moves = np.zeros_like(start)
    np.subtract(start[1:], start[:-1], out=moves[:-1])
    moves[points - 1 :: points] = 0
    index, segment = _candidates(walls, start + 0.5 * moves, np.abs(moves))
    turn = walls.direction[segment].conj()
    before, move = (start[index] - walls.start[segment]) * turn, moves[index] * turn
    through = np.flatnonzero((before.imag >= 0) & (before.imag < -move.imag))
    index, segment, before, move = index[through], segment[through], before[through], move[through]
    share = before.imag / -move.imag
    along = before.real + share * move.real
    hits = np.flatnonzero((along >= -1e-6) & (along <= walls.length[segment] + 1e-6))
    if walls.open_from is not None:
        hits = hits[walls.open_from[walls.piece(segment[hits], along[hits])] == np.inf]
    hits = hits[np.lexsort((share[hits], index[hits]))]
    row, step = np.divmod(index, points)
    first = np.ones(len(hits), bool)
    first[1:] = row[hits[1:]] != row[hits[:-1]]
    return Crossings(row, step, share, segment, along).take(hits[first])


def _candidates(walls: Walls, middles: np.ndarray, length: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(move, segment) pairs that may meet. Long moves search further, without slowing the search for the others."""
    found, reach = [walls.near(middles, NEAR)], NEAR
    while len(longer := np.flatnonzero((length > 2 * reach) & (length < np.inf))):
        reach *= 2
        longer = longer[length[longer] <= 2 * reach]
        if len(longer):
            row, segment = walls.near(middles[longer], reach)
            found.append((longer[row], segment))
    index, segment = map(np.concatenate, zip(*found, strict=True)) if len(found) > 1 else found[0]
    return index, segment

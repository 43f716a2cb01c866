"""Keeping paths out of walls: one that meets a wall slides along it, and carries on where the wall ends."""

import numpy as np

from pedcast.data.wall_crossings import NEAR, Crossings, first_crossings
from pedcast.data.walls import Walls

MARGIN = (0.08, 0.25)  # metres; a path slides as far from a wall as its last point was, within these limits
REBOUND = 0.5  # the share of the speed into a wall that turns along it
ROUNDS = 3  # walls that one path may slide along; it stops at the next


def slide_along_walls(walls: Walls, points: np.ndarray) -> np.ndarray:
    """Complex paths (N, K, points), of which each person's share a start, changed in place so that none crosses."""
    inside, way_out = _ways_out(walls, points[:, 0, 0])
    if len(inside):
        # Someone who is tracked just inside a wall may stay there, as on a bench, but goes no deeper.
        points[inside] = _slide(walls, points[inside] + way_out[:, None, None]) - way_out[:, None, None]
    return _slide(walls, points)


def _ways_out(walls: Walls, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows of those who are less than NEAR inside a wall, and the shortest move out of it for each."""
    row, segment = walls.near(position, NEAR)
    own = walls.local(position[row], segment)
    offset = own.real.clip(0, walls.length[segment]) - own
    if not (own.imag < 0).any():
        return row[:0], own[:0]
    # At a corner two segments are equally near, and the one that is faced more squarely tells the side.
    order = np.lexsort((np.abs(offset) - 1e-6 * np.abs(own.imag), row))
    nearest = order[np.unique(row[order], return_index=True)[1]]
    nearest = nearest[(own.imag[nearest] < 0) & (np.abs(offset[nearest]) < NEAR)]
    return row[nearest], (offset[nearest] + 1e-3j) * walls.direction[segment[nearest]]


def _slide(walls: Walls, points: np.ndarray) -> np.ndarray:
    """Change the paths (..., points) in place. Each round deals with every path's first crossing."""
    paths = points.reshape(-1, points.shape[-1])
    rows, current = np.arange(len(paths)), paths
    for rounds_left in range(ROUNDS, -1, -1):
        hit = first_crossings(walls, current)
        if not len(hit.row):
            break
        rows, current = rows[hit.row], current[hit.row]
        paths[rows] = current = _along_wall(walls, current, hit) if rounds_left else _stopped(current, hit)
    return paths.reshape(points.shape)


def _along_wall(walls: Walls, paths: np.ndarray, hit: Crossings) -> np.ndarray:
    """The paths with each move into the wall turned along it, up to the wall's end. Later moves stay as they were."""
    own, length = walls.local(paths, hit.segment[:, None]), walls.length[hit.segment]
    rows, moves = np.arange(len(own)), own[:, 1:] - own[:, :-1]
    later = np.arange(moves.shape[1]) >= hit.move[:, None]
    closest = own.imag[rows, hit.move, None].clip(*MARGIN)
    pushed = np.zeros(own.shape)
    np.maximum.accumulate((closest - own.imag[:, 1:]) * later, axis=1, out=pushed[:, 1:])
    lost = np.maximum(pushed[:, 1:], 0) - np.maximum(pushed[:, :-1], 0)

    impact = moves[rows, hit.move]
    way = np.where(impact.real < 0, -1.0, 1.0)
    # A path that meets a wall at over 45° turns away from a corner that would trap it.
    room = np.minimum(np.where(walls.cornered[hit.segment].T, [hit.along, length - hit.along], np.inf), pushed[:, -1])
    way = np.where((-impact.imag > np.abs(impact.real)) & (room[0] != room[1]), np.sign(room[1] - room[0]), way)
    change = np.where(lost > 0, way[:, None] * np.hypot(moves.real, REBOUND * lost) - moves.real + 1j * lost, 0)

    along = own.real[:, 1:] + change.real.cumsum(1)
    past_the_end = np.logical_or.accumulate(later & ((along < 0) | (along > length[:, None])), axis=1)
    change[:, 1:] *= ~past_the_end[:, :-1]
    paths[:, 1:] += change.cumsum(1) * walls.direction[hit.segment, None]
    return paths


def _stopped(paths: np.ndarray, hit: Crossings) -> np.ndarray:
    rows = np.arange(len(paths))
    before, after = paths[rows, hit.move], paths[rows, hit.move + 1]
    stop = before + (after - before) * hit.share / 2
    return np.where(np.arange(paths.shape[1]) > hit.move[:, None], stop[:, None], paths)

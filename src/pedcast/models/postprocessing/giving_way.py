"""Keeping pedestrians' and cyclists' best paths out of vehicles and robots, which follow their own best paths."""

import numpy as np

from pedcast.data.kinds import CYCLIST, KINDS, PEDESTRIAN, ROBOT, VEHICLE
from pedcast.scenes.close_passes import bounding_boxes, overlapping, shortest_offset, time_first

# A footprint is all within RADIUS of a line that runs HALF_LENGTH ahead of the tracked point and as far behind it.
# It holds a car of 4.5 by 1.8 m or a robot of 0.8 by 0.7 m, with some room for the person's body.
HALF_LENGTH, RADIUS = np.zeros((2, len(KINDS)))
HALF_LENGTH[VEHICLE], RADIUS[VEHICLE] = 1.7, 1.15
HALF_LENGTH[ROBOT], RADIUS[ROBOT] = 0.1, 0.55
GIVES_WAY = np.isin(np.arange(len(KINDS)), (PEDESTRIAN, CYCLIST))
MOVING = 0.3  # m/s; below it a vehicle's motion may be the tracker's noise, and tells no heading
SIDESTEP = 0.6  # m/s at which a path leaves its course and comes back to it
ROOM = 1.0  # metres beyond a footprint within which a path is watched, since giving way may bring it closer
ROUNDS = 3  # vehicles that one person gives way to


def give_way(
    best: np.ndarray, history: np.ndarray, position: np.ndarray, window: np.ndarray, kind: np.ndarray, step: float
) -> np.ndarray:
    """Complex best paths (N, T) that keep to one side of a footprint for as long as they are level with it.

    They and the histories (N, observed) are measured from the complex positions (N,).
    """
    points, gives_way, solid = time_first(best), GIVES_WAY[kind], RADIUS[kind] > 0
    low, high = bounding_boxes(points, position, (HALF_LENGTH + RADIUS)[kind] + ROOM / 2)
    pairs = []
    for one, other in overlapping(low, high, window):
        both = np.stack([np.concatenate([one, other]), np.concatenate([other, one])])
        pairs.append(both[:, gives_way[both[0]] & solid[both[1]]])
    person, vehicle = np.concatenate(pairs, axis=1)
    apart, steps = position[person] - position[vehicle], np.arange(len(points))
    offset = points[:, person] - points[:, vehicle] + apart.astype(points.dtype)
    lead = np.abs(offset[1:]) - np.abs(offset[1:] - offset[:-1]) / 2
    near = (np.minimum(lead.min(0), np.abs(apart)) < (HALF_LENGTH + RADIUS)[kind[vehicle]] + ROOM).nonzero()[0]
    if not len(near):
        return best

    person, vehicle, apart = person[near], vehicle[near], apart[near]
    heading, known = _headings(points[:, vehicle], history[vehicle], step)
    # With no heading the footprint is a disc, which a person passes on the left or right of their own way.
    heading = np.where(known, heading, points[-1, person] + 1e-6 * apart + 1e-12)
    heading, half_length = heading / np.abs(heading), HALF_LENGTH[kind[vehicle]] * known
    ramp = SIDESTEP * step * np.abs(steps[1:, None] - steps)[..., None]
    for _ in range(ROUNDS):
        own = (points[:, person] - points[:, vehicle] + apart) * heading.conj()
        beyond = own - np.minimum(np.maximum(own.real, -half_length), half_length)
        # Someone who is closer already, as when getting in, only comes no closer.
        radius = np.minimum(RADIUS[kind[vehicle]], np.abs(beyond[0]))
        inside = np.abs(shortest_offset(beyond[:-1], beyond[1:] - beyond[:-1])) < radius - 0.02
        if not len(met := np.flatnonzero(inside.any(0))):
            break
        entry = inside.argmax(0)
        met = met[np.lexsort((np.abs(apart[met]), entry[met]))]
        met = met[np.unique(person[met], return_index=True)[1]]  # each person's first
        along, across, radius = beyond.real[:, met], beyond.imag[:, met], radius[met]
        side = np.where(beyond.imag[entry[met], met] < 0, -1, 1)
        level = (np.minimum(along[:-1], along[1:]) < radius) & (np.maximum(along[:-1], along[1:]) > -radius)
        level &= steps[:-1, None] >= entry[met]
        ends = np.zeros(along.shape, bool)
        ends[1:] = level
        ends[:-1] |= level
        push = (np.maximum(radius - side * across, 0) * ends - ramp).max(1)
        points[1:, person[met]] += 1j * side * push * heading[1:, met]
    return np.ascontiguousarray(points[1:].T)


def _headings(points: np.ndarray, history: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The direction (T + 1, V) of each vehicle at each point, and a mask (V,) of those that have moved and have one."""
    moves, came = np.empty_like(points), -history[:, 0]
    moves[1:] = points[1:] - points[:-1]
    moves[0] = moves[1]
    known = np.abs(came) > MOVING * step * (history.shape[1] - 1)
    return np.where(np.abs(moves) > MOVING * step, moves, came), known

"""Moving road users along their routes: they step round each other, queue, keep off walls and give way.

People follow social forces as in `simulate`, and slow down behind someone as in the collision-free speed model
(Tordeux et al., 2016). Vehicles keep to their route and only change speed. Points are complex numbers x + iy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
from scipy.ndimage import distance_transform_edt

from pedcast.data.kinds import CYCLIST, PEDESTRIAN, ROBOT, VEHICLE
from pedcast.data.points import as_pairs
from pedcast.data.resample import Samples
from pedcast.tracks.synthetic.routing import SPACING, unit

TICK = 0.2  # seconds
CELL = 0.1  # metres, of the grid that holds the walls' push
LANE = 1.6  # metres to each side of a vehicle's centre that people keep out of
BONNET = 3.0  # the same, ahead and behind
BRAKING = 1.5  # m/s², in comfort
LOST = 3.0  # metres from their route at which someone, caught behind a wall, is taken out
DRIFT_SECONDS = 4.0  # for which a whim to go faster, or to one side, lasts

STATE = np.dtype(
    [
        *[("id", int), ("kind", np.int8), ("position", complex), ("velocity", complex), ("drift", complex)],
        *[("along", float), ("end", int)],  # places among all the routes' points
        *[("speed", float), ("stop", float, 2), ("caution", float), ("relaxation", float)],
    ],
    align=True,
)


@dataclass(frozen=True)
class Trip:
    kind: int
    start: float  # seconds
    route: np.ndarray  # points SPACING apart
    speed: float  # m/s, when nothing is in the way
    stop: tuple[float, float] = (0.0, 0.0)  # the seconds after its start between which it stands


def simulate_trips(
    trips: Sequence[Trip], seconds: float, rng: np.random.Generator, area: shapely.Polygon | None = None
) -> Samples:
    """Everyone's positions at each tick from time zero on. Trips may start earlier."""
    points = np.concatenate([trip.route for trip in trips])
    tangents = unit(np.concatenate([np.gradient(trip.route) for trip in trips]))
    curvature = abs(np.concatenate([np.gradient(unit(np.gradient(trip.route))) for trip in trips])) / SPACING
    waiting, starts = _initial_states(trips, tangents, rng), np.array([trip.start for trip in trips], float)
    walls = None if area is None else _WallPush(area)
    headway, restless = rng.uniform(0.5, 1.1), rng.uniform(0.03, 0.12)  # the habits of this place
    moving, rows = waiting[:0], []
    for tick in range(int(starts.min() / TICK), round(seconds / TICK)):
        now = tick * TICK
        for trip in np.flatnonzero(starts <= now):
            room = 8 if waiting["kind"][trip] == VEHICLE else 0.5
            if not (abs(moving["position"] - waiting["position"][trip]) < room).any():
                moving, starts[trip] = np.append(moving, waiting[trip]), np.inf
        if tick >= 0:
            rows.append((moving["id"].copy(), np.full(len(moving), now), moving["position"].copy()))
        if not len(moving):
            continue
        position, velocity, kind = moving["position"], moving["velocity"], moving["kind"]
        here = moving["along"].astype(int)
        soon = np.minimum(here + (abs(velocity) * moving["relaxation"] / SPACING).astype(int), moving["end"])
        whims = restless * np.sqrt(2 * TICK / DRIFT_SECONDS) * rng.standard_normal(2 * len(moving)).view(complex)
        moving["drift"] += whims - moving["drift"] * TICK / DRIFT_SECONDS
        astray = ((points[here] - position) / tangents[here]).imag
        heading = tangents[soon] * np.exp(1j * (moving["drift"].imag + np.arctan(0.15 * astray)))
        speed = moving["speed"] * (1 + moving["drift"].real)
        speed *= (now < moving["stop"][:, 0]) | (now >= moving["stop"][:, 1])
        speed = np.minimum(speed, np.sqrt(1.5 / (curvature[soon] + 1e-6)))  # riders slow down for a bend

        offset = position - position[:, None]  # from each to each other
        speed = np.minimum(speed, _free_speed(offset, heading, velocity, headway))
        push = _repulsion(offset, velocity, kind)
        if (driving := kind == VEHICLE).any():
            speed, away = _give_way(moving, offset[driving], tangents[here[driving]], heading, speed)
            push += away
        push *= np.where(speed > 0, 1, 0.3)
        if walls:
            push += walls.at(position + 0.3 * velocity)
        change = (speed * heading - velocity) / moving["relaxation"] + push
        change /= np.maximum(abs(change) / 3.5, 1)
        velocity += TICK * change
        velocity[driving] = np.maximum((velocity / tangents[here]).real, 0)[driving] * tangents[here[driving]]
        position += TICK * velocity
        moving["along"] = np.maximum(here + ((position - points[here]) / tangents[here]).real / SPACING, here)
        moving = moving[(moving["along"] < moving["end"]) & (abs(position - points[here]) < LOST)]
    person, time, position = map(np.concatenate, zip(*rows, strict=True))
    return Samples.sorted(person, time, as_pairs(position), waiting["kind"][person])


def _initial_states(trips: Sequence[Trip], tangents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    state, lengths = np.zeros(len(trips), STATE), np.array([len(trip.route) for trip in trips])
    state["id"], state["along"], state["end"] = np.arange(len(trips)), lengths.cumsum() - lengths, lengths.cumsum() - 1
    state["kind"], state["speed"] = [trip.kind for trip in trips], [trip.speed for trip in trips]
    state["position"] = [trip.route[0] for trip in trips]
    state["stop"] = [np.add(trip.stop, trip.start) for trip in trips]
    state["velocity"] = state["speed"] * tangents[state["along"].astype(int)]
    state["caution"] = rng.random(len(trips))
    state["relaxation"] = rng.uniform(0.5, 0.9, len(trips)) * np.where(np.isin(state["kind"], [CYCLIST, VEHICLE]), 2, 1)
    return state


def _free_speed(offset: np.ndarray, heading: np.ndarray, velocity: np.ndarray, headway: float) -> np.ndarray:
    """The speed (N,) that keeps a time gap to whoever is straight ahead and not coming this way."""
    seen, onward = offset * heading.conj()[:, None], (velocity * heading.conj()[:, None]).real
    in_the_way = (seen.real > 0) & (abs(seen.imag) < 0.35) & (onward > 0.1)
    return np.maximum(np.where(in_the_way, seen.real - 0.25, np.inf).min(1) / headway, 0.2)


def _repulsion(offset: np.ndarray, velocity: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """Each one's acceleration (N,) away from where the others will be when they pass closest."""
    closing = velocity - velocity[:, None]
    when = np.maximum(-(offset * closing.conj()).real / (abs(closing) ** 2 + 0.01), 0)
    miss = offset + when * closing
    distance, reach = abs(miss), np.where(kind == PEDESTRIAN, 0.22, 0.45)
    push = -(6 * np.exp(-distance / reach - when / 1.5) / (distance + 1e-9) * miss).sum(1)
    return push * np.where(kind == ROBOT, 0.1, kind != VEHICLE)


def _give_way(
    moving: np.ndarray, offset: np.ndarray, facing: np.ndarray, heading: np.ndarray, speed: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Speeds (N,) at which people wait for a gap and vehicles brake, and a push (N,) out of the vehicles' bodies.

    `offset` (V, N) leads from each vehicle, which is `facing` (V,) some way, to everyone.
    """
    driving, caution, turn = moving["kind"] == VEHICLE, moving["caution"], facing.conj()[:, None]
    ahead, aside = (offset * turn).real, (offset * turn).imag
    pace = abs(moving["velocity"][driving])[:, None] + 1e-3
    to_lane, inward = abs(aside) - LANE, -np.sign(aside) * (heading * turn).imag
    crossing = (to_lane > 0) & (inward > 0.3) & ~driving
    closing = np.maximum(inward * moving["speed"], 0.1)
    arrives, passed = (ahead - BONNET) / pace, (ahead + BONNET) / pace
    too_close = (arrives < (to_lane + 2 * LANE) / closing + 3 * caution - 0.5) & (passed > to_lane / closing - 0.7)
    # The cautious slow down early, and the others walk up to the lane and stop.
    approach = np.maximum(to_lane - 0.3 - caution, 0) / np.maximum(inward, 0.3) / passed.clip(0.1, 1 + 3 * caution)
    speed = np.minimum(speed, np.where(crossing & too_close & (pace > 1), approach, np.inf).min(0))

    courteous = (caution[driving, None] > 0.6) & crossing & (to_lane < 3) & (ahead > BONNET + pace**2 / (4 * BRAKING))
    blocked = (ahead > 1) & ((to_lane < -0.2) | courteous)
    lead = np.maximum((moving["velocity"] * turn).real, 0)
    safe = np.sqrt(lead**2 + 2 * BRAKING * np.maximum(ahead - BONNET * (1.3 + driving) - 1.5 * pace, 0))
    speed[driving] = np.minimum(speed[driving], np.where(blocked, safe, np.inf).min(1))

    scaled = ahead / BONNET + 1j * aside / LANE
    away = (4 * np.exp(-4 * (abs(scaled) - 0.7).clip(0)) * unit(scaled) / turn).sum(0)
    return speed, away * ~driving


class _WallPush:
    """The acceleration away from the nearest wall, from a grid of signed distances."""

    def __init__(self, area: shapely.Polygon) -> None:
        left, bottom, right, top = np.add(area.bounds, [-1, -1, 1, 1])
        self.corner = complex(left, bottom)
        inside = shapely.contains_xy(area, np.arange(left, right, CELL)[:, None], np.arange(bottom, top, CELL))
        distance = CELL * (distance_transform_edt(inside) - distance_transform_edt(~inside))
        along_x, along_y = np.gradient(distance)
        self.push = 12 * np.exp(-distance.clip(0) / 0.13) * unit(along_x + 1j * along_y)

    def at(self, points: np.ndarray) -> np.ndarray:
        cells = as_pairs((points - self.corner) / CELL).round().astype(int)
        return self.push.take(np.ravel_multi_index(tuple(cells.T), self.push.shape, mode="clip"))

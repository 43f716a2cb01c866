"""Simulated sites for training: buildings with walls and robots, and streets with vehicles and cyclists.

Public recordings hold few corners, doors and vehicles. These add the variety; the recordings supply the realism.
"""

from dataclasses import replace
from itertools import permutations

import numpy as np

from pedcast.data.kinds import CYCLIST, PEDESTRIAN, ROBOT, VEHICLE
from pedcast.data.resample import Samples
from pedcast.data.walls_reader import read_walls
from pedcast.tracks.synthetic.floor_plans import log_uniform, random_floor_plan
from pedcast.tracks.synthetic.route_following import Trip, simulate_trips
from pedcast.tracks.synthetic.routing import SPACING, Router, rounded_route

GROUPS = 45  # of one to three people, who pass through a site
WARM_UP = 10.0  # seconds run before time zero
ABREAST = 0.7  # metres between companions


def simulate_building(seed: int) -> Samples:
    """People, and sometimes robots, who walk between the exits of a random floor plan, with its walls."""
    rng = np.random.default_rng(seed)
    plan = random_floor_plan(rng)
    router, pairs = Router(plan.area), list(permutations(plan.exits, 2))
    popularity = rng.dirichlet(np.full(len(pairs), rng.choice([0.1, 1.0])))  # often nearly everyone goes one way
    seconds = GROUPS / log_uniform(rng, 0.2, 2.0)
    pace, stopping, robots = rng.uniform(1.1, 1.6), rng.choice([0, 0, 0.15]), rng.choice([0, 0, 0, 0.15])
    keeping_lane, trips = rng.uniform(0.35, 1.0), []
    for start in rng.uniform(-WARM_UP, seconds, GROUPS):
        (a, b), (c, d) = pairs[rng.choice(len(pairs), p=popularity)]
        lane = rng.beta(1.5, 1.5)
        entrance, leaving = a + lane * (b - a), d + np.clip(rng.normal(lane, 0.2), 0, 1) * (c - d)
        # Whoever comes along the inner wall also turns close to the corner.
        tight = router.waypoints(entrance, leaving, 0)
        inner = abs(((tight[1] - entrance) * np.conj(b - a)).real) / abs(b - a) ** 2
        width = np.clip(rng.normal(0.08 + keeping_lane * inner, 0.06), 0.08, 0.9)
        route = rounded_route(router.waypoints(entrance, leaving, width), rng.uniform(0.5, 1.1))
        if len(route) < 8:
            continue
        if rng.random() < robots:
            trips.append(Trip(ROBOT, start, route, rng.uniform(0.4, 1.2), _stop(rng, 0.3)))
        else:
            trips += _group(rng, start, route, pace, stopping, largest=1 if abs(b - a) < 1.8 else 2)
    return replace(simulate_trips(trips, seconds, rng, plan.area), walls=read_walls(plan.area))


def simulate_street(seed: int) -> Samples:
    """A street that vehicles and cyclists go along, and that people follow or cross."""
    rng = np.random.default_rng(seed)
    half, kerb, seconds = rng.uniform(20, 35), rng.uniform(2.5, 5), GROUPS / log_uniform(rng, 0.3, 0.9)
    limit, lanes = rng.uniform(3, 10), rng.choice([1, 2], p=[0.25, 0.75])
    turning = rng.choice([0, 0.3])  # the share of riders who take a side road
    trips = []
    for kind, rate in ((VEHICLE, log_uniform(rng, 0.06, 0.3)), (CYCLIST, log_uniform(rng, 0.02, 0.15))):
        for start in rng.uniform(-WARM_UP, seconds, rng.poisson(rate * seconds)):
            way = rng.choice([1, -1][:lanes])
            side = -1j * (rng.normal(1.6 * (lanes - 1), 0.15) if kind == VEHICLE else kerb - rng.uniform(0, 1.5))
            waypoints = side + np.array([-half, 0, half])
            if kind == CYCLIST:
                waypoints += 1j * rng.normal(0, 0.7, 3)
            if rng.random() < turning:
                waypoints[1:] = half / 2 + side + np.array([0, rng.choice([20j, -20j])])
            speed = limit * rng.uniform(0.75, 1.2) if kind == VEHICLE else rng.uniform(2.5, 6)
            trips.append(Trip(kind, start, rounded_route(way * waypoints, 3.0), speed, _stop(rng, 0.08)))
    for _ in range(rng.integers(3)):  # parked
        place = complex(rng.uniform(-half, half), rng.choice([1, -1]) * (kerb + rng.uniform(6, 10)))
        trips.append(Trip(VEHICLE, -WARM_UP, place + SPACING * np.arange(9), 0.0))
    crossings, pace = rng.uniform(-0.4, 0.4, 3) * half, rng.uniform(1.15, 1.45)
    for start in rng.uniform(-WARM_UP, seconds, GROUPS):
        near, far = rng.normal(rng.choice(crossings), 1.5) + rng.normal(0, 1.5, 2) + np.array([-1j, 1j]) * (kerb + 1)
        before, after = rng.uniform(5, 12, 2) * np.exp(1j * np.clip(rng.normal(np.pi / 2, 0.9, 2), 0, np.pi))
        waypoints = np.array([near - before, near, far, far + after])
        if rng.random() < 0.25:  # stays on the pavement
            waypoints = near + rng.choice([1, -1]) * np.array([-12, 0, 12]) - 1j * rng.uniform(0, 2, 3)
        route = rounded_route(waypoints if rng.random() < 0.5 else waypoints.conj(), rng.uniform(0.8, 2))
        trips += _group(rng, start, route, pace, stopping=0.05, largest=3)
    return simulate_trips(trips, seconds, rng)


SCENARIOS = {"building": simulate_building, "street": simulate_street}


def _group(
    rng: np.random.Generator, start: float, route: np.ndarray, pace: float, stopping: float, largest: int
) -> list[Trip]:
    """People abreast, who share a speed and a stop."""
    size = min(rng.choice([1, 2, 3], p=[0.75, 0.2, 0.05]), largest)
    left, speed = 1j * np.gradient(route) / SPACING, pace * np.exp(rng.normal(0, 0.13))
    stop = _stop(rng, stopping)
    return [Trip(PEDESTRIAN, start, route + left * ABREAST * (k - (size - 1) / 2), speed, stop) for k in range(size)]


def _stop(rng: np.random.Generator, chance: float) -> tuple[float, float]:
    begins = rng.uniform(2, 12)
    return begins, begins + log_uniform(rng, 2, 40) * (rng.random() < chance)

"""A simulated crowd on a plaza, for the demo and for tests.

People follow Helbing and Molnár's social forces (1995): each relaxes towards the velocity that they want and is pushed
away by the others. The push is taken at the moment of closest approach, so that people step aside early, as real ones
do. The seed lays out the doors and one bent route between each pair, so a site's past says something about its future.
"""

from itertools import combinations

import numpy as np

from pedcast.data.resample import Samples
from pedcast.errors import UserError

PLAZA = np.array([20.0, 14.0])  # metres
DOORS = 5
TICK = 0.1  # the longest integration step, in seconds
WARM_UP = 30.0  # seconds run before frame 0, so that the recording opens on a crowd already spread out
RELAXATION = 0.5  # seconds to regain the wanted velocity
PUSH = 12.0  # m/s² between two people about to be in the same place
REACH = 0.25  # metres over which the push falls by a factor of e
FORESIGHT = 1.5  # seconds over which the concern for a coming encounter does
ABREAST = 0.75  # metres between companions
ARRIVED = 1.0  # metres from a waypoint at which it counts as reached

PERSON = np.dtype(
    [
        ("id", int),
        ("group", int),  # the id of its first member; someone alone is a group of one
        ("position", float, 2),
        ("velocity", float, 2),
        ("place", float, 2),  # where they like to be, from the centre of the group
        ("route", float, (4, 2)),  # a door, two bends, another door
        ("leg", int),  # the waypoint that they are heading for
        ("speed", float),
        ("stop", float, 2),  # the seconds between which they stand
    ]
)


def simulate_crowd(seed: int, seconds: float, people: int = 12, fps: float = 2.5) -> np.ndarray:
    """Rows (frame, id, x, y) in metres, with frames 0, 1, 2... at `fps` and about `people` in view at a time."""
    if people < 1 or not (0 < seconds < np.inf and 0 < fps < np.inf):
        raise UserError(f"A simulated crowd needs positive seconds, people and fps, not {seconds}, {people} and {fps}.")
    rng = np.random.default_rng(seed)
    routes, popularity = _lay_out(rng)
    ticks = int(np.ceil(1 / (fps * TICK)))
    crowd, entered, rows = np.empty(0, PERSON), 0, []
    for frame in range(-round(WARM_UP * fps), int(np.ceil(seconds * fps))):
        now = frame / fps
        # People arrive at random, and sooner the emptier the plaza is.
        for _ in range(rng.poisson(max(people - len(crowd), 0) / fps)):
            group = _new_group(rng, rng.choice(routes, p=popularity), entered, now)
            if not (_length(crowd["position"][:, None] - group["position"]) < 1.0).any():  # the doorway is free
                crowd, entered = np.concatenate([crowd, group]), entered + len(group)
        if frame >= 0:
            rows.append(np.column_stack([np.full(len(crowd), frame), crowd["id"], crowd["position"]]))
        for _ in range(ticks):
            crowd = _advance(crowd, now, 1 / (fps * ticks), rng)
    return np.concatenate(rows)


def simulated_samples(seed: int, seconds: float, people: int, step: float) -> Samples:
    """The crowd, sampled every `step` seconds."""
    rows = simulate_crowd(seed, seconds, people, fps=1 / step)
    return Samples.sorted(rows[:, 1].astype(np.int64), rows[:, 0] * step, rows[:, 2:])


def _lay_out(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The site's routes (R, 4, 2), both ways between each pair of doors, and the share of people who take each."""
    angle = 2 * np.pi * (rng.random() + (np.arange(DOORS) + rng.uniform(-0.25, 0.25, DOORS)) / DOORS)
    ray = np.column_stack([np.cos(angle), np.sin(angle)])
    doors = PLAZA / 2 * (1 + ray / np.abs(ray).max(1, keepdims=True))
    straight = np.array([np.linspace(a, b, 4) for a, b in combinations(doors, 2)])
    bends = straight[:, 1:3] + rng.normal(0, 1.8, (len(straight), 2, 2))
    routes = np.concatenate([straight[:, :1], bends.clip(2.5, PLAZA - 2.5), straight[:, 3:]], axis=1)
    return np.concatenate([routes, routes[:, ::-1]]), rng.dirichlet(np.full(2 * len(routes), 0.7))


def _new_group(rng: np.random.Generator, route: np.ndarray, first_id: int, now: float) -> np.ndarray:
    """One to three people abreast at the start of `route`, who share their own version of it, a pace and a stop."""
    size = rng.choice([1, 2, 3], p=[0.7, 0.22, 0.08])
    group = np.zeros(size, PERSON)
    heading = _unit(route[1] - route[0])
    group["id"], group["group"], group["leg"] = first_id + np.arange(size), first_id, 1
    group["route"] = route + rng.normal(0, 0.35, route.shape)
    group["speed"] = np.clip(rng.normal(1.34 - 0.1 * (size - 1), 0.22), 0.6, 2.0)  # company slows people down
    group["place"] = np.outer(ABREAST * (np.arange(size) - (size - 1) / 2), [-heading[1], heading[0]])
    group["position"] = group["route"][:, 0] + group["place"]
    group["velocity"] = group["speed"][:, None] * heading
    # Most never stop, some pause, and a few stand for a long while.
    stay = rng.choice([0.0, 4.0, 25.0], p=[0.8, 0.13, 0.07]) * rng.uniform(0.5, 1.5)
    group["stop"] = now + rng.uniform(3, 9) + np.array([0, stay])
    return group


def _advance(crowd: np.ndarray, now: float, dt: float, rng: np.random.Generator) -> np.ndarray:
    """Move everyone by `dt` seconds, and return those who have not left."""
    position, velocity = crowd["position"], crowd["velocity"]
    together = crowd["group"][:, None] == crowd["group"]
    centre = together @ position / together.sum(1, keepdims=True)
    # Companions steer by their common centre, so they turn and leave at the same moment.
    ahead = crowd["route"][np.arange(len(crowd)), crowd["leg"]] - centre
    walking = ((now < crowd["stop"][:, 0]) | (now >= crowd["stop"][:, 1]))[:, None]
    wanted = walking * crowd["speed"][:, None] * _unit(ahead) + 0.6 * (centre + crowd["place"] - position)
    # Those who stand hold their ground, and mostly leave the avoiding to the walkers.
    velocity += dt * ((wanted - velocity) / RELAXATION + np.where(walking, 1.0, 0.2) * _repulsion(position, velocity))
    velocity += np.where(walking, 0.1, 0.02) * np.sqrt(dt) * rng.standard_normal(velocity.shape)
    velocity /= np.maximum(1, _length(velocity) / (1.3 * crowd["speed"]))[:, None]
    position += dt * velocity
    crowd["leg"] += _length(ahead) < ARRIVED
    return crowd[crowd["leg"] < crowd["route"].shape[1]]


def _repulsion(position: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Each person's acceleration (N, 2) away from where the others will be when they pass closest."""
    gap, closing = position[:, None] - position, velocity[:, None] - velocity
    when = np.maximum(0, -(gap * closing).sum(-1) / ((closing**2).sum(-1) + 0.01))
    miss = gap + when[..., None] * closing
    strength = PUSH * np.exp(-_length(miss) / REACH - when / FORESIGHT)
    return (strength[..., None] * _unit(miss)).sum(1)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.hypot(vectors[..., 0], vectors[..., 1])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (_length(vectors)[..., None] + 1e-9)

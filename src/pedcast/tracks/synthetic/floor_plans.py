"""Random floor plans: corridors with corners, branches, halls, doors and pillars. Points are complex numbers x + iy."""

from dataclasses import dataclass

import numpy as np
import shapely

from pedcast.data.points import as_pairs

WIDTHS = (1.6, 6.0)  # metres, of a corridor
LENGTHS = (4.0, 13.0)  # metres, of a straight stretch
DOOR_WIDTHS = (1.0, 2.0)


@dataclass(frozen=True)
class FloorPlan:
    area: shapely.Polygon  # where people can walk
    exits: np.ndarray  # (E, 2) the two ends of a line across each place where people enter and leave


def random_floor_plan(rng: np.random.Generator) -> FloorPlan:
    """A winding corridor with up to two branches, whose ends are the exits."""
    while True:
        plan = _sketch(rng)
        # Corridors may cross, so that a door cuts the plan in two or a pillar stands in an exit.
        if isinstance(plan.area, shapely.Polygon):
            roomy = plan.area.buffer(-0.35)
            if isinstance(roomy, shapely.Polygon) and roomy.covers(shapely.linestrings(as_pairs(plan.exits))).all():
                return plan


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _sketch(rng: np.random.Generator) -> FloorPlan:
    width = log_uniform(rng, *WIDTHS)
    main = _centre_line(rng, 0j, np.exp(2j * np.pi * rng.random()), width, bends=rng.choice([1, 1, 2, 3]))
    corridors, ends = [(main, width)], [(main[::-1], width), (main, width)]
    for _ in range(rng.choice([0, 0, 0, 1, 1, 2])):
        stretch = rng.integers(len(main) - 1)
        start, end = main[stretch : stretch + 2]
        ahead, own = (end - start) / abs(end - start), log_uniform(rng, *WIDTHS)
        # A branch goes straight on at a corner, which makes a T, or it leaves from the side.
        if stretch < len(main) - 2 and rng.random() < 0.5:
            branch = _centre_line(rng, end, ahead, own, bends=rng.choice(2))
        else:
            branch = _centre_line(rng, (start + end) / 2, ahead * rng.choice([1j, -1j]), own, bends=rng.choice(2))
        corridors.append((branch, own))
        ends.append((branch, own))
    floor = [
        shapely.LineString(as_pairs(line)).buffer(own / 2, cap_style="flat", join_style="mitre")
        for line, own in corridors
    ]
    solid = []
    ahead = (main[1] - main[0]) / abs(main[1] - main[0])
    if rng.random() < 0.35:  # a hall, with pillars
        size, centre = width + rng.uniform(2, 10, 2), main[1] + rng.normal(0, 1, 2) @ [1, 1j]
        floor.append(rectangle(centre, ahead, *size))
        for _ in range(rng.integers(4)):
            place = centre + ahead * (rng.uniform(-0.35, 0.35, 2) * size) @ np.array([1, 1j])
            solid.append(rectangle(place, ahead, *rng.uniform(0.4, 2.2, 2)))
    if rng.random() < 0.25 and width > DOOR_WIDTHS[1]:  # a wall across the corridor, with a door in it
        centre, door = main[0] + rng.uniform(0.4, 0.7) * (main[1] - main[0]), rng.uniform(*DOOR_WIDTHS)
        opening = rectangle(centre + 1j * ahead * rng.uniform(-0.5, 0.5) * (width - door), ahead, 1, door)
        solid.append(rectangle(centre, ahead, 0.3, width + 0.1).difference(opening))
    area = shapely.union_all(floor).difference(shapely.union_all(solid)).simplify(0.01)
    return FloorPlan(area, np.array([_exit(rng, line, own) for line, own in ends]))


def _centre_line(rng: np.random.Generator, start: complex, ahead: complex, width: float, bends: int) -> np.ndarray:
    """The corners (bends + 2,) of a corridor. Most are right angles."""
    angles = np.where(rng.random(bends) < 0.65, 90, rng.uniform(15, 110, bends)) * rng.choice([-1, 1], bends)
    directions = ahead * np.exp(1j * np.radians(np.append(0, angles.cumsum())))
    return start + np.append(0, (directions * (rng.uniform(*LENGTHS, bends + 1) + width / 2)).cumsum())


def _exit(rng: np.random.Generator, line: np.ndarray, width: float) -> np.ndarray:
    """A line across the corridor, short of its end: a camera's view seldom reaches the edge of the plan."""
    ahead = (line[-1] - line[-2]) / abs(line[-1] - line[-2])
    return line[-1] - ahead * rng.uniform(0.4, 2) + np.array([1j, -1j]) * ahead * (width / 2 - 0.4)


def rectangle(centre: complex, ahead: complex, length: float, width: float) -> shapely.Polygon:
    corners = np.array([1, -1, -1, 1]) * length + 1j * np.array([1, 1, -1, -1]) * width
    return shapely.Polygon(as_pairs(centre + ahead * corners / 2))

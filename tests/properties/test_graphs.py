"""The neighbour search and the OVD graph on random crowds, against every pair in turn.

A few people are searched with a distance matrix and many with a tree, so each test has crowds of both sizes.
"""

import math
from itertools import combinations, permutations

import numpy as np
import pytest
import torch

from pedcast.scenes.batch import observe
from pedcast.scenes.neighbours import MAX_FOR_MATRIX, REACH, nearest, pairs_within
from pedcast.scenes.ovd import OVDConfig, ovd_edges

crowds = pytest.mark.parametrize(
    ("seed", "people"), list(enumerate([1, 2, 9, 40, MAX_FOR_MATRIX, MAX_FOR_MATRIX + 1, 130, 200]))
)


def scatter(rng, people, metres):
    """Histories in three windows that share their ground, in map coordinates. People pause, and some never move."""
    moves = rng.normal(0, 0.3, (people, 8, 2)) * (rng.random((people, 8, 1)) < rng.choice([0, 0.5, 1], (people, 1, 1)))
    return 5e6 + rng.uniform(0, metres, (people, 1, 2)) + moves.cumsum(1), np.sort(rng.integers(0, 3, people))


@crowds
def test_the_nearest_are_the_closest_others_of_the_same_window_within_reach(seed, people):
    history, window = scatter(np.random.default_rng(seed), people, 90)
    points = history[:, -1]
    points[::7] = points[0]  # people on one spot tie, so distances are compared rather than rows
    found = nearest(torch.tensor(points), torch.tensor(window), 11).tolist()
    for one, rows in enumerate(found):
        others = {row: math.dist(points[one], points[row]) for row in range(people) if window[row] == window[one]}
        expected = sorted(distance for row, distance in others.items() if row != one and distance < REACH)[:11]
        rows, nobody = rows[: len(expected)], rows[len(expected) :]
        assert [others[row] for row in rows] == pytest.approx(expected, abs=1e-4)
        assert len({one, *rows}) == len(rows) + 1 and nobody == [people] * (11 - len(rows))


@crowds
def test_every_close_pair_is_listed_once(seed, people):
    history, window = scatter(np.random.default_rng(seed), people, 1 + people**0.5)
    paths = history.tolist()
    expected = [
        (step, one, other)
        for step in range(8)
        for one, other in combinations(range(people), 2)
        if window[one] == window[other] and math.dist(paths[one][step], paths[other][step]) <= 1.7
    ]
    found = pairs_within(torch.tensor(history), torch.tensor(window), 1.7)
    assert sorted(map(tuple, torch.stack(found, 1).tolist())) == expected


def heed(vision, path, step, point):
    """The weight that someone on `path` gives to `point` at a step."""
    if (share := math.dist(path[step], point) / vision.radius) > 1:
        return 0
    angle = 0
    for end in range(max(step, 1), 0, -1):
        if math.dist(path[end], path[end - 1]) > 0.002:
            heading = math.atan2(path[end][1] - path[end - 1][1], path[end][0] - path[end - 1][0])
            bearing = math.atan2(point[1] - path[step][1], point[0] - path[step][0])
            angle = abs((math.degrees(bearing - heading) + 180) % 360 - 180)
            break
    near = {"linear": 1 - share, "quadratic": (1 - share) ** 2, "exponential": math.exp(-2 * share)}[vision.falloff]
    fading = math.exp(-0.5 * (max(angle - vision.overlap / 2, 0) / vision.sigma) ** 2)
    return near * fading if angle <= vision.view / 2 else 0


@crowds
def test_the_ovd_graph_has_each_pair_s_weight_at_each_step_where_both_were_seen(seed, people):
    rng = np.random.default_rng(seed)
    history, window = scatter(rng, people, 1 + people**0.5)
    falloff = ("linear", "quadratic", "exponential")[seed % 3]
    vision = OVDConfig(rng.uniform(1, 3), rng.uniform(0, 120), rng.uniform(20, 60), rng.uniform(120, 360), falloff)
    seen = np.c_[rng.random((people, 7)) < 0.9, np.ones(people, bool)]
    batch = observe(torch.tensor(np.where(seen[..., None], history, np.nan)), torch.tensor(window))
    paths, expected = (batch.position[:, None] + batch.history).tolist(), np.zeros((people, people, 8))
    for one, other in permutations(range(people), 2):
        for step in np.flatnonzero(seen[one] & seen[other]) if window[one] == window[other] else ():
            expected[one, other, step] = heed(vision, paths[one], step, paths[other][step])
    edges, found = ovd_edges(batch, vision, 0.4), np.zeros_like(expected)
    observer = torch.repeat_interleave(edges.count).numpy()
    np.add.at(found, (observer, observer + edges.offset.numpy(), edges.step.numpy()), edges.weight.numpy())
    np.testing.assert_allclose(found, expected, atol=1e-4)

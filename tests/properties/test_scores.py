"""The metrics on random forecasts, against plain Python."""

import math
from itertools import pairwise
from statistics import fmean

import numpy as np
import pytest
import torch

from pedcast.evaluation.metrics import average, person_metrics
from pedcast.models.base import Prediction
from pedcast.protocol import Protocol
from pedcast.scenes.batch import observe
from pedcast.scenes.windows import Windows


def touch(one, other):
    """Whether two paths of complex points come within 0.2 m, each moving evenly between its steps."""
    for start, end in pairwise(a - b for a, b in zip(one, other, strict=True)):
        share = min(max((-start / (end - start)).real, 0), 1)
        if abs(start + share * (end - start)) < 0.2:
            return True
    return False


def plain_scores(groups, position, truth, paths, best, ellipses, radius):
    """Means over the people of `groups`, from complex points and each ellipse's (semi-axis, semi-axis, angle)."""
    values = []
    for group in groups:
        for p in group:
            errors = [[abs(a - b) for a, b in zip(path, truth[p], strict=True)] for path in paths[p]]
            misses = [b - a for a, b in zip(best[p], truth[p], strict=True)]
            inside, areas = [], []
            for miss, (a, b, angle), size in zip(misses, ellipses[p], radius, strict=True):
                own = miss * complex(math.cos(angle), -math.sin(angle))
                inside.append(math.hypot(own.real / a, own.imag / b) <= size)
                areas.append(math.pi * a * size * b * size)
            one = {"min_ade": min(map(fmean, errors)), "min_fde": min(error[-1] for error in errors)}
            one |= {"ade": fmean(map(abs, misses)), "fde": abs(misses[-1]), "miss_rate": one["min_fde"] > 0.5}
            one |= {"coverage_90": fmean(inside), "coverage_90_final": inside[-1]}
            one |= {"area_90": fmean(areas), "area_90_final": areas[-1]}
            one |= {f"error_step_{step:02}": abs(miss) for step, miss in enumerate(misses, 1)}
            for name, walk in (("collision_rate", best), ("collision_rate_truth", truth)):
                one[name] = any(touch(position[p] + walk[p], position[q] + walk[q]) for q in group if q != p)
            values.append(one)
    return {name: fmean(one[name] for one in values) for name in values[0]} | {"tracks": len(values)}


def plain_joint(groups, truth, paths, steps):
    def error(group, k):
        return fmean(abs(paths[p][k][step] - truth[p][step]) for p in group for step in steps)

    return fmean(min(error(group, k) for k in range(20)) for group in groups)


@pytest.mark.parametrize("standard", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_every_score_is_what_plain_python_gives(seed, standard):
    rng = np.random.default_rng(seed)
    sizes = rng.permutation([1, 1, 2, *rng.integers(3, 12, 3 * seed + 1)])  # the larger scenes take the tree search
    people, window = sizes.sum(), np.repeat(np.arange(len(sizes)), sizes)

    def scatter(size, *shape):
        return rng.normal(0, size, shape) + 1j * rng.normal(0, size, shape)

    def tensor(points):
        return torch.view_as_real(torch.tensor(points))

    position, truth = 5e6 + scatter(1.5, people), scatter(0.3, people, 12).cumsum(-1)
    paths, best = truth[:, None] + scatter(0.4, people, 20, 12).cumsum(-1), truth + scatter(0.2, people, 12).cumsum(-1)
    ellipses, radius = rng.uniform(0.2, [1, 1, 3.3], (people, 12, 3)), rng.uniform(0.5, 2, 12)
    (a, b), cos, sin = ellipses.T[:2] ** 2, np.cos(ellipses.T[2]), np.sin(ellipses.T[2])
    spread = np.array([a * cos**2 + b * sin**2, (a - b) * cos * sin, a * sin**2 + b * cos**2]).T

    batch, zeros = observe(tensor(position)[:, None].expand(-1, 8, -1), torch.tensor(window)), torch.zeros(people)
    prediction = Prediction(tensor(paths).float(), zeros, tensor(best).float(), torch.tensor(spread).float())
    windows = Windows(batch, tensor(truth).float(), zeros, zeros, zeros, Protocol())
    measured = person_metrics(prediction, windows, {90: torch.tensor(radius).float()})
    measured = {name: value.double() for name, value in measured.items()}
    scores = average(measured | {"num_scored": torch.tensor(sizes[window]).double()}, standard)

    groups = np.split(np.arange(people), sizes.cumsum()[:-1])
    counted = [group for group in groups if len(group) > standard]
    expected = plain_scores(counted, position, truth, paths, best, ellipses, radius) | {"windows": len(counted)}
    expected["joint_ade"] = plain_joint(groups, truth, paths, range(12))
    expected["joint_fde"] = plain_joint(groups, truth, paths, [11])
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-5)

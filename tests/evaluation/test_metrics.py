"""Each metric on a case worked out by hand."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely
import torch
from helpers import batch_of, walkers

from pedcast import read_walls
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.leaderboard import leaderboard
from pedcast.evaluation.metrics import average, both_rules, collides, person_metrics
from pedcast.models.base import Prediction, best_of_k
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows, with_walls


def aside(*errors):
    """Paths (1, K, 12, 2) that lie this far to the side of someone standing at the origin."""
    return torch.tensor([[[[0.0, e] for e in np.broadcast_to(error, 12)] for error in errors]], dtype=torch.float32)


def test_the_two_minima_may_come_from_different_paths():
    ade, fde = best_of_k(aside([0] * 11 + [6], [1] * 11 + [2]), torch.zeros(1, 12, 2))
    assert (ade.item(), fde.item()) == (0.5, 2)


def test_every_metric_on_two_people():
    paths = torch.cat([aside(0.2, 1.0), aside(3.0, 0.6)])
    best = torch.cat([aside(np.arange(1, 13) / 10), aside(0.3)])[:, 0]
    spread = torch.tensor([4.0, 0, 0.25]).expand(2, 12, 3)  # half a metre to the side is one unit
    zeros = torch.zeros(2)
    windows = Windows(
        batch_of(walkers((0, 0, 0, 0), (0, 1, 0, 0))), torch.zeros(2, 12, 2), zeros, zeros, zeros, Protocol()
    )
    windows = with_walls(windows, read_walls(shapely.box(-1, -1, 1, 1.5)))  # only the second one's two paths pass it
    radii = {50: torch.full((12,), 0.7), 90: torch.full((12,), 2.1)}
    measured = person_metrics(Prediction(paths, zeros, best, spread), windows, radii)
    scores = average({name: value.double() for name, value in measured.items()} | {"num_scored": zeros + 2})
    expected = {
        "tracks": 2, "windows": 1, "min_ade": 0.4, "min_fde": 0.4, "ade": (0.65 + 0.3) / 2, "fde": 0.75,
        "joint_ade": 0.8, "joint_fde": 0.8, "miss_rate": 0.5, "collision_rate": 1, "collision_rate_truth": 0,
        "coverage_50": (3 / 12 + 1) / 2, "coverage_50_final": 0.5, "coverage_90": (10 / 12 + 1) / 2,
        "area_50": math.pi * 1.4 * 0.35, "area_90_final": math.pi * 4.2 * 1.05, "error_step_05": 0.4,
        "wall_crossing_rate": 2 / 6, "wall_crossing_rate_truth": 0, "joint_collision_rate": 0,
    }  # fmt: skip
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_joint_collisions_count_within_each_scene_and_windows_weigh_equally():
    # Two of the first window's three people meet in one scene of two. Paths of different scenes meet too.
    paths = torch.cat([aside(0.45, 0), aside(-0.45, 1), aside(0, -2), aside(0, 0)])
    paths[2, 1] = torch.tensor([0, -2.45])
    batch = batch_of(walkers((0, 0, 0, 0), (0, 1, 0, 0), (0, 2, 0, 0), (0, 0, 0, 0)))
    batch, zeros = replace(batch, window=torch.tensor([0, 0, 0, 1])), torch.zeros(4)
    windows = Windows(batch, torch.zeros(4, 12, 2), zeros, zeros, zeros, Protocol())
    measured = person_metrics(Prediction.from_samples(paths, paths[:, 0]), windows, {})
    scores = average({name: x.double() for name, x in measured.items()} | {"num_scored": torch.tensor([3.0, 3, 3, 1])})
    assert scores["joint_collision_rate"] == pytest.approx((2 / 3 / 2 + 0) / 2)
    assert "wall_crossing_rate" not in scores


def test_windows_weigh_equally_in_the_joint_error_and_people_in_the_others():
    error = torch.tensor([1.0, 4.0, 4.0, 4.0])
    scores = both_rules({"num_scored": torch.tensor([1.0, 3, 3, 3]), "joint_ade": error, "ade": error})
    assert (scores["joint_ade"], scores["ade"], scores["ade_all"], scores["tracks_all"]) == pytest.approx(
        (2.5, 4, 3.25, 4)
    )


@pytest.mark.parametrize(
    ("gap", "window", "expected"), [(0.19, [0, 0], True), (0.21, [0, 0], False), (0, [0, 1], False)]
)
def test_people_collide_between_steps_but_not_across_windows(gap, window, expected):
    paths = torch.tensor([[[-1.0, 0], [1, 0]], [[1, gap], [-1, gap]]])
    assert collides(paths, torch.tensor(window)).tolist() == [expected] * 2


def test_the_leaderboard_s_average_is_the_plain_mean_of_the_test_splits():
    evaluated = {
        ("m", "a"): {"test": {"m": {"tracks": 10, "ade": 1.0}}},
        ("m", "b"): {"test": {"m": {"tracks": 990, "ade": 2.0}}},
        ("m", "all"): {"validation": {"m": {"tracks": 5, "ade": 9.0}}},
    }
    assert list(leaderboard(evaluated)["m"]) == ["a", "b", "average"]
    assert leaderboard(evaluated)["m"]["average"] == {"tracks": 1000, "ade": 1.5}


def test_repeating_each_person_s_windows_does_not_narrow_the_interval():
    errors = np.array([1.0, 2, 3, 4, 5, 6])
    person = torch.arange(6.0).repeat_interleave(30)
    measured = {"recording": person * 0, "person": person, "time": 100 * person + 0.4 * torch.arange(30.0).repeat(6)}
    assert margin(errors.repeat(30), groups(measured, Protocol())) == pytest.approx(
        2.5706 * errors.std(ddof=1) / 6**0.5, rel=1e-4
    )
    assert margin(errors, np.zeros(6, int)) is None

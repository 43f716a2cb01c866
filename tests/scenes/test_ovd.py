import math

import numpy as np
import pytest
import torch
from helpers import batch_of, walkers

from pedcast.scenes.ovd import OVDConfig, ovd_edges


def last_step(history, vision=None):
    """The adjacency at the forecast time, observers in rows."""
    edges = ovd_edges(batch_of(history), vision or OVDConfig(), 0.4)
    observer, matrix = torch.repeat_interleave(edges.count), torch.zeros(len(history), len(history))
    now = edges.step == 7
    matrix[observer[now], (observer + edges.offset)[now]] = edges.weight[now]
    return matrix


@pytest.mark.parametrize(
    ("degrees", "distance", "weight"),
    [
        (0, 1, 0.5),
        (29, 0.5, 0.75),
        (-60, 1, 0.5 * math.exp(-0.5)),
        (90, 1, 0.5 * math.exp(-2)),
        (101, 1, 0),
        (0, 2.1, 0),
    ],
)
def test_an_edge_weighs_angle_times_nearness(degrees, distance, weight):
    x, y = distance * math.cos(math.radians(degrees)), distance * math.sin(math.radians(degrees))
    assert last_step(walkers((0, 0, 0.5, 0), (x, y, 0.5, 0)))[0, 1] == pytest.approx(weight, abs=1e-6)


@pytest.mark.parametrize(("falloff", "weight"), [("quadratic", 0.25), ("exponential", math.exp(-1))])
def test_other_falloffs(falloff, weight):
    assert last_step(walkers((0, 0, 0.5, 0), (1, 0, 0.5, 0)), OVDConfig(falloff=falloff))[0, 1] == pytest.approx(weight)


def test_the_follower_heeds_the_leader_and_not_the_other_way():
    assert last_step(walkers((0, 0, 0.5, 0), (1, 0, 0.5, 0))).tolist() == [[0, 0.5], [0, 0]]


def test_someone_who_stops_keeps_their_heading_and_someone_who_never_moved_sees_all_round():
    history = walkers((0, 0, 0, 0), (-1, -0.0, 0, 0), (1, 0, 0, 0))
    assert last_step(history)[0].tolist() == [0, 0.5, 0.5]
    history[0, :3, 0] = [-1.5, -1, -0.5]
    assert last_step(history)[0].tolist() == [0, 0, 0.5]


def test_nobody_is_heeded_at_a_step_where_they_were_not_seen():
    history = walkers((0, 0, 0.5, 0), (1, 0, 0.5, 0))
    history[1, :6] = np.nan
    assert ovd_edges(batch_of(history), OVDConfig(), 0.4).step.tolist() == [6, 7]

"""The inputs and outputs that ov-modes has for real sites, with random weights."""

import numpy as np
import pytest
import shapely
import shapely.affinity
import torch
from helpers import untrained, walkers

from pedcast import read_walls
from pedcast.models.layers.leaving import STAY_BIAS, carried_on, chance_in_view, leaving_loss, without_unfinished
from pedcast.models.layers.own_frame import Frame
from pedcast.models.layers.traffic import with_traffic
from pedcast.models.layers.wall_features import wall_features
from pedcast.scenes.batch import observe
from pedcast.scenes.wall_rays import wall_rays

ALL_INPUTS = {"width": 32, "track_quality": True, "walls": True, "kinds": True, "leaving": True}


@pytest.mark.parametrize("degrees", [0, 90, 200])
def test_walls_are_seen_by_their_bearing_from_the_heading(degrees):
    room = shapely.affinity.rotate(shapely.box(-50, -50, 50, 1), degrees, origin=(0, 0))  # a wall 1 m to the left
    angle = torch.tensor([np.radians(degrees)], dtype=torch.float32)
    rays = wall_rays(read_walls(room), torch.zeros(1, 2, dtype=torch.float64))
    far, close = wall_features(rays, Frame(angle.cos(), angle.sin(), torch.ones(1))).view(2, 32)
    assert (far[8].item(), close[8].item()) == pytest.approx((2 * (1 - 1 / 8), 1), abs=0.02)
    assert far[17:].abs().max() < 1e-5


def test_a_car_is_found_beyond_any_crowd_but_not_in_another_window_or_by_itself():
    history = walkers(*[(0.1 * n, 0, 0, 0) for n in range(20)], (12, 0, -2, 0), (1, 0, 0, 0))
    window, kind = torch.tensor([0] * 21 + [1]), torch.tensor([0] * 20 + [2, 1], dtype=torch.int8)
    context = with_traffic(observe(torch.tensor(history), window, kind)).context
    assert context["traffic"][0, 0].tolist() == [[22, 0], [16, 0], [12, 0]] and context["traffic_kind"][0, 0] == 2
    assert context["traffic"][0, 1:].isnan().all() and context["traffic"][20:].isnan().all()


def test_inputs_that_are_absent_or_out_of_reach_are_the_same_and_near_ones_count():
    model, history = untrained("ov-modes", **ALL_INPUTS), walkers((0, 0, 0.5, 0), (-9, 4, 0, 0), (90, 0, 0, 0))
    plain = model.predict(history).paths[0]
    far = model.predict(history, kinds=["pedestrian", "pedestrian", "vehicle"], walls=shapely.box(-99, -99, 99, 99))
    assert far.paths[0] == pytest.approx(plain, abs=1e-5)
    assert abs(model.predict(history, kinds=["pedestrian", "vehicle", "pedestrian"]).paths[0] - plain).max() > 1e-3
    assert abs(model.predict(history, walls=shapely.box(-99, -99, 99, 6)).paths[0] - plain).max() > 1e-3


@pytest.mark.parametrize("known", [0, 2, 12])
def test_someone_who_leaves_is_carried_on_at_their_speed(known):
    track = torch.arange(-7.0, 13)[None, :, None] * torch.tensor([0.5, -0.25])
    future = track[:, 8:].clone()
    future[:, known:] = torch.nan
    assert torch.allclose(carried_on(track[:, :8], future), track[:, 8:])


def test_leaving_is_scored_up_to_the_step_at_which_it_happened():
    stay = torch.tensor([[0.9, 0.5, 0.2, 0.7]])
    logits = stay.logit() - STAY_BIAS
    assert leaving_loss(logits, torch.tensor([[1.0, 1, 0, 0]])).item() == pytest.approx(-np.log(0.9 * 0.5 * 0.8))
    assert chance_in_view(logits)[0].tolist() == pytest.approx([0.9, 0.45, 0.09, 0.063], abs=1e-6)


def test_a_recalled_walk_that_ends_where_someone_now_is_does_not_count_as_leaving():
    history = torch.tensor(walkers((0, 0, 0.5, 0)), dtype=torch.float32)
    neighbours = torch.tensor(walkers((2, 1, 0.5, 0), (np.nan, np.nan, 0, 0)), dtype=torch.float32)[None]
    ends = torch.tensor([[-0.2, 0], [2, 1], [2, -0.5]])  # the person's own, the neighbour's, and that of one who left
    recalled = torch.full((1, 3, 14, 2), torch.nan)
    recalled[0, :, :8] = history + ends[:, None]
    assert without_unfinished(recalled, history, neighbours)[0, :, 0, 0].isfinite().tolist() == [False, False, True]

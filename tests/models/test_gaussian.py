import numpy as np
import pytest
import torch
from helpers import batch_of, untrained, walkers
from scipy.sparse.csgraph import laplacian as scipy_laplacian
from scipy.stats import multivariate_normal

from pedcast.models.layers.gaussian import nll
from pedcast.models.ov_sktgcnn import pool
from pedcast.models.social_stgcnn import laplacian
from pedcast.scenes.ovd import OVDConfig, ovd_edges


def count(forecaster):
    return sum(parameter.numel() for parameter in forecaster.model.parameters())


def test_the_sizes_are_the_published_ones():
    # The release counts 7,563, of which one TXP layer and its activation, 1,309, are never used.
    assert count(untrained("social-stgcnn")) == 7563 - 1309
    assert count(untrained("ov-sktgcnn", mix_people=True)) == 7563 - 1309 + 645


def test_the_loss_is_the_bivariate_normal_s_and_stays_finite_far_out():
    sx, sy, rho = 0.3, 0.2, 0.6
    gaussian = torch.tensor([0.1, -0.2, np.log(sx), np.log(sy), np.arctanh(rho)])
    normal = multivariate_normal([0.1, -0.2], [[sx * sx, rho * sx * sy], [rho * sx * sy, sy * sy]])
    for move in ([0.5, 0.1], [40.0, -30.0]):
        assert nll(gaussian, torch.tensor(move)) == pytest.approx(-normal.logpdf(move), rel=1e-4)


def test_the_laplacian_joins_people_by_the_inverse_distance_of_their_moves():
    adjacency = np.array([[1, 2, 0], [2, 1, 2], [0, 2, 1.0]])
    expected = scipy_laplacian(adjacency) / np.sqrt(np.outer([3, 5, 3], [3, 5, 3]))
    moves = torch.tensor([[0.0, 0.0], [0.3, 0.4], [0.0, 0.0]])
    assert laplacian(moves, torch.ones(3, dtype=torch.bool)).numpy() == pytest.approx(expected)


def test_each_observer_s_row_is_normalised_with_a_self_loop():
    edges = ovd_edges(batch_of(walkers((0, 0, 0.5, 0), (1, 0, 0.5, 0))), OVDConfig(), 0.4)
    features = torch.tensor([3.0, 6.0]).view(2, 1, 1).expand(2, 8, 1)
    assert pool(features, edges, edges.weight)[:, -1, 0].tolist() == [(3 + 0.5 * 6) / 1.5, 6]


@pytest.mark.parametrize("layers", [1, 2])
def test_ov_sktgcnn_heeds_only_those_in_view(layers):
    forecaster, me = untrained("ov-sktgcnn", graph_layers=layers), (0, 0, 0.5, 0)
    alone = forecaster.predict(walkers(me)).best[0]
    assert forecaster.predict(walkers(me, (-1, 0, 0.55, 0.05))).best[0] == pytest.approx(alone, abs=1e-5)
    assert np.abs(forecaster.predict(walkers(me, (1, 0, 0.4, 0.1))).best[0] - alone).max() > 1e-4


def test_the_two_samplings_share_each_step_s_gaussian_but_one_draw_per_path_spreads_wider():
    model = untrained("ov-sktgcnn").model
    for parameter in model.extrapolator.layers[-1].parameters():
        parameter.data.zero_()  # every move is now a standard normal
    people = np.random.default_rng(0).normal(size=(300, 4)) * [100, 100, 0.5, 0.5]
    prediction = model.predict(batch_of(walkers(*people)))
    assert prediction.paths[:, :, -1].std() == pytest.approx(12, rel=0.05)
    assert prediction.stepwise[:, :, -1].std() == pytest.approx(12**0.5, rel=0.05)


def test_constant_velocity_repeats_the_last_step_and_its_samples_turn_it():
    people = np.random.default_rng(0).normal(size=(300, 4))
    forecast = untrained("constant-velocity").predict(walkers(*people))
    assert forecast.best[:, -1] == pytest.approx(people[:, :2] + 12 * people[:, 2:], abs=1e-5)
    turn = ((forecast.paths[:, :, -1] - people[:, None, :2]) @ [1, 1j]) / (12 * people[:, 2:] @ [1, 1j])[:, None]
    assert np.abs(turn) == pytest.approx(1, abs=1e-3)
    assert np.degrees(np.angle(turn)).std() == pytest.approx(25, rel=0.05)

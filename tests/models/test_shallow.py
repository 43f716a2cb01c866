"""What is particular to each of the survey's shallow methods, against values worked out another way."""

import numpy as np
import pytest
import torch
from helpers import batch_of, job, split, untrained, walkers
from scipy.stats import multivariate_normal

from pedcast import Forecaster, UserError
from pedcast.models.baselines.social_force import repulsion
from pedcast.training.job import run_job

AHEAD = np.arange(1, 13)
NOISY = walkers((3, 1, 0.5, 0.1)) + np.random.default_rng(0).normal(0, 0.05, (1, 8, 2))
NOISY[0, [1, 4]] = np.nan
SEEN = np.flatnonzero(np.isfinite(NOISY[0, :, 0]))


def arc(turn, steps=20, speed=0.5):
    """Positions (steps, 2) of a walk that turns by this many radians a step."""
    path = np.cumsum(speed * np.exp(1j * turn * np.arange(steps)))
    return np.column_stack([path.real, path.imag])


def conditioned(covariance, mean):
    """The mean and variances at the future steps of a Gaussian over all 20, given NOISY's seen ones."""
    gain = covariance[8:, SEEN] @ np.linalg.inv(covariance[np.ix_(SEEN, SEEN)])
    return mean + gain @ (NOISY[0, SEEN] - mean), np.diag(covariance[8:, 8:] - gain @ covariance[SEEN, 8:])


def test_linear_is_the_least_squares_line_through_the_seen_steps():
    slope, start = np.polyfit(SEEN, NOISY[0, SEEN], 1)
    assert Forecaster.load("linear").predict(NOISY).best[0] == pytest.approx(start + slope * (7 + AHEAD[:, None]), 1e-5)


def test_kalman_is_the_posterior_of_an_integrated_random_walk():
    time = np.arange(1.0, 21)
    early, late = np.minimum.outer(time, time), np.maximum.outer(time, time)
    prior = 100 + 0.15 * np.outer(time, time) + 0.05**2 * early**2 * (3 * late - early) / 6
    mean, variance = conditioned(prior + np.diag(0.03**2 * (time <= 8)), NOISY[0, 0])
    forecast = Forecaster.load("kalman").predict(NOISY)
    assert forecast.best[0] == pytest.approx(mean, abs=1e-4)
    assert forecast.spread[0, :, 0] == pytest.approx(variance, rel=1e-3)


@pytest.mark.parametrize("name", ["kalman", "gaussian-process"])
def test_the_paths_scatter_as_the_posterior_does(name):
    history = walkers(*[(0, 0, 0.01 * n, 0.3) for n in range(400)])
    forecast = Forecaster.load(name).predict(history)
    assert (forecast.paths - forecast.best[:, None]).var((0, 1, 3)) == pytest.approx(forecast.spread[0, :, 0], rel=0.1)


def test_imm_tells_the_modes_apart_and_follows_a_turn():
    left, right = arc(0.12), arc(-0.12)
    stops = np.minimum(np.arange(8), 4)[:, None] * [0.5, 0]
    history = np.stack([arc(0)[:8], left[:8], right[:8], stops])
    imm = untrained("imm", process=0.01, measurement=0.005)
    assert imm.model(batch_of(history))[0][:, 0].argmax(1).tolist() == [0, 1, 2, 3]
    error, straight = (np.hypot(*(f.predict(history).best[1, -1] - left[-1])) for f in (imm, untrained("kalman")))
    assert error < 0.4 * straight


def test_the_gaussian_process_has_the_textbook_posterior_and_likelihood():
    time = np.arange(-7, 13)
    apart = np.sqrt(3) * abs(time[:, None] - time) / 15
    kernel = 0.5**2 + 0.3**2 * np.outer(time, time) + 0.7**2 * (1 + apart) * np.exp(-apart) + 0.03**2 * np.eye(20)
    forecaster, (mean, variance) = Forecaster.load("gaussian-process"), conditioned(kernel, NOISY[0, 7])
    assert forecaster.predict(NOISY).best[0] == pytest.approx(mean, abs=1e-4)
    assert forecaster.predict(NOISY).spread[0, :, 0] == pytest.approx(variance, rel=1e-3)
    track = arc(0.1) - arc(0.1)[7]
    loss = forecaster.model.loss(batch_of(track[None, :8]), torch.tensor(track[None, 8:]).float()).item()
    density = multivariate_normal(cov=kernel).logpdf(track.T).mean() / 20
    assert loss == pytest.approx(-density - np.log(2 * np.pi) / 2, abs=1e-4)


def test_markov_learns_by_counting_that_turns_go_on_and_its_best_path_is_the_mean_of_its_walks():
    forecaster, circle = untrained("markov", smoothing=1e-3), arc(0.3)
    straight_on = circle[7] + 12 * (circle[7] - circle[6])
    assert forecaster.predict(circle[None, :8]).best[0, -1] == pytest.approx(straight_on, abs=0.03)
    forecaster.model.fit(batch_of(circle[None, :8]), torch.tensor(circle[None, 8:] - circle[7]).float())
    assert forecaster.model.counts.sum() == 2  # the turn and its mirror image
    assert forecaster.predict(circle[None, :8]).best[0] == pytest.approx(circle[8:], abs=0.05)

    windows = split().train.where(split().train.scored)
    forecaster.model.fit(windows.batch, windows.future)
    assert not forecaster.predict(walkers((0, 0, 0, 0))).best.any()  # with no heading, no way is likelier
    history = walkers(*[(0, 0, 0.5, 0)] * 300)
    history[:, 0, 0] -= np.arange(300) / 10  # the same state, and other noise
    forecast = forecaster.predict(history)
    assert forecast.paths[:, :, -1].std((0, 1)).min() > 0.5
    assert forecast.paths.mean((0, 1)) == pytest.approx(forecast.best[0], abs=0.1)


def test_the_social_force_is_the_slope_of_the_elliptical_potential():
    offset, stride = torch.tensor([[0.6], [0.3]], requires_grad=True), torch.tensor([[0.5], [-0.1]])
    minor = ((offset.norm() + (offset - stride).norm()) ** 2 - stride.norm() ** 2).sqrt() / 2
    (slope,) = torch.autograd.grad(2.1 * (-minor / 0.3).exp(), offset)
    torch.testing.assert_close(repulsion(offset, stride, 2.1, 0.3), -slope, atol=1e-4, rtol=0)


def test_social_forces_part_two_who_meet_and_leave_a_lone_walker_straight():
    best = Forecaster.load("social-force").predict(walkers((0, 0, 0.5, 0), (6, 0.1, -0.5, 0), (0, 50, 0.3, 0.4))).best
    assert np.hypot(*(best[0] - best[1]).T).min() > 0.3
    assert best[2] == pytest.approx(np.array([0, 50]) + AHEAD[:, None] * [0.3, 0.4], abs=1e-3)


@pytest.mark.parametrize("name", ["kalman", "imm", "gaussian-process", "social-force"])
def test_the_one_loop_fits_a_shallow_model_s_constants(name, tmp_path):
    run_job(job(name, epochs=1, steps_per_epoch=12, batch_size=64, learning_rate=0.05), split(), tmp_path, "cpu")
    windows = split().train
    future = torch.where(windows.scored[:, None, None], windows.future, torch.nan)
    before, after = (Forecaster.load(one).model.loss(windows.batch, future) for one in (name, tmp_path))
    assert after < before


def test_a_fit_with_no_gradient_is_saved_and_a_name_alone_is_not_enough(tmp_path):
    run_job(job("markov", epochs=0, windows="all"), split(), tmp_path, "cpu")
    assert Forecaster.load(tmp_path).model.counts.sum() == 2 * split().train.scored.sum()
    with pytest.raises(UserError, match="pedcast train markov all"):
        Forecaster.load("markov")

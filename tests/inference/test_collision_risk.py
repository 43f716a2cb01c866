"""The risk of a planned path."""

import numpy as np
import pytest
import shapely
from hand_forecasts import HORIZON, TIMES, straight, waiting
from helpers import crowd, walkers

from pedcast import Forecaster, GroundTransform, Stream, UserError, predict
from pedcast.data.points import as_pairs
from pedcast.inference import collision_risk


def test_a_pass_between_two_steps_counts_just_within_the_radius():
    runner = straight((-3.75, 0, 5, 0))  # at x = -1.25 after one step, and 1.25 after two
    assert runner.collision_probability([waiting(0, 0.49), waiting(0, 0.51)]).tolist() == [1, 0]
    assert runner.collision_probability(waiting(0, 0.51), radius=0.6) == 1.0


def test_paths_that_cross_at_different_times_are_no_risk():
    plans = [np.column_stack([0 * TIMES, 2 * (TIMES - arrival)]) for arrival in (1, 2.5)]
    assert straight((-2, 0, 2, 0)).collision_probability(plans).tolist() == [1, 0]


def test_the_risk_is_given_by_person_and_time_and_only_while_they_are_in_view():
    forecast = straight((-1.2, 0, 1, 0), (0, 9, 0, 0), (0, 2.7, 0, -1), in_view=[0.8, 0.8, 0.6, 0.5, 0.5, 0.1])
    risk = forecast.collision_risk(waiting(0, 0))  # they touch after 0.7 s and 2.2 s
    assert risk.by_person == pytest.approx([0.8, 0, 0.5])
    assert risk.by_time == pytest.approx([0, 0.8, 0.8, 0.8, 0.9, 0.9])
    assert risk.times == pytest.approx(TIMES)
    assert risk.overall == pytest.approx(0.9) == forecast.collision_probability(waiting(0, 0))


def test_a_gaussian_error_gives_the_rayleigh_probability():
    risk = straight((0, 0, 0, 0), sigma=1.0).collision_probability([[0, 0]], radius=1.0, times=[2.0])
    assert risk == pytest.approx(1 - np.exp(-0.5), abs=1 / 32)


def test_a_plan_at_its_own_times_is_followed_between_the_steps():
    darts = [[0, 3], [0, 3], [0, 0], [0, 3]]  # out and back within one step
    stands = straight((0, 0, 0, 0))
    assert stands.collision_probability(darts, times=[0, 1.1, 1.2, 1.3]) == 1
    assert stands.collision_probability(darts[:2], times=[0, 1.1]) == 0


@pytest.mark.parametrize("at_once", [2**22, 2000])
def test_many_plans_at_map_coordinates_match_a_check_of_every_pair(at_once, monkeypatch):
    monkeypatch.setattr(collision_risk, "PAIRS_AT_ONCE", at_once)
    rng, origin = np.random.default_rng(0), np.array([5e5, 6e6])
    history = walkers(*np.column_stack([rng.uniform(0, 10, (6, 2)), rng.normal(0, 0.4, (6, 2))])) + origin
    forecast = Forecaster.load("constant-velocity").predict(history, kinds=["vehicle", *["pedestrian"] * 5])
    plans = origin + rng.uniform(0, 10, (60, 1, 2)) + rng.normal(0, 0.6, (60, 13, 2)).cumsum(1)
    futures = as_pairs(forecast.futures(32).points.transpose(1, 2, 0))
    closest = shapely.distance(shapely.linestrings(plans[:, None, None] - futures), shapely.Point(0, 0))
    expected = (closest <= np.array([2, *[0.5] * 5])[:, None]).mean(2)
    assert 0.05 < expected.mean() < 0.5
    assert forecast.collision_risk(plans, times=0.4 * np.arange(13)).by_person == pytest.approx(expected)


def test_nobody_and_no_plans_are_no_risk():
    assert straight().collision_probability(waiting(0, 0)) == 0
    assert straight((0, 0, 0, 0)).collision_probability(np.empty((0, HORIZON, 2))).shape == (0,)


def test_a_stream_counts_vehicles_that_are_no_targets_in_its_own_unit_and_can_ignore_the_robot():
    stream = Stream("constant-velocity", transform=GroundTransform("cm", 0.01, stated=True))
    for frame in range(20):
        positions = [[12 * frame, 3000], [50 * (frame - 25), 0], [0, 100]]
        forecasts = stream.update(frame / 10, ["a", "car", 7], positions, ["person", "car", "robot"])
    plan = np.tile([0, 100], (12, 1))
    assert forecasts.ids.tolist() == ["a"]
    by_id = dict(zip(forecasts.with_others().ids, forecasts.collision_risk(plan, ignore=[7]).by_person, strict=True))
    assert by_id["car"] > 0.5 and by_id["a"] == by_id["7"] == 0
    assert forecasts.forecast.collision_probability(plan / 100) == pytest.approx(1)


def test_forecasts_from_several_times_are_refused():
    with pytest.raises(UserError, match="several times"):
        predict(crowd(seconds=5), "constant-velocity", every_step=True).collision_risk(np.zeros((12, 2)))


@pytest.mark.parametrize(
    ("plan", "options", "cause"),
    [
        (np.zeros((5, 2)), {}, r"\(6, 2\) positions.*give `times`"),
        (waiting(0, np.nan), {}, "not a finite"),
        ("north", {}, "numbers"),
        (waiting(0, 0), {"radius": -1}, "`radius` is metres"),
        (np.zeros((2, 2)), {"times": [1, 1]}, "each later"),
        (np.zeros((2, 2)), {"times": [1, 9]}, "from 0 to 3"),
    ],
)
def test_a_wrong_plan_is_refused(plan, options, cause):
    with pytest.raises(UserError, match=cause):
        straight((0, 0, 1, 0)).collision_probability(plan, **options)

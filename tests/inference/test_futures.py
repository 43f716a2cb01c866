"""The one distribution that all answers come from, positions at any time, and occupancy."""

from dataclasses import replace

import numpy as np
import pytest
import shapely
from hand_forecasts import HORIZON, straight
from helpers import walkers

from pedcast import Forecaster, GroundTransform, UserError
from pedcast.data.points import as_pairs

HISTORY = walkers((0, 0, 0.5, 0.1), (30, 3, 0, 0), (-30, 8, 0.1, -0.3))


@pytest.fixture(scope="module")
def forecast():
    """From the shipped model, with a site's corrections that differ by person and level."""
    plain = Forecaster.load().predict(HISTORY)
    scales = np.array([0.5, -0.3, 0])[:, None, None] + np.array([0, 0.1, 0.2, 0.4])[:, None]
    return replace(plain, log_scales=plain.log_scales + scales.astype(np.float32))


@pytest.mark.parametrize("level", [0.1, 0.5, 0.8, 0.9, 0.98])
def test_each_calibrated_region_holds_its_share_of_the_futures(forecast, level):
    points = as_pairs(forecast.futures(200).points[1:].transpose(2, 1, 0))
    assert forecast.region(level).contains(points).mean(0) == pytest.approx(level, abs=0.006)


def test_the_occupancy_inside_a_region_is_its_level_times_the_chance_of_being_in_view(forecast):
    one = replace(forecast.take([0]), in_view=np.linspace(1, 0.4, 12, dtype=np.float32)[None])
    grid = one.occupancy((-15, -20, 25, 20), cell=0.1)
    x, y = np.meshgrid(np.arange(-15, 25, 0.1) + 0.05, np.arange(-20, 20, 0.1) + 0.05)
    inside = one.region(0.8).contains(np.stack([x, y], -1)[:, :, None, None])[:, :, 0].transpose(2, 0, 1)
    assert (grid * inside).sum((1, 2))[4:] == pytest.approx(0.8 * one.in_view[0, 4:], abs=0.02)
    assert grid.sum((1, 2)) == pytest.approx(one.in_view[0], abs=0.01)


def test_the_futures_go_where_the_likely_paths_go():
    ahead = straight((0, 0, 1, 0), sigma=1.0)
    paths = ahead.best[:, None] + np.array([[0, 1.0], [0, -1.0]])[None, :, None]
    forked = replace(ahead, probabilities=np.array([[0.75, 0.25]]), make_paths=lambda _: paths)
    assert (forked.futures(400).points[-1].imag > 0).mean() == pytest.approx(0.75, abs=0.01)


def test_no_future_passes_through_a_wall():
    room = shapely.box(-10, -1, 3, 1)
    forecast = Forecaster.load("constant-velocity").predict(walkers((0, 0, 0.5, 0)), walls=room)
    assert shapely.intersects_xy(room, *as_pairs(forecast.futures(200).points.ravel()).T).all()


def test_positions_lie_between_the_steps_and_start_from_now():
    forecast = straight((1, 2, 2, 0), (0, 0, 0, -1))
    assert forecast.positions([0, 0.1, 3.0]) == pytest.approx(
        np.array([[[1, 2], [1.2, 2], [7, 2]], [[0, 0], [0, -0.1], [0, -3]]])
    )


@pytest.mark.parametrize("times", [[3.1], [-0.1], [np.nan], "soon", [[1.0]]])
def test_times_outside_the_horizon_are_refused(times):
    with pytest.raises(UserError, match="from 0 to 3"):
        straight((0, 0, 1, 0)).positions(times)


def test_a_grid_has_y_in_its_rows_and_two_people_in_one_cell_count_as_anyone():
    forecast = straight((0.5, 2.5, 2, 0), (3.5, 2.5, 0, 0), in_view=0.5)
    grid, expected = forecast.occupancy((0, 0, 5, 3), cell=1), np.zeros((HORIZON, 3, 5))
    expected[:, 2, 3] = 0.5
    expected[[0, 1, 2, 3], 2, [1, 2, 3, 4]] = 0.5, 0.5, 0.75, 0.5
    assert grid == pytest.approx(expected)
    assert forecast.occupancy((0, 0, 500, 300), 100, GroundTransform("cm", 0.01)) == pytest.approx(expected)


def test_a_gaussian_gives_each_cell_its_mass():
    grid = straight((0, 0, 0, 0), sigma=1.0).occupancy((-1, -1, 1, 1), cell=2)
    assert grid.ravel() == pytest.approx([0.6827**2] * HORIZON, abs=0.02)


@pytest.mark.parametrize(
    ("bounds", "cell", "cause"),
    [
        ((0, 5, 0, 5), 1, "lowest x and y"),
        ("all", 1, "four numbers"),
        ((0, 0, 5, 5), 0, "above zero"),
        ((0, 0, 1e6, 1e6), 0.1, "limit"),
    ],
)
def test_a_grid_that_cannot_be_made_is_refused(bounds, cell, cause):
    with pytest.raises(UserError, match=cause):
        straight((0, 0, 1, 0)).occupancy(bounds, cell)

"""What must not change the shipped model's forecast from random tracks, with missed detections and site memory."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers import crowd

from pedcast import Forecaster, predict, read_tracks
from pedcast.scenes.neighbours import MAX_FOR_MATRIX

pytestmark = [pytest.mark.parametrize("seed", range(4)), pytest.mark.parametrize("site", [False, True])]
shipped = cache(Forecaster.load)


@cache
def tracks(seed):
    return crowd(seed, seconds=40, people=4 + 6 * seed, fps=5).sample(frac=0.85, random_state=seed)


def forecast(table, site, ids, **options):
    """Each id's paths and then their best one (people, 21, 12) as complex points, probabilities, and region areas."""
    result = predict(read_tracks(table), shipped(), site=site, **options)
    rows, forecast = pd.Index(result.ids).get_indexer(list(map(str, ids))), result.forecast
    assert len(rows) >= 2 and (rows >= 0).all()
    points = np.concatenate([forecast.paths, forecast.best[:, None]], axis=1) @ [1, 1j]
    return points[rows], forecast.probabilities[rows], forecast.region(0.9).area[rows]


def in_view(table):
    return table.id[table.time == table.time.max()].to_numpy()


def assert_same(got, expected):
    for one, other in zip(got, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=2e-3, rtol=0)


def test_moving_the_origin_of_space_and_time_moves_the_forecast_with_it(seed, site):
    table, (x, y, start) = tracks(seed), np.random.default_rng(seed).uniform(-1, 1, 3) * [1e6, 1e7, 1.7e9]
    points, *rest = forecast(table.assign(x=table.x + x, y=table.y + y, time=table.time + start), site, in_view(table))
    assert_same((points - complex(x, y), *rest), forecast(table, site, in_view(table)))


def test_turning_the_ground_turns_the_forecast_with_it(seed, site):
    table, turn = tracks(seed), np.exp(1j * np.random.default_rng(seed).uniform(0, 2 * np.pi))
    turned = (table.x + 1j * table.y).to_numpy() * turn
    # Calibration counts those who are unseen, and the edge of the view that decides who they are has fixed directions.
    points, *rest = forecast(table.assign(x=turned.real, y=turned.imag), site, in_view(table), calibrate=False)
    assert_same((points / turn, *rest), forecast(table, site, in_view(table), calibrate=False))


def test_renumbering_people_changes_nobody_s_forecast(seed, site):
    table = tracks(seed)
    new = np.random.default_rng(seed).permutation(table.id.max() + 1)
    renumbered = forecast(table.assign(id=new[table.id]), site, new[in_view(table)])
    assert_same(renumbered, forecast(table, site, in_view(table)))


def test_far_away_strangers_change_nobody_s_forecast(seed, site):
    table, rng = tracks(seed), np.random.default_rng(seed)
    # Enough of them that the neighbour search changes from a matrix to a tree.
    starts, velocities = rng.uniform(70, 110, (MAX_FOR_MATRIX, 2)), rng.normal(0, 0.8, (MAX_FOR_MATRIX, 2))
    strangers = [
        (1000 + n, table.time.max() - ago, *(starts[n] - ago * velocities[n]))
        for n in range(MAX_FOR_MATRIX)
        for ago in 0.4 * np.arange(10)
    ]
    joined = pd.concat([table, pd.DataFrame(strangers, columns=table.columns)])
    # They do count towards the site's calibration, and move the edge of the view, beyond which the unseen have left.
    assert_same(*(forecast(one, site, in_view(table), calibrate=False, max_gap=0) for one in (joined, table)))

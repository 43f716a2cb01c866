"""The shipped model, as `Forecaster.load()` gives it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import torch
from helpers import batch_of, crowd, walkers

from pedcast import Forecaster, UserError, read_tracks, site_memory
from pedcast.evaluation.latency import busy_plaza
from pedcast.evaluation.metrics import collides
from pedcast.models.folder import SHIPPED
from pedcast.models.layers.separation import Separation
from pedcast.pipeline.params import load_params
from pedcast.protocol import Protocol

TURN = np.array([[0.6, 0.8], [-0.8, 0.6]])
UTM = np.array([465_000.0, 5_248_000.0])


@pytest.fixture(scope="module")
def shipped():
    return Forecaster.load()


def test_the_shipped_model_is_small_and_has_the_settings_of_the_sites_pipeline(shipped):
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) < 5e6
    job = load_params(Path(__file__).parents[2] / "pipelines/sites/params.yaml").job("ov-modes", "all")
    assert shipped.saved.config == json.loads(json.dumps(job.config(shipped.saved.config["data"])))


def test_origin_and_rotation_do_not_matter(shipped):
    history = np.concatenate([busy_plaza(30)[0], walkers((3, 3, 0, 0))])
    here, there = shipped.predict(history), shipped.predict(history @ TURN + UTM)
    assert there.paths == pytest.approx(here.paths @ TURN + UTM, abs=1e-3)
    assert there.best == pytest.approx(here.best @ TURN + UTM, abs=1e-3)
    probes = here.best + np.random.default_rng(0).normal(0, 0.5, here.best.shape)
    assert (there.region(0.9).contains(probes @ TURN + UTM) == here.region(0.9).contains(probes)).all()


def test_order_does_not_matter_even_where_neighbours_tie(shipped):
    rng = np.random.default_rng(0)
    history = walkers(*[(x, y, *rng.normal(size=2) * 0.3 * (x != y)) for x in range(6) for y in range(6)])
    order = rng.permutation(36)
    assert shipped.predict(history[order]).paths == pytest.approx(shipped.predict(history).paths[order], abs=2e-3)


@pytest.mark.parametrize("unseen", [[], [0, 1, 2, 3, 4, 5], [2, 3, 5], [7]])
def test_a_lone_walker_walks_on_however_little_was_seen(shipped, unseen):
    history = walkers((0, 0, 0.5, 0))
    history[0, unseen] = np.nan
    assert shipped.predict(history).best[0, -1] == pytest.approx([6, 0], abs=1.0)


def test_someone_standing_stays_put_even_with_jitter(shipped):
    assert np.abs(shipped.predict(walkers((0, 0, 0, 0))).best).max() < 0.1
    spots = 100.0 * np.arange(50)[:, None, None]
    jittery = shipped.predict(spots + np.random.default_rng(0).normal(0, 0.05, (50, 8, 2)))
    assert np.median(np.linalg.norm((jittery.best - spots)[:, -1], axis=1)) < 0.3  # constant velocity: 1 m


def test_site_memory_bends_the_forecast_the_way_that_others_went(shipped):
    rows = [
        (person, 10 * person + 0.4 * step, 0.5 * min(step - 10, 3 + 0.3 * (step - 13)), 0.45 * max(step - 13, 0))
        for person in range(12)
        for step in range(26)
    ]
    site = site_memory(read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"])))
    history = walkers((0, 0, 0.5, 0))
    assert shipped.predict(history, site=site).best[0, -1, 1] > 1 + abs(shipped.predict(history).best[0, -1, 1])


def test_someone_about_to_leave_the_view_walks_on_and_does_not_turn_back(shipped):
    rows = [
        (person, 10 * person + 0.4 * step, 0.5 * (step - 10), 0.03 * person)
        for person in range(12)
        for step in range(15)
    ]
    site = site_memory(read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"])))  # the view ends at x = 2
    forecast = shipped.predict(walkers((0, 0, 0.5, 0)), site=site)
    assert forecast.best[0, -1] == pytest.approx([6, 0], abs=0.7)
    assert forecast.in_view[0, 1] > 0.8 and forecast.in_view[0, -1] < 0.3


@pytest.mark.parametrize("side", [1, -1])
def test_someone_who_comes_to_a_corner_turns_the_way_that_the_corridor_goes(shipped, side):
    corridor = shapely.LineString([(-12, 0), (2, 0), (2, 12 * side)]).buffer(1.5, join_style="mitre")
    x, y = shipped.predict(walkers((0.5, 0, 0.5, 0)), walls=corridor).best[0, -1]
    assert 0.5 < x < 3 and y * side > 2.5


def test_someone_about_to_cross_in_front_of_a_car_holds_back(shipped):
    history = walkers((0, -3.5, 0, 0.5), (-16, 0, 2.2, 0))  # both would be at the origin in about 3 s
    alone, with_car = shipped.predict(history[:1]), shipped.predict(history, kinds=["pedestrian", "vehicle"])
    assert with_car.best[0, 6, 1] < alone.best[0, 6, 1] - 0.8


@pytest.mark.parametrize(("kind", "step"), [("cyclist", 1.8), ("vehicle", 4.0)])
def test_a_lone_rider_rides_on(shipped, kind, step):
    assert shipped.predict(walkers((0, 0, step, 0)), kinds=[kind]).best[0, -1] == pytest.approx(
        [12 * step, 0], abs=1.5 * step
    )


def test_an_empty_site_memory_changes_nothing(shipped):
    history, tracks = walkers((0, 0, 0.5, 0), (3, 1, -0.5, 0)), read_tracks(crowd())
    assert shipped.predict(history, site_memory(tracks, until=-1)).paths == pytest.approx(
        shipped.predict(history).paths
    )


@pytest.mark.parametrize("other", [(6.2, 0, -0.5, 0), (3, -3, 0, 0.5), (3, 0.05, 0, 0)])
def test_paths_that_would_collide_are_eased_apart_and_others_left_alone(other):
    batch = batch_of(walkers((0, 0, 0.5, 0), other, (0, 9, 0.5, 0)))
    straight = -batch.history[:, -2:-1] * torch.arange(1, 13)[:, None]
    eased = Separation(0.3, Protocol())(batch, straight)
    assert collides(batch.position[:, None] + straight, batch.window).tolist() == [True, True, False]
    assert not collides(batch.position[:, None] + eased, batch.window).any()
    assert (eased - straight).abs().max() < 0.3 and torch.equal(eased[2], straight[2])


@pytest.mark.parametrize(
    ("history", "message"),
    [
        (np.zeros((3, 7, 2)), "shape"),
        ("text", "shape"),
        (np.full((1, 8, 2), np.nan), "never"),
        (np.full((1, 8, 2), np.inf), "infinity"),
    ],
)
def test_a_wrong_history_is_refused_with_the_cause(shipped, history, message):
    with pytest.raises(UserError, match=message):
        shipped.predict(history)


def test_nobody_in_view_gives_an_empty_forecast(shipped):
    forecast = shipped.predict(np.empty((0, 8, 2)))
    assert (forecast.paths.shape, forecast.region(0.5).area.shape) == ((0, 20, 12, 2), (0, 12))

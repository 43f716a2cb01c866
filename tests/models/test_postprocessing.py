import pickle
from dataclasses import replace

import numpy as np
import pytest
import shapely

from pedcast import Forecast, Forecaster, UserError, read_walls
from pedcast.evaluation.latency import busy_plaza

STEADY = "constant-velocity"


def walker(at, step):
    return np.add(at, np.arange(-7, 1)[:, None] * np.array(step, float))


def lines(history, forecast):
    paths = np.concatenate([forecast.best[:, None], forecast.paths], axis=1)
    start = np.broadcast_to(np.asarray(history)[:, None, -1:], paths[:, :, :1].shape)
    return shapely.linestrings(np.concatenate([start, paths], axis=2))


def finely(paths):
    """Paths (..., T, 2) at ten points in each step."""
    share = np.linspace(0, 1, 11)[:, None]
    return (paths[..., :-1, None, :] * (1 - share) + paths[..., 1:, None, :] * share).reshape(*paths.shape[:-2], -1, 2)


def colliding_share(paths):
    fine = finely(paths)
    gaps = np.linalg.norm(fine[:, None] - fine, axis=-1).min(-1) + np.eye(len(paths))[..., None]
    return (gaps.min(1) < 0.2).mean()


def with_scenes(clearance):
    forecaster = Forecaster.load()
    forecaster.model.network = replace(forecaster.model.network, scene_clearance=clearance)
    return forecaster


@pytest.fixture(scope="module")
def crowd():
    return busy_plaza(40)[0]


@pytest.mark.parametrize(("model", "offset"), [(STEADY, 0), ("ov-modes", 0), (STEADY, 5e6)])
def test_no_path_leaves_a_cluttered_room_at_any_speed(model, offset):
    random = np.random.default_rng(0)
    pillars = shapely.buffer(shapely.points(random.uniform(0, 20, (30, 2)) + offset), 0.6, quad_segs=2)
    fence = shapely.LineString(np.add([(3, 3), (17, 9)], offset)).buffer(0.005)
    room = shapely.box(offset, offset, offset + 20, offset + 20).difference(shapely.union_all([*pillars, fence]))
    places = random.uniform(0, 20, (80, 2)) + offset
    places = places[shapely.contains_xy(room, *places.T)]
    history = [walker(at, random.normal(0, 0.5 if row % 9 else 6, 2)) for row, at in enumerate(places)]
    forecaster = with_scenes(0.24) if model == "ov-modes" else Forecaster.load(model)
    assert shapely.within(lines(history, forecaster.predict(history)), room).mean() < 0.6
    assert shapely.within(lines(history, forecaster.predict(history, walls=room)), room).all()


def test_a_path_slides_along_a_wall_and_one_that_meets_none_is_unchanged():
    history = [walker([0, 1], [0.5, -0.2]), walker([0, 3], [0.5, 0])]
    best = Forecaster.load(STEADY).predict(history, walls=shapely.box(-9, 0, 30, 9)).best
    assert best[0, -1] == pytest.approx([6.07, 0.1], abs=0.05)
    assert best[1, -1] == pytest.approx([6, 3])


def test_a_path_goes_round_a_pillar_and_turns_the_open_way_at_a_corner():
    steady = Forecaster.load(STEADY)
    room = shapely.box(-9, -9, 30, 9).difference(shapely.box(2, -0.4, 3, 0.4))
    assert steady.predict([walker([0, 0.1], [0.5, 0])], walls=room).best[0, -1, 0] > 4
    bend = shapely.union(shapely.box(-9, 0, 2, 2), shapely.box(0, 0, 2, 20))
    assert steady.predict([walker([0, 0.9], [0.5, -0.01])], walls=bend).best[0, -1, 1] > 2.5


def test_an_occluded_person_is_not_carried_through_a_wall():
    history = walker([0, -1], [0, -0.5])
    history[-4:] = np.nan
    assert Forecaster.load(STEADY).predict([history], walls=shapely.box(-9, 0, 30, 9)).paths[..., 1].min() > 0


def test_someone_tracked_in_a_wall_may_stay_or_walk_out_but_goes_no_deeper():
    history = [walker([0, -0.1], step) for step in ([0, 0], [0, 0.5], [0.5, -0.2])] + [walker([0, -5], [0.5, 0])]
    ends = Forecaster.load(STEADY).predict(history, walls=shapely.box(-9, 0, 30, 9)).best[:, -1]
    np.testing.assert_allclose(ends[:, 1], [-0.1, 5.9, -0.05, -5], atol=0.05)


@pytest.mark.parametrize(
    ("kind", "size", "at", "step"),
    [
        ("vehicle", (4.5, 1.8), [-9, 3], [1.5, 0]),  # crosses the person's way
        ("vehicle", (4.5, 1.8), [-22, 3], [4, 0]),
        ("vehicle", (1.8, 4.5), [0.3, 14], [0, -1.2]),  # comes head on
        ("vehicle", (1.6, 1.6), [0.1, 3], [0, 0]),  # is parked
        ("robot", (0.7, 0.8), [0, 6], [0, -0.4]),
    ],
)
def test_a_best_path_keeps_out_of_a_footprint_without_a_leap(kind, size, at, step):
    history, steady = [walker([0, 0], [0, 0.5]), walker(at, step)], Forecaster.load(STEADY)
    blind, aware = (steady.predict(history, kinds=kinds).best for kinds in (None, ["pedestrian", kind]))
    entered = [(np.abs(finely(best[0] - best[1])) < np.divide(size, 2)).all(-1).any() for best in (blind, aware)]
    assert entered == [True, False]
    np.testing.assert_array_equal(aware[1], blind[1])
    assert np.linalg.norm(np.diff(aware[0], axis=0), axis=-1).max() < 0.8


def test_wrong_kinds_are_refused():
    for kinds, cause in ((["car"], "'car' is not a kind"), (["robot"] * 2, "each of the 1 people")):
        with pytest.raises(UserError, match=cause):
            Forecaster.load(STEADY).predict([walker([0, 0], [0, 0.5])], kinds=kinds)


def test_scenes_hold_almost_no_collisions_and_the_paths_before_easing_are_kept(crowd):
    plain, joint = with_scenes(0).predict(crowd), with_scenes(0.24).predict(crowd)
    assert colliding_share(plain.paths) > 0.1 and colliding_share(joint.paths) < 0.01
    np.testing.assert_array_equal(joint.independent_paths, plain.paths)
    np.testing.assert_array_equal(joint.scenes[3], joint.paths[:, 3])
    assert np.abs(joint.paths - plain.paths).max() < 0.5


def test_the_order_of_people_changes_no_path(crowd):
    forecaster, order = with_scenes(0.24), np.random.default_rng(0).permutation(len(crowd))
    kinds = np.where(np.arange(len(crowd)) < 4, "vehicle", "pedestrian")
    walls = read_walls(shapely.box(-2, -2, 20, 16))
    one, other = (forecaster.predict(crowd[rows], kinds=kinds[rows], walls=walls) for rows in (slice(None), order))
    np.testing.assert_allclose(other.best, one.best[order], atol=1e-3)
    np.testing.assert_allclose(other.paths, one.paths[order], atol=0.01)


def test_paths_that_are_not_yet_made_survive_taking_joining_and_pickling(crowd):
    forecast = with_scenes(0.24).predict(crowd)
    joined = pickle.loads(pickle.dumps(Forecast.join([forecast.take([5, 2]), forecast.take([7])])))
    np.testing.assert_array_equal(joined.paths, forecast.paths[[5, 2, 7]])

import numpy as np
import pytest
import shapely
from helpers import crowd, samples_of

from pedcast.data.kinds import CYCLIST, PEDESTRIAN, VEHICLE
from pedcast.tracks.synthetic.obstacles import scatter_obstacles
from pedcast.tracks.synthetic.route_following import Trip, simulate_trips
from pedcast.tracks.synthetic.routing import Router, rounded_route
from pedcast.tracks.synthetic.scenarios import simulate_building, simulate_street

CORNER = shapely.from_wkt("POLYGON ((0 0, 10 0, 10 10, 8 10, 8 2, 0 2, 0 0))")


def line(start, end):
    return rounded_route(np.array([start, end], complex), 1.0)


def test_a_route_turns_at_the_inner_corner_and_as_wide_as_asked():
    router = Router(CORNER)
    assert router.waypoints(1 + 1j, 9 + 9j, width=0) == pytest.approx([1 + 1j, 8.3 + 1.7j, 9 + 9j])
    assert router.waypoints(1 + 1j, 9 + 9j, width=0.5)[1] == pytest.approx(9 + 1j, abs=0.1)
    assert router.waypoints(1 + 1j, 7 + 1j, width=0.5) == pytest.approx([1 + 1j, 7 + 1j])


@pytest.mark.parametrize("seed", range(3))
def test_people_in_a_building_walk_and_keep_inside_its_walls(seed):
    samples = simulate_building(seed)
    assert samples.walls.walkable(samples.xy[::10]).all()
    moves = np.linalg.norm(np.diff(samples.xy, axis=0), axis=1) / 0.2
    assert 0.7 < np.median(moves[np.diff(samples.person) == 0]) < 1.8


def test_a_street_has_all_its_kinds_and_repeats_with_its_seed():
    samples = simulate_street(1)
    assert set(samples.kind) == {PEDESTRIAN, CYCLIST, VEHICLE}
    assert np.array_equal(samples.xy, simulate_street(1).xy)


def test_a_walker_waits_for_a_car_that_would_have_hit_them():
    walker, car = Trip(PEDESTRIAN, 0, line(-6.5j, 8j), 1.3), Trip(VEHICLE, 0, line(-40, 40), 8.0)

    def crosses_at(*trips):
        samples = simulate_trips(trips, 15, np.random.default_rng(2))
        return samples.time[(samples.person == 0) & (samples.xy[:, 1] > 0)][0]

    assert crosses_at(walker) == pytest.approx(5, abs=0.7)  # when the car is there too
    assert crosses_at(walker, car) > crosses_at(walker) + 1


def test_made_up_obstacles_stand_among_the_tracks_and_never_on_one():
    samples = samples_of(crowd(people=3))
    obstacles = scatter_obstacles(samples, np.random.default_rng(0))
    assert not shapely.contains_xy(obstacles, samples.xy).any()
    assert obstacles.distance(shapely.multipoints(samples.xy)) < 1

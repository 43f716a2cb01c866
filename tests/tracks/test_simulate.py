from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from pedcast.errors import UserError
from pedcast.tracks import simulate
from pedcast.tracks.simulate import simulate_crowd


@pytest.fixture(scope="module")
def crowd():
    return simulate_crowd(0, 300)


def split(rows, column):
    return [rows[rows[:, column] == value] for value in np.unique(rows[:, column])]


def speeds(rows, fps=2.5):
    return [np.linalg.norm(np.diff(track[:, 2:], axis=0), axis=1) * fps for track in split(rows, 1)]


def test_the_seed_decides_the_crowd():
    assert np.array_equal(simulate_crowd(1, 10), simulate_crowd(1, 10))
    assert not np.array_equal(simulate_crowd(1, 10), simulate_crowd(2, 10))


def test_tracks_are_unbroken_and_stay_on_the_plaza(crowd):
    assert np.array_equal(np.unique(crowd[:, 0]), np.arange(750))
    assert all((np.diff(track[:, 0]) == 1).all() for track in split(crowd, 1))
    assert (np.abs(crowd[:, 2:] - [10, 7]) < [12, 9]).all()


@pytest.mark.parametrize("people", [4, 12, 30])
def test_about_the_asked_number_are_in_view(people):
    assert len(simulate_crowd(3, 60, people)) / 150 == pytest.approx(people, rel=0.15, abs=1)


@pytest.mark.parametrize("fps", [1, 2.5, 25])
def test_people_walk_at_varied_human_speeds_at_any_frame_rate(fps):
    rows = simulate_crowd(0, 60, fps=fps)
    speed = np.concatenate(speeds(rows, fps))
    walking = speed[speed > 0.5]
    assert rows[-1, 0] == 60 * fps - 1
    assert 1.1 < np.median(walking) < 1.45
    assert 0.15 < walking.std() < 0.35
    assert walking.max() < 2.7


def test_some_people_pause_and_some_stand_for_long(crowd):
    stood = np.array([(speed < 0.15).sum() * 0.4 for speed in speeds(crowd)])
    assert ((stood > 1) & (stood < 6)).sum() >= 5
    assert (stood > 10).sum() >= 5
    assert (stood == 0).mean() > 0.6


def test_twos_and_threes_stay_together_from_door_to_door(crowd):
    companions = Counter()
    tracks = [track for track in split(crowd, 1) if len(track) >= 15]
    for a, b in combinations(tracks, 2):
        if np.array_equal(a[:, 0], b[:, 0]) and np.linalg.norm(a[:, 2:] - b[:, 2:], axis=1).max() < 2:
            companions.update([a[0, 1], b[0, 1]])
    assert {1, 2} <= set(companions.values())
    assert 0.3 < len(companions) / len(tracks) < 0.65


def test_avoidance_prevents_nearly_all_collisions(crowd, monkeypatch):
    def collisions(rows):
        return sum((pdist(frame[:, 2:]) < 0.3).sum() for frame in split(rows, 0))

    monkeypatch.setattr(simulate, "PUSH", 0.0)
    assert collisions(simulate_crowd(0, 300)) > 100
    assert collisions(crowd) <= 5


def test_a_sites_past_shows_where_its_people_will_walk(crowd):
    later = crowd[crowd[:, 0] >= 600, 2:]

    def distance_to(rows):
        return cdist(later, rows[rows[:, 0] < 450, 2:]).min(1).mean()

    assert distance_to(crowd) < distance_to(simulate_crowd(1, 180)) / 2


@pytest.mark.parametrize("arguments", [(0, 12, 2.5), (10, 0, 2.5), (10, 12, 0), (float("nan"), 12, 2.5)])
def test_an_impossible_crowd_is_refused(arguments):
    with pytest.raises(UserError, match="positive"):
        simulate_crowd(0, *arguments)

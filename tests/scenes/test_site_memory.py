import numpy as np
import pandas as pd
import pytest
from helpers import crowd, samples_of

from pedcast.data.resample import resample
from pedcast.protocol import Protocol
from pedcast.scenes import site_memory as module
from pedcast.scenes.site_memory import SiteMemory

HERE, EAST = np.array([[2.0, 0.0]]), np.array([[0.5, 0.0]])


def memory(table):
    return SiteMemory(Protocol()).extend(resample(samples_of(table), 0, 0.4))


def turning_left():
    """One person walks east to (3, 0) and then north."""
    return pd.DataFrame(
        [(1, 0.4 * s, min(s, 6) / 2, max(s - 6, 0) / 2) for s in range(20)], columns=["id", "time", "x", "y"]
    )


def test_the_closest_moment_of_each_track_is_recalled_with_how_it_went_on():
    walks = memory(turning_left()).recall(HERE, EAST)[0]
    assert walks[0, :6].tolist() == [[-0.5, 0], [0, 0], [0.5, 0], [1, 0], [1, 0.5], [1, 1]]
    assert np.isnan(walks[1:]).all()


def test_a_walk_is_cut_off_at_the_forecast_time():
    walk = memory(turning_left()).recall(HERE, EAST, now=0.4 * 8)[0, 0]
    assert np.isfinite(walk[:, 0]).tolist() == [True] * 6 + [False] * 8


@pytest.mark.parametrize("now", [20.0, 47.3, 61.2])
def test_recall_is_the_same_whatever_happens_later(now, monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 64)
    monkeypatch.setattr(module, "SLICE", 16)
    monkeypatch.setattr(module, "CAPACITY", 512)
    table = crowd(seconds=90, fps=7)
    asked = table.sample(30, random_state=0)[["x", "y"]].to_numpy(), np.full((30, 2), 0.2)
    expected = memory(table[table.time <= now]).recall(*asked)
    assert np.isfinite(expected).sum() > 500
    np.testing.assert_array_equal(memory(table).recall(*asked, now=now), expected)


def test_forgetting_bounds_the_memory_and_changes_no_answer(monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 64)
    monkeypatch.setattr(module, "SLICE", 16)
    monkeypatch.setattr(module, "CAPACITY", 256)
    table = crowd(seconds=120)
    asked = table.tail(20)[["x", "y"]].to_numpy(), np.full((20, 2), 0.2)
    short = memory(table).forget()
    assert len(short) < 256 + 64 < len(table)
    np.testing.assert_array_equal(short.recall(*asked), memory(table).recall(*asked))


def test_forgetting_never_cuts_a_walk_that_was_sampled_slowly(monkeypatch):
    for name, value in (("CAPACITY", 128), ("BLOCK", 16), ("SLICE", 4)):
        monkeypatch.setattr(module, name, value)
    table = crowd(seconds=70, fps=1)
    asked = table[["x", "y"]].to_numpy(), table.groupby("id")[["x", "y"]].diff().fillna(0).to_numpy() * 0.4
    for end in range(20, 70):
        known = table[table.time <= end]
        log = memory(known)._log
        assert (log["previous"] < np.arange(len(log))).all()
        np.testing.assert_array_equal(memory(known).forget().recall(*asked), memory(known).recall(*asked))


def test_people_with_times_of_their_own_recall_what_each_would_alone(monkeypatch):
    monkeypatch.setattr(module, "BLOCK", 64)
    monkeypatch.setattr(module, "SLICE", 16)
    table = crowd(seconds=60)
    asked, site = table.sort_values("time").iloc[::7], memory(table)
    position, velocity = asked[["x", "y"]].to_numpy(), np.full((len(asked), 2), 0.2)
    alone = [site.recall(position[[n]], velocity[[n]], now) for n, now in enumerate(asked.time)]
    assert np.isfinite(alone).sum() > 5000
    np.testing.assert_array_equal(site.recall(position, velocity, asked.time.to_numpy()), np.concatenate(alone))


def test_an_empty_memory_recalls_nothing():
    assert np.isnan(SiteMemory(Protocol()).recall(HERE, EAST)).all()

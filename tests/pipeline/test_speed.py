"""The speed pipeline's parts still fit the package. Nothing here is timed."""

import importlib
from pathlib import Path

import numpy as np
import pytest

from pedcast import inspect, read_tracks


@pytest.fixture
def speed(monkeypatch, workdir):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "pipelines/speed")
    return importlib.import_module


def test_the_timed_crowd_has_the_size_asked_for_and_walks(speed):
    table = speed("concourse").recording(30, 60)
    assert set(table.groupby("time").size()) == {30}
    assert inspect(read_tracks(table))["median_speed"] == pytest.approx(1.2, abs=0.15)
    assert np.isfinite(speed("concourse").histories(200)[:, -1]).all()


def test_each_baseline_does_the_same_work_one_window_at_a_time(speed, monkeypatch):
    calls, done = speed("calls"), []
    monkeypatch.setattr(calls, "timed", lambda call, budget=0: done.append(call()))
    speed("concourse").recording(5, 45).to_csv("crowd.csv", index=False)
    calls.every_step("crowd.csv")
    calls.scoring("crowd.csv")
    calls.epoch("crowd.csv", "ov-modes")
    forecasts, apart, scores, scored_apart, *losses = done
    assert np.concatenate([one.best for one in apart]) == pytest.approx(forecasts.forecast.best, abs=1e-3)
    assert np.concatenate([one["ade"] for one in scored_apart]) == pytest.approx(scores["ade"].numpy(), abs=1e-3)
    assert len(losses) == 2 and np.isfinite(losses).all()

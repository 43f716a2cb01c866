import json

import numpy as np
import pandas as pd
import pytest
from helpers import crowd, two_routes

from pedcast import Stream, UserError, monitor, read_tracks, score
from pedcast.evaluation.monitor import live_scores
from pedcast.evaluation.monitor.alarms import MAX_BASELINE, Baseline, Watch
from pedcast.evaluation.monitor.periods import PERSON, Period
from pedcast.evaluation.monitor.stream_monitor import StreamMonitor
from pedcast.registry.store import open_store

USUAL, LATER = two_routes(5), two_routes(8, start=5)
AGE = LATER["time"] - LATER.groupby("id")["time"].transform("min")
CHANGED = {
    "camera": LATER.assign(x=LATER["x"] + 0.7, y=LATER["y"] - 0.7),
    "noise": two_routes(8, start=5, noise=0.06),
    "frame_rate": two_routes(8, start=5, fps=1.25),
    "route": LATER[LATER["id"] % 2 == 0],
    # Everyone now slows down and speeds up again, on the same routes.
    "stale": LATER.assign(
        x=LATER["x"] + np.sin(1.083 * AGE) * 0.7 * (1 - LATER["id"] % 2),
        y=LATER["y"] + np.sin(1.083 * AGE) * 0.7 * (LATER["id"] % 2),
    ),
}


@pytest.mark.parametrize("cause", CHANGED)
def test_a_change_raises_an_alarm_with_its_cause(cause):
    report = monitor(pd.concat([USUAL, CHANGED[cause]]), "linear")
    assert [alarm["cause"] for alarm in report.alarms] == [cause]
    assert 300 < report.alarms[0]["at"] <= 720 and report.periods[-1]["alarm"] == cause


def test_an_unchanged_site_is_quiet_and_its_statistics_are_those_it_was_made_with():
    report = monitor(LATER, "linear", baseline=USUAL)
    assert report.alarms == [] and [row["start"] for row in report.periods] == list(range(300, 800, 60))
    row = report.periods[2]
    assert (row["frame_rate"], row["gain"]) == pytest.approx((2.5, 0))
    assert (row["noise"], row["speed"]) == pytest.approx((0.03, 1.3), rel=0.15)


def test_an_alarm_lasts_until_the_camera_is_put_back_and_is_not_learnt_as_usual():
    knocked = two_routes(25, start=5)
    table = pd.concat([USUAL, knocked.assign(y=knocked["y"] + 1), two_routes(12, start=30)])
    alarms = [row["alarm"] for row in monitor(table, "linear").periods]
    assert set(alarms[10:30]) == {"camera"} and alarms[-2:] == [None, None]


def test_too_little_to_compare_is_not_passed_as_quiet():
    with pytest.raises(UserError, match="too few to monitor"):
        monitor(two_routes(2), "linear")


def test_the_errors_are_those_of_score(monkeypatch):
    monkeypatch.setattr(live_scores, "trial_steps", lambda _: 1)
    monkeypatch.setattr(live_scores, "RAREST", 1)
    tracks = read_tracks(crowd(seconds=40, people=5))
    periods = pd.DataFrame(monitor(tracks, baseline=USUAL, period=10, site=False).periods).dropna(subset="ade")
    scores = score(tracks)
    assert periods["windows"].sum() == scores["ov-modes"]["tracks"]
    for name, expected in (("ade", scores["ov-modes"]["ade"]), ("linear_ade", scores["linear"]["ade"])):
        assert np.average(periods[name], weights=periods["windows"]) == pytest.approx(expected, rel=1e-3)


def test_a_stream_gets_the_periods_of_its_file():
    table, stream = two_routes(4), Stream()
    watcher = StreamMonitor(stream, Watch())
    for time, rows in table.groupby("time"):
        stream.add(time, rows["id"], rows[["x", "y"]])
    live, from_file = watcher.take_periods(), monitor(table).periods
    assert len(live) == 4
    for one, other in zip(live, from_file, strict=False):
        assert one.pop("alarm") == other["alarm"]
        assert one == pytest.approx({name: other[name] for name in one}, rel=0.01)


def test_a_baseline_is_a_bounded_fair_sample_and_survives_its_file(tmp_path):
    baseline = Baseline()
    for number in range(30):
        (people := np.zeros(200, PERSON))["speed"] = number
        baseline = baseline.adding(Period(0, 60, people))
    baseline.save(path := tmp_path / "a.baseline")
    loaded = Baseline.load(path)
    assert (len(loaded.people), loaded.seen, loaded.seconds) == (MAX_BASELINE, 6000, 1800)
    assert loaded.people["speed"].mean() == pytest.approx(14.5, abs=1)
    path.write_bytes(path.read_bytes()[:99])
    with pytest.raises(UserError, match=r"a\.baseline is damaged"):
        Baseline.load(path)


def test_the_command_logs_each_period_and_exits_with_3_on_an_alarm(workdir, cli):
    for name, table in (("usual", USUAL), ("quiet", LATER), ("noisy", CHANGED["noise"])):
        table.to_csv(f"{name}.csv", index=False)
    code, shown, said = cli("monitor", "quiet.csv", "--baseline", "usual.csv", "-m", "linear", "--no-mlflow")
    assert code == 0 and "coverage_90" in shown and said.endswith("No alarm.\n")
    code, shown, said = cli("monitor", "noisy.csv", "--baseline", "usual.csv", "-m", "linear", "--json")
    assert code == 3 and "noise has risen" in said
    with open_store() as store:
        (run,) = store.client.search_runs([store.experiment("monitoring")])
        logged = sorted((one.step, one.value) for one in store.client.get_metric_history(run.info.run_id, "people"))
        assert store.runs() == []  # it is no training run
    assert logged == [(step, row["people"]) for step, row in enumerate(json.loads(shown)["periods"])]
    assert (run.info.run_name, run.data.tags["last_alarm"], run.data.metrics["alarm"]) == ("noisy", "noise", 1)

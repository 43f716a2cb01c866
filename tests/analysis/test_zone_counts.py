"""Counts in zones, with those who have yet to arrive."""

import numpy as np
import pandas as pd
import pytest
from helpers import crowd
from shapely import box

import pedcast
from pedcast import Forecaster, Protocol, Site, Stream, UserError, zone_counts
from pedcast.inference import arrivals

STEADY = Forecaster.load("constant-velocity", protocol=Protocol(step=0.5, horizon=8))
CORRIDOR = {"entrance": box(-0.1, -5, 3.9, 5), "middle": box(10.1, -5, 14.1, 5)}
PLAZA = {"west": box(-2, 0, 5, 15), "east": box(12, 0, 22, 15)}


def procession(seconds, until=np.inf):
    """One person a second enters at x = 0, and walks along x at 1 m/s for 20 s."""
    rows = [
        (person, person + age, age, 0.0)
        for person in range(int(min(seconds, until)) + 1)
        for age in np.arange(0, 20, 0.25)
    ]
    return pd.DataFrame(rows, columns=["id", "time", "x", "y"]).query("time <= @seconds")


def fed(stream, table):
    for time, frame in table.groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
    return stream


def test_a_steady_flow_keeps_the_entrance_full_by_its_arrivals():
    counts = pedcast.zones(procession(90.25), CORRIDOR, STEADY).set_index(["zone", "step"])
    assert counts["now"].tolist() == [4] * 16
    assert counts.loc["entrance", "arriving"].tolist() == pytest.approx(0.5 * np.arange(1, 9), rel=0.12)
    assert counts.loc["middle", "arriving"].tolist() == [0] * 8
    assert counts.xs(8, level="step")["expected"].tolist() == pytest.approx([4, 4], abs=0.4)
    assert ((counts["low"] <= 4) & (counts["high"] >= 4)).all()
    assert counts.loc[("middle", 8), "time"] == 94.25


def test_those_who_stand_are_counted_for_sure_and_other_kinds_only_if_asked():
    kinds = ["pedestrian", "pedestrian", "vehicle"]
    rows = [(one, time / 2, 1.0 + one, 0.0, kinds[one]) for one in range(3) for time in range(60)]
    table = pd.DataFrame(rows, columns=["id", "time", "x", "y", "kind"])
    for targets, count in (("pedestrian", 2), ("pedestrian,vehicle", 3)):
        counts = pedcast.zones(table, CORRIDOR, STEADY, targets=targets).query("zone == 'entrance'")
        assert counts[["expected", "low", "high"]].to_numpy().tolist() == [[count] * 3] * 8


def test_an_empty_site_still_expects_arrivals_at_every_step():
    table = pd.concat(
        [procession(60, until=10), procession(2).assign(id=lambda t: t["id"] + 100, time=lambda t: t["time"] + 40)]
    )
    counts = pedcast.zones(table, CORRIDOR, STEADY, every_step=True).query("zone == 'entrance' and step == 8")
    assert counts["at"].tolist() == pytest.approx(np.arange(0, 42.1, 0.5))
    quiet = pedcast.zones(table, CORRIDOR, STEADY, at=38).query("zone == 'entrance' and step == 8")
    assert quiet["now"].item() == 0 and 0.2 < quiet["expected"].item() == counts.query("at == 38")["expected"].item()


@pytest.mark.parametrize("most", [8000, 60])
def test_a_stream_and_a_file_agree_and_later_rows_change_nothing(most, monkeypatch):
    monkeypatch.setattr(arrivals, "MOST_POSITIONS", most)
    table = crowd(seconds=50, fps=5).sample(frac=0.85, random_state=0).sort_values("time")
    past = table[table["time"] <= 40]
    stream = fed(Stream("constant-velocity"), past)
    live = zone_counts(stream.forecast(), PLAZA)
    assert live["arriving"].max() > 0.3
    assert len(stream.site.arrivals.time) < most + 150
    for source in (table, past):
        pd.testing.assert_frame_equal(pedcast.zones(source, PLAZA, "constant-velocity", at=40), live, atol=0.002)
    every = pedcast.zones(table, PLAZA, "constant-velocity", at=48, every_step=True)
    assert every.query("at == 40")["arriving"].tolist() == pytest.approx(live["arriving"].tolist(), abs=0.002)


def test_a_site_file_keeps_the_arrivals_over_a_restart(tmp_path):
    before = fed(Stream(STEADY), procession(60))
    before.site.save(tmp_path / "hall.site")
    expected = zone_counts(before.forecast(), CORRIDOR)["arriving"].tolist()
    for site in (Site.load(tmp_path / "hall.site"), pedcast.learn_site(procession(60), STEADY)):
        assert zone_counts(Stream(STEADY, site=site).update(0, [], []), CORRIDOR)["arriving"].tolist() == expected
    assert max(expected) > 3
    assert zone_counts(Stream(STEADY).update(0, [], []), CORRIDOR)["expected"].max() == 0


def test_the_shipped_model_beats_as_many_as_now_and_its_interval_holds():
    table = crowd(seconds=120, people=12)
    counts = pedcast.zones(table, PLAZA, every_step=True).query("step == 12 and time <= 119")
    true = {
        name: table[table["x"].between(*area.bounds[::2]) & table["y"].between(0, 15)] for name, area in PLAZA.items()
    }
    true = np.array([np.isclose(true[zone]["time"], time).sum() for zone, time in counts[["zone", "time"]].to_numpy()])
    assert np.square(counts["expected"] - true).mean() < 0.75 * np.square(counts["now"] - true).mean()
    assert ((counts["low"] <= true) & (true <= counts["high"])).mean() > 0.85


@pytest.mark.parametrize(
    ("zone", "cause"), [(box(300, 300, 700, 700), "far from"), (box(0, 0, 0.04, 0.05), "too small")]
)
def test_zones_in_another_unit_are_refused(zone, cause):
    with pytest.raises(UserError, match=f"{cause}.*unit and axes"):
        pedcast.zones(procession(10), {"gate": zone}, STEADY)

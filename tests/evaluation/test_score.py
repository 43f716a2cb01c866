import json

import numpy as np
import pandas as pd
import pytest
import shapely
from helpers import crowd

from pedcast import UserError, score


def track(name, speed, steps, start=0.0, turn=0.0, kind="pedestrian"):
    """Straight along x, and from the eighth position on also `turn` metres a step along y."""
    step = np.arange(steps)
    y = 10.0 * len(name) + turn * np.maximum(step - 7, 0)
    return pd.DataFrame({"id": name, "time": start + 0.4 * step, "x": speed * 0.4 * step, "y": y, "kind": kind})


def test_groups_split_people_and_windows_and_show_what_the_average_hides():
    tracks = [track("a", 0, 29), track("bb", 1.3, 20, turn=0.1), track("ccc", 4, 22, 40, kind="cyclist")]
    scores = score(pd.concat(tracks), [], by=["speed", "kind,period", "age"], targets="pedestrian,cyclist")
    assert list(scores) == ["constant-velocity", "linear"]
    found = scores["constant-velocity"]
    assert (found["people"], found["tracks"]) == (3, 10 + 1 + 3)
    assert found["ade"] == pytest.approx(0.65 / 14, abs=1e-5)
    windows = {split: {name: one["tracks"] for name, one in groups.items()} for split, groups in found["by"].items()}
    assert windows == {
        "speed": {"standing": 10, "walking": 1, "fast": 3},
        "kind": {"pedestrian": 11, "cyclist": 3},
        "period": {"from 0 s": 11, "from 30 s": 3},
        "age": {"under 1 s": 9, "1 to 2.8 s": 12, "2.8 s or more": 14},
    }
    assert found["by"]["speed"]["walking"]["ade"] == pytest.approx(0.65, abs=1e-5)


@pytest.mark.parametrize("faults", [False, True])
def test_scoring_a_long_file_in_stretches_changes_no_figure(monkeypatch, faults):
    tracks = crowd(seconds=40, people=5, fps=5)
    whole = score(tracks, faults=faults)
    monkeypatch.setattr("pedcast.inference.forecast_time.STRETCH", 300)
    for row, figures in score(tracks, faults=faults).items():
        assert figures == pytest.approx(whole[row], rel=2e-3, abs=1e-5)


def test_the_command_prints_a_table_for_each_breakdown(workdir, cli):
    crowd(seconds=20, people=4).to_csv("walk.csv", index=False)
    out = cli("score", "walk.csv", "-m", "kalman", "--by", "speed")[1]
    assert "| people | windows |" in out and "| walking " in out
    assert (
        "walking"
        in json.loads(cli("score", "walk.csv", "-m", "kalman", "--by", "speed", "--json")[1])["kalman"]["by"]["speed"]
    )
    with pytest.raises(UserError, match="`by` takes speed, age, kind, period"):
        score("walk.csv", by="height")


def test_several_recordings_with_walls_are_scored_together():
    room = shapely.box(-5, -5, 25, 20)
    parts = [crowd(seed, seconds=12, people=3) for seed in (0, 1)]
    both, *alone = (score(tracks, [], walls=room)["linear"] for tracks in (parts, *parts))
    assert both["people"] == sum(one["people"] for one in alone) and both["wall_crossing_rate"] == 0

"""Odd but real crowds are read; wrong units, wrong rates and joined recordings are not."""

import numpy as np
import pandas as pd
import pytest

from pedcast.data.io.read import read_tracks
from pedcast.data.sanity_checks import check_tracks
from pedcast.data.table import Tracks
from pedcast.errors import UserError

pytestmark = pytest.mark.usefixtures("as_cli")


def crowd(speeds, spacing=2.0, rate=10, seconds=20, jitter=0.0):
    """People on a grid five wide, each going along x at their own speed, frame by frame."""
    frame, person = np.divmod(np.arange(int(seconds * rate) * len(speeds)), len(speeds))
    x, y = np.random.default_rng(0).normal(0, jitter, (2, len(frame)))
    x += person // 5 * spacing + np.array(speeds)[person] * frame / rate
    return pd.DataFrame({"id": person, "time": frame / rate, "x": x, "y": y + person % 5 * spacing})


def scaled(table, factor, x=0.0, y=0.0):
    return table.assign(x=table["x"] * factor + x, y=table["y"] * factor + y)


WALKERS = crowd([1.3] * 10)
WAITING = crowd([1.3] * 10, seconds=300, rate=2.5, jitter=0.02)
REAL = {
    "standing still": crowd([0] * 10),
    "standing, with jitter": crowd([0] * 10, jitter=0.05),
    "one person standing": scaled(crowd([0], jitter=0.001), 1, 8.5, 47.4),
    "slow and dense": crowd([0.1] * 40, spacing=0.5, seconds=60),
    "a jittery tracker at 30 fps": crowd([1.3] * 10, rate=30, jitter=0.3),
    "two jittery frames": crowd([1.3] * 10, rate=30, seconds=0.07, jitter=0.3),
    "more cyclists than walkers": crowd([1.3] * 4 + [5.5] * 6),
    "a lone cyclist": crowd([6.0]),
    "walking in, then waiting for minutes": WAITING.assign(x=WAITING["x"] - 1.3 * (WAITING["time"] - 8).clip(0)),
    "in single file": crowd([1.3] * 50).query("id % 5 == 0").assign(y=1.0),
    "ending in placeholders": WALKERS.assign(x=WALKERS["x"].mask(WALKERS["time"] > 19.7, -9999)),
    "one walker with a wild last row": crowd([1.3], seconds=0.5).eval("y = 50 * (time > 0.35)"),
    "in UTM": scaled(WALKERS, 1, 465_000, 5_247_000),
    "person by person": WALKERS.sort_values(["id", "time"]),
    "shuffled": WALKERS.sample(frac=1, random_state=0),
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_crowd_is_read_whole(name):
    assert len(read_tracks(REAL[name]).table) == len(REAL[name])


FRAMES = WALKERS.assign(frame=(WALKERS["time"] * 10).round()).drop(columns="time")
WRONG = {
    "pixels": (scaled(WALKERS, 28), {}, "36.4 m/s.*pixels .give --scale"),
    "pixels, most people standing": (scaled(crowd([0] * 7 + [1.3] * 3), 40), {}, "52 m/s.*--scale"),
    "centimetres": (scaled(WALKERS, 100), {}, "130 m/s.*--unit cm"),
    "millimetres": (scaled(crowd([1.3]), 1000), {}, "--unit mm"),
    "feet": (scaled(WALKERS, 3.28), {}, "--unit ft"),
    "feet, most people waiting": (scaled(crowd([0.1] * 16 + [1.3] * 4), 3.28), {}, "4.26 m/s.*--unit ft"),
    "a height as y": (crowd([1.3, -1.2, 1, -1.4, 0.9] * 2).eval("y = 1.6 + id / 40"), {}, "looks like a height"),
    "degrees": (scaled(WALKERS, 1e-5, 8.5, 47.4), {}, "degrees of latitude and longitude"),
    "one person in degrees": (scaled(crowd([1.3]), 1e-5, 139.7, 35.7), {}, "degrees of latitude and longitude"),
    "fractions of the image": (scaled(WALKERS, 1 / 30), {}, "0.067 m apart"),
    "metres taken for centimetres": (WALKERS, {"unit": "cm"}, "0.02 m apart.*--unit"),
    "rate too high": (FRAMES, {"fps": 50}, "6.5 m/s.*the rate of 50"),
    "rate too low": (FRAMES, {"fps": 1}, "0.13 m/s.*the rate of 1"),
    "milliseconds": (WALKERS.assign(time=WALKERS["time"] * 1000), {}, "100 s apart.*time_ms"),
    "days": (WALKERS.assign(time=45413 + WALKERS["time"] / 86400), {}, "1.16e-06 s apart"),
    "row numbers as ids": (WALKERS.assign(id=WALKERS.index), {}, "no id appears twice"),
    "joined recordings": (pd.concat([WALKERS, WALKERS.assign(id=WALKERS["id"] + 10)]), {}, "row 2001: the time starts"),
}


@pytest.mark.parametrize("name", WRONG)
def test_an_impossible_crowd_is_refused_with_the_likely_cause(name):
    table, options, message = WRONG[name]
    with pytest.raises(UserError, match=message):
        read_tracks(table, **options)


def test_a_fast_but_possible_crowd_gets_a_note():
    assert "2.6 m/s is high for walking" in read_tracks(FRAMES, fps=20).notes[-1]


def test_a_reused_id_gets_a_note():
    jumping = WALKERS.assign(y=WALKERS["y"] + 50 * ((WALKERS["id"] == 0) & (WALKERS["time"] > 10)))
    assert "ids may be swapped or reused" in read_tracks(jumping).notes[-1]


@pytest.mark.parametrize(("fps", "note"), [(5, "half the true one"), (16, "twice the true one")])
def test_a_rate_that_is_out_by_about_two_is_pointed_out(fps, note):
    assert note in read_tracks(FRAMES, fps=fps).notes[-1]
    assert len(read_tracks(FRAMES, fps=10).notes) == 3


def test_runners_pass_with_a_stated_unit_and_cyclists_with_their_kind():
    fast = crowd([4.5] * 6)
    with pytest.raises(UserError, match="If these are runners, give --unit m; if cyclists, --kinds cyclist"):
        read_tracks(fast)
    assert len(read_tracks(fast, unit="m").table) == len(read_tracks(fast, kinds="cyclist").table) == 1200
    with pytest.raises(UserError, match=r"cyclists would move at 450 m/s.*--unit cm"):
        read_tracks(scaled(fast, 100), kinds="cyclist")


def test_the_checks_take_a_table_that_no_file_gave():
    table = scaled(WALKERS, 28).sort_values(["id", "time"]).astype({"id": "category"})
    with pytest.raises(UserError, match=r"The stream: people would move at 36\.4 m/s"):
        check_tracks(Tracks(table, "The stream"))

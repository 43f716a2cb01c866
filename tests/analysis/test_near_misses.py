"""Near misses."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hand_forecasts import straight
from helpers import crowd

import pedcast
from pedcast import Stream, UserError, near_misses
from pedcast.data.kinds import KINDS


def among(forecast):
    """A forecast by hand, as if it were made at 10 s for the ids 0, 1, ..."""
    ids = np.arange(len(forecast)).astype(str).astype(object)
    rows = {"ids": ids, "kinds": np.array(KINDS, object)[forecast.kind], "seconds": np.full(len(ids), 10.0)}
    return replace(Stream("constant-velocity").forecast(), forecast=forecast, unseen=np.zeros(len(ids)), **rows)


def test_a_car_that_passes_behind_a_walker_has_the_figures_of_their_straight_lines():
    # The walker crosses x = y = 0 after 1.2 s, and the car after 2 s.
    # They are 2 m apart when 26t² - 102.4t + 97.44 = 0.
    table = near_misses(among(straight((0, -1.2, 0, 1), (-10, 0, 5, 0), (50, 50, 1, 0), in_view=0.9, kind=[0, 2, 0])))
    t = np.roots([26, -102.4, 97.44]).min()
    assert table[["at", "id_a", "id_b", "kind_b"]].to_numpy().tolist() == [[10, "0", "1", "vehicle"]]
    expected = [0.81, 10 + t, (5 * t - 10) / 2, (t - 1.2) / 2, t, 0.8]
    assert table.loc[0, ["probability", "time", "x", "y", "ttc", "pet"]].tolist() == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("other", "kind", "count"),
    [
        ((4, 0.4, -1.3, 0), 0, 1),  # head on
        ((4, 0.6, -1.3, 0), 0, 0),
        ((8, 0.9, -4, 0), 1, 1),  # a cyclist needs more room
        ((0.1, 0.4, 1.25, 0), 0, 0),  # a companion
        ((-0.2, 0.2, -1.3, 0), 0, 0),  # already past
        ((2, 1.5, 0, 0), 2, 0),  # a parked car
        ((2, 0.2, 0, 0), 0, 1),  # someone who stands in the way
    ],
)
def test_only_those_who_close_in_are_in_conflict(other, kind, count):
    assert len(near_misses(among(straight((0, 0, 1.3, 0), other, kind=[0, kind])))) == count


def test_easing_the_best_paths_apart_hides_no_conflict():
    plain = straight((0, 0, 1.3, 0), (4, 0.1, -1.3, 0), sigma=0.1)
    eased = plain.best + np.array([[[0, -1.0]], [[0, 1.0]]])
    forecast = replace(plain, best=eased, make_paths=lambda in_scenes: (eased if in_scenes else plain.best)[:, None])
    assert near_misses(among(forecast))["probability"].item() > 0.9


def test_the_chance_follows_the_regions_sizes():
    # Across their way the two differ by a Gaussian of 0.5 m, which is within 0.5 m 68% of the time.
    table = near_misses(among(straight((0, 0, 1.3, 0), (4, 0, -1.3, 0), sigma=0.5 / np.sqrt(2))))
    assert table["probability"].item() == pytest.approx(0.68, abs=0.08)


def test_a_stream_and_a_file_agree_and_only_those_present_together_are_paired():
    table, stream = crowd(seconds=16, people=14), Stream("constant-velocity")
    every = pedcast.conflicts(table, "constant-velocity", every_step=True, min_probability=0.1)
    now = every["at"].mode()[0]
    for time, frame in table[table["time"] <= now + 1e-6].groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
    live = near_misses(stream.forecast(), min_probability=0.1)
    assert len(live) > 1
    pd.testing.assert_frame_equal(every[every["at"] == now].reset_index(drop=True), live, atol=0.02, rtol=0)


def test_an_empty_site_has_none_and_a_wrong_option_is_refused():
    nobody = Stream("constant-velocity").forecast()
    assert near_misses(nobody).shape == (0, 11)
    with pytest.raises(UserError, match="`min_probability` must be above 0"):
        near_misses(nobody, min_probability=30)

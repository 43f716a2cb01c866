"""The robot example among simulated walkers who would run into it."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pedcast

cross = runpy.run_path(Path(__file__).parents[2] / "examples/robot_crossing.py")["cross"]
TIME = np.arange(0, 20, 0.1)
# The robot sets out along x at 4 s. On a straight line it would meet one at x = 3.6, and the other at x = 8.4.
WALKERS = {"crossing": (3.6 + 0 * TIME, 1.3 * (TIME - 7)), "oncoming": (8.4 - 1.2 * (TIME - 11), 0.1 + 0 * TIME)}
TRACKS = pd.concat(pd.DataFrame({"id": name, "time": TIME, "x": x, "y": y}) for name, (x, y) in WALKERS.items())


def test_the_robot_keeps_clear_and_loses_little_time():
    time, x, y = cross(pedcast.read_tracks(TRACKS), np.array([0.0, 0]), np.array([12.0, 0]), 4, None).T
    assert (x[-1], y[-1]) == pytest.approx((12, 0), abs=0.01)
    assert 10 <= time[-1] - 4 + 1e-6 < 13
    assert np.hypot(np.diff(x), np.diff(y)).max() <= 1.2 * 0.4 + 1e-6
    for others_x, others_y in WALKERS.values():
        assert (
            np.hypot(np.interp(TIME, time, x) - others_x, np.interp(TIME, time, y) - others_y)[time[-1] > TIME].min()
            > 0.5
        )


def test_a_recording_that_ends_too_soon_is_reported():
    with pytest.raises(pedcast.UserError, match="ends before"):
        cross(pedcast.read_tracks(TRACKS), np.array([0.0, 0]), np.array([12.0, 0]), 19, "constant-velocity")

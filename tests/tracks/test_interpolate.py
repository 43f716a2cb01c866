import numpy as np
import pytest

from pedcast.data.resample import Samples
from pedcast.tracks.interpolate import at_rate


@pytest.mark.parametrize("rate", [1, 7, 30])
def test_a_circle_stays_a_circle_and_nothing_joins_tracks_or_bridges_a_long_gap(rate):
    time = np.concatenate([np.arange(0, 4.1, 0.4), np.arange(10, 14.1, 0.4), np.arange(0, 4.1, 0.4)])
    person = np.repeat([0, 0, 1], 11)

    def place(person, time):
        return np.column_stack([5 * np.cos(time / 4) + 100 * person, 5 * np.sin(time / 4)])

    new = at_rate(Samples(person, time, place(person, time)), rate)
    frames = np.arange(4 * rate) / rate
    assert new.time == pytest.approx(np.concatenate([frames, 10 + frames, frames]))
    assert new.xy == pytest.approx(place(new.person, new.time), abs=0.005)

import numpy as np
import pytest

from pedcast.data.resample import Samples, resample
from pedcast.protocol import Protocol
from pedcast.scenes.windows import cut_windows


def one_person(time, x):
    time = np.array(time, float)
    return Samples(np.zeros(len(time), int), time, np.column_stack([x, np.zeros(len(time))]))


@pytest.mark.parametrize("fps", [1, 2.5, 7, 23.98, 30])
def test_a_steady_walk_lands_on_the_same_grid_at_any_rate(fps):
    time = np.arange(int(10 * fps)) / fps
    grid = resample(one_person(time, 1.5 * time), origin=time[-1], interval=0.4)
    past = grid.step <= 0
    assert grid.xy[past, 0] == pytest.approx(1.5 * (time[-1] + 0.4 * grid.step[past]), abs=2e-3)
    assert np.diff(grid.step).tolist() == [1] * (len(grid.step) - 1)


def test_the_live_position_uses_no_later_sample():
    grid = resample(one_person([0, 0.3, 0.6, 0.9], [0, 0.3, 0.6, 5.0]), origin=0, interval=0.4)
    row = grid.step.tolist().index(2)
    assert grid.live[row, 0] == pytest.approx(0.8)
    assert grid.xy[row, 0] == pytest.approx(0.6 + 4.4 * 2 / 3)
    assert grid.ready[row] == 0.9


def test_a_short_gap_is_bridged_and_a_long_one_starts_a_new_track():
    grid = resample(one_person([0, 0.4, 2.4, 4.8, 5.2], [0, 1, 6, 20, 21]), origin=0, interval=0.4)
    assert grid.xy[(grid.step > 0) & (grid.step <= 6), 0].tolist() == pytest.approx([1, 2, 3, 4, 5, 6])
    last = cut_windows(grid, Protocol(), steps=13).batch
    assert last.seen[0].tolist() == [False] * 6 + [True] * 2


def test_someone_missing_is_out_of_view_even_if_they_come_back():
    grid = resample(one_person([0, 0.4, 0.8, 2.0], [0, 1, 2, 5]), origin=0, interval=0.4)
    assert (cut_windows(grid, Protocol()).time / 0.4).round().tolist() == [0, 1, 2, 5, 6, 7]


def test_a_stray_timestamp_makes_no_huge_grid():
    assert len(resample(one_person([0, 0.4, 4e9], [0, 1, 2]), origin=0, interval=0.4).step) == 3

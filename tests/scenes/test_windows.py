import numpy as np
import pandas as pd
import pytest
import torch
from helpers import batch_of, crowd, samples_of, split

from pedcast.errors import UserError
from pedcast.protocol import Protocol
from pedcast.scenes import neighbours
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import Recording
from pedcast.scenes.storage import data_hash, load_recording, save_recording
from pedcast.scenes.windows import drop_context, windows_of

NAN = np.nan


def present(spans):
    rows = [(person, 0.4 * step, 0.5 * step, person) for person, span in enumerate(spans) for step in span]
    return windows_of(samples_of(pd.DataFrame(rows, columns=["id", "time", "x", "y"])), (), OVDConfig(), Protocol())


def test_the_standard_rule_drops_windows_with_one_scored_track_but_keeps_everyone_in_view():
    windows = present([range(22), range(1, 21), range(7, 9)])
    assert int(windows.under("all").scored.sum()) == 4
    standard = windows.under("standard")
    assert standard.time.tolist() == pytest.approx([3.2] * 3)
    assert standard.scored.tolist() == [True, True, False]
    assert standard.future[0, :, 0].tolist() == [0.5 * step for step in range(1, 13)]


@pytest.mark.parametrize(
    ("given", "filled"),
    [
        ([0, NAN, NAN, 6, 7, 8, 9, 10], [0, 2, 4, 6, 7, 8, 9, 10]),
        ([NAN, NAN, NAN, NAN, NAN, 1, 2, 4], [-4, -3, -2, -1, 0, 1, 2, 4]),
        ([0, 0, 0, 1, NAN, 5, NAN, NAN], [0, 0, 0, 1, 3, 5, 7, 9]),
        ([NAN, NAN, 3, NAN, NAN, NAN, NAN, NAN], [3] * 8),
    ],
)
def test_unseen_steps_are_put_on_the_line_through_the_nearest_seen_ones(given, filled):
    batch = batch_of(np.column_stack([given, np.zeros(8)])[None])
    assert (batch.position[:, None] + batch.history)[0, :, 0].tolist() == pytest.approx(filled)


def test_training_and_validation_share_no_moment():
    data = split(cut=50.1)
    assert data.train.time.max() + 4.8 < 50.1 <= data.validation.time.min() - 2.8
    assert max(samples.time.max() for samples in data.train_samples) < 50.1
    assert min(samples.time.min() for samples in data.validation_samples) > 50.1


def test_a_stored_recording_comes_back_whole_and_a_cut_file_is_refused(tmp_path):
    samples = samples_of(crowd(seconds=20))
    windows, path = windows_of(samples, ("edges", "site_memory"), OVDConfig(), Protocol()), tmp_path / "one.safetensors"
    save_recording(Recording(windows, samples, 12.4), path)
    back = load_recording(path, ("edges", "site_memory"))
    torch.testing.assert_close(back.windows.batch.tensors(), windows.batch.tensors(), equal_nan=True)
    assert back.validation_from == 12.4
    assert data_hash(load_recording(path, ()).windows) == data_hash(windows) == data_hash(drop_context(windows))
    path.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(UserError, match="damaged"):
        load_recording(path, ())


def test_the_tree_and_the_matrix_find_the_same_neighbours(monkeypatch):
    torch.manual_seed(0)
    paths, window = 25 * torch.rand(70, 3, 2, dtype=torch.float64) + 5e6, (torch.arange(70) > 60).long()

    def search():
        pairs = torch.stack(neighbours.pairs_within(paths, window, 3.0), 1)
        return neighbours.nearest(paths[:, 0], window, 11).tolist(), sorted(pairs.tolist())

    by_matrix = search()
    monkeypatch.setattr(neighbours, "MAX_FOR_MATRIX", 0)
    assert search() == by_matrix
    assert by_matrix[0][69][8:] == [70] * 3  # a window of nine has only eight others


def test_an_impossible_pile_of_people_is_refused_before_its_pairs_are_listed():
    with pytest.raises(UserError, match="metres"):
        neighbours.pairs_within(torch.zeros(20_000, 2, 2), torch.zeros(20_000, dtype=torch.long), 1.0)

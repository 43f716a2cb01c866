from dataclasses import replace

import numpy as np
import pytest

from pedcast import Faults, OVDConfig, Protocol, UserError
from pedcast.data.resample import Samples
from pedcast.scenes.faulty_windows import faulty_windows
from pedcast.tracks.faults import NO_FAULTS, add_faults


@pytest.fixture(scope="module")
def pairs():
    """Ten pairs, 5 m apart, who walk for two minutes with 0.8 m between the two."""
    person, time = np.repeat(np.arange(20), 1200), np.tile(np.arange(1200) / 10, 20)
    return Samples(person, time, np.c_[1.3 * time, 5 * (person // 2) + 0.8 * (person % 2)])


def test_each_fault_comes_at_its_stated_rate_and_size(pairs):
    faulty, source = add_faults(pairs, Faults())
    error = np.hypot(*(faulty.xy - pairs.xy[source]).T)
    assert np.mean(error > 0.5) == pytest.approx(0.01, abs=0.002) and error.max() < 10.3
    assert error[error < 0.5].mean() == pytest.approx(0.05 * np.sqrt(np.pi / 2), rel=0.02)
    assert 1 - len(source) / len(pairs.time) == pytest.approx(4 * 0.8 / 60, rel=0.25)
    assert np.diff(np.sort(source)).max() <= 16
    same = np.diff(faulty.person) == 0
    assert (np.diff(faulty.time)[same] > 0).all() and (faulty.time == pairs.time[source]).all()
    assert np.count_nonzero(np.diff(pairs.person[source])[same]) == pytest.approx(2 * 2 * 20, rel=0.35)
    assert (pairs.person[source] // 2 == faulty.person // 2).all()


def test_a_seed_repeats_its_faults_and_a_lower_rate_keeps_whole_frames(pairs):
    first, again, other = (add_faults(pairs, Faults(), seed)[0].xy for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.unique(add_faults(pairs, replace(NO_FAULTS, rate=2))[0].time).tolist() == (np.arange(240) / 2).tolist()
    with pytest.raises(UserError, match="`wild` must be a number from 0 to 1"):
        Faults(wild=2)


def test_faulty_windows_have_the_true_future_of_whoever_they_show(pairs):
    windows = faulty_windows(pairs, Faults(), 0, (), OVDConfig(), Protocol())
    windows = windows.where(windows.future[:, -1, 0].isfinite())
    person, end = windows.person.numpy(), (windows.batch.position + windows.future[:, -1]).numpy()
    truth = np.c_[1.3 * (windows.time.numpy() + 4.8), 5 * (person // 2) + 0.8 * (person % 2)]
    np.testing.assert_allclose(end, truth, atol=1e-4)
    assert 0.99 * 20 * 288 < len(windows) <= 20 * 288
    assert np.quantile(abs(windows.batch.position[:, 1].numpy() - truth[:, 1]), 0.95) < 0.15

"""Resampling on random tracks with gaps, against plain Python."""

import numpy as np
import pytest

from pedcast.data.resample import Samples, resample

seeds = pytest.mark.parametrize("seed", range(20))


def ragged(seed):
    """Samples and an origin on a lattice of 10 ms, so that times often meet a step and never merely come near one."""
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(6) * 3, rng.integers(1, 40, 6))
    gaps = rng.choice([3, 10, 14, 40, 100, 200, 201, 700], len(person), p=[0.2, 0.2, 0.2, 0.2, 0.05, 0.05, 0.05, 0.05])
    ticks = np.concatenate([rng.integers(500) + gaps[person == one].cumsum() for one in np.unique(person)])
    zero = rng.choice([0, -30, 1.7e9])
    return Samples(person, zero + ticks / 100, rng.normal(0, 5, (len(person), 2))), ticks, zero


def rows(grid, values, keep):
    return dict(zip(zip(grid.person[keep].tolist(), grid.step[keep].tolist(), strict=True), values[keep], strict=True))


def assert_same(got, expected):
    assert got.keys() == expected.keys()
    # Seconds since 1970 are held to 0.2 microseconds, and these people jump at hundreds of metres a second.
    np.testing.assert_allclose([got[key] for key in expected], list(expected.values()), rtol=0, atol=1e-3)


@seeds
def test_each_step_within_a_track_lies_on_the_line_between_its_samples(seed):
    samples, ticks, zero = ragged(seed)
    expected = {}
    for row, (person, tick) in enumerate(zip(samples.person, ticks, strict=True)):
        if tick % 40 == 0:
            expected[person, tick // 40] = [*samples.xy[row], samples.time[row]]
        if row and samples.person[row - 1] == person and tick - (before := ticks[row - 1]) <= 200:
            for between in range(before + 1, tick):
                if between % 40 == 0:
                    share = (between - before) / (tick - before)
                    xy = (1 - share) * samples.xy[row - 1] + share * samples.xy[row]
                    expected[person, between // 40] = [*xy, samples.time[row]]
    grid = resample(samples, zero, 0.4)
    assert_same(rows(grid, np.c_[grid.xy, grid.ready], np.isfinite(grid.ready)), expected)
    assert np.isnan(grid.xy[np.isinf(grid.ready)]).all()


@seeds
def test_a_person_is_in_view_for_a_step_or_their_own_interval_after_each_sample(seed):
    samples, ticks, zero = ragged(seed)
    expected = set()
    for person in np.unique(samples.person):
        own = ticks[samples.person == person].tolist()
        for step in range(own[-1] // 40 + 7):
            *_, before, latest = [-9999, -999, *(tick for tick in own if tick <= 40 * step)]
            if 40 * step - latest < max(40, latest - before if latest - before <= 200 else 0):
                expected.add((person, step))
    grid = resample(samples, zero, 0.4)
    assert rows(grid, grid.live, np.isfinite(grid.live[:, 0])).keys() == expected


@seeds
def test_live_positions_are_the_same_with_no_later_sample(seed):
    samples, ticks, zero = ragged(seed)
    step = int(np.median(ticks)) // 40
    whole, early = (resample(given, zero, 0.4) for given in (samples, samples.between(-np.inf, zero + 0.4 * step)))
    assert_same(*(rows(grid, grid.live, np.isfinite(grid.live[:, 0]) & (grid.step <= step)) for grid in (early, whole)))


@seeds
def test_a_track_is_one_person_s_consecutive_steps(seed):
    samples, _, zero = ragged(seed)
    grid = resample(samples, zero, 0.4)
    same = np.diff(grid.track) == 0
    assert (np.diff(grid.track) >= 0).all()
    assert (np.diff(grid.step)[same] == 1).all() and (np.diff(grid.person)[same] == 0).all()

from dataclasses import replace

import numpy as np
import pytest
from helpers import crowd, samples_of

from pedcast import OVDConfig, Protocol, read_tracks
from pedcast.scenes.overlap import Signatures, hash_samples, signatures_of
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of

LOG = samples_of(crowd(seed=5, seconds=200, fps=5))


def exported(samples, shift=1000.3, rounding=0.01):
    """The same tracks on another clock, mirrored and turned about another origin, rounded, and with other ids."""
    xy = samples.xy @ np.array([[0.6, 0.8], [0.8, -0.6]]) + [500, -20]
    return replace(
        samples, person=samples.person + 70, time=samples.time + shift, xy=(xy / rounding).round() * rounding
    )


def recording(samples):
    return Recording(windows_of(samples, (), OVDConfig(), Protocol()), samples, samples.last_fifth())


@pytest.mark.parametrize("rounding", [0.001, 0.05])
def test_a_recording_is_found_at_another_origin_clock_and_rounding(rounding):
    found = signatures_of([LOG.between(0, 120)]).count_in([exported(LOG, rounding=rounding)])
    assert found == (LOG.time <= 120).sum()


def test_the_rest_of_a_recording_and_other_crowds_are_not_taken_for_it():
    known = signatures_of([LOG.between(0, 120)])
    assert known.count_in([LOG.between(120.1, 200), samples_of(crowd(seed=6, seconds=100, fps=5))]) == 0


def test_a_few_chance_matches_in_whole_pixels_are_no_overlap_but_an_exact_copy_is():
    other = samples_of(crowd(seed=6, seconds=100, fps=5))
    known = Signatures(sample_hashes=np.concatenate([hash_samples(LOG), hash_samples(other)[::300]]))  # as in format 1
    assert known.count_in([other]) == 0
    assert known.count_in([LOG]) == len(LOG.time)


@pytest.mark.parametrize("shift", [0, 1000.3])
def test_what_one_file_validates_on_is_left_out_of_another_s_training(shift):
    noon, evening = LOG.between(0, 120), exported(LOG, shift) if shift else LOG
    split, start = split_in_time([recording(noon), recording(evening)]), noon.last_fifth()
    trained = split.train_samples[1].time - shift
    assert not ((trained > start - 0.01) & (trained < 120.01)).any()
    assert trained[trained < 120].max() == pytest.approx(start - 0.2) and trained.max() > 150
    now = split.train.time[split.train.recording == 1].numpy() - shift
    assert not ((now + 4.8 > start - 0.01) & (now - 2.8 < 120.01)).any() and (now > 125).any()


def test_a_frame_that_ends_one_file_and_opens_the_next_is_not_trained_on():
    split = split_in_time([recording(LOG.between(0, 100)), recording(LOG.between(100, 200))])
    assert split.train_samples[1].time.min() == pytest.approx(100.2)


def test_eth_s_obsmat_is_the_hotel_scene_and_no_other(mirror):
    obsmat = read_tracks(mirror / "formats/eth-obsmat/obsmat.txt").samples()
    found = {
        path.stem: signatures_of([read_tracks(path, fps=25, columns="frame,id,x,y").samples()]).count_in([obsmat])
        for path in (mirror / "ethucy").glob("*.txt")
    }
    assert {name: count for name, count in found.items() if count} == {"biwi_hotel": len(obsmat.time)}

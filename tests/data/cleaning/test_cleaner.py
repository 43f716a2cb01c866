import numpy as np
import pytest

from pedcast.data.cleaning.cleaner import Cleaner, clean
from pedcast.data.kinds import CYCLIST, PEDESTRIAN, VEHICLE
from pedcast.data.resample import CleanSamples, Samples, resample
from pedcast.protocol import Protocol
from pedcast.scenes.windows import cut_windows
from pedcast.tracks.faults import Faults, add_faults
from pedcast.tracks.simulate import simulate_crowd


def walk(seconds=8, fps=10, speed=1.4, kind=PEDESTRIAN, noise=0.0):
    time = np.arange(round(seconds * fps) + 1) / fps
    xy = np.c_[speed * time, 0 * time] + np.random.default_rng(0).normal(0, noise, (len(time), 2))
    return Samples(np.zeros(len(time), int), time, xy, np.full(len(time), kind, np.int8))


def set_aside(samples):
    return np.setdiff1d(np.arange(len(samples.time)), clean(samples).row).tolist()


def batch_at(samples, now, max_gap=2.0):
    return cut_windows(resample(clean(samples, max_gap), now, 0.4), Protocol(), steps=0).batch


def faulty_crowd(fps):
    frame, person, x, y = simulate_crowd(0, 25, 12, fps).T
    samples = Samples.sorted(person.astype(int), frame / fps, np.c_[x, y])
    return add_faults(samples, Faults(wild=0.05, swaps=20, swap_distance=2, longest_occlusion=2.5))[0]


@pytest.mark.parametrize("fps", [1, 2.5, 10, 30])
@pytest.mark.parametrize("rows", [[1], [6], [11]])
def test_a_wild_point_is_set_aside_at_any_rate_and_place(fps, rows):
    samples = walk(11 / fps, fps)
    samples.xy[rows] += [3, 12]
    assert set_aside(samples) == rows and not clean(samples).fresh.any()


@pytest.mark.parametrize("rows", [[30, 31], [30, 32, 33], list(range(81)), list(range(30, 45)), list(range(30, 81))])
def test_a_placeholder_position_is_never_taken_for_a_track(rows):
    samples = walk()
    samples.xy[rows] = -9999
    assert set_aside(samples) == rows and not clean(samples).fresh.any()


def test_a_track_starts_afresh_after_a_long_placeholder_also_frame_by_frame():
    samples, cleaner = walk(12), Cleaner()
    samples.xy[30:90] = 0
    parts = [cleaner.add(samples.take(rows), rows) for rows in np.arange(121)[:, None]]
    assert set_aside(samples) == np.concatenate([part.wild.row for part in parts]).tolist() == list(range(30, 90))
    assert np.concatenate([part.samples.row[part.samples.fresh] for part in parts]).tolist() == [90]


@pytest.mark.parametrize(("fps", "metres"), [(1, 5), (2.5, 2.5), (5, 1.5), (10, 1.2), (30, 1)])
@pytest.mark.parametrize("row", [1, 2, 3, 4])
def test_a_wild_point_among_a_track_s_first_samples_is_set_aside(fps, metres, row):
    samples = walk(9 / fps, fps, noise=0.01)
    samples.xy[row, 1] += metres
    assert set_aside(samples) == set_aside(samples.take(slice(row + 1))) == [row]


@pytest.mark.parametrize("hidden", [5, 12, 19])
def test_a_wild_point_that_ends_an_occlusion_is_set_aside_and_a_turn_within_one_is_kept(hidden):
    wild, turning, rows = walk(), walk(), np.r_[:40, 40 + hidden : 81]
    wild.xy[40 + hidden, 1] += 1.6
    turning.xy[40:] = turning.xy[39] + turning.xy[1:42, ::-1]
    assert set_aside(wild.take(rows)) == [40]
    assert set_aside(turning.take(rows)) == [] and not clean(turning.take(rows)).fresh.any()


def test_a_wild_first_sample_is_outvoted_by_the_next_two():
    samples = walk()
    samples.xy[0] = 50
    assert batch_at(samples, 0.2).position.tolist() == [pytest.approx([0.28, 0], abs=0.02)]


def test_an_id_that_jumps_goes_on_as_it_was_until_the_jump_is_confirmed_and_then_starts_afresh():
    samples = walk()
    samples.xy[40:, 1] += 0.8
    assert set_aside(samples) == [] and np.flatnonzero(clean(samples).fresh).tolist() == [40]
    before, after = batch_at(samples, 4.3), batch_at(samples, 4.4)
    assert before.position.tolist() == [pytest.approx([6.02, 0])]
    assert after.position.tolist() == [pytest.approx([6.16, 0.8])]
    assert after.seen.sum() == 2 and after.history[0, -2].tolist() == pytest.approx([-0.56, 0])


@pytest.mark.parametrize(("kind", "speed"), [(PEDESTRIAN, 7), (CYCLIST, 12), (VEHICLE, 35)])
@pytest.mark.parametrize("fps", [1, 10])
def test_runners_cyclists_and_vehicles_lose_no_sample(kind, speed, fps):
    assert set_aside(walk(fps=fps, speed=speed, kind=kind, noise=0.05)) == []


def test_a_sudden_turn_does_not_end_the_track():
    samples = walk(speed=4)
    samples.xy[41:] = samples.xy[40] + samples.xy[1:41, ::-1]
    assert not clean(samples).fresh.any() and len(set_aside(samples)) <= 2


@pytest.mark.parametrize("noise", [0.02, 0.05, 0.2])
def test_noise_is_measured_and_is_not_taken_for_wild_points(noise):
    samples = walk(100, 25, noise=noise)
    assert np.median(clean(samples).noise) == pytest.approx(noise, rel=0.06)
    assert len(set_aside(samples)) <= 2


def test_a_flickering_class_takes_its_usual_value():
    samples = walk()
    samples.kind[[20, 21, 80]] = VEHICLE
    assert not clean(samples).kind.any()


def test_smoothing_follows_the_noise():
    def velocity_errors(samples):
        history = cut_windows(resample(samples, 0, 0.4), Protocol()).batch.history[8:145].numpy()
        return np.hypot(*(history[:, -2] - [-0.56, 0]).T)

    noisy = walk(60, 25, noise=0.1)
    assert velocity_errors(noisy).mean() == pytest.approx(0.1 * np.sqrt(np.pi), rel=0.15)
    assert velocity_errors(clean(noisy)).mean() < 0.05
    curved = walk(fps=25)
    curved.xy[:, 1] = np.sin(curved.time)
    assert batch_at(curved, 8).history[0, :, 1].tolist() == pytest.approx(np.sin(curved.time[130::10]) - np.sin(8))


def test_map_coordinates_are_smoothed_as_exactly_as_small_ones():
    near = walk(noise=0.05)
    far = Samples(near.person, near.time + 1.7e9, near.xy + 6e6)
    np.testing.assert_allclose(batch_at(far, 1.7e9 + 8).history, batch_at(near, 8).history, atol=1e-4)


def test_a_newcomer_has_the_velocity_of_their_few_samples():
    assert batch_at(walk(0.3), 0.3).history[0, -2].tolist() == pytest.approx([-0.56, 0], abs=0.005)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_an_occluded_person_walks_on_for_as_long_as_the_gap_is_bridged(noise):
    samples = walk(noise=noise)
    assert [len(batch_at(samples, 8 + later)) for later in (1.9, 2.0)] == [1, 0]
    assert len(batch_at(samples, 8.5, max_gap=0)) == 0
    batch = batch_at(samples, 13, max_gap=6)
    assert batch.context["unseen"].tolist() == [5] and batch.seen.sum() == 2
    assert batch.position.tolist() == [pytest.approx([18.2, 0], abs=1e-6 + 15 * noise)]


def test_whoever_walks_out_where_another_track_ended_has_left():
    one, other = walk(), walk(7.9)
    both = Samples(np.r_[one.person, other.person + 1], np.r_[one.time, other.time + 10], np.r_[one.xy, other.xy])
    assert [len(batch_at(both, now)) for now in (9, 18.2, 18.4)] == [1, 1, 0]
    assert len(batch_at(both.between(0, 14), 15.5)) == 1  # but in mid-view they are occluded


@pytest.mark.parametrize("fps", [2.5, 10])
def test_frame_by_frame_gives_what_the_whole_file_does(fps):
    samples, cleaner = faulty_crowd(fps), Cleaner()
    frames = [np.flatnonzero(samples.time == time) for time in np.unique(samples.time)]
    parts = [cleaner.add(samples.take(rows), rows) for rows in frames]
    whole, live = clean(samples), CleanSamples.join([part.samples for part in parts])
    assert whole.fresh.sum() > 3
    for name in ("row", "trusted", "fresh", "noise"):
        np.testing.assert_allclose(getattr(live, name), getattr(whole, name), atol=1e-9)
    np.testing.assert_array_equal(*(np.isfinite(resample(one, 0.05, 0.4).live) for one in (live, whole)))
    wild = np.concatenate([*(part.wild.row for part in parts), cleaner.suspects.row])
    assert sorted(wild) == set_aside(samples)


@pytest.mark.parametrize("hidden", [2, 12])
def test_someone_who_comes_back_off_their_line_stays_in_view_until_that_is_borne_out(hidden):
    samples = walk(noise=0.04)
    samples.xy[40:, 1] += np.minimum(np.arange(41) + 1, hidden) * (0.43 if hidden == 2 else 0.17)
    samples = samples.take(np.r_[:40, 40 + hidden : 81])
    assert clean(samples).trusted[40] == samples.time[41]
    for now in samples.time[40] + np.array([0, 0.05, 0.1, 0.45]):
        whole, early = batch_at(samples, now), batch_at(samples.between(0, now), now)
        assert len(whole) == 1
        for name, tensor in whole.tensors().items():
            np.testing.assert_allclose(early.tensors()[name], tensor, atol=1e-6, err_msg=name)


def test_no_window_depends_on_a_later_sample():
    samples = faulty_crowd(10)
    for now in np.arange(0.15, 25, 0.7):
        whole, early = batch_at(samples, now).tensors(), batch_at(samples.between(0, now), now).tensors()
        for name, tensor in whole.items():
            np.testing.assert_allclose(early[name], tensor, atol=1e-6, err_msg=name)

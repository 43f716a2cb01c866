import pytest
from simulated_camera import FPS, View, film, write_mot

import pedcast
from pedcast.tracks.sample import write_sample


def notes(view, tmp_path, **options):
    return " ".join(pedcast.read_tracks(write_mot(film(view), tmp_path / "boxes.txt"), fps=FPS, **options).notes)


def test_one_scale_for_a_view_with_perspective_is_pointed_out(tmp_path):
    assert "no one `scale` fits: `pedcast calibrate`" in notes(View(), tmp_path, scale=0.018)


def test_another_cameras_homography_is_pointed_out(tmp_path):
    assert "may not be this camera's" in notes(View(), tmp_path, homography=View(16, 60).homography())


@pytest.mark.parametrize("view", [View(), View(2.8, 2, 8, 520), View(8, 50, 0, 600), View(20, 89)])
def test_the_cameras_own_homography_passes(view, tmp_path):
    assert "calibrate" not in notes(view, tmp_path, homography=view.homography())


def test_one_scale_passes_from_above(tmp_path):
    assert "calibrate" not in notes(View(20, 89), tmp_path, scale=0.02)
    write_sample(tmp_path / "sample.txt", 30, mot=True)
    assert "calibrate" not in " ".join(pedcast.read_tracks(tmp_path / "sample.txt", fps=10, scale=0.02).notes)


def test_real_files_from_the_side_and_from_above_are_told_apart(mirror):
    side = pedcast.read_tracks(mirror / "formats/mot15-pets09/gt/gt.txt", fps=7, scale=0.03)
    above = pedcast.read_tracks(mirror / "formats/sdd-raw/annotations.txt", fps=30, scale=0.0425)
    assert ["pedcast calibrate" in " ".join(tracks.notes) for tracks in (side, above)] == [True, False]

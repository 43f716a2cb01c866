import numpy as np
import pandas as pd
import pytest
from simulated_camera import FPS, View, film, write_mot

import pedcast
from pedcast.tracks.sample import write_sample


def calibrated(table, tmp_path, size=(1280, 720), **options):
    return pedcast.calibrate(write_mot(table, tmp_path / "boxes.txt"), image_size=size, **{"fps": FPS} | options)


def distance_ratios(found, view, table):
    """Each true one-second step's length through the homography, over its real length."""
    ends = table.merge(table.assign(frame=table["frame"] - FPS), on=["id", "frame"])
    steps = ends[["x_x", "y_x", "x_y", "y_y"]].to_numpy().reshape(-1, 2, 2)
    seen = found.transform.to_metres(view.ground_pixels(steps))
    real, measured = (np.linalg.norm(points[:, 1] - points[:, 0], axis=1) for points in (steps, seen))
    return (measured / real)[real > 0.5]


@pytest.mark.parametrize(
    "view",
    [View(6, 25, 0, 1000), View(2.5, 10, -4, 800), View(18, 18, 6, 2200), View(10, 45, 3, 750), View(4, 20, 0, 600)],
    ids=["lamp post", "doorway", "roof", "steep", "wide"],
)
def test_noisy_cut_boxes_of_people_of_all_sizes_give_the_camera(view, tmp_path):
    table = film(view)
    found = calibrated(table, tmp_path)
    errors = abs(distance_ratios(found, view, table) - 1)
    assert np.median(errors) < 0.08
    assert np.mean(errors < found.error) > 0.6
    assert found.error < 0.15
    assert found.camera.height == pytest.approx(view.height, rel=0.12)
    assert np.degrees([found.camera.tilt, found.camera.roll]) == pytest.approx([view.tilt, view.roll], abs=3)
    assert "which is ordinary" in found.describe()


def test_distances_scale_with_the_stated_height_of_people(tmp_path):
    table = film(View(), mean_height=1.3)
    found = calibrated(table, tmp_path, person_height=1.3)
    assert np.median(distance_ratios(found, View(), table)) == pytest.approx(1, abs=0.07)


def test_posters_and_people_who_sit_do_not_move_the_camera(tmp_path):
    table = film(View())
    frames = np.arange(1, 601)
    posters = [
        pd.DataFrame({"frame": frames, "id": 1000 + n, "left": 30 * n, "right": 30 * n + 20, "top": 600, "bottom": 640})
        for n in range(1, 40)
    ]
    found = calibrated(pd.concat([table, *posters]).sort_values("frame"), tmp_path)
    assert np.median(distance_ratios(found, View(), table)) == pytest.approx(1, abs=0.07)


def test_a_wrong_rate_leaves_the_camera_alone_and_shows_in_the_speed(tmp_path):
    found = calibrated(film(View()), tmp_path, fps=2 * FPS)
    assert found.camera.height == pytest.approx(6, rel=0.1)
    assert "check `fps`" in found.describe()


def test_people_who_all_walk_across_the_view_leave_its_depth_in_doubt(tmp_path):
    frames = np.arange(100)
    rows = np.concatenate(
        [
            np.column_stack([frames + 20 * n, 0 * frames + n, 4 + 0.13 * frames, 0 * frames + 3 + n / 2])
            for n in range(25)
        ]
    )
    across = calibrated(film(View(), rows).sort_values("frame"), tmp_path)
    assert across.error > 0.15
    assert across.describe().startswith("Rough")


def panned(table):
    shift = 150 * np.sin(table["time"] / 3)
    return table.assign(left=table["left"] + shift, right=table["right"] + shift).query("left < 1280")


@pytest.mark.parametrize(
    ("table", "size", "message"),
    [
        (lambda: film(View(20, 89)), (1280, 720), "view from above"),
        (lambda: film(View()).query("40 <= id < 43"), (1280, 720), "Too few people"),
        (lambda: film(View()), (640, 360), "far outside an image of 640x360"),
        (lambda: film(View()), (1920, 1080), "only the top left of an image of 1920x1080"),
        (lambda: panned(film(View())), (1280, 720), "seems to move"),
    ],
    ids=["from above", "three people", "too small a size", "too large a size", "panning"],
)
def test_what_cannot_fix_a_camera_is_refused(table, size, message, tmp_path):
    with pytest.raises(pedcast.UserError, match=message):
        calibrated(table(), tmp_path, size)


def test_boxes_of_one_size_are_refused_with_scale_as_the_cure(tmp_path):
    write_sample(tmp_path / "mot.txt", 30, mot=True)
    with pytest.raises(pedcast.UserError, match=r"same size everywhere.*`scale`"):
        pedcast.calibrate(tmp_path / "mot.txt", fps=10, image_size="1200x900")


def test_pets09s_boxes_give_the_distance_that_its_surveyed_camera_gives(mirror):
    path = mirror / "formats/mot15-pets09/gt/gt.txt"
    found = pedcast.calibrate(path, fps=7, image_size="768x576")
    tables = [pedcast.read_tracks(path, fps=7, homography=h).table for h in (found.homography, None)]
    ours, surveyed = (np.hypot(*t.groupby("id")[["x", "y"]].diff(7).dropna().to_numpy().T).sum() for t in tables)
    assert ours == pytest.approx(surveyed, rel=0.1)


def test_mot17_09_seen_from_the_pavement_gives_ordinary_speeds(mirror):
    found = pedcast.calibrate(mirror / "formats/mot17-09/gt/gt.txt", image_size="1920x1080")
    assert 1.0 < found.walking_speed < 1.7

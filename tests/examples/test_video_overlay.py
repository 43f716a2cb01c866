"""The video example on a simulated film, with a detector that finds each person by their colour."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import supervision as sv
from scipy.ndimage import find_objects
from simulated_camera import FPS, SIDES, View, crowd, film, read_video, write_video

pytest.importorskip("trackers", exc_type=ImportError)  # it imports OpenCV, which fails on a server that lacks libGL

EXAMPLES = Path(__file__).parents[2] / "examples"
VIEW, FRAMES = View(8, 28, 0, 420, (512, 288)), 200


def painted(table):
    for number in range(1, FRAMES + 1):
        frame, people = np.zeros((*VIEW.size[::-1], 3), np.uint8), table[table["frame"] == number].sort_values("bottom")
        for id, (left, top, right, bottom) in zip(people["id"], people[SIDES].round().to_numpy(int), strict=True):
            frame[top:bottom, left:right] = id + 1
        yield frame


def detect(frame):
    boxes = np.array([[x.start, y.start, x.stop, y.stop] for y, x in filter(None, find_objects(frame[..., 0]))], float)
    return sv.Detections(boxes.reshape(-1, 4), confidence=np.full(len(boxes), 0.99))


def test_a_video_becomes_an_overlay_whose_tracks_are_in_true_metres(tmp_path):
    table = film(VIEW, crowd()[crowd()[:, 0] < FRAMES], noise=0, hidden=0)
    video = write_video(tmp_path / "street.mkv", painted(table))
    runpy.run_path(EXAMPLES / "video_overlay.py")["run"](video, tmp_path / "results", detect)
    frames, rate = read_video(tmp_path / "results/overlay.mp4")
    assert (len(frames), rate) == (FRAMES, FPS)
    assert (np.ptp(frames[100], axis=-1) > 60).sum() > 1000  # the film is grey, and what is drawn is coloured

    truth = table.assign(w=table["right"] - table["left"], h=table["bottom"] - table["top"], flag=1, z=0)
    columns = ["frame", "id", "left", "top", "w", "h", "flag", "x", "y", "z"]
    truth[columns].to_csv(tmp_path / "gt.txt", header=False, index=False)
    errors = runpy.run_path(EXAMPLES / "video_error.py")["errors"](tmp_path / "results", tmp_path / "gt.txt", FPS)
    assert errors["true boxes found"] > 0.85
    assert errors["distance walked / true"] == pytest.approx(1, abs=0.1)
    assert errors["median position error"] < 0.6
    assert errors["ADE from the true tracks"] < errors["ADE"] < errors["ADE from the true tracks"] + 0.6

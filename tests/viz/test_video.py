"""Two people cross a grey view from above, at 25 pixels to the metre. Frame n of the video is 60 + 2n bright."""

import sys
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
import shapely
from PIL import Image
from simulated_camera import read_video, write_video

import pedcast
from pedcast.viz.video_io import open_video

FRAMES = 40
READ = ("boxes.txt", "--fps", 10, "--scale", 0.04, "--model", "constant-velocity")


def feet(index):
    return {7: (40 + 3 * index, 90), 8: (280 - 3 * index, 170)}


def rows(frames=FRAMES):
    return [(index + 1, id, x, y) for index in range(frames) for id, (x, y) in feet(index).items()]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("boxes.txt").write_text("".join(f"{f},{id},{x - 8},{y - 40},16,40,0.9,-1,-1,-1\n" for f, id, x, y in rows()))
    # The header's rate is not the tracks', and the height is odd, which H.264 does not take.
    write_video("in.mkv", (np.full((201, 320, 3), 60 + 2 * index, np.uint8) for index in range(FRAMES)), rate=25)
    return tmp_path


def drawn(monkeypatch, tracks, **options):
    """The frames before they are compressed."""
    frames = []
    monkeypatch.setattr("pedcast.viz.plot.write_mp4", lambda given, *_: frames.extend(f[..., :3].copy() for f in given))
    pedcast.plot(tracks, "out.mp4", **{"video": "in.mkv", "forecaster": "constant-velocity"} | options)
    return np.array(frames).astype(int)


def inked(frame):
    """The mask of pixels that differ from the frame's background."""
    return abs(frame - frame[-1, -1]).max(axis=-1) > 25


def table(frames=FRAMES, **options):
    return pedcast.read_tracks(pd.DataFrame(rows(frames), columns=["frame", "id", "x", "y"]), fps=10, **options)


def test_every_frame_is_written_in_order_at_the_tracks_rate(cli):
    assert cli("plot", *READ, "--video", "in.mkv")[0] == 0
    frames, rate = read_video("forecast.mp4")
    assert rate == 10
    assert frames[:, -3, -3, 1] == pytest.approx(60 + 2 * np.arange(FRAMES), abs=4)


def test_a_box_is_on_its_own_frame_and_the_forecast_runs_ahead_of_it(monkeypatch):
    frames = drawn(monkeypatch, pedcast.read_tracks("boxes.txt", fps=10, scale=0.04))
    x, y = feet(20)[7]
    ink = inked(frames[20])
    assert np.flatnonzero(ink[y - 36, : x + 12])[[0, -1]].mean() == pytest.approx(
        x - 0.5, abs=0.6
    )  # the box's two sides
    assert ink[y - 1 : y + 2, x + 10 : x + 140].any(axis=0).all()  # 4.8 s at 30 pixels a second
    assert ink[y - 1 : y + 2, x - 55 : x].any(axis=0).all()  # where they have been
    assert ink[y - 52 : y - 43, x - 8 : x].any()  # the id


def test_a_frame_shows_nothing_that_came_after_it(monkeypatch):
    options = {"forecaster": None, "video_start": 1}
    whole, cut = (drawn(monkeypatch, table(frames, scale=0.04), **options) for frames in (FRAMES, 22))
    assert (whole[:22] == cut[:22]).all()
    assert (whole[25] != cut[25]).any()


def test_walls_are_drawn(monkeypatch):
    Path("walls.wkt").write_text("POLYGON ((5 40, 315 40, 315 190, 5 190, 5 40))")
    plain, walled = (drawn(monkeypatch, table(scale=0.04, walls=walls))[0] for walls in (None, "walls.wkt"))
    assert [inked(frame)[39:42, 10:310].any(axis=0).mean() > 0.99 for frame in (plain, walled)] == [False, True]


def test_zones_are_outlined_and_named_in_the_tracks_own_pixels(monkeypatch):
    zones = {"gate": shapely.box(200, 30, 300, 70), "elsewhere": shapely.box(900, 0, 950, 50)}
    frame = drawn(monkeypatch, table(scale=0.04), zones=zones)[0]
    yellow = frame[..., 0] - frame[..., 2] > 100
    assert yellow[[30, 69], 202:298].all()
    assert yellow[32:68, [200, 299]].all()
    assert (frame[40:52, 235:265] > 200).all(axis=-1).any()  # the name's white letters


def test_a_clip_is_the_seconds_up_to_a_moment(monkeypatch):
    frames = drawn(monkeypatch, pedcast.read_tracks("boxes.txt", fps=10, scale=0.04), at=31, seconds=1)
    assert frames[:, -1, -1, 0].tolist() == [60 + 2 * index for index in range(20, 31)]


def test_tracks_in_seconds_follow_the_videos_own_clock(monkeypatch):
    timed = pd.DataFrame([(1.7e9 + f / 10, *rest) for f, *rest in rows()], columns=["time", "id", "x", "y"])
    tracks = pedcast.read_tracks(timed, scale=0.04)
    with pytest.raises(pedcast.UserError, match="video_start=1700000000"):
        drawn(monkeypatch, tracks)
    frames = drawn(monkeypatch, tracks, video_start=1.7e9 + 0.1)
    # Frame 26 is at 1.04 s, when the newest row is the eleventh; its trail starts at the first.
    assert np.flatnonzero(inked(frames[26])[88:92, :100].any(axis=0))[0] == pytest.approx(40, abs=2)
    assert (frames[26, 90, feet(10)[7][0]] == (0x00, 0x77, 0xBB)).all()


def test_a_still_is_drawn_on_the_frame_at_its_time(cli):
    assert cli("plot", *READ, "--video", "in.mkv", "--at", 31, "-o", "still.png")[0] == 0
    picture = np.asarray(Image.open("still.png").convert("L"))
    assert np.bincount(picture[picture < 250]).argmax() == pytest.approx(0.75 * 120 + 0.25 * 255, abs=0.9)


def test_a_failure_halfway_keeps_the_earlier_file(monkeypatch, folder):
    calls = iter(range(20))

    def fail(pen, text):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    Path("out.mp4").write_text("earlier")
    monkeypatch.setattr("pedcast.viz.pen.Pen.caption", fail)
    with pytest.raises(KeyboardInterrupt):
        pedcast.plot(table(scale=0.04), "out.mp4", "constant-velocity", video="in.mkv")
    assert Path("out.mp4").read_text() == "earlier"
    assert sorted(path.name for path in folder.iterdir()) == ["boxes.txt", "in.mkv", "out.mp4"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--video in.mp4 -o in.mp4", "is an input"),
        ("--video in.mp4", "cannot be read"),
        ("--video missing.mp4", "is not a file"),
        ("--video small.mkv", "outside the 64x48 frames"),
        ("--video in.mkv --video-start 500", "outside in.mkv"),
        ("--video in.mkv -o out.gif", "write an .mp4"),
        ("--video in.mkv --person 7", "not an .mp4"),
        ("-o out.mp4", "frames of --video"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(arguments, message, cli, folder):
    Path("in.mp4").write_text("not a video")
    write_video("small.mkv", np.zeros((5, 48, 64, 3), np.uint8))
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, _, err = cli("plot", *READ, *arguments.split())
    assert code == 1
    assert message in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_without_pyav_the_message_names_the_extra(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert ".[video]" in cli("plot", *READ, "--video", "in.mkv")[2]


def test_a_still_has_ids_and_regions_and_keeps_dollar_signs_as_text(monkeypatch):
    people = pd.DataFrame(rows(), columns=["frame", "id", "x", "y"]).replace({"id": {7: r"$\bad{$", 8: "anna"}})
    tracks = pedcast.read_tracks(people, fps=10, scale=0.04)
    pedcast.plot(tracks, "still.png", "constant-velocity", at=30)
    figures = []
    monkeypatch.setattr("pedcast.viz.plot.save_figure", lambda figure, *_, **__: figures.append(figure))
    pedcast.plot(tracks, "still.png", "constant-velocity", at=30)
    axes = figures[0].axes[0]
    assert {text.get_text(): round(text.xy[1], 3) for text in axes.texts} == {r"$\bad{$": 3.6, "anna": 6.8}
    lines = [line for group in axes.collections for line in getattr(group, "get_segments", list)()]
    centres = sorted(line[:-1].mean(axis=0).tolist() for line in lines if len(line) > 20)
    assert centres == [pytest.approx(np.multiply(feet(29 + 24)[id], 0.04), abs=0.01) for id in (8, 7)]
    pedcast.plot(tracks, "out.mp4", "constant-velocity", video="in.mkv", at=30, seconds=0.2)
    assert len(read_video("out.mp4")[0]) == 3


def test_tracks_in_metres_find_the_videos_pixels_through_their_boxes(monkeypatch):
    # MOT15's ground truth: a box, and a position in metres.
    lines = [f"{f},{id},{x - 8},{y - 40},16,40,1,{x * 0.04 + 0.013},{-y * 0.04 + 0.013},0\n" for f, id, x, y in rows()]
    Path("gt.txt").write_text("".join(lines))
    x, y = feet(20)[7]
    assert (drawn(monkeypatch, pedcast.read_tracks("gt.txt", fps=10))[20, y, x] == (0x00, 0x77, 0xBB)).all()


def test_a_phones_video_is_turned_the_right_way_up():
    with av.open("phone.mp4", "w") as container:
        stream = container.add_stream("h264", 10, width=64, height=32)
        stream.set_display_rotation(-90)  # clockwise
        frame = np.zeros((32, 64, 3), np.uint8)
        frame[:16, :16] = 255
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")), *stream.encode()])
    upright = open_video("phone.mp4").first_frame[..., 0]
    assert upright.shape == (64, 32)
    assert upright[:16, 16:].min() > 200

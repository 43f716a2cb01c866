"""The research formats: small files written here, then the real ones where there is a local copy."""

import json

import numpy as np
import pytest

from pedcast.data.io.read import read_tracks
from pedcast.data.summary import inspect
from pedcast.errors import UserError

pytestmark = pytest.mark.usefixtures("as_cli")

SPLINE = "1 - the number of splines\n2 - Num of control points\n"
SPLINE += "-10 4 5 90 - (2D point, m_id)\n-6 2 7 90 - (2D point, m_id)\n"
TRAJNETPP = [
    {"scene": {"id": 0, "p": 4, "s": 0, "e": 6, "fps": 2.5, "tag": [1, []]}},
    {"track": {"f": 0, "p": 4, "x": 1.0, "y": 2.0}},
    {"track": {"f": 6, "p": 4, "x": 1.5, "y": 2.0}},
    {"track": {"f": 12, "p": 4, "x": 2.0, "y": 2.0, "prediction_number": 0, "scene_id": 0}},
]
STEP = [["4", 0.0, 1.0, 2.0], ["4", 0.4, 1.5, 2.0]]
# name: format, text, options, rows
SMALL = {
    "obsmat has y fifth and rows 0.4 s apart": (
        "obsmat",
        "  0.0e+00  4.0e+00  1.0 0.0 2.0 1.25 0.0 0.0\n  6.0e+00  4.0e+00  1.5 0.0 2.0 1.25 0.0 0.0\n",
        {},
        STEP,
    ),
    "sdd keeps the centres of those in view": (
        "sdd",
        '4 0 2 4 6 0 0 0 0 "Pedestrian"\n4 1 2 5 6 12 0 1 1 "Pedestrian"\n'
        '4 1 2 5 6 24 1 0 1 "Pedestrian"\n5 0 0 9 9 0 0 0 0 "Biker"\n',
        {"scale": 0.5},
        [*STEP, ["5", 0.0, 2.25, 2.25]],
    ),
    "trajnet hides twelve rows": (
        "trajnet",
        "".join(f"{12 * k} 4.0 {f'{1 + k / 2} 2' if k < 8 else '? ?'}\n" for k in range(20)),
        {},
        [["4", 12 * k / 30, 1 + k / 2, 2.0] for k in range(8)],
    ),
    "trajnet++ counts samples, not frames": ("trajnetpp", "\n".join(map(json.dumps, TRAJNETPP)), {}, STEP),
    "petrack states its rate and unit": (
        "petrack",
        "# framerate: 25 fps\n# z: can be 3d position or height\n"
        "# id frame x/cm y/cm z/cm\n4 0 100 200 180\n4 10 150 200 180\n",
        {},
        STEP,
    ),
    "mot15 has world coordinates": (
        "mot",
        "0,4,9,9,30,80,1,1.0,2.0,0\n2,4,9,9,30,80,1,1.5,2.0,0\n2,5,9,9,30,80,0,7.5,7.5,0\n4,4,9,9,30,80,1,-1,-1,-1\n",
        {"fps": 5},
        STEP,
    ),
    "mot17 keeps the feet of flagged pedestrians": (
        "mot",
        "0,4,5,4,10,16,1,1,1.0\n2,4,10,4,10,16,1,1,0.5\n2,5,9,9,9,9,0,1,1\n2,6,9,9,9,9,1,7,1\n",
        {"fps": 5, "scale": 0.1},
        STEP,
    ),
    "a tracker's confidence is no flag": (
        "mot",
        "0,4,5,4,10,16,0.93,-1,-1,-1\n2,4,10,4,10,16,0,-1,-1,-1\n",
        {"fps": 5, "scale": 0.1},
        STEP,
    ),
    "mot with a header": (
        "mot",
        "frame,id,bb_left,bb_top,bb_width,bb_height,conf,x,y,z\n0,4,5,4,10,16,1,-1,-1,-1\n2,4,10,4,10,16,1,-1,-1,-1\n",
        {"fps": 5, "scale": 0.1},
        STEP,
    ),
    "splines are filled in and obstacles left out": (
        "vsp",
        SPLINE + "1 - number of line obstacles\n0 0 9 9 1 - left(x,y) right(x,y), type\n",
        {"scale": 0.5},
        [["1", 0.2, -5.0, 2.0], ["1", 0.24, -4.0, 1.5], ["1", 0.28, -3.0, 1.0]],
    ),
}


def write(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", SMALL)
def test_a_format_is_recognised_by_its_content_and_read_by_its_conventions(tmp_path, name):
    format, text, options, rows = SMALL[name]
    path = write(tmp_path / "tracks.txt", text)
    for tracks in (read_tracks(path, **options), read_tracks(path, format=format, **options)):
        assert (tracks.format, tracks.table.drop(columns="kind").to_numpy().tolist()) == (format, rows)


def test_mot_takes_its_rate_from_seqinfo_unless_one_is_given(tmp_path):
    path = write(tmp_path / "gt/gt.txt", "14,4,5,4,10,16,1,1,1\n")
    write(tmp_path / "seqinfo.ini", "[Sequence]\nframeRate=7\n")
    assert read_tracks(path, scale=0.1).table["time"][0] == 2
    assert read_tracks(path, scale=0.1, fps=14).table["time"][0] == 1
    write(tmp_path / "seqinfo.ini", '[Sequence]\nframeRate = "28" ; as filmed\n')
    assert read_tracks(path, scale=0.1).table["time"][0] == 0.5
    for text in ("[Sequence]\n", "[Sequence]\nframeRate=1e-320\n"):
        write(tmp_path / "seqinfo.ini", text)
        with pytest.raises(UserError, match="gives no frameRate"):
            read_tracks(path, scale=0.1)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("1,-1,5,4,10,16,93.6,-1,-1,-1\n", {}, "detections, not tracks"),
        ("1,4,5,4,10,16,0.9,-1,-1,-1\n", {"fps": 30}, "positions are pixels"),
        ("1,4,5,4,10,16,0.9,-1,-1,-1\n", {"fps": 30, "unit": "m"}, "not --unit"),
        ("1,4,5,4,10,16,0.9,-1,-1,-1\n", {"format": "mot", "columns": "frame,id,x,y"}, "fixes its columns"),
        (SPLINE.replace("1 - the", "2 - the"), {}, "ends before the number of control points of spline 2"),
        (SPLINE.replace("2 - Num", "1 - Num").replace("1 - the", "2 - the"), {}, "line 4: expected the number"),
        (SPLINE.replace(" 7 90", " 3 90"), {}, "line 4: the frame goes backwards"),
        (SPLINE.replace(" 7 90", " 1e12 90"), {}, "line 4: more than 15,000 frames after"),
        (SPLINE.replace("1 - the", "0 - the"), {}, "line 2: the splines go on beyond their count"),
        (SPLINE.replace("2 - Num", "1 - Num"), {}, "line 4: the splines go on beyond their count"),
        (SPLINE.replace("2 - Num", "1.5 - Num"), {}, "line 2: expected the number"),
    ],
)
def test_a_format_that_cannot_give_tracks_says_why(tmp_path, text, options, message):
    with pytest.raises(UserError, match=message):
        read_tracks(write(tmp_path / "tracks.txt", text), **options)


REAL = {
    "eth-obsmat/obsmat.txt": ({}, 390, 1.27),
    "ucy-vsp/zara01.vsp": ({"homography": "H.txt"}, 148, 1.15),
    "sdd-raw/annotations.txt": ({"scale": 0.042530206}, 13, 1.17),
    "trajnetpp/biwi_hotel.ndjson": ({}, 263, 1.20),
    "trajnet-2018/quad_1.txt": ({}, 20, 1.19),
    "dut/intersection_04_traj_ped_filtered.csv": ({"fps": 23.98}, 113, 1.35),
    "dut/intersection_01_traj_ped.csv": ({"fps": 23.98, "scale": 1 / 28.008}, 13, 1.30),
    "juelich/traj_UNI_CORR_500_01.txt": ({}, 148, 1.45),
    "juelich/uo-050-180-180.txt": ({"fps": 16, "unit": "cm"}, 61, 1.38),
    "mot15-pets09/gt/gt.txt": ({"fps": 7}, 19, 0.98),
    "mot17-09/gt/gt.txt": ({"scale": 0.005}, 22, None),  # no calibration is published
}


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_gives_its_known_people_and_speed(mirror, monkeypatch, name):
    options, people, speed = REAL[name]
    path = mirror / "formats" / name
    monkeypatch.chdir(path.parent)
    summary = inspect(read_tracks(path, **options))
    assert summary["people"] == people
    assert speed is None or summary["median_speed"] == pytest.approx(speed, abs=0.015)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("formats/mot15-pets09/det/det.txt", {}, "detections, not tracks"),
        ("formats/dut/intersection_01_traj_ped.csv", {"fps": 23.98}, "pixels"),
        ("formats/juelich/uo-050-180-180.txt", {"fps": 16}, "--unit cm"),
        ("ethucy/crowds_zara01.txt", {"fps": 2.5}, "frame numbers per second"),
        ("ethucy/crowds_zara01.txt", {"fps": 100}, "the rate of 100"),
    ],
)
def test_a_real_file_with_the_wrong_options_is_refused(mirror, name, options, message):
    with pytest.raises(UserError, match=message):
        read_tracks(mirror / name, **options)


@pytest.mark.parametrize(("pattern", "fps", "files"), [("ethucy/*.txt", 25, 8), ("sdd/*/*.txt", 30, 47)])
def test_the_benchmarks_read_exactly_with_only_their_rate(mirror, pattern, fps, files):
    paths = sorted(mirror.glob(pattern))
    assert len(paths) == files
    for path in paths:
        frame, person, x, y = np.loadtxt(path).T
        expected = np.c_[person, frame / fps, x, y][np.lexsort((frame, person))]
        np.testing.assert_array_equal(
            read_tracks(path, fps=fps, strict=True).table.drop(columns="kind").astype(float), expected
        )


HANNOVER = {"columns": "frame,id,x,y,kind", "kinds": "1=pedestrian,2=cyclist,3=vehicle"}
SITES = {
    "dut/intersection_01_traj_veh_filtered.csv": ({"fps": 23.98}, {"vehicle"}),
    "hannover/D3.csv": ({"fps": 2, "scale": 1 / 21.18566} | HANNOVER, {"pedestrian", "vehicle"}),
    "edinburgh/tracks.01Aug.txt": ({}, {"pedestrian"}),
    "thor/exp-3-run-2.csv": ({"columns": "time,id,x,y"}, {"pedestrian"}),
    "atc/atc-1024-20_train.csv": ({"columns": "time,id,x,y"}, {"pedestrian"}),
    "juelich-junction/traj_KO_240_050_240.txt": ({}, {"pedestrian"}),
    "sdd-mixed/hyang_7.txt": ({"scale": 0.03540125}, {"pedestrian", "cyclist"}),
}


@pytest.mark.parametrize("name", SITES)
def test_a_real_site_gives_its_kinds_and_no_warning(mirror, name):
    options, kinds = SITES[name]
    tracks = read_tracks(mirror / "sites" / name, **options)
    assert set(tracks.table["kind"]) == kinds
    assert not [note for note in tracks.notes[3:] if not note.startswith(("kinds from", "dropped"))]


def test_spline_pixels_count_from_the_pictures_centre_with_y_up(tmp_path):
    from PIL import Image

    from pedcast.viz.images import read_image
    from pedcast.viz.plot import _canvas

    Image.new("RGB", (720, 576)).save(tmp_path / "scene.png")
    path = write(tmp_path / "a.vsp", SPLINE)
    for options in ({"scale": 0.02}, {"homography": [[0.02, 0, 7], [0, 0.03, 6], [0, 0, 1]]}):
        tracks = read_tracks(path, **options)
        canvas = _canvas(tracks, read_image(tmp_path / "scene.png"), None, None)
        np.testing.assert_allclose(canvas(tracks.samples().xy[0]), [360 - 10, 288 - 4])
        np.testing.assert_allclose(tracks.transform.from_metres(tracks.samples().xy[0]), [-10, 4])

import json

import numpy as np
import pytest
from PIL import Image
from simulated_camera import FPS, View, film, write_mot

import pedcast

PAIRS = "u,v,x,y\n100,400,0,0\n500,400,4,0\n400,200,4,6\n200,200,0,6\n300,400,2,0\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pairs.txt").write_text(PAIRS)
    Image.new("RGB", (640, 480)).save("frame.png")
    return tmp_path


def test_boxes_give_a_homography_that_the_other_commands_take(cli, folder):
    write_mot(film(View()), "boxes.txt")
    code, out, err = cli("calibrate", "boxes.txt", "--fps", FPS, "--image-size", "1280x720", "-o", "H.txt", "--json")
    assert code == 0
    assert json.loads(out)["height_m"] == pytest.approx(6, rel=0.1)
    assert "Good: expect distances to be right within" in err
    assert (folder / "H-grid.png").is_file()
    code, _, err = cli("inspect", "boxes.txt", "--fps", FPS, "--homography", "H.txt")
    assert code == 0
    assert "pedcast calibrate" not in err


def test_pairs_are_listed_with_their_residuals(cli):
    code, out, _ = cli("calibrate", "--points", "pairs.txt", "--image", "frame.png", "-o", "H.txt")
    assert code == 0
    assert len(out.splitlines()) == 2 + 5
    assert "residual_m" in out
    x, y, depth = np.loadtxt("H.txt") @ [300, 200, 1]
    assert [x / depth, y / depth] == pytest.approx([2, 6])


def test_the_grid_is_drawn_where_whole_metres_are(monkeypatch):
    figures = []
    monkeypatch.setattr("pedcast.viz.camera_grid.save_figure", lambda figure, path: figures.append(figure))
    pedcast.plot_grid(pedcast.calibrate(points="pairs.txt"), "grid.png", "frame.png")
    corners = np.concatenate(figures[0].axes[0].collections[0].get_segments())
    columns = np.unique(corners[np.isclose(corners[:, 1], 400), 0].round())
    assert columns[(columns > 0) & (columns < 640)].tolist() == [100, 200, 300, 400, 500, 600]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "either a tracker's boxes or --points"),
        ("pairs.txt --fps 7", "Give --image-size"),
        ("pairs.txt --image-size wide", "such as 768x576"),
        ("pairs.txt --image-size 768x576 --image frame.png", "frame.png is 640x480"),
        ("pairs.txt --image-size 768x576 --person-height 172", "in metres"),
        ("--points pairs.txt -o pairs.txt", "is an input"),
        ("--points pairs.txt -o H.txt --image frame.png --plot frame.png", "is an input"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(arguments, message, cli, folder):
    code, _, err = cli("calibrate", *arguments.split())
    assert code == 1
    assert message in err
    assert sorted(path.name for path in folder.iterdir()) == ["frame.png", "pairs.txt"]
    assert (folder / "pairs.txt").read_text() == PAIRS

"""The commands that put questions to a forecast, in a file's own ids, time and coordinates."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image

NAME = '=SUM(1,2) "é"'
READING = ("--fps", 10, "--scale", 0.02, "-m", "constant-velocity")


@pytest.fixture
def street(tmp_path, monkeypatch):
    """In pixels of 2 cm, at 10 fps: a walker and a car that will both reach (1500, 500) at frame 40."""
    monkeypatch.chdir(tmp_path)
    rows = [("@ann", frame, 1500, 500 + 7 * (frame - 40), "person") for frame in range(31)]
    rows += [("car", frame, 1500 + 30 * (frame - 40), 500, "car") for frame in range(31)]
    table = pd.DataFrame(rows, columns=["id", "frame", "x", "y", "kind"]).sort_values("frame")
    table.to_csv("street.csv", index=False)
    road = {"type": "Polygon", "coordinates": [[[1000, 485], [2000, 485], [2000, 900], [1000, 900], [1000, 485]]]}
    (tmp_path / "zones.geojson").write_text(
        json.dumps({"type": "Feature", "properties": {"name": NAME}, "geometry": road})
    )
    return table


def test_zones_keeps_a_name_as_text_in_csv_and_json(street, cli):
    code, out, _ = cli("zones", "street.csv", "--zones", "zones.geojson", *READING)
    counts = pd.read_csv(io.StringIO(out))
    assert code == 0 and list(counts.columns[:7]) == ["at", "step", "zone", "expected", "low", "high", "frame"]
    assert counts.loc[0, ["at", "zone", "frame", "now"]].tolist() == [30, "'" + NAME, 34, 0]
    assert counts["expected"][0] < 0.1 and counts["expected"][4] > 0.8
    assert cli("zones", "street.csv", "--zones", "zones.geojson", *READING, "-o", "counts.json")[:2] == (0, "")
    assert pd.read_json("counts.json")["zone"][0] == NAME


def test_conflicts_gives_frames_and_pixels_and_says_when_there_are_none(street, cli):
    (row,) = json.loads(cli("conflicts", "street.csv", *READING, "--json")[1])
    assert (row["at"], row["id_a"], row["id_b"]) == (30, "@ann", "car")
    assert row["ttc"] == pytest.approx(1 - 2 / np.hypot(6, 1.4), abs=0.01)
    assert (row["frame"], row["x"], row["y"]) == (
        pytest.approx(37, abs=1),
        pytest.approx(1452, abs=30),
        pytest.approx(489, abs=15),
    )
    assert '"\'@ann"' in cli("conflicts", "street.csv", *READING)[1]
    code, out, err = cli("conflicts", "street.csv", *READING, "--targets", "cyclist")
    assert (code, len(out.splitlines())) == (0, 1) and "No near miss" in err


def test_the_stream_adds_what_the_commands_give_to_its_lines(street, cli, monkeypatch):
    lines = street.to_json(orient="records", lines=True).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    last = json.loads(cli("stream", *READING, "--zones", "zones.geojson", "--conflicts")[1].splitlines()[-1])
    assert last["zones"] == json.loads(cli("zones", "street.csv", "--zones", "zones.geojson", *READING, "--json")[1])
    assert last["conflicts"] == json.loads(cli("conflicts", "street.csv", *READING, "--json")[1]) != []


def test_occupancy_is_saved_in_pixels_and_drawn(street, cli):
    assert (
        cli("occupancy", "street.csv", *READING, "--bounds", "1000,200,2000,800", "--cell", 40, "-o", "grid.npz")[0]
        == 0
    )
    grid = np.load("grid.npz")
    middle = np.average(grid["x"][:-1] + 20, weights=grid["occupancy"][0].sum(0))
    assert middle == pytest.approx((1500 + 1320) / 2, abs=15)
    assert grid["occupancy"].shape == (12, 15, 25) and grid["occupancy"][0].sum() == pytest.approx(2, abs=0.1)
    assert cli("occupancy", "street.csv", *READING)[0] == 0
    left = np.asarray(Image.open("occupancy.png").convert("RGB"), int)[:, :1100]  # without the colour bar
    assert (left[..., 0] - left[..., 2] > 40).sum() > 1000


def test_an_input_is_never_overwritten_and_an_option_is_named_as_a_flag(street, cli):
    code, _, err = cli("conflicts", "street.csv", *READING, "-o", "street.csv")
    assert code == 1 and "is an input" in err
    assert (
        "--level is a probability" in cli("zones", "street.csv", "--zones", "zones.geojson", *READING, "--level", 90)[2]
    )

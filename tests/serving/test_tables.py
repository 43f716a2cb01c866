import json

import pandas as pd
import pytest
from helpers import crowd

from pedcast import Forecaster, UserError, predict, read_tracks
from pedcast.errors import speaking_to

WALK = {"id": ["007"] * 4, "time": [0, 0.4, 0.8, 1.2], "x": [0, 0.5, 1, 1.5], "y": [0, 0, 0, 0]}


def test_a_table_gets_the_forecasts_and_notes_of_its_file(shipped, tmp_path):
    table = crowd(seconds=20).assign(kind=lambda rows: (rows["id"] % 5 == 0) * 2)
    table[["x", "y"]] = (table[["x", "y"]] * 100).round()
    table.loc[40, "x"] += 900
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "w.wkt").write_text(walls := "POLYGON ((-3000 -3000, 3000 -3000, 3000 3000, -3000 3000, -3000 -3000))")
    options = {"unit": "cm", "kinds": "0=pedestrian,2=vehicle"}
    with speaking_to("json"):
        expected = predict(read_tracks(tmp_path / "t.csv", walls=tmp_path / "w.wkt", **options), at=16)
    answer = shipped("POST", "/forecast", {"tracks": table.to_dict("list"), "walls": walls, "at": 16, **options}).json()
    assert answer["forecasts"] == expected.records() != []
    assert answer["notes"][:-1] == list(expected.notes[:-1]) and "row 41" in answer["notes"][-1]
    assert answer["model"] == f"ov-modes@{Forecaster.load().saved.fingerprint[:8]}"


@pytest.mark.parametrize("name", ["feet", "ms", "stray", "two_cameras"])
def test_a_faulty_table_is_treated_as_its_file_is(shipped, mirror, tmp_path, name):
    body = json.loads((mirror / f"cases/faults/http_{name}.json").read_bytes())
    pd.DataFrame(**body["dataframe_split"]).to_csv(file := tmp_path / "t.csv", index=False)
    answer = shipped("POST", "/forecast", body)
    try:
        with speaking_to("json"):
            expected = predict(file)
    except UserError as error:
        assert answer.status_code == 400 and answer.json()["error"][-40:] == str(error)[-40:]
    else:
        assert answer.json()["notes"] == list(expected.notes) and len(expected.notes) > 3


def test_rows_and_missing_cells_are_taken(shipped):
    rows = [*pd.DataFrame(WALK).to_dict("records"), {"id": "b", "time": 1.2, "x": float("nan"), "y": None}]
    body = json.dumps({"tracks": rows, "paths": 2})
    answer = shipped("POST", "/forecast", data=body, headers={"content-type": "application/json"}).json()
    assert [(one["id"], len(one["paths"])) for one in answer["forecasts"]] == [("007", 2)]
    assert "row 5" in answer["notes"][-1]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ([], 400, "JSON object"),
        ({}, 400, '"tracks"'),
        ({"tracks": {}}, 400, "The table"),
        ({"tracks": WALK | {"x": [1]}}, 400, "one length"),
        ({"tracks": WALK | {"x": [[1], {}, 2, 3]}}, 400, "row"),
        ({"tracks": WALK | {"x": [10**400] * 4}}, 400, ""),
        ({"tracks": WALK, "units": "cm"}, 400, '"units" is not taken'),
        ({"tracks": WALK, "unit": "yard"}, 400, '"unit": "yard"'),
        ({"tracks": WALK, "paths": 10**6}, 400, '"paths"'),
        ({"tracks": WALK, "walls": "walls.wkt"}, 400, "not WKT or GeoJSON"),
        ({"tracks": WALK, "homography": "H.txt"}, 400, "3 rows of 3"),
        ({"tracks": {"id": [*range(2001)], "time": [0] * 2001, "x": [*range(2001)], "y": [0] * 2001}}, 413, "2,000"),
    ],
)
def test_a_mistake_gets_its_cause_and_no_file_is_opened(shipped, body, status, words):
    (shipped.folder / "walls.wkt").write_text("POLYGON ((-9 -9, 9 -9, 9 9, -9 9, -9 -9))")
    (shipped.folder / "H.txt").write_text("1 0 0 0 1 0 0 0 1")
    answer = shipped("POST", "/forecast", body)
    assert answer.status_code == status and words in answer.json()["error"], answer.text[:300]

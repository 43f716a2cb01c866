import numpy as np
import pandas as pd
import pytest
from helpers import frames_of

# In centimetres: a walks east along y = 0 and is at the origin at the end, and b comes the other way.
TIMES = np.arange(30) / 10
TABLE = pd.concat(
    pd.DataFrame({"id": name, "time": TIMES, "x": start + speed * (TIMES - 2.9), "y": 0.0})
    for name, start, speed in (("a", 0, 130), ("b", 600, -130))
)
SQUARE = {"type": "Polygon", "coordinates": [[[-100, -150], [100, -150], [100, 150], [-100, 150], [-100, -150]]]}
ZONES = {
    "type": "FeatureCollection",
    "features": [{"type": "Feature", "properties": {"name": "gate"}, "geometry": SQUARE}],
}
ASKED = {"plan": [[[100, 0]] * 2, [[0, 5000]] * 2], "times": [0, 1.2], "conflicts": True, "paths": 0}


def test_a_table_and_a_site_give_the_same_risk_counts_and_conflicts(shipped):
    settings = {"unit": "cm", "zones": ZONES}
    table = shipped("POST", "/forecast", {"tracks": TABLE.to_dict("list"), **settings, **ASKED}).json()
    assert shipped("PUT", "/sites/asked", settings).ok
    empty = shipped.frames("asked", [], **ASKED).json()
    assert (empty["risk"]["overall"], empty["zones"], empty["conflicts"]) == ([0, 0], [], [])
    live = shipped.frames("asked", frames_of(TABLE), **ASKED).json()
    for answer in (table, live):
        assert answer["risk"]["ids"] == ["a", "b"]
        np.testing.assert_allclose(answer["risk"]["by_person"], [[1, 0], [0, 0]], atol=0.15)
        counts = {row["step"]: row["expected"] for row in answer["zones"]}
        assert counts[1] > 0.8 and counts[5] < 0.2 and answer["zones"][0]["zone"] == "gate"
        assert [(row["id_a"], row["id_b"]) for row in answer["conflicts"]] == [("a", "b")]
    assert live["risk"]["overall"] == pytest.approx(table["risk"]["overall"], abs=0.04)
    assert shipped.frames("asked", [], **ASKED, ignore=["a"]).json()["risk"]["overall"][0] < 0.15


@pytest.mark.parametrize(
    ("asked", "status", "words"),
    [
        ({"zones": "zones.geojson"}, 400, '"zones"'),
        ({"zones": {"gate": "zones.geojson"}}, 400, "no geometry"),
        ({"zones": {str(number): SQUARE for number in range(101)}}, 413, "100"),
        ({"plan": [[0, 0]]}, 400, '"times"'),
        ({"plan": [[0, 0], [1]]}, 400, "numbers"),
        ({"plan": []}, 400, ""),
        ({"plan": [[[0, 0]] * 12] * 1001}, 413, "1,000 paths"),
    ],
)
def test_a_wrong_question_gets_its_cause(shipped, asked, status, words):
    answer = shipped.frames("wrongly-asked", [], **asked)
    assert answer.status_code == status and words in answer.json()["error"]

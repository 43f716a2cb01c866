"""Input beyond a limit is refused by name, within a cap on memory and processor time."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pedcast.data.io import limit_checks, source
from pedcast.data.io.read import read_tracks
from pedcast.errors import UserError

CLEAN = "id,time,x,y\n1,0.0,1.5,2\n1,0.4,2.0,2\n1,0.8,2.5,2\n"
CAPPED = """
import json, resource, sys
from pedcast import UserError, read_tracks

resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    print(read_tracks(sys.argv[1], **json.loads(sys.argv[2])).describe())
except UserError as error:
    print(error)
"""


def read_capped(path, **options):
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", CAPPED, path, json.dumps(options)]
    return subprocess.check_output(command, text=True)


def splines(people, frames):
    return f"{people} - the number of splines\n" + f"2\n0 0 0 0\n9 9 {frames} 0\n" * people


BEYOND = {
    "line 4: more than 15,000 frames": lambda: splines(1, 49_000_000),
    "more than 5,000,000 rows": lambda: splines(3000, 15_000),
    "5,000 columns": lambda: ("1," * 45_000 + "1\n") * 300,
    "more than 5,000 columns": lambda: "".join(f'{{"id": 1, "x": 0, "key {n}": 0}}\n' for n in range(30_000)),
    "no column for id": lambda: '"' + "frame,id,left,top," * 3000 + '",a,b,c,d,e\n1,1,1,1,1,1\n',
    "line 5: this time makes the recording longer than 10 years": lambda: CLEAN + "1,1714557600,0,0\n",
}


@pytest.mark.parametrize("message", BEYOND)
def test_a_file_that_would_take_gigabytes_or_minutes_is_refused_under_a_cap(tmp_path, message):
    (tmp_path / "tracks.txt").write_text(BEYOND[message]())
    assert message in read_capped(tmp_path / "tracks.txt")


def test_a_huge_file_with_no_line_end_is_not_read_whole_as_tracks_or_as_a_homography(tmp_path):
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(3 * 2**30)  # a hole, which takes no room on disk
    assert "line 1: more than 100,000 characters" in read_capped(huge)
    assert "more than 100,000 characters" in read_capped(huge, homography=str(huge))
    with huge.open("wb") as file:
        file.truncate(5 * 2**30)
    assert "more than 4 GB" in read_capped(huge)


def test_text_that_parquet_stores_once_is_held_once(tmp_path):
    remark = pa.DictionaryArray.from_arrays(np.zeros(40_000, np.int32), ["r" * 50_000])
    table = pa.table({"id": [1] * 40_000, "time": np.arange(40_000), "x": [0] * 40_000, "y": [0] * 40_000})
    pq.write_table(table.append_column("remark", remark), tmp_path / "a.parquet", store_schema=False)
    assert "40,000 rows, 1 person" in read_capped(tmp_path / "a.parquet")


@pytest.mark.parametrize(("limit", "value", "message"), [("MAX_ROWS", 2, "2 rows"), ("MAX_COLUMNS", 3, "3 columns")])
def test_every_container_has_the_same_limits(tmp_path, monkeypatch, limit, value, message):
    (tmp_path / "a.csv").write_text(CLEAN)
    frame = pd.read_csv(tmp_path / "a.csv")
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    monkeypatch.setattr(source, limit, value)
    for given in (frame, *tmp_path.iterdir()):
        with pytest.raises(UserError, match=f"more than {message}, which is the limit"):
            read_tracks(given)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"time": [0, 1714557600000, 1714557600400]}, "row 1: this time makes the recording longer than 10 years"),
        ({"time_ms": [1.7e18] * 3}, "rows 1, 2, 3: a time more than 100,000,000,000 s from zero"),
        ({"time": 0, "y": [0, 2e9, 0]}, "row 2: a position more than 1,000,000,000 m"),
    ],
)
def test_a_time_or_position_beyond_the_limits_is_refused_with_its_row(columns, message):
    with pytest.raises(UserError, match=message):
        read_tracks(pd.DataFrame({"id": [1, 2, 3], "x": 0, "y": 0} | columns))


def test_the_limit_on_people_counts_those_in_view_together(monkeypatch):
    monkeypatch.setattr(limit_checks, "MAX_PEOPLE", 2)

    def arriving(*starts):
        rows = [(person, start + 0.4 * k, 0.5 * k, person) for person, start in enumerate(starts) for k in range(5)]
        return read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))

    assert len(arriving(0, 1, 2.1, 3.1).table) == 20
    with pytest.raises(UserError, match="3 people are in view at once, and the limit is 2"):
        arriving(0, 1, 1.7, 9)

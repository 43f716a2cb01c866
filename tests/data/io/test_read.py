"""Plain tables: as people save them, with their mistakes, and as DataFrames."""

import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pedcast.data.io.read import read_tracks
from pedcast.data.summary import inspect
from pedcast.errors import UserError

pytestmark = pytest.mark.usefixtures("as_cli")

CLEAN = "id,time,x,y\n2,0.0,1.5,-2.25\n10,0.0,5.0,3.0\n2,0.4,2.0,-2.25\n10,0.4,5.0,3.5\n"
ROWS = [["2", 0.0, 1.5, -2.25], ["2", 0.4, 2.0, -2.25], ["10", 0.0, 5.0, 3.0], ["10", 0.4, 5.0, 3.5]]
HEADER, BODY = CLEAN.split("\n", 1)


def rows(tracks):
    return tracks.table.drop(columns="kind").to_numpy().tolist()


def crowd(pattern, people=((0, 0), (7, 3), (-4, 9))):
    """Twelve frames, ten numbers apart, of people who walk 0.5 m a frame."""
    return "".join(
        pattern.format(frame=10 * k, id=p + 1, x=x + 0.5 * k, y=y + 0.25) + "\n"
        for k in range(12)
        for p, (x, y) in enumerate(people)
    )


def test_the_table_is_typed_and_sorted_by_the_value_of_numeric_ids(read):
    tracks = read(CLEAN)
    assert rows(tracks) == ROWS
    assert tracks.table.dtypes.astype(str).to_dict() == {
        "id": "category",
        "time": "float64",
        "x": "float64",
        "y": "float64",
        "kind": "category",
    }
    assert isinstance(tracks.table.index, pd.RangeIndex)
    assert tracks.describe().endswith(
        "tracks.csv as table: 4 rows, 2 people, 0.4 s.\n"
        "columns id=id, time=time, x=x, y=y; time in seconds; positions in m (the default)"
    )


SAVED = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "Excel's Unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "a NUL in a remark": CLEAN.replace("\n", ",a\n").replace("25,a", "25,a\0", 1),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        '"' + '","'.join(line.replace(".", "_").split(",")).replace("_", ",") + '"' for line in CLEAN.split()
    ),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned with spaces": "  " + CLEAN.replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title and blank rows": "Plaza survey\nExported,2024-05-01\n\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
    "rows of other spaces": "# " + CLEAN.replace(",", " ").replace("\n", "\n\xa0\x0c\n"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "commented header": "# made by numpy\n# " + CLEAN.replace(",", " ") + "# end\n",
    "units row": f"{HEADER}\n,s,m,m\n{BODY}",
    "units in the names and below them": f"id,time,x_m,y_m\n,s,m,[m]\n{BODY}",
    "hundreds of comments first": "# a setting of the tracker\n" * 400 + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row numbers": "#," + HEADER + "\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split())),
    "other names, reversed": "Pos Y (m),Pos X (m),Time [s],TrackID\n"
    + "\n".join(",".join(line.split(",")[::-1]) for line in BODY.split()),
    "unsorted": HEADER + "\n" + "\n".join(BODY.split()[::-1]),
    "float ids": CLEAN.replace("\n2,", "\n2.0,", 1).replace("\n10,", "\n1.0000e+01,"),
    "typographic minus": CLEAN.replace("-", "−"),
    "totals": CLEAN + "Total,0.8,13.5,2.0\n",
    "json lines": "\n".join(json.dumps(dict(zip(HEADER.split(","), row, strict=True))) for row in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_saved_another_way_gives_the_clean_result(read, name):
    assert rows(read(SAVED[name])) == ROWS


def test_text_ids_stay_as_they_are(read):
    names = ["007", "7", "NA", "=1+1", "1e5", "1.10", "1.1", "José María", "9007199254740993"]
    tracks = read(HEADER + "\n" + "".join(f"{name},0,{n},0\n" for n, name in enumerate(names)))
    assert tracks.table.sort_values("x")["id"].tolist() == names


def test_a_word_among_numbered_ids_is_kept_and_pointed_out(read):
    tracks = read(CLEAN + "NA,0.4,9,9\n")
    assert rows(tracks) == [*ROWS, ["NA", 0.4, 9, 9]]
    assert tracks.notes[-1] == "ids are mostly whole numbers, but 'NA' is read as a person too (line 6)"


def test_ids_that_start_with_a_hash_are_not_comments(read):
    assert read(CLEAN.replace("\n2,", "\n#2,").replace("\n10,", "\n#10,")).table["id"].tolist() == [
        "#10",
        "#10",
        "#2",
        "#2",
    ]


def test_dropped_rows_are_counted_with_their_reason_and_line(read):
    tracks = read(CLEAN + "\n2,0.8,,1\n,0.8,1,1\n2,0.4,2.0,-2.25\n-1,0.4,9,9\n11,0,NaN,0\n")
    assert rows(tracks) == ROWS
    assert list(tracks.table["id"].cat.categories) == ["2", "10"]
    assert tracks.notes[3:] == (
        "dropped 3 rows with an empty cell or NaN (first: line 7)",
        "dropped 1 row with the id -1 (no track) (line 10)",
        "dropped 1 row duplicating an earlier row (line 9)",
    )


MISTAKES = [
    (
        CLEAN + "\n2,0.4,9,9\n",
        {"strict": True},
        r"line 7: duplicate .* different positions \(id 2 at 0.4 is on lines 4, 7\)",
    ),
    (CLEAN + "2,0.8,abc,1\n", {}, "line 6: x 'abc' is not a plain number"),
    (CLEAN + '2,0.8,"1,234.5",1\n', {}, "line 6: x '1,234.5' is not a plain number"),
    (CLEAN.replace(",", "\t").replace("1.5", "1,234"), {}, "line 2: x '1,234' is not a plain number"),
    (SAVED["semicolons and decimal commas"] + "2;0,8;1.234;1\n", {}, "line 6: '1.234' has a point"),
    (HEADER + "\n" + BODY.replace(".", ","), {}, "line 1: the header has 4 names but line 2 has 7 cells"),
    ("1;4;1.255,0;4,5;10;16\n" * 2 + "2;4;912,5;4,5;10;16\n", {}, "lines 1, 2: '1.255,0' has a point"),
    ("inf,4,5,4,10,16\n" + "1,4,5,4,10,16\n" * 9, {}, "line 1: 1 row with infinity"),
    ("# fps: 2024-05-13\nid,frame,x,y\n1,0,0,0\n", {}, "nothing states their rate"),
    (CLEAN + "2,0.8,inf,1\n", {}, "line 6: 1 row with infinity"),
    (CLEAN + "2,0.8,1e300,1\n", {}, "line 6: 1 row with an impossibly large number"),
    (CLEAN + "2,0.8\n", {}, "line 6: not a row of 4 cells"),
    (CLEAN + '"2,0.8,1,1\n2,1.2,1,1\n', {}, "line 6: not a row of 4 cells"),
    (CLEAN + CLEAN, {}, "line 6: words in place of a position.*own file"),
    (SAVED["commented header"] * 2, {}, "line 9: a second header"),
    (CLEAN + "2,0.8,1,5,1\n", {}, "line 6: not a row of 4 cells"),
    ("junk\n" + BODY, {"columns": "id,time,x,y", "strict": True}, "line 1: not a row of the table"),
    ("nan,nan,nan,nan\n" + BODY, {"columns": "id,time,x,y", "strict": True}, "line 1: 1 row with an empty cell"),
    ('{"id": "\\ud800", "time": 0, "x": 0, "y": 0}', {}, "not valid text"),
    ("", {}, "the file is empty"),
    (HEADER, {}, "no rows of positions"),
    (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "not a kind of file that holds tracks"),
    (b"PAR1 and no more", {}, "damaged or unfinished Parquet"),
    ('{"id": 1}\n{"id": \n', {}, "line 2: not a whole JSON object"),
    ("id,track_id,time,x,y\n1,1,0,0,0\n", {}, "could be 'id' or 'track_id'.*--columns id=track_id"),
    ("id,time,x,x\n1,0,0,0\n", {}, "several columns are called 'x'"),
    ("who,time,x,y\n1,0,0,0\n", {}, "no column for id among 'who'"),
    ("id,time,lat,lon\n1,0,47.3,8.5\n", {}, "degrees of latitude"),
    ("id,frame,x,y\n1,0,0,0\n", {}, "Give --fps"),
    ("id,frame,x_px,y_px\n1,0,0,0\n", {}, "Give --fps.*Give --scale"),
    ("id,t,x,y\n1,0,0,0\n1,1,0,0\n", {"fps": 25}, "--columns frame=NAME"),
    ("id,time,x_cm,y_cm\n1,0,0,0\n", {"scale": 0.1}, "positions are in cm"),
    (
        "id,time,x,y\n1,01/05/2024 12:00:00,0,0\n2,06/07/2024 12:00:00,0,0\n",
        {},
        "lines 2, 3: .*day and month is unclear",
    ),
    ("id,time,x,y\n1,2024-05-01T12:00:00Z,0,0\n1,2024-05-01T12:00:01,0,0\n", {}, "line 3: .*a zone on every row"),
    ("id,time,x,y\n-1,0,0,0\n-1,0,5,5\n", {}, "detections, not tracks"),
    ("video,id,time,x,y\na,1,0,0,0\nb,2,0,5,5\n", {}, r"'video' holds 2 values \(a, b\).*--columns _=video"),
    (CLEAN, {"fps": 0}, "--fps .* above zero"),
    (CLEAN, {"scale": float("nan")}, "--scale .* above zero"),
    (CLEAN, {"unit": "yards"}, "--unit yards is unknown"),
    (CLEAN, {"unit": "cm", "scale": 1}, "only one of them"),
    (CLEAN, {"format": "csv2"}, "--format csv2 is unknown"),
    (CLEAN, {"format": "mot"}, "4 columns, but mot has at least 6"),
    (CLEAN, {"homography": np.ones((3, 3))}, "cannot be inverted"),
    (CLEAN, {"homography": np.diag([1, 1, np.nan])}, "holds NaN or infinity"),
    (CLEAN, {"homography": np.eye(2)}, "has 4 numbers"),
    (CLEAN, {"homography": "absent.txt"}, "absent.txt cannot be read"),
    (CLEAN, {"columns": "id,time,x"}, "once each"),
    (CLEAN, {"columns": "id,when,x,y"}, "'when' is not one of"),
    (CLEAN, {"columns": "id,time,_,x,y"}, "lists 5 columns, but there are 4"),
    (CLEAN, {"columns": "x=east"}, "no column is called 'east'"),
    (CLEAN, {"columns": "x=y,y=y"}, "uses one column twice"),
    (BODY, {"columns": "x=east"}, "there is no header"),
]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("text", "options", "message"), MISTAKES, ids=[message for *_, message in MISTAKES])
def test_a_mistake_is_refused_with_its_cause(read, text, options, message):
    with pytest.raises(UserError, match=message):
        read(text, **options)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv: cannot be opened"):
        read_tracks(tmp_path / "absent.csv")
    with pytest.raises(UserError, match="a folder"):
        read_tracks(tmp_path)


def test_line_numbers_hold_beyond_the_first_piece_of_a_large_file(read):
    padding = "p" * 1000
    lines = [f"1,{n},0,0,{padding}\n\n" for n in range(5000)]
    with pytest.raises(UserError, match="line 10002: x 'abc'"):
        read("id,time,x,y,remark\n" + "".join(lines) + "1,5000,abc,0,\n")


def test_strict_reading_reports_every_kind_of_fault_together(read):
    text = (
        "0\t1.0\t1\t1\n0\t1.0\t1\t1\n\n10\t1.5\t1\t1\n20\t1\tnan\t1\n30\t1\t1\t-inf\n0\t1\t2\t2\n" + "40\t1\t\t1\n" * 7
    )
    with pytest.raises(UserError) as refusal:
        read(text, fps=25, columns="frame,id,x,y", strict=True)
    for part in (
        "tracks.csv: ",
        "line 2: 1 row duplicating",
        "line 4: a fractional",
        "lines 5, 8, 9, 10, 11 and 3 more: 8 rows with an empty cell or NaN",
        "line 6: 1 row with infinity",
        "line 7: duplicate id and frame with different positions",
    ):
        assert part in str(refusal.value)


def test_floats_are_parsed_exactly(read):
    values = np.random.default_rng(0).uniform(-20, 20, 200).tolist()
    text = "".join(f"0 {n} {value!r} 0\n" for n, value in enumerate(values))
    assert read(text, fps=25, columns="frame,id,x,y").table["x"].tolist() == values


@pytest.mark.parametrize(
    "pattern",
    ["{frame}\t{id}.0\t{x}\t{y}", "{id} {frame} {x} {y}", "{id} {frame} {x} {y} 1.8", "{frame},{id},{x},{y},"],
)
def test_the_order_of_frame_and_id_is_found_from_the_paths(read, pattern):
    table = read(crowd(pattern), fps=25).table
    assert table[table["id"] == "2"][["time", "x", "y"]].to_numpy()[:2].tolist() == [[0, 7, 3.25], [0.4, 7.5, 3.25]]


@pytest.mark.parametrize(
    "text",
    [
        crowd("{frame} {id} {x} {y}", people=[(0, 0.5 * p) for p in range(12)]),  # a square grid reads alike both ways
        crowd("{id} {x} {y} {frame}"),
        crowd("{frame} {id} {x} 0 {y}"),
        "1 1 0.0 0.0\n2 1 0.5 0.0\n",
    ],
)
def test_a_doubtful_column_order_is_never_guessed(read, text):
    with pytest.raises(UserError, match="--columns"):
        read(text, fps=25)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,b,c,d,e\n1,9,400,150,0\n", {"columns": "id,_,time_ms,x,y", "unit": "cm"}),
        ("track,ts,e,n\n1,400,1500,0\n", {"columns": "id=track,time_ms=TS,x=e,y=n", "unit": "mm"}),
        ("id,time (ms),x/cm,y/cm\n1,400,150,0\n", {}),
        ("id,time,x,y\n,ms,cm,cm\n1,400,150,0\n", {}),
        ("# fps: 25\nid,frame,x,y\n1,10,1.5,0\n", {}),
        ("id,frame,time,x,y\n1,77,0.4,1.5,0\n", {}),
        ("id,frame,time,x,y\n1,10,77,3,0\n", {"fps": 25, "scale": 0.5}),
        ("camera,id,time,x,y\na,1,0.4,1.5,0\nb,1,0.4,1.5,0\n", {"columns": "_=camera"}),
    ],
)
def test_options_and_headers_bring_time_to_seconds_and_positions_to_metres(read, text, options):
    assert rows(read(text, **options)) == [["1", 0.4, 1.5, 0.0]]


def test_frames_and_milliseconds_go_to_seconds_and_back(read):
    clock = read("id,frame,x,y\n1,7,0,0\n", fps=23.98).clock
    assert (clock.column, clock.to_seconds("2398")) == ("frame", 100)
    assert clock.from_seconds(np.arange(500) / 23.98).tolist() == list(range(500))
    tracks = read("id,timestamp,x,y\n1,1714557600400,0,0\n")
    assert tracks.table["time"][0] == tracks.clock.to_seconds("1714557600400") == 1714557600.4
    assert tracks.clock.from_seconds([1714557600.8]).tolist() == [1714557600800]
    with pytest.raises(UserError, match="Give the frame as a number"):
        clock.to_seconds("noon")


def test_timestamps_become_epoch_seconds_and_return_in_the_zone_of_the_file(read):
    tracks = read("id,time,x,y\n1,2024-05-01T12:00:00+02:00,0,0\n1,2024-05-01 11:00:00.4+01:00,0.5,0\n")
    assert tracks.table["time"].tolist() == [1714557600, 1714557600.4]
    assert (
        tracks.clock.to_seconds("2024-05-01T12:00:01") == tracks.clock.to_seconds("2024-05-01T10:00:01Z") == 1714557601
    )
    assert tracks.clock.from_seconds([1714557600.8])[0].isoformat() == "2024-05-01T12:00:00.800000+02:00"


def test_a_date_with_slashes_is_read_where_the_year_comes_first(read):
    assert read("id,time,x,y\n1,2024/05/01 10:00:00.4,0,0\n").table["time"].tolist() == [1714557600.4]


def test_timestamps_with_no_zone_return_with_none(read):
    clock = read("id,time,x,y\n1,2024-05-01 12:00:00,0,0\n").clock
    assert clock.from_seconds([clock.to_seconds("2024-05-01T12:00:02")])[0].isoformat() == "2024-05-01T12:00:02"
    for value in ("2024-05-01T12:00:02+02:00", "12.5", ""):
        with pytest.raises(UserError, match="with no zone"):
            clock.to_seconds(value)


def test_a_homography_maps_pixels_to_the_ground_and_back(read, tmp_path):
    (tmp_path / "H.txt").write_text("[[0.02, 0, 1],\n [0, 0.04, 0],\n [0, 0.01, 1]]\n")
    standing = "".join(f"1,{n},50,100\n" for n in range(10))
    tracks = read(f"{HEADER}\n{standing}2,0,50,-150\n", homography=tmp_path / "H.txt")
    assert rows(tracks)[0] == ["1", 0, 1, 2]  # (0.02 * 50 + 1, 0.04 * 100) / (0.01 * 100 + 1)
    assert tracks.notes[-1] == "dropped 1 row beyond the horizon of the homography (line 12)"
    assert tracks.transform.unit == "px"
    np.testing.assert_allclose(tracks.transform.from_metres([[[1, 2]]]), [[[50, 100]]])


@pytest.mark.parametrize(
    "text",
    [
        "0,5;0;-1,5\n0;2;0\n0;0;1\n",
        '"0.5","0","−1.5"\n"0","2","0"\n"0","0","1"\n',
        "# from pixels, 1 of 2\n[[5e-1, 0, -15e-1],\n [0, 2, 0],\n [0, 0, 1]]",
        "1,0,-3\n0,4,0\n0,0,2\n",
    ],
)
def test_a_homography_saved_another_way_is_the_same_matrix(read, tmp_path, text):
    (tmp_path / "H.txt").write_text(text, encoding="utf-8")
    assert rows(read(f"{HEADER}\n1,0,5,3\n", homography=tmp_path / "H.txt")) == [["1", 0, 1, 6]]


def test_a_dataframe_and_its_parquet_file_read_alike_and_the_dataframe_is_untouched(tmp_path):
    frame = pd.DataFrame(ROWS[::-1], columns=HEADER.split(","), index=[5, 5, 1, 0]).astype({"id": float})
    before = frame.copy()
    frame.set_index(["id", "time"]).to_parquet(tmp_path / "tracks.pq")
    tracks, saved = read_tracks(frame), read_tracks(tmp_path / "tracks.pq")
    assert rows(tracks) == rows(saved) == rows(read_tracks(tracks.table)) == ROWS
    assert (tracks.name, tracks.format, saved.format) == ("DataFrame", "dataframe", "parquet")
    pd.testing.assert_frame_equal(frame, before)


def test_a_parquet_file_whose_pandas_metadata_is_damaged_is_refused(read):
    table = pa.table({"id": [1], "time": [0], "x": [0], "y": [0]})
    for metadata in (b"\xff", b'{"columns": ', b"{}"):
        pq.write_table(table.replace_schema_metadata({"pandas": metadata}), file := io.BytesIO())
        with pytest.raises(UserError, match="damaged or unfinished Parquet"):
            read(file.getvalue())


def test_a_dataframe_may_hold_datetimes_and_nullable_columns():
    time = pd.to_datetime(["2024-05-01 12:00", None, "2024-05-01 12:00"]).tz_localize("Europe/Berlin")
    frame = pd.DataFrame(
        {"id": pd.array([1, 1, None]), "time": time, "x": pd.array([1.5, 2, 3]), "y": ["2", None, "2"]}
    )
    tracks = read_tracks(frame)
    assert rows(tracks) == [["1", 1714557600, 1.5, 2]]
    assert str(tracks.clock.from_seconds([1714557600]).tz) == "Europe/Berlin"


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pd.DataFrame(columns=["id", "time", "x", "y"]), "DataFrame: there are no rows"),
        (pd.DataFrame({"id": [1, 2], "time": 0, "x": [0, [1, 2]], "y": 0}), "row 2: x '.1, 2.' is not a plain number"),
        (pd.DataFrame({"id": [1], "time": 0, "x": [b"\xff"], "y": 0}), "is not valid text"),
        (pd.DataFrame({"id": [1], "time": [None], "x": 0, "y": 0}), "no rows are left"),
    ],
)
def test_a_bad_dataframe_is_refused_with_its_cause(frame, message):
    with pytest.raises(UserError, match=message):
        read_tracks(frame)


def test_the_summary_measures_speed_over_model_steps_and_counts_gaps():
    time = np.r_[0:20, 25:45, 80:100] / 10
    summary = inspect(read_tracks(pd.DataFrame({"id": "a", "time": time, "x": 1.2 * time, "y": 0.5 * time})))
    expected = {"rows": 60, "people": 1, "duration_s": 9.9, "rate_hz": 10, "median_speed": 1.3, "p95_speed": 1.3}
    expected |= {"gaps": 2, "long_gaps": 1, "longest_gap_s": 3.6, "extent_m": [11.88, 4.95]}
    assert {key: summary[key] for key in expected} == expected


def test_the_summary_of_a_single_row_is_valid_json():
    summary = inspect(read_tracks(pd.DataFrame({"id": [1], "time": 0, "x": 0, "y": 0})))
    assert json.loads(json.dumps(summary, allow_nan=False))["median_speed"] is None


def test_reading_does_not_import_torch():
    code = "import sys, pedcast.data.io.read, pedcast.data.summary; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"

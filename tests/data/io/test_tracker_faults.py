"""What goes wrong in real logs: clocks, half-written lines, clashing rows, axes and mixed recordings."""

import bz2
import gzip
import io
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest

from pedcast import UserError, inspect, read_tracks

FRAME, ID = np.divmod(np.arange(400), 4)
WALK = pd.DataFrame({"id": ID, "time": FRAME / 10, "x": (10.011 + 0.13 * FRAME).round(3), "y": 12.345 + 2 * ID})
CSV = WALK.to_csv(index=False)
TRUTH = WALK.sort_values(["id", "time"])[["time", "x", "y"]].to_numpy()


def assert_is_the_walk(tracks):
    found = tracks.table[["time", "x", "y"]].to_numpy()
    np.testing.assert_allclose(found - [found[0, 0], 0, 0], TRUTH, atol=1e-5)


def zipped(*names):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, CSV)
    return file.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the survey"])
    for title in sheets:
        sheet = book.create_sheet(title)
        for row in [["Plaza"], [], list(WALK), *WALK.to_numpy().tolist()]:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


PACKED = {
    "gzip": lambda: gzip.compress(CSV.encode()),
    "bzip2": lambda: bz2.compress(CSV.encode()),
    "gzipped parquet": lambda: gzip.compress(WALK.to_parquet()),
    "zip from a Mac": lambda: zipped("a/tracks.csv", "__MACOSX/a/._tracks.csv"),
    "workbook": lambda: workbook("tracks"),
    "no final line end": CSV.strip,
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_file_gives_the_plain_files_result(read, name):
    assert_is_the_walk(read(PACKED[name]()))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: zipped("a.csv", "b.csv"), r"a zip of 2 files \(a.csv, b.csv\)"),
        (lambda: gzip.compress(CSV.encode())[:-40], "damaged, unfinished"),
        (lambda: workbook("Mon", "Tue"), r"several sheets may hold tracks \('Mon', 'Tue'\)"),
        (lambda: zipped("xl/workbook.xml"), "not a whole .xlsx workbook"),
        (lambda: b"SQLite format 3\0" + bytes(200), "cannot be read as JuPedSim's"),
        (lambda: WALK.T.to_csv(index=False, header=False), "seems transposed"),
    ],
)
def test_a_container_that_cannot_give_tracks_says_why(read, make, message):
    with pytest.raises(UserError, match=message):
        read(make())


def test_a_workbooks_rows_keep_their_numbers(read):
    assert read(workbook("tracks")).where([0]) == "row 4"


def test_a_folder_of_yolo_labels_is_named(tmp_path):
    for frame in range(3):
        (tmp_path / f"clip_{frame}.txt").write_text("0 0.5 0.5 0.02 0.08 1\n")
    with pytest.raises(UserError, match=r"YOLO labels.*frame,id,class,cx,cy,w,h"):
        read_tracks(tmp_path)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_text_that_windows_saved_keeps_its_ids(read, encoding):
    tracks = read("id;time;x;y\r\nJosé;0;1,5;2\r\nJürgen;0;3,5;4\r\n".encode(encoding))
    assert tracks.table[["id", "x"]].to_numpy().tolist() == [["José", 1.5], ["Jürgen", 3.5]]


def test_jupedsim_states_its_rate(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a #1.sqlite")) as database:
        rows = pd.DataFrame({"frame": FRAME, "id": ID, "pos_x": WALK["x"], "pos_y": WALK["y"], "ori_x": 1.0})
        rows.to_sql("trajectory_data", database, index=False)
        pd.DataFrame({"key": ["version", "fps"], "value": ["2", "10.0"]}).to_sql("metadata", database, index=False)
    assert_is_the_walk(read_tracks(tmp_path / "a #1.sqlite"))


def test_edinburghs_tracks_need_no_options(read):
    text = "% Total number of trajectories: 1\n\nProperties.R7=[2 9 18];\n TRACK.R7=[[100 20 9];[150 20 18]];\n"
    np.testing.assert_allclose(read(text).table.iloc[:, :4].astype(float), [[7, 1, 2.47, 0.494], [7, 2, 3.705, 0.494]])
    with pytest.raises(UserError, match="line 4: not a whole track"):
        read(text[:-6])


def stamped(start, pattern):
    return WALK.assign(time=(pd.Timestamp(start) + pd.to_timedelta(FRAME * 100, "ms")).strftime(pattern))


@pytest.mark.parametrize(
    ("start", "pattern", "end"),
    [
        ("2024-05-01 12:00:00", "%H:%M:%S.%f", "12:00:09.900000"),
        ("2024-05-01 23:59:55", "%H:%M:%S.%f", "00:00:04.900000"),
        ("2024-05-01 11:59:55", "%I:%M:%S.%f %p", "12:00:04.900000"),
        ("2024-05-01 00:07:55", "%M:%S.%f", "00:08:04.900000"),
        ("2024-05-01 12:00:00", "%d/%m/%Y %H:%M:%S.%f", "2024-05-01T12:00:09.900000"),
        ("2024-05-01 23:59:55", "%d.%m.%y %H:%M:%S,%f", "2024-05-02T00:00:04.900000"),
        ("2024-05-01 23:59:55", "%m/%d/%Y %I:%M:%S.%f %p", "2024-05-02T00:00:04.900000"),
        ("2024-05-13 12:00:00", "%m/%d/%Y %H:%M:%S.%f", "2024-05-13T12:00:09.900000"),
    ],
)
def test_times_of_day_and_dates_with_the_year_last_are_read_and_given_back(start, pattern, end):
    tracks = read_tracks(table := stamped(start, pattern))
    assert_is_the_walk(tracks)
    assert tracks.end == end
    for moment in (end, table["time"].iloc[-1]):
        assert tracks.clock.to_seconds(moment) == pytest.approx(tracks.table["time"].max(), abs=1e-5)


def test_a_date_column_goes_with_the_time_of_day():
    table = stamped("2024-05-01 23:59:55", "%H:%M:%S.%f").assign(date=stamped("2024-05-01 23:59:55", "%F")["time"])
    assert read_tracks(table).end == "2024-05-02T00:00:04.900000"


@pytest.mark.parametrize("order", ["time", "id"])
@pytest.mark.parametrize(
    ("column", "values", "end"),
    [("time", (863_950 + FRAME) % 864_000 / 10, 4.9), ("frame", (65_500 + FRAME) % 2**16, 63)],
)
def test_a_clock_that_wraps_runs_on(order, column, values, end):
    table = WALK.assign(written=values).sort_values(order, kind="stable").drop(columns="time")
    tracks = read_tracks(table.rename(columns={"written": column}), fps=10 if column == "frame" else None)
    assert_is_the_walk(tracks)
    assert (tracks.end, tracks.clock.to_seconds(end)) == (end, pytest.approx(tracks.table["time"].max()))
    assert "starts again from zero" in tracks.notes[-1]


@pytest.mark.parametrize("back", [0.55, 3600])
@pytest.mark.parametrize("order", ["time", "id"])
def test_a_clock_that_goes_back_is_refused(back, order):
    table = WALK.sort_values(order, kind="stable")
    with pytest.raises(UserError, match="the clock goes back"):
        read_tracks(table.assign(time=table["time"] + 5000 - back * (table["time"] >= 5)))


def test_rows_that_are_only_out_of_order_are_read():
    late = np.r_[0:100, 140:200, 100:140, 200:400]
    for table in (
        WALK.iloc[late],
        pd.concat([WALK[200:], WALK[:200]]),
        WALK[::-1],
        WALK.sort_values("time", key=lambda time: time.astype(str)),
    ):
        assert_is_the_walk(read_tracks(table))


@pytest.mark.parametrize("cut", [5, 6, 7, 8, 12, 17])
def test_a_half_written_last_line_is_dropped_aloud(read, cut):
    tracks = read(CSV[:-cut] if cut > 5 else WALK.to_json(orient="records", lines=True)[:-cut])
    assert (len(tracks.table), tracks.table["y"].min()) == (399, 12.345)
    assert "dropped 1 row" in tracks.notes[-1]


def test_of_two_rows_that_clash_the_one_on_the_track_is_kept():
    wild = WALK.iloc[[200]].assign(x=40.0)
    for table in (pd.concat([WALK[:200], wild, WALK[200:]]), pd.concat([WALK, wild, wild])):
        assert_is_the_walk(tracks := read_tracks(table))
        assert "whose id has another position at that time" in tracks.notes[3]
    with pytest.raises(UserError, match="duplicate id and time with different positions"):
        read_tracks(WALK.assign(time=WALK["time"].round()))


@pytest.mark.parametrize("label", [2**64 - 1, 2**32 - 1, "1.8446744073709552e+19"])
def test_an_unsigned_minus_one_is_no_track(read, label):
    assert_is_the_walk(read(f"{CSV}{label},1,3,3\n{label},1,9,9\n"))


def test_a_height_in_place_of_y_is_asked_about():
    table = WALK.assign(y=0.8 + 0.1 * ID + 0.02 * np.sin(FRAME), z=WALK["y"] + 0.05 * FRAME)
    with pytest.raises(UserError, match=r"looks like a height\. Give columns='y=z'"):
        read_tracks(table)
    assert read_tracks(table, columns="y=z").table["y"].min() == 12.345
    assert_is_the_walk(read_tracks(WALK.assign(z=table["y"])))


@pytest.mark.parametrize("name", ["filename", "source", "Datei"])
def test_a_column_that_names_two_files_is_two_recordings(name):
    with pytest.raises(UserError, match="several recordings"):
        read_tracks(WALK.assign(**{name: np.where(ID < 2, "a.mp4", "b.mp4")}))


def test_a_picture_for_each_frame_and_a_source_for_each_point_are_one_recording():
    sources = np.where(FRAME % 3, "detected", "predicted")
    assert_is_the_walk(read_tracks(WALK.assign(filename=[f"{frame}.jpg" for frame in FRAME], source=sources)))


@pytest.mark.parametrize(
    "options",
    [
        {"source": None},
        {"source": [[1, 0, 0, 0]]},
        {"source": "a\0b"},
        {"fps": "25"},
        {"fps": True},
        {"unit": ["m"]},
        {"scale": "0.1"},
        {"homography": {"a": 1}},
        {"format": ["mot"]},
        {"columns": ["id", "time", "x", "y"]},
        {"kinds": ["vehicle"]},
        {"strict": "no"},
    ],
)
def test_an_argument_of_the_wrong_type_is_a_user_error_in_pythons_terms(options):
    with pytest.raises(UserError) as refusal:
        read_tracks(**{"source": WALK} | options)
    assert "--" not in str(refusal.value)


def test_inspect_takes_a_file_or_a_dataframe(tmp_path):
    (tmp_path / "t.csv").write_text(CSV)
    assert inspect(str(tmp_path / "t.csv"))["median_speed"] == inspect(WALK)["median_speed"] == 1.3


def test_seconds_and_nanoseconds_in_two_columns_make_one_time(read):
    tracks = read("secs,nsecs,id,x,y\n7,500000000,1,0,0\n7,750000000,1,0.3,0\n8,0,1,0.6,0\n")
    assert tracks.table["time"].tolist() == [7.5, 7.75, 8]


@pytest.mark.parametrize("name", ["day", "location", "Floor"])
def test_two_days_or_places_on_one_clock_are_not_one_crowd(name):
    with pytest.raises(UserError, match="several recordings"):
        read_tracks(WALK.assign(**{name: np.where(ID < 2, "a", "b")}))
    # People who pass from one value to the other share a recording.
    assert_is_the_walk(read_tracks(WALK.assign(**{name: np.where(FRAME + 10 * ID < 60, "a", "b")})))


def test_days_that_follow_each_other_are_one_recording():
    days = WALK.assign(time=WALK.time + 86_400 * (ID >= 2), day=1 + (ID >= 2))
    assert read_tracks(days).table["id"].nunique() == 4


def test_centres_with_an_aspect_ratio_are_not_taken_for_feet(tmp_path):
    rows = pd.DataFrame({"f": FRAME, "i": ID, "x": 100 * WALK.x, "y": 100 * WALK.y, "a": 0.41, "h": 170.0})
    rows.to_csv(path := tmp_path / "sort.txt", header=False, index=False)
    with pytest.raises(UserError, match="centre, aspect ratio and height"):
        read_tracks(path, fps=10, scale=0.01)
    assert_is_the_walk(read_tracks(path, fps=10, scale=0.01, columns="frame,id,x,y"))

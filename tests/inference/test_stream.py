import io
import json
import pickle
import sys

import numpy as np
import pytest
from helpers import crowd, untrained

from pedcast import Stream, UserError, predict, read_tracks
from pedcast.data.ground_transform import GroundTransform
from pedcast.inference.streaming import json_lines as text
from pedcast.inference.streaming.json_lines import bounded_lines, forecast_lines
from pedcast.scenes import site_memory as site


@pytest.fixture(scope="module")
def table():
    """A 7 fps tracker that misses a fifth of its detections, and everyone for ten seconds."""
    table = crowd(seconds=70, fps=7).sample(frac=0.8, random_state=0).sort_values("time")
    return table[(table.time < 30) | (table.time > 40)]


def detections(table):
    return [json.dumps(row) for row in table.to_dict("records")]


def answers(lines, **options):
    return [json.loads(line) for line in forecast_lines(Stream(), lines, **options)]


def test_the_stream_forecasts_what_the_file_does(table, monkeypatch):
    monkeypatch.setattr(site, "BLOCK", 64)
    monkeypatch.setattr(site, "SLICE", 16)
    monkeypatch.setattr(site, "CAPACITY", 512)
    tracks, stream = read_tracks(table), Stream()
    for index, (time, frame) in enumerate(table.groupby("time")):
        stream.add(time, frame.id, frame[["x", "y"]])
        if index % 53 == 0 or 40 < time < 40.5:
            live, filed = stream.forecast(), predict(tracks, at=time)
            assert live.ids.tolist() == filed.ids.tolist()
            assert live.forecast.paths == pytest.approx(filed.forecast.paths, abs=1e-4)


def test_lone_detections_and_whole_frames_give_the_file_s_json(table):
    table = table[table.time < 12]
    frames = [
        json.dumps({"time": t, "detections": f[["id", "x", "y"]].to_dict("records")}) for t, f in table.groupby("time")
    ]
    got = answers(detections(table))
    assert got == answers(frames)
    assert got[-1]["forecasts"] == predict(read_tracks(table)).records()
    assert np.diff([answer["time"] for answer in got[:-1]]) == pytest.approx(3 / 7, abs=1e-5)


def test_bad_lines_are_reported_and_change_nothing(table, caplog):
    table = table[table.time < 12]
    clean, middle = detections(table), len(table) // 2
    row = table.iloc[middle - 1].to_dict()
    bad = {
        "{not json": "Expecting",
        "[1, 2]": "not a JSON object",
        json.dumps(row | {"time": row["time"] - 1}): "late",
        json.dumps(row | {"x": 99}): "duplicate",
        json.dumps(row | {"id": "new", "x": float("nan")}): "ordinary numbers",
        json.dumps(row | {"id": None}): "not a track's id",
        json.dumps({"time": row["time"]}): "needs",
        json.dumps({"id": "new", "time_ms": 1000 * row["time"], "x": 0, "y": 0}): "another unit of time",
        json.dumps(row | {"time": 1e300}): "which is the limit",
        json.dumps(row | {"time": 10**400}): "not a moment",
        json.dumps({"time": row["time"], "detections": [0] * 100_001}): "more than 100,000 detections",
        "[" * 100_000: "recursion",
    }
    assert answers([*clean[:middle], *bad, "", *clean[middle:]]) == answers(clean)
    assert len(caplog.messages) == len(bad)
    for number, (message, cause) in enumerate(zip(caplog.messages, bad.values(), strict=True), middle + 1):
        assert message.startswith(f"line {number}:") and cause in message


@pytest.mark.parametrize("place", [0, 100])
@pytest.mark.parametrize("strays", [[9.0], [1e6, 1e6 + 0.4], [1.7e12]])
def test_after_stray_times_the_stream_finds_its_clock_again(table, place, strays, caplog):
    table = table[table.time < 16]
    clean, place = detections(table), int(table.time.searchsorted(table.time.iloc[place]))
    stray = [json.dumps({"id": "stray", "time": time, "x": 0, "y": 0}) for time in strays]

    def last(lines):
        return list(forecast_lines(Stream(site=False, calibrate=False), lines))[-1]

    assert last([*clean[:place], *stray, *clean[place:]]) == last(clean)
    assert "starts again" in caplog.text or "which is the limit" in caplog.text


def test_a_jump_in_time_is_reported(caplog):
    lines = [json.dumps({"id": 1, "time": time, "x": 0, "y": 0}) for time in (0, 0.4, 4000.4)]
    assert answers(lines)[-1]["time"] == 4000.4
    assert caplog.messages == ["line 3: time 4000.4 jumps 4,000 s ahead, past everyone in view."]


def test_a_frame_s_bad_detections_get_one_warning(caplog):
    (answer,) = answers([json.dumps({"time": 0, "detections": [None] * 500 + [{"id": 1, "x": 0, "y": 0}] * 2})])
    assert [record["id"] for record in answer["forecasts"]] == ["1"]
    assert caplog.messages == ['line 1: skipped 501 detections: a detection needs "id", "x" and "y".']


@pytest.mark.parametrize(
    ("limit", "tick", "message"),
    [("MAX_PEOPLE", 0, "50 people at one time"), ("MAX_STREAM_TIMES", 1e-7, "50 different")],
)
def test_a_clock_that_stands_still_ends_the_stream_before_it_fills_memory(monkeypatch, limit, tick, message):
    monkeypatch.setattr(f"pedcast.inference.streaming.stream.{limit}", 50)
    with pytest.raises(UserError, match=rf"line \d+: more than {message}"):
        answers(json.dumps({"id": n, "time": n * tick, "x": n, "y": 0}) for n in range(999))


@pytest.mark.parametrize("keys", [("x_cm", "y"), ("x", "y_cm")])
def test_a_key_that_names_another_unit_ends_the_stream(keys):
    with pytest.raises(UserError, match="_cm' names a unit"):
        answers([json.dumps({"id": 1, "time": 0} | dict.fromkeys(keys, 150))])


def test_a_wrong_unit_or_clock_ends_the_stream_but_a_lone_cyclist_does_not(table):
    table = table[table.time < 25]
    waiting = [{"id": n, "time": step / 7 - 9, "x": 300 * n, "y": 0} for step in range(60) for n in range(900, 903)]
    centimetres = [*map(json.dumps, waiting), *detections(table.assign(x=100 * table.x, y=100 * table.y))]
    for lines in (centimetres, detections(table.assign(time=1000 * table.time)), ["id,time,x,y", "1,0,0,0"]):
        with pytest.raises(UserError):
            answers(lines, every=99)
    cyclist = [json.dumps({"id": "bike", "time": step / 7 - 6, "x": 9 * step / 7, "y": 0}) for step in range(35)]
    assert answers(cyclist + detections(table), every=99)[-1]["forecasts"]


def test_beyond_a_camera_s_horizon_detections_are_skipped_and_forecasts_are_null(caplog):
    # A level camera 1.6 m up, with its horizon at row 500: row v is 1600 / (v - 500) metres away.
    stream = Stream(
        "constant-velocity",
        transform=GroundTransform("px", homography=-np.array([[1.6, 0, 0], [0, 0, 1600], [0, 1, -500]])),
    )
    for step in range(3):
        forecasts = stream.update(
            0.4 * step, ["a", "b", "bird"], [[0, 500 + 1600 / (4.2 - 0.5 * step)], [90, 700], [0, 9]]
        )
    assert forecasts.ids.tolist() == ["a", "b"] and "'bird': beyond the horizon" in caplog.text
    rows = forecasts.table().y[:12]
    assert rows[:6].tolist() == pytest.approx(500 + 1600 / (3.2 - 0.5 * np.arange(1, 7)), rel=1e-4)
    assert rows[6:].isna().all()


@pytest.mark.parametrize(
    ("ids", "positions"), [([1, 2, 3], np.zeros((2, 3))), ([-1], [[0, 0]]), (["\ud83d"], [[0, 0]])]
)
def test_a_malformed_frame_is_refused_in_python(ids, positions):
    with pytest.raises(UserError):
        Stream("constant-velocity").add(0, ids, positions)


def test_a_late_frame_raises_in_python_and_changes_nothing():
    stream = Stream()
    for step in range(3):
        expected = stream.update(0.4 * step, ["a"], [[0.5 * step, 0]])
    with pytest.raises(UserError, match="late"):
        stream.update(0.2, ["a"], [[9, 9]])
    with pytest.raises(UserError, match="repeated"):
        stream.update(0.8, ["a"], [[9, 9]])
    assert stream.forecast().records() == expected.records()
    assert len(stream.update(9.0, [], [])) == 0


def test_an_endless_line_is_never_held_whole(monkeypatch):
    monkeypatch.setattr(text, "MAX_STREAM_LINE", 10)
    assert list(bounded_lines(io.BytesIO(b"x" * 1000 + b"\nnext\n"))) == [b"x" * 11, b"next\n"]


def test_the_command_asks_for_a_missing_rate_or_scale(table, cli, monkeypatch):
    pixels = table[table.time < 8].assign(x=table.x * 50, y=table.y * 50, frame=(table.time * 7).round())

    def run(*options):
        given = "\n".join(detections(pixels.drop(columns="time"))).encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(given)))
        return cli("stream", "--paths", 1, *options)

    assert "--fps" in run()[2]
    assert run("--fps", 7)[0] == 1
    status, output, _ = run("--fps", 7, "--scale", 0.02)
    assert status == 0 and json.loads(output.splitlines()[-1])["frame"] == pixels.frame.max()


def test_memory_stays_flat_over_a_day(monkeypatch):
    monkeypatch.setattr(site, "CAPACITY", 2048)
    monkeypatch.setattr(site, "BLOCK", 256)
    monkeypatch.setattr("pedcast.inference.streaming.checks.ENOUGH_FRAMES", 64)
    stream, sizes = Stream(untrained("ov-modes", width=16, blocks=0)), []
    for minute in range(0, 24 * 60, 5):  # every five minutes, four new people cross
        for step in range(12):
            ids = [f"{minute}-{n}" for n in range(4)]
            stream.add(60 * minute + 0.4 * step, ids, [[0.5 * step, n] for n in range(4)])
        assert len(stream.forecast()) == 4
        held = [stream.state.memory, stream._check, stream._notes, vars(stream._tracks) | {"_numbers": None}]
        sizes.append(len(pickle.dumps(held)))
    morning, evening = max(sizes[6 * 12 : 12 * 12]), max(sizes[18 * 12 :])
    assert sizes[0] * 10 < evening < 1.05 * morning

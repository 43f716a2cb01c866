import gc
import io
import json
import sys
import tracemalloc

import numpy as np
import pytest
from helpers import crowd, untrained

from pedcast import Stream, UserError, predict, read_tracks
from pedcast.scenes import site
from pedcast.tasks import lines as text
from pedcast.tasks.lines import bounded_lines, forecast_lines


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
        "[" * 100_000: "recursion",
    }
    assert answers([*clean[:middle], *bad, "", *clean[middle:]]) == answers(clean)
    assert len(caplog.messages) == len(bad)
    for number, (message, cause) in enumerate(zip(caplog.messages, bad.values(), strict=True), middle + 1):
        assert message.startswith(f"line {number}:") and cause in message


@pytest.mark.parametrize("place", [0, 300])
def test_one_stray_timestamp_does_not_make_the_rest_late(table, place, caplog):
    table = table[table.time < 12]
    clean, place = detections(table), int(table.time.searchsorted(table.time.iloc[place]))
    stray = json.dumps({"id": 1, "time": 1e9, "x": 0, "y": 0})
    assert answers([*clean[:place], stray, *clean[place:]])[-1] == answers(clean)[-1]
    assert "stray" in caplog.text


def test_a_late_frame_raises_in_python_and_changes_nothing():
    stream = Stream()
    for step in range(3):
        expected = stream.update(0.4 * step, ["a"], [[0.5 * step, 0]])
    with pytest.raises(UserError, match="late"):
        stream.update(0.5, ["a"], [[9, 9]])
    assert stream.forecast().records() == expected.records()
    assert len(stream.update(9.0, [], [])) == 0


def test_an_endless_line_is_never_held_whole(monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE", 10)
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
    stream, used = Stream(untrained("ov-modes", width=16, blocks=0)), {}
    for minute in range(0, 24 * 60, 5):  # every five minutes, four new people cross
        if minute == 20 * 60:
            tracemalloc.start()
        for step in range(12):
            stream.add(
                60 * minute + 0.4 * step, [f"{minute}-{n}" for n in range(4)], [[0.5 * step, n] for n in range(4)]
            )
        if minute % 60 == 0:
            assert len(stream.forecast()) == 4
            gc.collect()
            used[minute // 60] = (
                tracemalloc.get_traced_memory()[0] - len(stream.site) * site.ROW.itemsize,
                len(stream.site),
            )
    tracemalloc.stop()
    assert max(rows for _, rows in used.values()) < 2048 + 1024
    assert used[23][0] < used[21][0] + 20_000

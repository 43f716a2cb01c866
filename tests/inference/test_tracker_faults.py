"""A tracker's faults and other road users, through a file, a stream and a score."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import crowd

from pedcast import Faults, Stream, UserError, plot, predict, read_tracks, score, site_memory
from pedcast.data.ground_transform import ground_transform
from pedcast.inference.streaming.feed import Feed
from pedcast.inference.streaming.json_lines import forecast_lines
from pedcast.tracks.faults import add_faults


@pytest.fixture(scope="module")
def table():
    return crowd(seconds=14, fps=10).sort_values("time", kind="stable", ignore_index=True)


@pytest.fixture(scope="module")
def street():
    """A pedestrian, and a car that passes at 12 m/s."""
    rows = [(1, t, 1.3 * t, 0, "person") for t in np.arange(100) / 10]
    rows += [(2, t, 12 * (t - 9), 2, "car") for t in np.arange(100) / 10]
    return pd.DataFrame(rows, columns=["id", "time", "x", "y", "class"]).sort_values("time", ignore_index=True)


def answers(records, stream=None, **options):
    records = records.to_dict("records") if isinstance(records, pd.DataFrame) else records
    lines = forecast_lines(stream or Stream(), map(json.dumps, records), **{"every": 99, "paths": 0} | options)
    return [json.loads(line)["forecasts"] for line in lines]


def ends(records):
    return {record["id"]: pytest.approx(record["best"][-1], abs=0.01) for record in records}


def test_a_wild_point_is_named_and_moves_neither_a_forecast_nor_a_score(table, tmp_path, cli):
    row = table.index[(np.isclose(table.time, table.time.max() - 0.4))][0]
    table.assign(x=table.x.mask(table.index == row, -9999)).to_csv(tmp_path / "wild.csv", index=False)
    wild, sound = predict(tmp_path / "wild.csv"), predict(table)
    assert abs(wild.forecast.best - sound.forecast.best).max() < 0.1
    assert f"set aside 1 wild point of id {table.id[row]} (line {row + 2})" in wild.notes
    assert cli("predict", tmp_path / "wild.csv", "--plot", tmp_path / "a.png")[2].count("set aside 1 wild") == 1
    ade = [score(tracks, [])["constant-velocity"]["ade"] for tracks in (tmp_path / "wild.csv", table)]
    assert ade[0] == pytest.approx(ade[1], rel=0.005)


@pytest.mark.parametrize("frames_ago", [1, 3, 5, 9])
def test_two_who_swap_ids_are_each_forecast_along_one_of_their_lanes(frames_ago):
    rows = [(lane ^ (n >= 60 - frames_ago), n / 10, 0.13 * n, lane) for n in range(60) for lane in (0, 1)]
    forecasts = predict(pd.DataFrame(rows, columns=["id", "time", "x", "y"]), "constant-velocity")
    assert sorted(forecasts.forecast.best[:, -1].round(2).tolist()) == [[13.91, 0], [13.91, 1]]
    assert ("2 jumps of ids 0, 1" if frames_ago >= 5 else "wild points of ids 0, 1") in forecasts.notes[-1]


@pytest.mark.parametrize("model", ["ov-modes", "constant-velocity", "kalman"])
def test_an_occluded_person_is_forecast_throughout_with_a_region_that_grows(model):
    stream, areas = Stream(model, max_gap=1.5), []
    for frame in range(40):
        stream.add(frame / 10, ["a"], [[0.14 * frame, 0]])
    for later in np.arange(15) / 10:
        forecasts = stream.update(3.9 + later, [], [])
        assert forecasts.records()[0]["unseen"] == later == forecasts.table().unseen[0]
        assert forecasts.forecast.best[0, 0] == pytest.approx([1.4 * (4.3 + later), 0], abs=0.15)
        areas.append(forecasts.forecast.region().area[0])
    assert (np.diff(areas, axis=0) > 0).all()
    assert len(stream.update(5.5, [], [])) == 0


def test_a_newcomer_is_forecast_to_walk_on():
    stream = Stream()
    for frame in range(4):
        forecasts = stream.update(frame / 10, ["a"], [[0.14 * frame, 0]])
    assert forecasts.forecast.best[0, 6] == pytest.approx([0.42 + 1.4 * 2.8, 0], abs=0.5)


def test_a_faulty_tracker_gives_the_same_forecasts_live_as_from_its_file(table):
    faulty = add_faults(read_tracks(table).samples(), Faults(wild=0.03, swaps=20, swap_distance=3, occlusions=9))[0]
    rows = pd.DataFrame({"id": faulty.person, "time": faulty.time, "x": faulty.xy[:, 0], "y": faulty.xy[:, 1]})
    tracks, stream, notes = read_tracks(rows), Stream(), []
    for index, (time, frame) in enumerate(rows.groupby("time")):
        live = stream.update(time, frame.id, frame[["x", "y"]])
        notes += live.notes
        if index % 11 == 0:
            filed = predict(tracks, at=time)
            assert (live.ids.tolist(), live.unseen.tolist()) == (filed.ids.tolist(), filed.unseen.tolist())
            np.testing.assert_allclose(live.forecast.paths, filed.forecast.paths, atol=1e-4)
    assert any("wild point" in note for note in notes) and any("started afresh" in note for note in notes)


def test_faults_change_what_is_seen_but_not_who_is_scored(table, tmp_path, cli):
    table.to_csv(tmp_path / "a.csv", index=False)
    sound, faulty = score(table)["ov-modes"], json.loads(cli("score", tmp_path / "a.csv", "--faults", "--json")[1])
    assert sound["forecast_share"] == 1 and faulty["ov-modes"]["forecast_share"] > 0.99
    assert faulty["ov-modes"]["tracks"] == pytest.approx(sound["tracks"], abs=2)
    assert faulty["ov-modes"]["ade"] != sound["ade"] and faulty["ov-modes"]["ade"] < 1.4 * sound["ade"]
    assert score(table, [], faults=Faults(occlusions=30), max_gap=0)["constant-velocity"]["forecast_share"] < 0.93


def test_other_road_users_are_context_unless_they_are_targets(street, tmp_path):
    alone, people = predict(street[street.id == 1]), predict(street)
    everyone = predict(street, targets="vehicle,pedestrian")
    assert people.ids.tolist() == ["1"] and everyone.table().kind.unique().tolist() == ["pedestrian", "vehicle"]
    assert np.array_equal(people.forecast.best[0], everyone.forecast.best[0])
    assert not np.array_equal(people.forecast.best, alone.forecast.best)
    for targets, scored in (("pedestrian", 6), ("pedestrian,vehicle", 12)):
        assert score(street, [], targets=targets)["constant-velocity"]["tracks"] == scored
    assert answers(street)[-1] == people.records(0)
    assert answers(street, Stream(targets=["pedestrian", "vehicle"]))[-1] == everyone.records(0)
    plot(street, tmp_path / "street.png")
    with pytest.raises(UserError, match="Give targets='pedestrian,vehicle'"):
        predict(street[street.id == 2])
    with pytest.raises(UserError, match="one or more of pedestrian"):
        predict(street, targets="cars")


def test_a_forecast_does_not_know_an_id_s_later_class(street):
    street = street.assign(**{"class": np.where((street.id == 1) & (street.time < 3), "person", "bicycle")})
    early = street[street.time <= 2.5]
    assert predict(street, at=2.5).records(0) == predict(early).records(0) == answers(early)[-1] != []
    assert predict(street, targets="cyclist").ids.tolist() == ["1", "2"]


def test_a_row_with_no_class_keeps_its_id_s_in_a_file_and_a_stream(street):
    sparse = street.assign(**{"class": street["class"].where(street.time < 0.2, "")})
    assert answers(sparse)[-1] == predict(sparse).records(0) == predict(street).records(0)


def test_a_stream_asks_about_class_numbers_and_takes_boxes_at_their_feet(street):
    expected = ends(answers(street)[-1])
    boxes = street.assign(**{"class": 2 * street.id - 2}, x1=50 * street.x - 9, x2=50 * street.x + 9)
    boxes = boxes.assign(y1=50 * street.y - 80, y2=50 * street.y).drop(columns=["x", "y"])
    pixels = ground_transform(None, 0.02, None)
    (got,) = answers(boxes, Stream(transform=pixels, kinds="0=pedestrian,2=vehicle"))[-1]
    assert {got["id"]: [value / 50 for value in got["best"][-1]]} == expected
    nested = [
        {"box": {key: row.pop(key) for key in ("x1", "y1", "x2", "y2")}} | row for row in boxes.to_dict("records")
    ]
    assert answers(nested, Stream(transform=pixels, kinds="0=pedestrian,2=vehicle"))[-1] == [got]
    with pytest.raises(UserError, match=r"classes that nothing explains \(0, 2\)"):
        answers(boxes, Stream(transform=pixels))
    with pytest.raises(UserError, match="is a box's, in pixels"):
        answers(boxes)


def test_rows_that_are_a_little_late_or_written_as_text_are_all_used(table, caplog):
    rng = np.random.default_rng(0)
    uneven = table.assign(time=table.time + rng.integers(0, 10, len(table)) / 1000)
    assert ends(predict(uneven).records()) == {r["id"]: r["best"][-1] for r in answers(uneven, every=0.4)[-1]}
    shuffled = table.iloc[np.argsort(table.time + rng.uniform(0, 0.45, len(table)))]
    assert ends(predict(table).records()) == {r["id"]: r["best"][-1] for r in answers(shuffled, every=0)[-1]}
    assert answers(table.assign(note=pd.Series("\ud83d", table.index, object))) == answers(table)
    assert answers(table.astype(str)) == answers(table)
    assert not caplog.messages


def test_a_stream_runs_on_through_midnight(table, caplog):
    night = table.assign(time=((table.time - 12) % 86_400).round(1))
    last = answers(night)[-1]
    assert ends(answers(table)[-1]) == {record["id"]: record["best"][-1] for record in last}
    assert last[0]["at"] == pytest.approx(1.9) and not caplog.messages


def test_a_second_camera_or_a_height_for_y_ends_a_stream_as_it_does_a_file(table):
    cameras, upright = table.assign(camera=table.id % 2), table.assign(z=table.y, y=1.7)
    for rows, message, cure in ((cameras, "several recordings", "_=camera"), (upright, "like a height", "y=z")):
        with pytest.raises(UserError, match=message):
            answers(rows)
        assert answers(rows, columns=cure) == answers(table)


def test_empty_frames_do_not_hide_a_wrong_unit_and_runners_do_not_end_a_stream(table):
    idle = [{"time": frame / 30 - 200, "detections": []} for frame in range(5000)]
    with pytest.raises(UserError, match="Positions may be"):
        answers(idle + table.assign(x=50 * table.x, y=50 * table.y).to_dict("records"))
    runners = [{"id": 900 + n, "time": t / 10 - 5, "x": 0.5 * t, "y": 2 * n} for t in range(50) for n in range(6)]
    assert answers(runners + table.to_dict("records"), Stream(unit="m"))[-1]
    assert answers([row | {"x": 3 * row["x"]} for row in runners if row["id"] == 900])[-1]


def test_a_crowd_in_feet_is_refused_as_a_file_and_as_a_stream(table):
    feet = table.assign(x=table.x / 0.3048, y=table.y / 0.3048)
    for read in (predict, answers):
        with pytest.raises(UserError, match=r"or feet .give unit='ft'"):
            read(feet)
    assert answers(feet, Stream(unit="ft"))[-1]


def test_a_feed_hands_its_notes_to_the_caller_with_the_next_forecast():
    feed = Feed(Stream("constant-velocity"))
    for index, record in enumerate([{"id": "007", "time": 0, "x": 0, "y": 0}, {"id": 8, "time": 0, "x": "?", "y": 0}]):
        assert feed.push(record, f"row {index}") == []
    (answer,) = feed.flush()
    assert answer.forecasts.ids.tolist() == ["007"]
    assert answer.forecasts.notes == ("row 1: skipped: the position ('?', 0) is not made of ordinary numbers.",)


def test_a_stream_uses_a_given_site_memory_and_leaves_it_as_it_is(table):
    memory = site_memory(crowd(seed=5, seconds=60))
    rows = len(memory)
    assert answers(table, Stream(site=memory))[-1] == predict(table, site=memory).records(0) != answers(table)[-1]
    assert len(memory) == rows


@pytest.mark.parametrize("convert", [pd.Timestamp, lambda time: time])
def test_timestamps_and_tensors_go_into_a_stream(convert):
    stream, start = Stream("constant-velocity"), datetime(2025, 3, 1, 9, tzinfo=UTC)
    for step in range(3):
        time = convert(start + timedelta(seconds=0.4 * step))
        (record,) = stream.update(time, torch.tensor([7]), torch.tensor([[0.5 * step, 0]])).records()
    assert (record["id"], record["times"][2], record["best"][0]) == ("7", "2025-03-01T09:00:02+00:00", [1.5, 0])
    with pytest.raises(UserError, match="with a time zone"):
        stream.add(datetime(2025, 3, 1, 9, 0, 2), [], [])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Stream().add("noon", [], []),
        lambda: Stream().add(None, [], []),
        lambda: Stream().add(pd.NaT, [], []),
        lambda: Stream().add(0, None, []),
        lambda: Stream().add(0, "ab", [[0, 0], [1, 1]]),
        lambda: Stream().add(0, [[1]], [[0, 0]]),
        lambda: Stream().add(0, [], [[0, 0]]),
        lambda: Stream().add(0, [1], [[0, 0]], kinds=["car", "bus"]),
        lambda: Stream(site="earlier.csv"),
        lambda: Stream(transform=0.02),
        lambda: Stream(max_gap="2"),
        lambda: Stream().forecast().table(paths="all"),
        lambda: Stream().forecast().write(None),
        lambda: score(crowd(seconds=2), faults=0.05),
        lambda: plot(crowd(seconds=2), "a.gif", seconds="ten"),
        lambda: site_memory(crowd(seconds=2), protocol=0.4),
    ],
)
def test_a_python_caller_s_mistake_is_a_user_error_that_names_no_flag(mistake):
    with pytest.raises(UserError) as error:
        mistake()
    assert "--" not in str(error.value)

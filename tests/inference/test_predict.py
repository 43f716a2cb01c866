import io
import json

import numpy as np
import pandas as pd
import pytest
from helpers import crowd
from PIL import Image

import pedcast
from pedcast import Forecaster, UserError, predict, read_tracks, site_memory
from pedcast.data.cleaning.cleaner import clean
from pedcast.inference.forecast_time import busiest_time
from pedcast.inference.site_memory import remember
from pedcast.protocol import Protocol
from pedcast.scenes import site_memory as site


@pytest.fixture(scope="module")
def table():
    return crowd(seconds=50, fps=10)


@pytest.fixture
def file(tmp_path, table):
    table.to_csv(tmp_path / "tracks.csv", index=False)
    return tmp_path / "tracks.csv"


def test_a_file_gives_what_its_history_and_site_memory_give_the_python_api(table):
    tracks, now = read_tracks(table), 40.3
    steps = table.assign(step=((table.time - now) / 0.4).round(6)).query("step in [-7, -6, -5, -4, -3, -2, -1, 0]")
    wide = steps.pivot(index="id", columns="step", values=["x", "y"]).dropna(subset=[("x", 0)])
    model = Forecaster.load()
    expected = model.predict(np.stack([wide.x, wide.y], axis=-1), site=site_memory(tracks, until=now))
    got = predict(tracks, model, at=now, max_gap=0)
    assert got.ids.tolist() == wide.index.astype(str).tolist()
    assert got.forecast.paths == pytest.approx(expected.paths, abs=1e-4)
    assert np.abs(predict(tracks, model, at=now, site=False, max_gap=0).forecast.paths - expected.paths).max() > 0.01


def test_every_step_gives_what_each_time_does_alone_from_a_file_that_ends_there():
    table = crowd(seconds=40, fps=7)
    every = predict(read_tracks(table), every_step=True)
    for now in np.unique(every.seconds)[[3, 60, 77, -1]]:
        alone = predict(read_tracks(table[table.time <= now + 1e-6]), at=now)
        assert alone.ids.tolist() == every.ids[every.seconds == now].tolist()
        assert alone.forecast.best == pytest.approx(every.forecast.best[every.seconds == now], abs=1e-3)


@pytest.mark.parametrize("fps", [2.5, 7])
def test_working_on_a_long_file_in_parts_changes_no_forecast(monkeypatch, fps):
    for name, value in {"BLOCK": 64, "SLICE": 16, "CAPACITY": 256}.items():
        monkeypatch.setattr(site, name, value)
    table = crowd(seconds=70, fps=fps).sample(frac=0.8, random_state=0)
    tracks = read_tracks(table[(table.time < 30) | (table.time > 40)])
    whole = predict(tracks, every_step=True)
    monkeypatch.setattr("pedcast.inference.forecast_time.STRETCH", 97)
    monkeypatch.setattr("pedcast.inference.forecast_time.PIECE", 200)
    parts = predict(tracks, every_step=True)
    assert (parts.ids.tolist(), parts.seconds.tolist()) == (whole.ids.tolist(), whole.seconds.tolist())
    np.testing.assert_allclose(parts.forecast.paths, whole.forecast.paths, atol=1e-3)
    for now in np.unique(whole.seconds)[-60::12]:
        assert len(remember(clean(tracks.samples()), now, now, Protocol())) < 350  # of about a thousand rows
        alone = predict(tracks, at=now).forecast.paths
        np.testing.assert_allclose(alone, whole.forecast.paths[whole.seconds == now], atol=1e-3)


def test_nobody_in_view_is_refused(table):
    with pytest.raises(UserError, match="Nobody is in view at 25"):
        predict(read_tracks(table[(table.time < 20) | (table.time > 30)]), at=25)


def test_forecasts_come_back_in_the_file_s_frames_and_pixels(table):
    metres = predict(read_tracks(table)).table()
    pixels = pd.DataFrame({"id": table.id, "frame": (table.time * 10).round(), "x": table.x * 50, "y": table.y * 50})
    for options in ({"scale": 0.02}, {"homography": np.diag([0.04, 0.04, 2])}):
        got = predict(read_tracks(pixels, fps=10, **options)).table()
        assert got["frame"][:12].tolist() == [pixels.frame.max() + 4 * step for step in range(1, 13)]
        for column in ("x", "y_1", "r90_major", "r50_minor"):
            assert got[column].to_numpy() == pytest.approx(50 * metres[column].to_numpy(), abs=0.05)


def test_timestamps_come_back_as_timestamps(table):
    stamped = table.assign(time=pd.Timestamp("2025-03-01T09:00+01:00") + pd.to_timedelta(table.time, unit="s"))
    (record, *_) = predict(read_tracks(stamped), at="2025-03-01T09:00:30+01:00").records()
    assert (record["at"], record["times"][4]) == ("2025-03-01T09:00:30+01:00", "2025-03-01T09:00:32+01:00")


def test_csv_parquet_and_json_agree_and_list_the_likeliest_path_first(file, cli):
    for kind in ("csv", "parquet", "json"):
        assert cli("predict", file, "-o", file.with_name(f"out.{kind}"), "--paths", 3)[0] == 0
    csv, parquet = pd.read_csv(file.with_name("out.csv")), pd.read_parquet(file.with_name("out.parquet"))
    records = json.loads(file.with_name("out.json").read_text())
    assert csv.iloc[:, 1:-1].to_numpy() == pytest.approx(parquet.iloc[:, 1:-1].to_numpy())
    assert np.array([record["paths"][1] for record in records]).reshape(-1, 2) == pytest.approx(csv[["x_2", "y_2"]])
    assert (csv.p_1 >= csv.p_2).all() and (csv.r90_major > csv.r50_major).all() and "x_4" not in csv


def test_a_lone_walker_with_a_formula_for_an_id_stays_text(tmp_path, cli):
    (tmp_path / "one.csv").write_text("id,time,x,y\n=1+1,0,0,0\n=1+1,0.4,0.5,0\n")
    status, output, error = cli("predict", tmp_path / "one.csv")
    assert status == 0 and "1 person" in error
    assert set(pd.read_csv(io.StringIO(output)).id) == {"'=1+1"}
    assert json.loads(cli("predict", tmp_path / "one.csv", "--json")[1])[0]["id"] == "=1+1"


def test_the_input_is_never_overwritten_and_a_failure_leaves_the_old_output(file, cli):
    before, link, output = file.read_bytes(), file.with_name("link.csv"), file.with_name("out.csv")
    link.symlink_to(file)
    assert "would be overwritten" in cli("predict", file, "-o", link)[2]
    with pytest.raises(UserError, match="would be overwritten"):
        predict(read_tracks(file)).write(file)
    output.write_text("old")
    assert "runs from 0.0 to" in cli("predict", file, "--at", 999, "-o", output)[2]
    with pytest.raises(UserError, match="`paths` must be"):
        predict(read_tracks(file)).write(output, paths=21)
    assert (file.read_bytes(), output.read_text(), len(list(file.parent.iterdir()))) == (before, "old", 3)


@pytest.mark.parametrize("options", [[], ["--every-step"]])
def test_a_stray_last_time_is_not_taken_for_the_end(file, cli, options):
    clean = cli("predict", file, "--paths", 0, *options)[1]
    file.write_text(file.read_text() + "3,4000000.1,0,0\n")
    status, output, error = cli("predict", file, *options)
    assert (status, output) == (1, "") and "Give --at 49.9 to forecast the tracks, or --at 4000000.1" in error
    assert cli("predict", file, "--paths", 0, "--at", 49.9, *options)[1] == clean
    assert json.loads(cli("predict", file, "--at", 4000000.1, "--json", "--paths", 0, *options)[1])[-1]["id"] == "3"


def test_a_newcomer_on_an_empty_site_is_forecast_with_a_warning(table, caplog):
    newcomer = pd.DataFrame({"id": [999], "time": 60.0, "x": 0.0, "y": 0.0})
    assert predict(read_tracks(pd.concat([table, newcomer]))).ids.tolist() == ["999"]
    assert "10.1 s after its last track" in caplog.text


def test_stray_times_are_named_and_change_neither_a_score_nor_a_picture(tmp_path):
    table = crowd(seconds=30)
    strays = pd.DataFrame({"id": table.id[0], "time": [-1e8 - 0.13, 1e8], "x": 0.0, "y": 0.0})
    clean, strayed = read_tracks(table), read_tracks(pd.concat([strays, table]))
    assert strayed.notes == (*clean.notes, "2 rows over 60 s away from all tracks (rows 1, 2): check the time")
    assert pedcast.score(strayed) == pedcast.score(clean)
    for name, tracks in (("clean.png", clean), ("strayed.png", strayed)):
        pedcast.plot(tracks, tmp_path / name, site=False)
    assert (tmp_path / "clean.png").read_bytes() == (tmp_path / "strayed.png").read_bytes()


def test_a_picture_s_moment_is_the_busiest_or_that_with_most_people_round_one_person(monkeypatch):
    monkeypatch.setattr("pedcast.inference.forecast_time.PIECE", 30)
    # Three pass far apart with 8 steps behind and 12 ahead at 102.8 s. Person 0 meets person 4 head on at 4 s.
    rows = [(p, 100 + 0.4 * k, 0.5 * k, 9 * p) for p in (1, 2, 3) for k in range(20)]
    rows += [(p, 0.4 * k, way * (k - 10), 0) for p, way in ((0, 0.5), (4, -0.5)) for k in range(20)]
    tracks = read_tracks(pd.DataFrame(rows, columns=["id", "time", "x", "y"]))
    assert [busiest_time(clean(tracks.samples()), person, Protocol()) for person in (None, 0)] == pytest.approx(
        [102.8, 4]
    )


def test_a_stray_position_is_refused_rather_than_drawn_as_an_empty_picture(tmp_path):
    tracks = read_tracks(pd.DataFrame({"id": [1, 2], "time": 0, "x": [0, 5e7], "y": 0}))
    with pytest.raises(UserError, match="50,000 km wide"):
        pedcast.plot(tracks, tmp_path / "out.png")


def test_score_refuses_more_than_it_can_hold_and_a_jitter_that_is_no_number(monkeypatch):
    tracks = read_tracks(pd.DataFrame({"id": 1, "time": np.arange(101) / 10, "x": np.arange(101) / 10, "y": 0}))
    with pytest.raises(UserError, match="`jitter`"):
        pedcast.score(tracks, jitter=np.nan)
    monkeypatch.setattr("pedcast.evaluation.score.MAX_SCORED_STEPS", 50)
    with pytest.raises(UserError, match=r"hold 52 steps of 0\.4 s, and the limit for a score is 50"):
        pedcast.score([tracks, tracks])


def test_score_sets_each_model_beside_constant_velocity(tmp_path, cli):
    # Everyone speeds up by 1 cm per step each step, so constant velocity is off by 0.005 n (n + 1) at step n.
    rows = [(p, 30 * p + 0.4 * s, 0.3 * s + 0.005 * s * s, p) for p in range(6) for s in range(22)]
    pd.DataFrame(rows, columns=["id", "time", "x", "y"]).to_csv(tmp_path / "a.csv", index=False)
    scores = json.loads(cli("score", tmp_path / "a.csv", "--json")[1])
    assert list(scores) == ["constant-velocity", "linear", "ov-modes", "ov-modes+site"]
    baseline, model = scores["constant-velocity"], scores["ov-modes"]
    assert (baseline["tracks"], baseline["ade"], baseline["fde"]) == pytest.approx(
        (18, 0.005 * 728 / 12, 0.78), abs=1e-4
    )
    assert model["ade_change"] == pytest.approx(model["ade"] - baseline["ade"])
    noisy = pedcast.score(read_tracks(tmp_path / "a.csv"), [], jitter=0.1)["constant-velocity"]
    assert noisy["tracks"] == 18 and 1.2 < noisy["fde"] < 3.5  # the noise alone gives 2.2 m on average
    assert "±" in cli("score", tmp_path / "a.csv")[1]


def test_score_says_when_tracks_are_too_short_or_were_trained_on(table, mirror, cli):
    with pytest.raises(UserError, match=r"7\.6 s"):
        pedcast.score(read_tracks(table[table.time < 5]))
    assert "optimistic" in cli("score", mirror / "ethucy/uni_examples.txt", "--fps", 25)[2]


def test_plot_draws_pictures_animations_and_a_field_of_view(file, table, cli):
    picture, scene = file.with_name("out.png"), file.with_name("scene.png")
    Image.new("RGB", (400, 280), "darkgreen").save(scene)

    def colours():
        return np.asarray(Image.open(picture).convert("RGB")).reshape(-1, 3).astype(int)

    assert cli("plot", file, "-o", picture)[0] == 0
    assert 0.02 < (np.ptp(colours(), axis=1) > 20).mean() < 0.5
    assert cli("plot", file, "-o", picture, "--image", scene, "--image-scale", 0.05)[0] == 0
    assert (colours().argmax(1) == 1).mean() > 0.4
    assert cli("plot", file, "-o", picture, "--person", table.id.iloc[900])[0] == 0
    assert cli("plot", file, "-o", file.with_name("out.gif"), "--seconds", 1.2)[0] == 0
    assert Image.open(file.with_name("out.gif")).n_frames == 4
    assert "--image-scale" in cli("plot", file, "-o", picture, "--image", scene)[2]
    assert "no id 'nobody'" in cli("plot", file, "-o", picture, "--person", "nobody")[2]
    assert "would be overwritten" in cli("plot", file, "-o", scene, "--image", scene, "--image-scale", 0.05)[2]

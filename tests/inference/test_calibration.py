"""Regions that correct themselves at a site, and the file that keeps what was learnt."""

import io
import json
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import batch_of, crowd, samples_of, untrained, walkers

from pedcast import Forecaster, Protocol, Site, Stream, UserError, learn_site, predict, score
from pedcast.inference import calibration
from pedcast.inference.error_quantiles import corrections
from pedcast.scenes.windows import windows_of

MODEL = "linear"  # quick, and its own regions are far too small
TRACKS = crowd(seed=3, seconds=100, people=8)


def seated(people, seconds):
    time, random = np.arange(0, seconds, 0.4), np.random.default_rng(0)
    noise = random.normal(0, 0.01, (people, len(time), 2))
    return pd.concat(
        pd.DataFrame({"id": 900 + n, "time": time, "x": n + noise[n, :, 0], "y": noise[n, :, 1] - 3})
        for n in range(people)
    )


def run_stream(stream, table):
    for time, frame in table.groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
    return stream


def test_the_corrections_give_each_group_its_own_quantiles():
    errors = np.log(np.random.default_rng(0).rayleigh(1, (40_000, 2)) * np.repeat([[1, 2], [0.1, 0.1]], 20_000, axis=0))
    table = corrections(errors, np.repeat([0, 1], 20_000), np.ones(40_000), np.zeros((4, 3)))
    ninety = np.sqrt(-2 * np.log(0.1))
    np.testing.assert_allclose(np.exp(table[:2, 2, :2]), ninety * np.array([[1, 2], [0.1, 0.1]]), rtol=0.02)
    # Two independent steps both lie inside with 90% if each does with the root of that.
    assert np.exp(table[0, 2, 2]) == pytest.approx(np.sqrt(-2 * np.log(1 - 0.9**0.5)) / ninety, rel=0.02)


def test_regions_come_to_hold_walkers_sitters_newcomers_and_whole_paths():
    tracks = pd.concat([crowd(seed=3, seconds=300, people=8), seated(12, 300)]).round(3)
    fixed = score(tracks, [MODEL], calibrate=False, by="speed")[MODEL]
    found = score(tracks, [MODEL], by="speed,age")[MODEL]
    assert fixed["by"]["speed"]["walking"]["coverage_90"] < 0.7
    for group in ("walking", "standing"):
        assert 0.85 < found["by"]["speed"][group]["coverage_90"] < 0.95
    assert 0.8 < found["by"]["age"]["under 1 s"]["coverage_90"] < 0.95  # they are few, so they take longer to learn
    for name, level in (("coverage_90_first", 0.9), ("coverage_90_path", 0.9), ("coverage_50", 0.5)):
        assert found[name] == pytest.approx(level, abs=0.05)
    assert found["ade"] == fixed["ade"]


def test_a_file_at_one_time_or_at_every_step_and_a_stream_agree_and_know_no_future(monkeypatch):
    monkeypatch.setattr(calibration, "WINDOW", 150)  # so that the file leaves out its early trials
    monkeypatch.setattr("pedcast.inference.forecast_time.STRETCH", 300)
    forecaster, early = untrained("ov-modes", width=16), TRACKS[TRACKS.time < 80.1]
    expected = predict(early, forecaster).forecast
    assert not np.allclose(expected.region().area, predict(early, forecaster, calibrate=False).forecast.region().area)
    every = predict(TRACKS, forecaster, every_step=True)
    others = [
        predict(TRACKS, forecaster, at=80).forecast,
        every.forecast.take(np.isclose(every.seconds, 80)),
        run_stream(Stream(forecaster), early).forecast().forecast,
    ]
    for forecast in others:
        for options in ({"level": 0.6}, {"whole_path": True}):
            np.testing.assert_allclose(forecast.region(**options).area, expected.region(**options).area, rtol=2e-3)


def test_regions_grow_with_their_level_and_a_whole_path_s_hold_each_step_s():
    for calibrate in (True, False):
        forecast = predict(TRACKS, MODEL, calibrate=calibrate).forecast
        areas = np.array([forecast.region(level).area for level in (0.2, 0.5, 0.7, 0.9, 0.95, 0.99)])
        assert (np.diff(areas, axis=0) > 0).all()
        assert (forecast.region(0.9, whole_path=True).area > areas[3]).all()


def test_training_calibrates_those_who_stand_apart_from_those_who_walk():
    forecaster = untrained(MODEL)
    model = forecaster.model
    tracks = pd.concat([crowd(seed=3, seconds=100, people=8), seated(30, 100)])
    windows = windows_of(samples_of(tracks), (), model.vision, model.protocol, "all")
    model.calibrate(windows)
    forecast = forecaster.forecast(windows.batch)
    inside = forecast.region(0.9).contains((windows.batch.position[:, None] + windows.future).numpy())
    walking = (windows.batch.history[:, -4].norm(dim=1) > 0.36).numpy()
    for group in (walking, ~walking):
        assert inside[group & windows.scored.numpy()].mean() == pytest.approx(0.9, abs=0.01)


def test_a_saved_site_gives_a_restarted_stream_its_memory_and_calibration(tmp_path):
    forecaster, history = untrained("ov-modes", width=16), walkers((10, 7, 0.5, 0), (8, 6, 0, -0.4))
    site = run_stream(Stream(forecaster), TRACKS).site
    site.save(tmp_path / "plaza.site")
    loaded = Site.load(tmp_path / "plaza.site")
    expected, bare = forecaster.predict(history, site=site), forecaster.predict(history)
    assert not np.allclose(expected.best, bare.best) and expected.log_scales.any()

    restarted = Stream(forecaster, site=loaded)
    for step in range(3):  # on a new clock
        found = restarted.update(step * 0.4, ["a", "b"], history[:, 5 + step]).forecast
    history[:, :5] = np.nan
    for forecast in (found, forecaster.predict(history, site=learn_site(TRACKS, forecaster))):
        np.testing.assert_allclose(forecast.best, forecaster.predict(history, site=site).best, atol=1e-3)
        np.testing.assert_allclose(forecast.log_scales, forecaster.predict(history, site=site).log_scales, atol=0.03)
    assert len(restarted.site.memory) == len(loaded.memory) + 6 == len(site.memory) + 6
    assert not Forecaster.load(MODEL).predict(history, site=loaded).log_scales.any()  # another model's errors


def test_the_commands_learn_keep_and_use_a_site_file(workdir, cli, monkeypatch):
    TRACKS[TRACKS.time < 50].to_csv("noon.csv", index=False)
    (later := TRACKS[(TRACKS.time > 60) & (TRACKS.time < 64)]).to_csv("later.csv", index=False)
    assert cli("learn", "noon.csv", "-o", "plaza.site")[0] == 0
    assert "--site-file plaza.site" in cli("learn", "later.csv", "-o", "plaza.site")[2]
    assert "ends in .site" in cli("learn", "later.csv", "-o", "noon.csv")[2] and pd.read_csv("noon.csv").size
    assert "holds their future" in cli("predict", "noon.csv", "--at", 20, "--site-file", "plaza.site")[2]
    learnt, fresh = (
        json.loads(cli("predict", "later.csv", "--json", *more)[1]) for more in (["--site-file=plaza.site"], [])
    )
    assert learnt[0]["region_90"] != fresh[0]["region_90"]

    before, lines = len(Site.load("plaza.site").memory), later.to_json(orient="records", lines=True).encode()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines)))
    last = json.loads(cli("stream", "--site-file", "plaza.site")[1].splitlines()[-1])
    np.testing.assert_allclose(last["forecasts"][0]["best"], learnt[0]["best"], atol=1e-3)
    assert len(Site.load("plaza.site").memory) == before + len(later)


def test_a_damaged_newer_or_unfitting_site_file_is_refused(tmp_path, monkeypatch):
    path, site = tmp_path / "plaza.site", learn_site(TRACKS, MODEL)
    with pytest.raises(UserError, match="was learnt for 8 observed"):
        Stream(Forecaster.load(MODEL, protocol=Protocol(step=0.2)), site=site)
    with monkeypatch.context() as later:
        later.setattr("pedcast.inference.site.SITE_FORMAT", 2)
        site.save(path)
    with pytest.raises(UserError, match="Upgrade pedcast"):
        Site.load(path)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UserError, match="damaged"):
        Site.load(path)


def test_a_correction_never_puts_someone_who_stands_beyond_a_walk_away():
    forecaster, history = Forecaster.load(MODEL), walkers((0, 0, 0, 0), (5, 5, 0.5, 0))
    plain = forecaster.predict(history)
    grown = plain.corrected(plain.log_scales + np.log(1000), batch_of(history)).region(0.9).semi_axes[..., 0]
    np.testing.assert_allclose(grown[0], 0.3 + 1.5 * 0.4 * np.arange(1, 13), rtol=1e-4)
    np.testing.assert_allclose(grown[1], 1000 * plain.region(0.9).semi_axes[1, :, 0], rtol=1e-4)

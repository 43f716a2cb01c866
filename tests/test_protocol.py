"""Other step lengths, histories, horizons and numbers of paths, from training to every output."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import torch
import yaml
from helpers import crowd, job, samples_of, split

from pedcast import (
    Forecaster,
    OVDConfig,
    Protocol,
    Stream,
    UserError,
    export_onnx,
    plot,
    predict,
    score,
    site_memory,
    zone_counts,
)
from pedcast.models import MODELS
from pedcast.scenes.gaps import fill_gaps
from pedcast.scenes.windows import windows_of
from pedcast.training.job import run_job

SHORT, LONG = Protocol(observed=2, horizon=3, paths=1), Protocol(step=0.2, observed=20, horizon=25, paths=6)
FINE = replace(LONG, observed=9)
TRACKS = crowd(seconds=14, people=3, fps=5)


@pytest.mark.parametrize("protocol", [SHORT, LONG], ids=str)
@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_and_forecasts_in_the_protocol_s_shapes(name, protocol):
    settings = replace(job(name), protocol=protocol)
    model = settings.model_class(settings.network, settings.vision, protocol)
    windows = next(windows_of(samples_of(TRACKS), model.needs, OVDConfig(), protocol, "all").chunks(12))
    if list(model.parameters()):
        assert model.loss(model.prepare(windows.batch), windows.future).isfinite()
    prediction = model.eval().predict(windows.batch)
    assert prediction.paths.shape == (len(windows), protocol.paths, protocol.horizon, 2)
    assert prediction.spread.shape == (len(windows), protocol.horizon, 3) and prediction.paths.isfinite().all()


def test_a_forecast_reaches_as_far_in_seconds_as_its_protocol_says():
    walker = {"id": 1, "time": np.arange(50) / 10, "x": 1.5 * np.arange(50) / 10, "y": 0.0}
    table = predict(pd.DataFrame(walker), Forecaster.load("constant-velocity", protocol=LONG)).table()
    assert len(table) == 25 and "p_6" in table and "p_7" not in table
    assert table[["time", "x"]].iloc[-1].tolist() == pytest.approx([9.9, 1.5 * 9.9], abs=1e-3)


def test_the_pipeline_saves_logs_and_reports_its_protocol_and_the_champion_loads_with_it(workdir, cli):
    plaza = {"reading": {"fps": 5}, "splits": {"all": []}}
    plaza["recordings"] = {"noon": {"simulate": {"seed": 1, "seconds": 90, "people": 5}}}
    training = {"epochs": 1, "steps_per_epoch": 3, "batch_size": 32}
    params = {"dataset": "plaza", "datasets": {"plaza": plaza}, "run": {"models": ["ov-modes"], "splits": ["all"]}}
    params |= {"models": {"ov-modes": {"network": {"width": 16}, "training": training}}, "protocol": asdict(LONG)}
    Path("params.yaml").write_text(yaml.safe_dump(params))
    for command in ("fetch", "validate", "graphs", "train ov-modes all", "evaluate ov-modes all", "report", "register"):
        code, _, error = cli(*command.split())
        assert code == 0, error
    page = Path("data/reports/plaza/leaderboard.md").read_text()
    assert "20 observed and 25 forecast steps of 0.2 s" in page and "Best of 6" in page and "of 20" not in page
    assert json.loads(Path("data/reports/plaza/horizon.json").read_text())[-1]["seconds"] == 5.0
    assert "latency" not in Path("data/scores/plaza/ov-modes/all/scores.json").read_text()

    champion = Forecaster.load("models:/plaza-all@champion")
    assert champion.saved.config["protocol"] == asdict(LONG)
    assert Stream(champion).update(0.0, ["a"], [[0, 0]]).forecast.paths.shape == (1, 6, 25, 2)
    assert {"constant-velocity", "kalman"} < set(score(TRACKS, [champion, "kalman"]))
    with pytest.raises(UserError, match="different protocols"):
        score(TRACKS, [champion, "ov-modes"])
    with pytest.raises(UserError, match=r"8.8 s on end"):
        score(TRACKS.query("time < 8"), [champion])
    with pytest.raises(UserError, match=r"protocol=forecaster.protocol"):
        champion.predict(np.zeros((1, 20, 2)), site=site_memory(TRACKS))

    Path("params.yaml").write_text(yaml.safe_dump(params | {"protocol": {"observed": 9}}))
    code, _, error = cli("train", "ov-modes", "all")
    assert code == 1 and "the protocol has changed" in error


def untrained_like_the_shipped_model(protocol):
    shipped = Forecaster.load().saved
    torch.manual_seed(0)
    model = type(shipped.model)(shipped.model.network, shipped.model.vision, protocol).eval()
    return Forecaster(replace(shipped, model=model, fingerprint=None))


@pytest.mark.parametrize("protocol", [SHORT, FINE], ids=str)
def test_cleaning_calibration_the_stream_scores_and_plots_follow_the_protocol(protocol, tmp_path):
    forecaster, tracks = untrained_like_the_shipped_model(protocol), crowd(seconds=14, people=10, fps=5)
    tracks.loc[tracks.index[len(tracks) // 2], "x"] += 30
    from_file = predict(tracks, forecaster)
    assert any("wild point" in note for note in from_file.notes) and from_file.forecast.log_scales.any()
    assert from_file.forecast.paths.shape[1:] == (protocol.paths, protocol.horizon, 2)

    stream = Stream(forecaster)
    for time, frame in tracks.groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]])
    live = stream.forecast()
    assert live.forecast.best == pytest.approx(from_file.forecast.best, abs=1e-3)
    assert live.forecast.region().area == pytest.approx(from_file.forecast.region().area, rel=0.02)

    scores = score(tracks, forecaster, faults=True, by="age")["ov-modes"]
    assert sum(name.startswith("error_step_") for name in scores) == protocol.horizon
    assert f"{protocol.history_seconds:g} s or more" in scores["by"]["age"]
    plot(tracks, tmp_path / "forecast.svg", forecaster)
    assert f"the next {protocol.horizon * protocol.step:g} s" in (tmp_path / "forecast.svg").read_text()
    counts = zone_counts(live, {"all": shapely.box(-99, -99, 99, 99)})
    assert counts["time"].iloc[-1] - counts["at"].iloc[-1] == pytest.approx(protocol.horizon * protocol.step)


def test_onnx_takes_and_gives_the_protocol_s_shapes(tmp_path):
    runtime = pytest.importorskip("onnxruntime")
    forecaster = untrained_like_the_shipped_model(FINE)
    history = np.random.default_rng(0).normal(0.2, 0.05, (3, 9, 2)).cumsum(1) + np.arange(3)[:, None, None]
    export_onnx(forecaster, tmp_path / "model.onnx")
    paths, *_ = runtime.InferenceSession(tmp_path / "model.onnx").run(None, {"history": history})
    assert paths.shape == (3, 6, 25, 2)
    assert paths == pytest.approx(forecaster.predict(history).independent_paths, abs=1e-3)


@pytest.mark.parametrize("wrong", [{"observed": 1}, {"paths": 2.5}, {"step": "0.4"}, {"step": float("nan")}])
def test_a_protocol_out_of_range_is_refused_by_name(wrong):
    with pytest.raises(UserError, match=f"{next(iter(wrong))} must be"):
        Protocol(**wrong)


def test_gaps_in_a_long_history_are_filled_on_straight_lines():
    path = torch.arange(60.0, dtype=torch.float64)[None, :, None].square().expand(1, 60, 2)
    seen = torch.isin(torch.arange(60), torch.tensor([10, 20, 50]))[None]
    filled = fill_gaps(path, seen)[0, :, 0]
    assert filled[[0, 15, 30, 59]].tolist() == pytest.approx([100 - 300, 250, 400 + 700, 2500 + 9 * 70])


def test_score_works_beside_a_folder_that_has_a_model_s_name(workdir):
    for name in ("constant-velocity", "kalman"):
        Path(name).mkdir()
    assert {"constant-velocity", "kalman"} <= set(score(TRACKS, ["kalman"]))


def test_only_ov_modes_can_be_shipped(tmp_path, cli):
    run_job(job("constant-velocity"), split(), tmp_path, "cpu")
    code, _, error = cli("models", "ship", tmp_path)
    assert code == 1 and "holds constant-velocity" in error

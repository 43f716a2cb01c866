import subprocess
import sys

import pytest
import shapely
import torch
from helpers import crowd

from pedcast import Forecaster, UserError, finetune
from pedcast.utils.files import read_json


def test_a_short_recording_keeps_the_regions_and_a_second_generation_keeps_the_rate(workdir, caplog):
    first = finetune(crowd(seconds=70, people=4), "hall", steps=7)
    assert torch.equal(Forecaster.load(first.folder).model.radii, Forecaster.load().model.radii)
    assert "not calibrated again" in caplog.text
    second = finetune(crowd(seconds=70, people=4).query("time < 55"), "hall", "models:/hall-all/1", steps=7)
    assert "optimistic" in caplog.text and not second.improved
    for tuned in (first, second):
        training = read_json(tuned.folder / "config.json")["training"]
        assert training["epochs"] * training["steps_per_epoch"] == 7
        assert training["learning_rate"] == Forecaster.load().saved.config["training"]["learning_rate"] / 4

    code = "import mlflow; mlflow.pyfunc.load_model('models:/hall-all/2'); import pedcast; print(pedcast.__file__)"
    assert "mlruns" not in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    ("seconds", "options", "message"),
    [(20, {}, "Record for longer"), (70, {"dataset": "ETH-UCY"}, "benchmark's name"), (70, {"device": "gpu"}, "cuda")],
)
def test_a_mistake_is_refused_before_anything_is_written(workdir, seconds, options, message):
    with pytest.raises(UserError, match=message):
        finetune(crowd(seconds=seconds), **{"dataset": "hall"} | options)
    assert not (workdir / "models").exists()


def test_a_long_recording_is_cut_in_stretches_and_thinned(workdir, monkeypatch):
    tracks, validations = crowd(seconds=70, people=4), []
    for stretch, most in ((100_000, 150_000), (200, 150_000), (200, len(tracks) // 2 + 50)):
        monkeypatch.setattr("pedcast.inference.forecast_time.STRETCH", stretch)
        monkeypatch.setattr("pedcast.pipeline.finetune.MAX_WINDOWS", most)
        validations.append(finetune(tracks, "hall", steps=1, walls=shapely.box(-5, -5, 25, 20)).start["ov-modes+site"])
    whole, in_stretches, thinned = validations
    assert in_stretches == pytest.approx(whole, rel=1e-4)
    assert thinned["tracks"] == pytest.approx(whole["tracks"] / 2, rel=0.15)

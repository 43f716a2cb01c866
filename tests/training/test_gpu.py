import pytest
import torch
from helpers import EVERYTHING, job, split

from pedcast import Forecaster
from pedcast.evaluation.metrics import average, measure
from pedcast.models import MODELS, model_class
from pedcast.training import loop, steps
from pedcast.training.dataset import TrainingSet
from pedcast.training.job import run_job
from pedcast.utils.files import read_json

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
SETTINGS = {"steps_per_epoch": 8, "windows": "partial", "clip": 1.0, "augmentation": EVERYTHING}


def weights_of(model):
    return torch.nn.utils.parameters_to_vector(model.parameters()).detach()


def steps_of(name, **training):
    settings = job(name, **SETTINGS | training)
    torch.manual_seed(0)
    model = model_class(name)(settings.network, settings.vision, settings.protocol)
    examples = TrainingSet(model, split(), settings.training, torch.device("cuda"))
    return steps.Steps(model.cuda(), examples)


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("constant-velocity", "linear", "markov")])
def test_auto_trains_on_the_gpu_and_the_cpu_scores_the_model_alike(name, tmp_path):
    run_job(job(name, **SETTINGS), split(), tmp_path, "auto")
    history = read_json(tmp_path / "history.json")
    assert history["device"] == "cuda"
    kept = min(history["epochs"], key=lambda epoch: epoch["val_min_ade"] + epoch["val_min_fde"])
    scores = average(measure(Forecaster.load(tmp_path).model, split().validation))
    assert scores["min_ade"] == pytest.approx(kept["val_min_ade"], rel=0.02)


def test_a_fit_on_the_gpu_counts_what_the_cpu_does(tmp_path):
    for device in ("cpu", "cuda"):
        run_job(job("markov"), split(), tmp_path / device, device)
    here, there = (Forecaster.load(tmp_path / device).model.counts for device in ("cpu", "cuda"))
    assert (here - there).abs().sum() < 0.01 * here.sum()


@pytest.mark.parametrize("name", ["ov-modes", "ov-sktgcnn", "social-stgcnn"])
def test_no_step_waits_for_the_gpu(name):
    training = steps_of(name, optimiser="muon" if name == "ov-modes" else "adamw", bfloat16=True)
    training.epoch([])
    draws, before = training.training_set.epoch(), training.total.item()
    torch.cuda.set_sync_debug_mode("error")
    try:
        for draw in draws:
            training.step(*draw)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert training.total.item() != before


@pytest.mark.parametrize("optimiser", ["muon", "adamw", "sgd"])
def test_recorded_steps_give_the_weights_of_ordinary_ones(optimiser, monkeypatch):
    weights = []
    for warm_up in (3, 99):
        monkeypatch.setattr(steps, "WARM_UP", warm_up)
        training = steps_of("ov-modes", optimiser=optimiser)
        start = weights_of(training.model)
        for done in ([], [{}]):
            torch.manual_seed(len(done))
            training.epoch(done)
        assert (training.recorded is not None) == (warm_up == 3)
        weights.append(weights_of(training.model) - start)
    assert (weights[0] - weights[1]).norm() < 0.01 * weights[1].norm()


@pytest.mark.parametrize("first", ["cpu", "cuda"])
def test_a_run_resumes_on_the_gpu_from_either_device(first, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    settings = job("ov-modes", steps_per_epoch=20, epochs=3, optimiser="muon", learning_rate=0.002)

    def stop(folder):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(settings, split(), tmp_path / "broken", first, tmp_path, stop)
    for name in ("broken", "whole"):
        run_job(settings, split(), tmp_path / name, "cuda", tmp_path)
    assert "Resuming after epoch 1" in capsys.readouterr().err
    broken, whole = (read_json(tmp_path / name / "history.json")["epochs"][-1] for name in ("broken", "whole"))
    assert broken["train_loss"] == pytest.approx(whole["train_loss"], rel=0.01)

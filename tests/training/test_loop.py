import json
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from helpers import EVERYTHING, job, split, untrained

from pedcast import Forecaster, UserError
from pedcast.evaluation.metrics import average, measure
from pedcast.models.folder import fingerprint
from pedcast.training import loop
from pedcast.training.augment import augment
from pedcast.training.job import run_job
from pedcast.training.optimisers import Muon
from pedcast.training.schedule import finished, learning_rate
from pedcast.training.settings import Augmentation, Training
from pedcast.utils.files import read_json

JOBS = {
    "ov-sktgcnn": job(epochs=4, optimiser="sgd", schedule="plateau", clip=1.0, augmentation=Augmentation(rotate=True)),
    "social-stgcnn": job("social-stgcnn", epochs=4),
    "ov-modes": job(
        "ov-modes", epochs=4, steps_per_epoch=15, optimiser="muon", windows="partial", augmentation=EVERYTHING
    ),
    "social-gan": job("social-gan", epochs=4, steps_per_epoch=4, batch_size=4, learning_rate=0.03),
}


@pytest.mark.parametrize("name", JOBS)
def test_an_interrupted_run_resumes_to_the_weights_of_an_unbroken_one(name, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    run_job(JOBS[name], split(), tmp_path / "whole", "cpu")

    def stop_after_two(folder):
        if len(read_json(folder / "history.json")["epochs"]) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_job(JOBS[name], split(), tmp_path / "broken", "cpu", tmp_path / "checkpoints", stop_after_two)
    assert fingerprint(tmp_path / "broken") is None
    run_job(JOBS[name], split(), tmp_path / "broken", "cpu", tmp_path / "checkpoints")
    assert "Resuming after epoch 2" in capsys.readouterr().err
    assert fingerprint(tmp_path / "broken") == fingerprint(tmp_path / "whole")
    assert not list((tmp_path / "checkpoints").iterdir())
    losses = [epoch["train_loss"] for epoch in read_json(tmp_path / "whole/history.json")["epochs"]]
    assert losses[-1] < losses[0]


def test_another_seed_gives_other_weights(tmp_path):
    for seed in (0, 1):
        run_job(job(seed=seed), split(), tmp_path / str(seed), "cpu")
    assert (tmp_path / "0/weights.safetensors").read_bytes() != (tmp_path / "1/weights.safetensors").read_bytes()


def test_each_checkpoint_rule_keeps_its_own_best_epoch(tmp_path):
    run_job(job(epochs=8, learning_rate=0.1, schedule="plateau", clip=1.0), split(), tmp_path, "cpu")
    epochs = read_json(tmp_path / "history.json")["epochs"]
    for path, key in (
        (tmp_path, lambda epoch: epoch["val_min_ade"] + epoch["val_min_fde"]),
        (tmp_path / "lowest-loss.safetensors", lambda epoch: epoch["val_loss"]),
    ):
        scores = average(measure(Forecaster.load(path).model, split().validation))
        assert scores["min_ade"] == pytest.approx(min(epochs, key=key)["val_min_ade"], rel=1e-4)


def test_a_loss_that_is_not_finite_stops_training_and_leaves_no_weights(tmp_path):
    with pytest.raises(UserError, match=r"not finite.*learning_rate"):
        run_job(job(optimiser="sgd", learning_rate=1e9), split(), tmp_path, "cpu")
    assert fingerprint(tmp_path) is None


def test_a_network_is_not_saved_untrained_for_want_of_epochs(tmp_path):
    with pytest.raises(UserError, match=r"training\.epochs"):
        run_job(job(epochs=0), split(), tmp_path, "cpu")
    assert fingerprint(tmp_path) is None


def test_the_paper_s_schedule_halves_on_a_plateau_and_stops_without_gain():
    paper = Training(epochs=300, learning_rate=0.01, schedule="plateau", patience=20)
    flat = [{"epoch": n, "train_loss": 1.0} for n in range(1, 41)]
    assert [learning_rate(paper, flat[:n], 0) for n in (15, 16, 30, 31)] == [0.01, 0.005, 0.005, 0.0025]
    for epoch, error in ((10, 0.5), (20, 0.4), (30, 0.45), (40, 0.41)):
        flat[epoch - 1] |= {"val_loss": 0, "val_min_ade": error, "val_min_fde": error}
    assert [finished(paper, flat[:n]) for n in (30, 39, 40)] == [False, False, True]


def test_muon_takes_the_steps_of_torch_s_own():
    torch.manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.ones(64, 40)) for _ in range(2))
    reference = torch.optim.Muon([theirs], lr=0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for optimiser in (Muon([ours], Training(learning_rate=0.01, weight_decay=0.1)), reference):
        torch.manual_seed(1)
        for _ in range(3):
            ours.grad, theirs.grad = torch.randn(64, 40).repeat(2, 1, 1)
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * (theirs - 1).norm()


def test_augmentation_moves_a_window_s_past_future_and_neighbours_as_one():
    windows = split().validation
    model = untrained("ov-modes").model
    batch, future = augment(model.prepare(windows.batch), windows.future, Augmentation(True, True, scale=0.5))
    rebuilt = model.prepare(replace(batch, context={})).context["neighbours"]
    torch.testing.assert_close(batch.context["neighbours"][:, 0], rebuilt[:, 0], atol=1e-4, rtol=0, equal_nan=True)
    rows = windows.scored & (windows.future[:, -1].norm(dim=1) > 1) & (windows.batch.history[:, 0].norm(dim=1) > 1)
    before, after = (
        torch.cosine_similarity(b.history[rows, 0], f[rows, -1])
        for b, f in ((windows.batch, windows.future), (batch, future))
    )
    torch.testing.assert_close(after, before)
    assert not torch.allclose(future[rows], windows.future[rows])


def test_damaged_and_newer_models_are_refused_plainly(tmp_path):
    run_job(job(), split(), tmp_path, "cpu")
    config = read_json(tmp_path / "config.json")
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(UserError, match="Upgrade pedcast"):
        Forecaster.load(tmp_path)
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "weights.safetensors").write_bytes(b"\x80\x04not weights")
    with pytest.raises(UserError, match="damaged"):
        Forecaster.load(tmp_path)


def test_training_needs_none_of_the_mlops_libraries():
    code = "import sys, pedcast.training.job, pedcast.models.ov_modes, pedcast.models.ov_sktgcnn; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"mlflow", "dvc", "pandas", "pandera", "pydantic", "yaml"} & set(loaded)

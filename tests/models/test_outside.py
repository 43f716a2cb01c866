"""The example model in examples/mylab, used from a project's folder with no edit to pedcast."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from helpers import crowd, walkers

from pedcast import Forecaster, UserError, finetune

ROOT = Path(__file__).parents[2]
FOLDER, HISTORY = "data/models/plaza/mine/all", walkers((0, 0, 0.5, 0.1))
STAGES = ("check", "train mine all", "evaluate mine all", "report", "register")


def forget_modules():
    for name in [name for name in sys.modules if name.partition(".")[0] == "mylab"]:
        del sys.modules[name]


@pytest.fixture
def run(workdir, cli, monkeypatch):
    """Runs commands, each as if in a new process, in a project whose model block is the one in the docs."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    shutil.copytree(ROOT / "examples/mylab", "mylab")
    params = yaml.safe_load(re.search(r"```yaml\n([^`]*mylab[^`]*)```", (ROOT / "docs/your-model.md").read_text())[1])
    params["models"]["mine"]["training"] |= {"epochs": 6, "validate_every": 1, "batch_size": 32}
    plaza = {"reading": {"fps": 2.5}, "splits": {"all": []}}
    plaza["recordings"] = {"noon": {"simulate": {"seed": 1, "seconds": 80, "people": 6}}}
    params |= {"dataset": "plaza", "datasets": {"plaza": plaza}, "run": {"models": ["mine"], "splits": ["all"]}}
    Path("params.yaml").write_text(yaml.safe_dump(params))

    def run(*commands):
        for command in commands:
            forget_modules()
            code, out, error = cli(*command.split())
            assert code == 0, error
        return out

    run("fetch", "validate", "graphs")
    yield run
    forget_modules()


def edit(old, new):
    path = Path("mylab/net.py")
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_it_trains_scores_registers_serves_and_fine_tunes_and_loads_only_when_allowed(run, cli):
    import mlflow

    run(*STAGES)
    losses = [epoch["val_loss"] for epoch in json.loads(Path(FOLDER, "history.json").read_text())["epochs"]]
    assert losses[-1] < losses[0]
    assert "| mine " in Path("data/reports/plaza/leaderboard.md").read_text()
    expected = Forecaster.load(FOLDER, trust_code=True).predict(HISTORY).best

    shutil.rmtree("mylab")  # a stored model needs nothing but itself
    forget_modules()
    for reference in (FOLDER, "models:/plaza-all@champion"):
        with pytest.raises(UserError, match=r"mylab.net:MLP.*trust_code"):
            Forecaster.load(reference)
        assert "mylab" not in sys.modules
        np.testing.assert_array_equal(Forecaster.load(reference, trust_code=True).predict(HISTORY).best, expected)
    crowd(seconds=70).to_csv("walk.csv", index=False)
    code, _, error = cli("predict", "walk.csv", "-m", FOLDER)
    assert code == 1 and "--trust-code" in error
    assert run(f"predict walk.csv -m {FOLDER} --trust-code").startswith('"id"')

    client = mlflow.MlflowClient(f"sqlite:///{Path.cwd()}/mlruns/mlflow.db")
    served = mlflow.pyfunc.load_model(client.get_model_version_download_uri("plaza-all", 1))
    assert len(served.predict(crowd(seconds=5))) > 0
    tuned = finetune("walk.csv", "hall", Forecaster.load(FOLDER, trust_code=True), steps=2)
    assert Forecaster.load(tuned.folder, trust_code=True).predict(HISTORY).best.shape == (1, 12, 2)


def test_an_edit_retrains_it_and_old_weights_keep_the_code_that_they_were_trained_with(run):
    def hashes():
        run("check")
        return Path("data/code/plaza/mine.json").read_text()

    first = hashes()
    run("train mine all")
    old = Forecaster.load(shutil.copytree(FOLDER, "old"), trust_code=True).predict(HISTORY).best
    edit("whole windows", "any windows")
    assert hashes() == first
    edit("0.1 * changes", "0.5 * changes")
    assert hashes() != first
    run("train mine all")
    np.testing.assert_array_equal(Forecaster.load("old", trust_code=True).predict(HISTORY).best, old)
    assert not np.allclose(Forecaster.load(FOLDER, trust_code=True).predict(HISTORY).best, old)


@pytest.mark.parametrize(
    ("address", "message"),
    [("mylab.nets:MLP", "cannot be imported"), ("mylab.net:Tensor", "subclass of pedcast.Model")],
)
def test_a_wrong_class_is_refused_by_name(run, cli, address, message):
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("mylab.net:MLP", address))
    code, _, error = cli("check")
    assert code == 1 and address in error and message in error

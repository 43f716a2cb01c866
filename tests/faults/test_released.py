"""What released versions stored must keep opening. released/make.py made the archives."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from faults.projects import RELEASED, store

from pedcast import Forecaster

FIRST_MODELS = ("constant-velocity", "social-stgcnn", "ov-sktgcnn", "ov-modes")  # all that the 0.1.0 archive holds


def stored_models():
    """Each model's folder, registered name and version."""
    if Path("expected/models.json").exists():
        return json.loads(Path("expected/models.json").read_text())
    return {model: [f"data/models/plaza/{model}/all", "plaza-all", n] for n, model in enumerate(FIRST_MODELS, 1)}


@pytest.fixture(params=RELEASED, ids=lambda path: path.name)
def released(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_each_model_forecasts_as_it_did_from_its_folder_and_from_the_registry(released):
    for model, (folder, registered, version) in stored_models().items():
        expected = np.load(f"expected/{model}.npz")
        for reference in (folder, f"models:/{registered}/{version}"):
            forecast = Forecaster.load(reference).predict(expected["history"])
            for name in ("paths", "probabilities", "best"):
                np.testing.assert_allclose(getattr(forecast, name), expected[name], atol=1e-3, err_msg=reference)


def test_each_pyfunc_forecasts_as_it_did(released, cli):
    assert cli("runs")[0] == 0  # it corrects the stored paths, as after any move
    import mlflow

    client = mlflow.MlflowClient(f"sqlite:///{released}/mlruns/mlflow.db")
    for model, (_, registered, version) in stored_models().items():
        pyfunc = mlflow.pyfunc.load_model(client.get_model_version_download_uri(registered, version))
        expected = pd.read_csv(f"expected/{model}.csv", dtype={"id": str})
        table = pyfunc.predict(pd.read_csv("expected/tracks.csv"))
        assert list(table) == list(expected)  # none of the columns that later versions added: its own source ran
        # The angle of a nearly round ellipse is at the mercy of rounding.
        steady = [column for column in expected if "angle" not in column]
        pd.testing.assert_frame_equal(table[steady], expected[steady], check_dtype=False, atol=1e-3)


def test_the_store_lists_shows_rolls_back_promotes_and_gains_no_duplicate(released, cli):
    def printed(*command):
        code, out, error = cli(*command, "--json")
        assert code == 0, error
        return json.loads(out)

    trained = [model for model in stored_models() if model != "fine-tuned"]
    tuned = "fine-tuned" in stored_models()
    names = [f"{model} all" for model in trained] + ["ov-modes fine-tuned"] * tuned
    assert sorted(run["name"] for run in printed("runs")) == sorted(names)
    listed = [(row["name"], row["versions"], row["champion"]) for row in printed("models", "list")]
    assert listed == [("lobby-all", 1, 1)] * tuned + [("plaza-all", len(trained), 2)]
    before = store(released)
    assert "0 of the versions are new" in cli("register")[2]
    assert store(released) == before
    assert "version 1 became the champion" in cli("models", "rollback", "plaza-all")[1]
    # The archives' validation data is too small for the gate, which must still be able to read it.
    assert printed("models", "promote", "plaza-all", 4, "--dry-run")["checks"][0]["change"] < 0
    assert "version 4 became the champion" in cli("models", "promote", "plaza-all", 4, "--force")[1]
    assert [event["version"] for event in printed("models", "show", "plaza-all")["history"]] == [4, 1, 2, 3, 2, 1, 4]

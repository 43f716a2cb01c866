import json
import os
import shutil
import sqlite3
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import crowd, job, split

import pedcast.registry  # noqa: F401  # it sets MLflow's environment
from pedcast import Forecaster, UserError, predict, read_tracks
from pedcast.registry.gate_rules import GateRules
from pedcast.registry.listing import list_models, list_runs, show_model
from pedcast.registry.live_log import LiveLog
from pedcast.registry.polling import resolve_version
from pedcast.registry.promotion import promote, rollback, set_first_champion
from pedcast.registry.store import open_store
from pedcast.training import loop
from pedcast.training.job import run_job
from pedcast.utils.files import read_json

NAME, RULES = "plaza-all", GateRules()


def champion(store):
    return show_model(store, NAME)["champion"]


def test_curves_arrive_as_it_trains_and_nothing_is_logged_twice(workdir, register, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_EVERY", 0)
    seen = []

    def report(folder):
        LiveLog()(folder)
        with open_store() as store:
            (run,) = store.runs([store.experiment("plaza")], kind="training")[:1]
            seen.append((run.info.status, len(store.client.get_metric_history(run.info.run_id, "curve/train_loss"))))

    run_job(job(epochs=3), split(), workdir / "model", "cpu", report=report)
    assert seen == [("RUNNING", 1), ("RUNNING", 2), ("RUNNING", 3), ("FINISHED", 3)]
    run_job(job(epochs=3), split(), workdir / "model", "cpu", report=LiveLog())
    with open_store() as store:
        assert register(store, workdir / "model", workdir / "model") == ["1", "1"]
        (row,) = list_runs(store, None, None, None)
        run = store.client.get_run(row["run"])
    assert (row["name"], run.data.params["training.epochs"]) == ("ov-sktgcnn all", "3")
    curve = [
        (e["val_min_ade"] + e["val_min_fde"], e["epoch"]) for e in read_json(workdir / "model/history.json")["epochs"]
    ]
    assert (run.data.tags["kept_epoch"], run.data.params["protocol.horizon"]) == (str(min(curve)[1]), "12")
    assert [one.dataset.name for one in run.inputs.dataset_inputs] == ["plaza", "plaza"]
    assert run.data.params["data.validation"] == read_json(workdir / "model/config.json")["data"]["validation"]


def test_promotion_takes_a_better_model_refuses_a_worse_one_and_can_be_rolled_back(workdir, folders, register):
    with open_store() as store:
        register(store, "poor", "good", "worst")
        promote(store, NAME, "1", RULES)
        event = promote(store, NAME, "2", RULES, note="new architecture")
        assert (event["replaced"], event["note"]) == (1, "new architecture")
        assert event["score"] < event["replaced_score"]
        assert event["data"] == read_json(folders / "good/config.json")["data"]["validation"]
        with pytest.raises(UserError, match=r"(?s)no better.*`force` promotes"):
            promote(store, NAME, "3", RULES)
        assert champion(store) == 2
        assert "forced" in promote(store, NAME, "latest", GateRules("min_fde"), force=True)["reason"]
        assert [rollback(store, NAME, RULES)["version"] for _ in range(2)] == [2, 1]
        with pytest.raises(UserError, match="no earlier champion"):
            rollback(store, NAME, RULES)
        assert [event["version"] for event in show_model(store, NAME)["history"]] == [1, 2, 3, 2, 1]
    assert Forecaster.load(f"models:/{NAME}@champion").name == "ov-sktgcnn"


def test_a_comparison_on_data_that_the_champion_trained_on_is_refused(workdir, folders, register):
    with open_store() as store:
        register(store, "peeked", "good")
        promote(store, NAME, "1", RULES)
        with pytest.raises(UserError, match="champion trained on"):
            promote(store, NAME, "2", RULES)
        assert promote(store, NAME, "2", RULES, force=True)["replaced"] == 1


def test_two_protocols_are_never_compared(workdir, register, capsys):
    with open_store() as store:
        register(store, "short", "worst")
        # Over 4 steps, constant velocity's error is far the lower.
        assert set_first_champion(store, NAME, "2", RULES)["version"] == 2
        assert "Version 1 of plaza-all was not compared" in capsys.readouterr().err
        with pytest.raises(UserError, match=r"cannot be compared: it has 8 observed and 4 forecast.* 12 forecast"):
            promote(store, NAME, "1", RULES)
        event = promote(store, NAME, "1", RULES, force=True)
        assert "not compared" in event["reason"] and "score" not in event


def test_an_outside_model_is_promoted_only_where_its_code_is_allowed(workdir, register, cli):
    Path("registry_lab.py").write_text(
        "from pedcast.models.constant_velocity import ConstantVelocity\nclass Mine(ConstantVelocity): ...\n"
    )
    mine = replace(job("constant-velocity"), model="mine", outside_class="registry_lab:Mine")
    run_job(mine, split(seconds=130, cut=56), workdir / "mine", "cpu")
    Path("registry_lab.py").unlink()
    with open_store() as store:
        register(store, workdir / "mine", "worst")
        assert set_first_champion(store, NAME, "2", RULES)["version"] == 2
    code, _, error = cli("models", "promote", NAME, 1, "--force")
    assert code == 1 and "--trust-code" in error
    assert "min_ade" in cli("models", "promote", NAME, 1, "--dry-run", "--trust-code")[1]
    Path("params.yaml").write_text("models: {mine: {class: 'registry_lab:Mine'}}")
    assert cli("models", "promote", NAME, 1, "--force")[0] == 0
    assert Forecaster.load(f"models:/{NAME}@champion", trust_code=True).name == "mine"


def test_a_dry_run_changes_nothing_and_every_command_gives_one_validation_score(workdir, folders, register, cli):
    def printed(*command):
        return json.loads(cli(*command, "--json")[1])

    with open_store() as store:
        register(store, "poor", "good", "worst")
    cli("models", "promote", NAME, 1)
    assert "does not pass" in cli("models", "promote", NAME, 3, "--dry-run")[1]
    verdict, model = printed("models", "promote", NAME, 2, "--dry-run"), printed("models", "show", NAME)
    assert verdict["passed"] and model["champion"] == 1 and len(model["history"]) == 1
    runs = printed("runs")
    scores = [verdict["checks"][0]["candidate"], model["versions"][1]["val_min_ade"], runs[1]["val_min_ade"]]
    scored = read_json(folders / "good/scores/scores.json")["validation"]["ov-modes"]
    assert scores == pytest.approx([scored["min_ade_all"]] * 3, abs=1e-6)
    assert [run["parameters"] for run in runs] == [
        {"training.learning_rate": "1e-06"},
        {},
        {"training.learning_rate": "0.002"},
    ]


def test_a_model_that_does_not_load_is_never_promoted_or_crowned(workdir, folders, register):
    with open_store() as store:
        register(store, "worst", "poor", "good")
        weights = (folders / "good/weights.safetensors").read_bytes()
        (stored,) = (p for p in Path("mlruns").rglob("weights.safetensors") if p.read_bytes() == weights)
        stored.write_bytes(weights[:100])
        with pytest.raises(UserError, match="does not load"):
            promote(store, NAME, "3", RULES, force=True)
        assert set_first_champion(store, NAME, "2", RULES)["version"] == 2


def test_the_store_survives_moving_the_folder(workdir, folders, register, monkeypatch):
    with open_store() as store:
        register(store, "good")
    monkeypatch.chdir(shutil.move(workdir, workdir.with_name("moved")))
    assert Forecaster.load(f"models:/{NAME}/1").name == "ov-modes"
    with open_store() as store:
        register(store, "poor")
    assert not workdir.exists()


def test_two_processes_that_find_no_store_make_one_run_and_one_version(tmp_path, folders):
    code = f"""
from pathlib import Path
from pedcast.registry.store import open_store
from pedcast.registry.runs import log_folder
from pedcast.registry.versions import register_version
with open_store() as store:
    register_version(store, folder := Path({str(folders / "poor")!r}), log_folder(store, folder))
"""
    processes = [subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    database = sqlite3.connect(tmp_path / "mlflow.db")
    assert [database.execute(f"SELECT count(*) FROM {t}").fetchone()[0] for t in ("runs", "model_versions")] == [1, 1]


def test_a_team_server_holds_runs_versions_and_promotions(workdir, folders, register, server, monkeypatch, tmp_path):
    remote = shutil.copytree(workdir / "mlruns", tmp_path / "server")
    command = ["mlflow", "server", "--host", "127.0.0.1", "--port", "{port}", "--workers", "1"]
    with server([*command, "--backend-store-uri", f"sqlite:///{remote}/mlflow.db"], "/health", remote) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with open_store() as store:
            register(store, "poor", "good", "good")
            promote(store, NAME, "1", RULES)
            assert promote(store, NAME, "2", RULES)["replaced"] == 1
            assert len(show_model(store, NAME)["versions"]) == 2
            store.client.create_registered_model('their "best" isn\'t ours')
            store.client.delete_run(store.client.get_model_version(NAME, "2").run_id)
            subprocess.run(["mlflow", "gc", "--backend-store-uri", f"sqlite:///{remote}/mlflow.db"], check=True)
            assert [(row["champion"], row["val_min_ade"] > 0) for row in list_models(store)] == [(2, True)]
            with pytest.raises(UserError, match="lost the files"):
                Forecaster.load(f"models:/{NAME}@champion")
            assert register(store, "good") == ["2"]
        assert resolve_version(f"models:/{NAME}@champion").version == 2
        assert Forecaster.load(f"models:/{NAME}@champion").name == "ov-modes"
    assert not (workdir / "mlruns/artifacts").exists()


def test_a_server_that_is_down_costs_no_training(workdir, monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:9")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    run_job(job(), split(), workdir / "model", "cpu", report=LiveLog())
    assert "Training goes on" in capsys.readouterr().err
    assert Forecaster.load(workdir / "model").name == "ov-sktgcnn"


def test_a_version_loads_as_a_pyfunc_with_a_signature_and_holds_no_pickle_or_tracks(workdir, folders, register):
    import mlflow

    with open_store() as store:
        register(store, "good")
        source = store.client.get_model_version_download_uri(NAME, "1")
    model, table = mlflow.pyfunc.load_model(source), crowd(seconds=20)
    assert model.metadata.get_input_schema().required_input_names() == ["id", "time", "x", "y"]
    assert model.predict(table).equals(predict(read_tracks(table), Forecaster.load(folders / "good")).table())
    (stored,) = Path("mlruns").rglob("MLmodel")
    assert not [p for p in stored.parent.rglob("*") if p.suffix == ".pkl" or p.name == "validation.safetensors"]


def test_telemetry_is_off_unless_asked_for():
    code = "import pedcast.registry.store, mlflow.telemetry.utils as t; print(t.MLFLOW_DISABLE_TELEMETRY.get())"
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "True"


def test_the_commands_list_show_and_explain_mistakes(workdir, folders, register, cli):
    with open_store() as store:
        register(store, "poor", "good")
    assert cli("models", "promote", NAME, 2)[0] == 0
    assert '"champion": 2' in cli("models", "list", "--json")[1]
    assert "version 2 became the champion" in cli("models", "show", NAME)[1]
    assert cli("runs", "--model", "ov-modes")[1].count("\n") == 3
    for arguments, message in (
        (("promote", NAME, 9), "Its versions are 1, 2"),
        (("show", "x' OR '1"), "The registered ones are: plaza-all"),
        (("promote", NAME, 1, "--metric", "speed"), "min_ade"),
    ):
        code, _, error = cli("models", *arguments)
        assert code == 1 and message in error

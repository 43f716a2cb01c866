"""A site that gets a new file each week, through the commands that dvc.yaml runs."""

import json
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import crowd

from pedcast import Forecaster, UserError
from pedcast.pipeline.params import load_params

OWN = Path("data/own/mall")
TRAINING = {"epochs": 1, "steps_per_epoch": 20, "batch_size": 32, "learning_rate": 0.01}


def write_params(recordings=None, splits=None, start="champion"):
    mall = {"recordings": recordings or {"weeks": {"pattern": "week*.csv"}}, "splits": splits or {"all": []}}
    params = {"dataset": "mall", "datasets": {"mall": mall}, "device": "cpu"}
    params["run"] = {"models": ["lstm"], "splits": list(mall["splits"])}
    params["models"] = {"lstm": {"start": start, "network": {"embedding": 8, "hidden": 8}, "training": TRAINING}}
    Path("params.yaml").write_text(yaml.safe_dump(params))


def add_week(number, seconds=100):
    OWN.mkdir(parents=True, exist_ok=True)
    crowd(number, seconds, people=10).to_csv(OWN / f"week {number}.csv", index=False)


def run(cli, *commands):
    said = ""
    for command in commands:
        code, _, error = cli(*command.split())
        assert code == 0, error
        said += error
    return said


def test_a_new_file_is_fine_tuned_from_the_champion_and_put_to_the_gate(workdir, cli, monkeypatch):
    monkeypatch.setattr("pedcast.pipeline.finetune_job.MAX_STEPS", 100)
    stages = ("fetch", "validate", "graphs", "train lstm all", "evaluate lstm all", "register")
    report = Path("data/reports/mall/gate-lstm-all.md")
    write_params()
    add_week(1)
    assert "Not starting from ov-modes: it is ov-modes, and not lstm" in run(cli, *stages)
    champion = Forecaster.load("models:/mall-all@champion").saved
    assert champion.config["parent"] is None and "It is the champion" in report.read_text()

    add_week(2)
    said = run(cli, *stages)
    assert Forecaster.load("models:/mall-all/2").saved.config["parent"] == champion.fingerprint
    verdict = json.loads(report.with_suffix(".json").read_text())
    assert (verdict["version"], verdict["champion"], verdict["passed"]) == (2, 1, True), report.read_text()
    assert champion.config["data"]["validation"] in {check["data"] for check in verdict["checks"]}
    assert "pedcast models promote mall-all 2" in said
    assert Forecaster.load("models:/mall-all@champion").saved.fingerprint == champion.fingerprint

    comparison = report.read_text()
    run(cli, "models promote mall-all 2", "register")
    assert report.read_text() == comparison

    write_params(
        {"weeks": {"pattern": "week*"}, "last": {"file": "week 2.csv"}}, {"last": ["last"]}, "models:/mall-all/2"
    )
    run(cli, "fetch", "validate", "graphs")
    assert "trained on the test recordings" in cli("train", "lstm", "last")[2]


def test_a_pattern_makes_a_recording_of_each_file_that_no_other_recording_names(workdir):
    OWN.mkdir(parents=True)
    for name in ("week 1.csv", "week 2.csv", "week 3.csv", "trial-a.csv", "trial-b.csv", ".week 4.csv"):
        (OWN / name).touch()
    recordings = {"weeks": {"pattern": "*week*"}, "last": {"file": "week 3.csv"}, "trials": {"pattern": "trial-?.csv"}}
    write_params(recordings, {"trials": ["trials"]})
    data = load_params(Path("params.yaml")).data
    assert (data.trained_on("trials"), data.splits["trials"]) == (["last", "week-1", "week-2"], ["trial-a", "trial-b"])
    (OWN / "week 1.txt").touch()
    with pytest.raises(UserError, match="a second recording called week-1"):
        load_params(Path("params.yaml"))
    write_params({"weeks": {"pattern": "month*"}})
    with pytest.raises(UserError, match=r"No file in data.own.mall matches month\*"):
        load_params(Path("params.yaml"))


def test_fetch_points_out_an_unused_file_and_follows_a_removed_one(workdir, cli):
    write_params()
    for number in (1, 2):
        add_week(number, seconds=5)
    (OWN / "README.md").touch()
    assert run(cli, "fetch") == ""
    (OWN / "week 2.csv").rename(OWN / "wek 2.csv")
    (OWN.parent / "week 3.csv").touch()
    said = run(cli, "fetch")
    assert (
        f"Nothing uses {OWN / 'wek 2.csv'}, {OWN.parent / 'week 3.csv'}." in said and "week 2.csv is no longer" in said
    )
    shutil.rmtree(OWN)  # as on a machine that has only pulled
    run(cli, "fetch")
    assert [path.name for path in Path("data/raw/mall").glob("week*")] == ["week 1.csv"]
    assert list(load_params(Path("params.yaml")).data.recordings) == ["week-1"]

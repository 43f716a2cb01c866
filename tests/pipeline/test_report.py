import json
from pathlib import Path

import yaml


def test_a_trial_on_one_split_gives_that_split_s_scores_and_no_average_or_version(workdir, cli, monkeypatch):
    recordings = {name: {"simulate": {"seed": seed, "seconds": 60, "people": 6}} for seed, name in enumerate("ab")}
    plaza = {"reading": {"fps": 2.5}, "recordings": recordings, "splits": {"a": ["a"], "b": ["b"]}}
    params = {"dataset": "plaza", "datasets": {"plaza": plaza}, "models": {"linear": {}}}
    Path("params.yaml").write_text(yaml.safe_dump(params | {"run": {"models": ["linear"], "splits": ["a"]}}))
    monkeypatch.setenv("DVC_EXP_NAME", "brisk-walk")
    for command in ("fetch", "validate", "graphs", "train linear a", "evaluate linear a", "report", "register"):
        code, _, error = cli(*command.split())
        assert code == 0, error
    assert "dvc exp apply brisk-walk" in error

    def report(name):
        return json.loads(Path(f"data/reports/plaza/leaderboard{name}.json").read_text())

    scores = report("")["linear"]["a"]
    assert report("-splits") == {"linear": {"a": {"min_ade": scores["min_ade"], "min_fde": scores["min_fde"]}}}
    assert report("-averages") == {}
    runs = json.loads(cli("runs", "--json")[1])
    assert [(run["name"], run["dvc_experiment"]) for run in runs] == [("linear a", "brisk-walk")]
    assert json.loads(cli("models", "list", "--json")[1]) == []

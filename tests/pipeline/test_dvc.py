"""Real DVC in a temporary clone, on a cut-down simulated dataset. The tests share the clone and run in order."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]


def run(folder, *command, check=True, **environment):
    identity = {f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=os.environ | identity | environment)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done.stdout + done.stderr


def ran(folder):
    """The stages that `dvc repro` runs, but for the three that always do."""
    return set(re.findall(r"Running stage '(.*?)'", run(folder, "dvc", "repro"))) - {"check", "fetch", "register"}


def query(folder, sql):
    return sqlite3.connect(folder / "mlruns/mlflow.db").execute(sql).fetchall()


def counts(folder):
    runs = query(folder, "SELECT count(*) FROM runs WHERE lifecycle_stage = 'active' AND status = 'FINISHED'")
    return runs[0][0], query(folder, "SELECT count(*) FROM model_versions")[0][0]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def copy_project(folder):
    for name in (
        "src",
        "pipelines",
        ".dvc/config",
        ".dvc/.gitignore",
        ".dvcignore",
        ".gitignore",
        "dvc.yaml",
        "params.yaml",
        "Makefile",
    ):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    for name in ("data/own", "mlruns"):
        (folder / name).mkdir(parents=True)
        shutil.copy(ROOT / name / ".gitignore", folder / name)


@pytest.fixture(scope="module")
def clone(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("dvc") / "clone"
    copy_project(folder)
    params = yaml.safe_load((ROOT / "pipelines/demo/params.yaml").read_text())
    params |= {"dataset": "tiny", "datasets": {"tiny": params["datasets"]["demo"]}}
    params["run"] = {"models": ["constant-velocity", "ov-sktgcnn"], "splits": ["square"]}
    params["models"]["ov-sktgcnn"]["training"]["epochs"] = 2
    (folder / "params.yaml").write_text(yaml.safe_dump(params))
    shutil.copy(empty_database, folder / "mlruns")
    run(folder, "git", "init")
    run(folder, "dvc", "repro")
    run(folder, "git", "add", "--all")
    run(folder, "git", "commit", "-m", "Reproduce")
    return folder


def test_repro_gives_a_leaderboard_runs_versions_and_a_champion(clone):
    board = json.loads((clone / "data/reports/tiny/leaderboard.json").read_text())
    assert {model: list(splits) for model, splits in board.items()} == {
        "constant-velocity": ["square", "average"],
        "ov-sktgcnn": ["square", "average"],
    }
    assert board["ov-sktgcnn"]["square"]["min_ade"] < board["ov-sktgcnn"]["square"]["ade"]
    assert "ov-sktgcnn.min_ade" in run(clone, "dvc", "metrics", "show")
    assert "horizon.json" in run(clone, "dvc", "plots", "show", "--json")
    assert counts(clone) == (4, 2)
    logged = "SELECT value FROM latest_metrics JOIN runs USING (run_uuid) WHERE key = 'min_ade' AND name = '{}'"
    assert query(clone, logged.format("ov-sktgcnn average")) == [(board["ov-sktgcnn"]["average"]["min_ade"],)]
    assert query(clone, "SELECT name, alias FROM registered_model_aliases") == [("tiny-square", "champion")]


def test_editing_the_cli_comments_line_ends_or_another_model_reruns_nothing(clone):
    edit(clone / "src/pedcast/cli/app.py", "Forecast where", "Foresee where")
    edit(clone / "src/pedcast/models/layers/kan.py", "DEGREE = 3", "DEGREE = 3  # cubic")
    edit(clone / "src/pedcast/data/download/archives.py", "64 << 20", "32 << 20")
    for module in (clone / "src/pedcast").rglob("*.py"):
        module.write_bytes(module.read_bytes().replace(b"\n", b"\r\n") + b"# A comment.\r\n")
    edit(clone / "src/pedcast/models/ov_modes.py", "HEADS = 4", "HEADS = 2")
    assert ran(clone) == set()
    assert counts(clone) == (4, 2)


def test_editing_what_one_stage_imports_reruns_that_stage(clone):
    with (clone / "src/pedcast/viz/charts.py").open("a") as file:
        file.write("EDITED = True\n")
    assert ran(clone) == {"report"}


def test_one_model_s_parameter_reruns_it_alone_and_the_run_cache_brings_no_duplicate(clone):
    alias = query(clone, "SELECT version FROM registered_model_aliases")
    edit(clone / "params.yaml", "turn: 25.0", "turn: 15.0")
    assert ran(clone) == {
        "train@constant-velocity-square",
        "evaluate@constant-velocity-square",
        "report",
    }
    assert counts(clone) == (6, 3)
    edit(clone / "params.yaml", "turn: 15.0", "turn: 25.0")
    assert ran(clone) <= {"report"}
    assert counts(clone) == (6, 3)
    assert query(clone, "SELECT version FROM registered_model_aliases") == alias


def test_an_experiment_in_a_temporary_folder_logs_to_the_project_s_store(clone):
    run(clone, "git", "commit", "--all", "--allow-empty", "-m", "Edit")
    runs, versions = counts(clone)
    run(clone, "dvc", "exp", "run", "--temp", "-S", "models.constant-velocity.network.turn=35")
    assert counts(clone) == (runs + 2, versions)  # its run and its average, but no version
    assert len(query(clone, "SELECT value FROM tags WHERE key = 'dvc_experiment'")) == 2
    assert all("/tmp/exps/" not in uri for (uri,) in query(clone, "SELECT artifact_uri FROM runs"))
    assert run(clone, "git", "status", "--short") == ""
    header, *rows = (
        run(clone, "make", "--silent", "experiments", "MODEL=constant-velocity", "OPTIONS=--md").strip().splitlines()
    )
    scores = ["min_ade", "min_fde", "ade", "fde", "square.min_ade", "square.min_fde"]
    expected = ["Experiment", *(f"constant-velocity.{name}" for name in scores)]
    assert header.replace("|", " ").split()[:-1] == expected and "network.turn" in header and "35" in rows[-1]


def test_an_experiment_can_change_the_protocol(clone):
    settings = ("-S", "protocol.observed=2", "-S", "run.models=[ov-sktgcnn]")
    run(clone, "dvc", "exp", "run", "--temp", "--name", "two-in", *settings)
    commit = run(clone, "git", "for-each-ref", "--format=%(objectname)", "refs/exps/*/*/two-in").strip()
    assert "2 observed" in run(clone, "git", "show", f"{commit}:data/reports/tiny/leaderboard.md")
    logged = "SELECT name FROM params JOIN runs USING (run_uuid) WHERE key = 'protocol.observed' AND value = '2'"
    assert sorted(query(clone, logged)) == [("ov-sktgcnn average",), ("ov-sktgcnn square",)]


def test_push_and_pull_bring_the_models_to_a_clone_with_no_store(clone):
    remote, other = clone.with_name("remote"), clone.with_name("other")
    run(clone, "dvc", "remote", "add", "--default", "shelf", str(remote))
    run(clone, "git", "commit", "--all", "-m", "Add a remote")
    run(clone, "dvc", "push")
    run(clone.parent, "git", "clone", "clone", "other")
    run(other, "dvc", "pull")
    assert ran(other) == set()
    assert counts(other) == (4, 2)


@pytest.mark.parametrize(("damaged", "expected"), [(False, "repro pipelines/demo/dvc.yaml"), (True, None)])
def test_make_run_falls_back_to_the_demo_only_when_no_source_can_be_reached(tmp_path, damaged, expected):
    copy_project(tmp_path)
    params = yaml.safe_load((tmp_path / "params.yaml").read_text())
    params["datasets"]["ethucy"]["sources"] |= {"zenodo_api": "http://127.0.0.1:9", "github": "http://127.0.0.1:9"}
    (tmp_path / "params.yaml").write_text(yaml.safe_dump(params))
    (tools := tmp_path / ".venv/bin").mkdir(parents=True)
    (tools / "pedcast").symlink_to(shutil.which("pedcast"))
    (tools / "dvc").symlink_to(shutil.which("echo"))  # shows what would be reproduced
    if damaged:
        (tmp_path / "mirror/ethucy").mkdir(parents=True)
        (tmp_path / "mirror/ethucy/biwi_eth.txt").write_text("wrong")
    output = run(tmp_path, "make", "--old-file=setup", "run", check=not damaged, PEDCAST_MIRROR="mirror")
    assert ("SIMULATED" in output and expected in output) if expected else "repro" not in output

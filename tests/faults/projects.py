"""A tiny project on a simulated crowd, and what its files and its store hold."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import yaml
from faults.forks import succeed

from pedcast.utils.files import digest

NAME, MODEL = "plaza-noon", "data/models/plaza/ov-sktgcnn/noon"
SCORES, GRAPH = "data/scores/plaza/ov-sktgcnn/noon/scores.json", "data/graphs/plaza/dawn.safetensors"
TRAIN, EVALUATE = "train ov-sktgcnn noon", "evaluate ov-sktgcnn noon"
COMMANDS = ("check", "fetch", "validate", "graphs", TRAIN, EVALUATE, "report", "register")
PARAMS = {
    "dataset": "plaza",
    "run": {"models": ["ov-sktgcnn"], "splits": ["noon"]},
    "seed": 0,
    "device": "cpu",
    "protocol": {"step": 0.4},
    "vision": {"radius": 2.0},
    "models": {"ov-sktgcnn": {"training": {"epochs": 3, "batch_size": 64, "validate_every": 1}}},
    "datasets": {
        "plaza": {
            "reading": {"fps": 2.5},
            "splits": {"noon": ["noon"]},
            "recordings": {
                "dawn": {"simulate": {"seed": 1, "seconds": 70, "people": 6}},
                "noon": {"simulate": {"seed": 2, "seconds": 30, "people": 6}},
            },
        }
    },
}
AFTER_EPOCH_ONE = [".checkpoints", "history.json", ".checkpoints"]  # saved and logged
RELEASED = sorted(Path(__file__).with_name("released").glob("*.tar.xz"))


def write_params(project, **changes):
    (project / "params.yaml").write_text(yaml.safe_dump(PARAMS | changes))


def new_project(folder, database):
    (folder / "mlruns").mkdir(parents=True)
    shutil.copy(database, folder / "mlruns")
    write_params(folder)
    return folder


def query(project, sql):
    with closing(sqlite3.connect(project / "mlruns/mlflow.db")) as connection:
        return connection.execute(sql).fetchall()


def statuses(project):
    return sorted(status for (status,) in query(project, "SELECT status FROM runs WHERE lifecycle_stage = 'active'"))


def files(project):
    """What is under data/, less the figures that are timings, and the scratch files that DVC and git ignore."""
    held = {}
    for path in (project / "data").rglob("[!.]*.*"):
        if path.name in ("history.json", "scores.json", "leaderboard.json"):
            held[path.relative_to(project)] = json.loads(path.read_text(), object_hook=_untimed)
        elif path.name not in ("leaderboard.md", "latency.json"):
            held[path.relative_to(project)] = digest(path)
    return held


def store(project):
    """What the store holds, less ids and times."""
    active = "JOIN runs USING (run_uuid) WHERE lifecycle_stage = 'active'"
    points = query(project, f"SELECT name, key, step, value FROM metrics {active}")
    points = [point for point in points if _untimed({point[1]: 0})]
    return {
        "statuses": statuses(project),
        "params": sorted(query(project, f"SELECT name, key, value FROM params {active}")),
        "curves": sorted(point for point in points if point[1].startswith("curve/")),
        "scores": set(points),
        "versions": query(project, "SELECT name, version FROM model_versions"),
        "aliases": query(project, "SELECT name, alias, version FROM registered_model_aliases"),
    }


def champions(project, name):
    """Who has held the title, after checking that each record follows from the last and ends at the champion."""
    model = json.loads(succeed(project, f"models show {name} --json").out)
    held = [event["version"] for event in model["history"]]
    assert [event["replaced"] for event in model["history"]] == [None, *held[:-1]]
    assert held[-1] == model["champion"]
    return held


def _untimed(values):
    return {key: value for key, value in values.items() if not key.endswith(("seconds", "_ms", "commit"))}

"""Writes VERSION.tar.xz beside this file: small models, their forecasts, and an MLflow store that holds them.

Run it once for each release that changes what is stored. An archive is never made again: later versions must open it.
"""

import json
import os
import sqlite3
import sys
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pedcast import Forecaster, finetune, predict, read_tracks
from pedcast.cli.app import app
from pedcast.tracks.simulate import simulate_crowd

BRIEF = {"epochs": 3, "batch_size": 32, "learning_rate": 0.01, "clip": 1.0, "validate_every": 1}
MODELS = {
    "constant-velocity": {},
    "social-stgcnn": {"training": BRIEF},
    "ov-sktgcnn": {"training": BRIEF},
    "ov-modes": {"network": {"width": 16, "blocks": 1}, "training": BRIEF | {"steps_per_epoch": 100}},
    "lstm": {"network": {"embedding": 8, "hidden": 8}, "training": BRIEF},
}
PLAZA = {"reading": {"fps": 2.5}, "splits": {"all": []}}
PLAZA["recordings"] = {"noon": {"simulate": {"seed": 1, "seconds": 100, "people": 6}}}
PARAMS = {"dataset": "plaza", "run": {"models": list(MODELS), "splits": ["all"]}, "device": "cpu"}
PARAMS |= {"models": MODELS, "datasets": {"plaza": PLAZA}}


def pedcast(command):
    app(command.split(), standalone_mode=False)


def crowd(seed, seconds, people):
    frame, person, x, y = simulate_crowd(seed, seconds, people, 2.5).T
    return pd.DataFrame({"id": person.astype(int), "time": frame / 2.5, "x": x, "y": y}).round(3)


def fill():
    Path("params.yaml").write_text(yaml.safe_dump(PARAMS))
    trainings = [f"{stage} {model} all" for model in MODELS for stage in ("train", "evaluate")]
    for command in ("fetch", "validate", "graphs", *trainings, "report", "register"):
        pedcast(command)
    for number in (1, 2, 3):
        if Forecaster.load("models:/plaza-all@champion").name != list(MODELS)[number - 1]:
            pedcast(f"models promote plaza-all {number} --force --note trial")
    pedcast("models rollback plaza-all")

    tuned = finetune(read_tracks(crowd(3, 100, 6)), "lobby", "data/models/plaza/ov-modes/all", steps=20, device="cpu")
    pedcast("models promote lobby-all 1")

    stored = {model: [f"data/models/plaza/{model}/all", "plaza-all", n] for n, model in enumerate(MODELS, 1)}
    stored["fine-tuned"] = [tuned.folder.relative_to(Path.cwd()).as_posix(), tuned.name, tuned.version]
    table = crowd(2, 10, 4)
    Path("expected").mkdir()
    Path("expected/models.json").write_text(json.dumps(stored))
    table.to_csv("expected/tracks.csv", index=False)
    history = np.array([[0, 0, 0.5, 0.1], [3, 0.5, -0.4, 0.0], [1, -2, 0.1, 0.3]])
    history = history[:, None, :2] + np.arange(-7, 1)[:, None] * history[:, None, 2:]
    for model, (folder, *_) in stored.items():
        forecaster = Forecaster.load(folder)
        forecast = forecaster.predict(history)
        arrays = {name: getattr(forecast, name) for name in ("paths", "probabilities", "best")}
        np.savez(f"expected/{model}.npz", history=history, **arrays)
        predict(read_tracks(table), forecaster).table().to_csv(f"expected/{model}.csv", index=False)


def disown(scratch):
    """Replace the folder that it was made in, which MLflow writes down."""
    with closing(sqlite3.connect("mlruns/mlflow.db")) as old:
        dump = "\n".join(old.iterdump()).replace(scratch, "/elsewhere")
    Path("mlruns/mlflow.db").unlink()
    with closing(sqlite3.connect("mlruns/mlflow.db")) as new:
        new.executescript(dump)
    for file in Path("mlruns").rglob("MLmodel"):
        file.write_text(file.read_text().replace(scratch, "/elsewhere"))


def anonymous(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return None if member.name.endswith((".lock", ".png")) else member  # figures would triple its size


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"{version('pedcast')}.tar.xz")
    if archive.exists():
        sys.exit(f"{archive.name} exists, and must stay as it is.")
    os.environ["LOGNAME"] = "user"
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        os.chdir(tempfile.tempdir)
        fill()
        disown(tempfile.tempdir)
        with tarfile.open(archive, "w:xz") as packed:
            for name in ("params.yaml", "expected", "data/models", "data/scores", "models", "mlruns"):
                packed.add(name, filter=anonymous)

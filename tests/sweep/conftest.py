import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pedcast.pipeline.fetch import fetch
from pedcast.pipeline.graphs import graphs
from pedcast.pipeline.params import load_params
from pedcast.pipeline.validate import validate
from pedcast.sweep.run import run_sweep
from pedcast.sweep.task import run_task

PARAMS = """
dataset: tiny
run: {models: [ov-sktgcnn], splits: [a, b, all]}
seed: 3
device: cpu
models:
  constant-velocity: {}
  social-stgcnn: {training: &short {epochs: 1, clip: 1.0, augmentation: {mirror: true}}}
  ov-sktgcnn: {training: *short}
  ov-modes: {network: {width: 32}, training: {epochs: 1, steps_per_epoch: 2}}
datasets:
  tiny:
    reading: {fps: 2.5}
    splits: {a: [a], b: [b], all: []}
    recordings:
      a: {simulate: {seed: 1, seconds: 60, people: 5}}
      b: {simulate: {seed: 2, seconds: 60, people: 5}}
"""
OUTSIDE_MODEL = """
from dataclasses import dataclass

from pedcast import Model, Prediction

from .offsets import OFFSET


class Stand(Model):
    @dataclass(frozen=True)
    class Network(Model.Network):
        shift: float = 0.0

    def forecast(self, batch):
        shape = len(batch), self.protocol.paths, self.protocol.horizon, 2
        paths = batch.history.new_full(shape, self.network.shift + OFFSET)
        return Prediction.from_samples(paths, best=paths[:, 0])
"""


def enter(folder, patch):
    patch.chdir(folder)
    patch.setenv("OMP_NUM_THREADS", "1")
    for name in ("DVC_ROOT", "MLFLOW_TRACKING_URI"):
        patch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def template(tmp_path_factory):
    """A project with its graphs, and with an empty MLflow store, which is slow to make."""
    from pedcast.registry.store import open_store

    folder = tmp_path_factory.mktemp("template")
    with pytest.MonkeyPatch.context() as patch:
        enter(folder, patch)
        Path("params.yaml").write_text(PARAMS)
        for stage in (fetch, validate, graphs):
            stage(load_params(Path("params.yaml")))
        with open_store():
            return folder


@pytest.fixture
def params(template, tmp_path, monkeypatch):
    """The parameters of a fresh project, which is the working folder."""
    enter(shutil.copytree(template, tmp_path / "project", symlinks=True), monkeypatch)
    return load_params(Path("params.yaml"))


@pytest.fixture
def outside(params, monkeypatch):
    """The parameters with one more model, `mine`, from a package in the project's folder."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("sweeplab").mkdir()
    Path("sweeplab/net.py").write_text(OUTSIDE_MODEL)
    Path("sweeplab/offsets.py").write_text("OFFSET = 0.0")
    Path("params.yaml").write_text(PARAMS.replace("models:\n", "models:\n  mine: {class: 'sweeplab.net:Stand'}\n"))
    yield load_params(Path("params.yaml"))
    for name in [name for name in sys.modules if name.startswith("sweeplab")]:
        del sys.modules[name]


@pytest.fixture
def grid(params):
    def write(text):
        Path("grid.yaml").write_text(text)
        return Path("grid.yaml")

    return write


@pytest.fixture
def serial(params, grid):
    """Runs a grid in this process, and keeps the tasks of the latest run."""

    def in_turn(tasks, data):
        run.tasks = tasks
        yield from (run_task(task, data) for task in tasks)

    def run(text, params=params):
        run.tasks = []
        summary, failures = run_sweep(grid(text), params, in_turn)
        assert not failures
        return summary

    return run


@pytest.fixture
def start(grid):
    """Starts the command on a grid, in a process group of its own as a shell would."""
    started = []

    def run(text, *options):
        command = [sys.executable, "-m", "pedcast", "sweep", grid(text), *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        environment = os.environ | {"TMPDIR": str(Path.cwd())}
        # A suite that was started in the background ignores Ctrl-C, and its children would inherit that.
        pipes["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        started.append(subprocess.Popen(command, **pipes, text=True, env=environment, start_new_session=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate(timeout=60)

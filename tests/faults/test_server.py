"""A team's MLflow server on loopback. Two folders stand for two machines, which share no lock."""

import json
import shutil
import signal

import psutil
import pytest
from faults.forks import Fork, succeed
from faults.projects import AFTER_EPOCH_ONE, TRAIN, champions, files, query, write_params


@pytest.fixture(scope="module")
def running(server, tmp_path_factory, empty_database):
    (folder := tmp_path_factory.mktemp("server")).joinpath("mlruns").mkdir()
    database = shutil.copy(empty_database, folder / "mlruns")
    command = ["mlflow", "server", "--host", "127.0.0.1", "--port", "{port}", "--workers", "1"]
    before = set(psutil.Process().children())
    with server([*command, "--backend-store-uri", f"sqlite:///{database}"], "/health", folder) as address:
        (process,) = set(psutil.Process().children()) - before
        yield folder, address, [process, *process.children(recursive=True)]


@pytest.fixture
def team(running, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", running[1])
    return running[0]


def newest_status(machine):
    return json.loads(succeed(machine, "runs --json").out)[0]["status"]


def test_a_server_that_falls_silent_costs_no_training_and_is_told_later(project, unbroken, team, running):
    training = Fork(project, TRAIN, at=AFTER_EPOCH_ONE, by=signal.SIGSTOP, constants={"registry.live_log.TIMEOUT": 3})
    training.until_stopped()
    for process in running[2]:
        process.suspend()
    try:
        done = training.send(signal.SIGCONT).wait()
    finally:
        for process in running[2]:
            process.resume()
    assert done.code == 0 and done.err.count("Training goes on") == 1 and "read timeout=3" in done.err, done.err
    assert files(project) == files(unbroken[0])
    succeed(project, "register")
    curve = "SELECT status, step FROM metrics JOIN runs USING (run_uuid) WHERE key = 'curve/train_loss' ORDER BY step"
    assert query(team, curve) == [("FINISHED", 1), ("FINISHED", 2), ("FINISHED", 3)]


def test_only_its_own_machine_marks_a_training_killed(project, team, tmp_path):
    write_params(project, seed=1)
    (other := tmp_path / "other" / "mlruns").mkdir(parents=True)
    training = Fork(project, TRAIN, at=AFTER_EPOCH_ONE, by=signal.SIGSTOP).until_stopped()
    try:
        assert newest_status(other.parent) == newest_status(project) == "RUNNING"
    finally:
        training.send(signal.SIGKILL).wait()
    assert newest_status(project) == newest_status(other.parent) == "KILLED"


def test_two_machines_that_promote_at_once_lose_no_record(registry, team, tmp_path):
    succeed(registry, "register")
    (other := tmp_path / "other").mkdir()

    def stalled(machine, version, *at):
        command, constants = f"models promote plaza-all {version} --force", {"registry.promotion_history.CLAIM_WAIT": 0}
        return Fork(machine, command, at=at, by=signal.SIGSTOP, constants=constants).until_stopped()

    def finish(fork):
        return fork.send(signal.SIGCONT).wait()

    # Both have claimed, and neither has moved the alias.
    first, second = stalled(registry, 1, "set-tag", "GET"), stalled(other, 2, "/alias")
    lost, won = finish(first), finish(second)
    assert lost.refused("Someone else") and won.code == 0
    assert champions(other, "plaza-all") == [4, 2]

    # One stalls after its claim has stood, for as long as the other's whole promotion takes.
    first, second = stalled(registry, 1, "/alias"), stalled(other, 3, "/alias")
    assert [finish(second).code, finish(first).code] == [0, 0]
    model = json.loads(succeed(other, "models show plaza-all --json").out)
    assert (model["champion"], [event["version"] for event in model["history"]]) == (1, [4, 2, 3, 1])

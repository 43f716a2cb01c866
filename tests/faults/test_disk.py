"""A disk that is full or read-only, and files that are damaged or come from a later version."""

import json
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from faults.forks import Fork, attempt, kill, succeed
from faults.projects import (
    AFTER_EPOCH_ONE,
    EVALUATE,
    GRAPH,
    MODEL,
    NAME,
    SCORES,
    TRAIN,
    files,
    statuses,
    store,
    write_params,
)
from filelock import FileLock

IMPATIENT = {"registry.store.LOCK_TIMEOUT": 0.1, "registry.live_log.TIMEOUT": 0.1}


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.fixture
def read_only(project):
    subprocess.run(["chmod", "-R", "a-w", project], check=True)
    yield project
    subprocess.run(["chmod", "-R", "u+w", project], check=True)


@pytest.mark.parametrize("command", ["fetch", "validate", "graphs", EVALUATE])
def test_a_full_disk_is_named_and_spoils_no_earlier_result(command, project, unbroken):
    assert attempt(project, command, room=2000).refused("Free some space")
    assert files(project) == files(unbroken[0])
    assert not list(project.rglob(".partial-*"))


def test_a_training_that_fills_the_disk_resumes_to_the_same_model(project, unbroken):
    kill(project, TRAIN, AFTER_EPOCH_ONE)
    assert attempt(project, TRAIN, room=5000).refused("Free some space")
    assert "Resuming after epoch 1" in succeed(project, TRAIN).err
    assert files(project) == files(unbroken[0])
    assert store(project) == store(unbroken[0])


def test_a_full_disk_under_the_store_is_named_and_made_up_for_later(project, unbroken, empty_database):
    shutil.copy(empty_database, project / "mlruns")
    assert attempt(project, "register", room=20_000).refused("mlflow.db", "Free some space")
    succeed(project, "register")
    assert store(project) == store(unbroken[0])


def test_a_read_only_project_can_be_read_and_says_why_it_cannot_be_written(project, request):
    succeed(project, "runs")  # it corrects the paths of the copy
    request.getfixturevalue("read_only")
    assert NAME in succeed(project, "models list", mortal=True).out
    for command in ("validate", TRAIN):
        assert attempt(project, command, mortal=True).refused("data/", "permission")


def test_a_read_only_store_refuses_a_promotion(registry):
    succeed(registry, "runs")
    (registry / "mlruns/mlflow.db").chmod(0o444)
    assert attempt(registry, "models promote plaza-all 4 --force", mortal=True).refused("mlflow.db", "permission")


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("data/tracks/plaza/tracks.parquet", "graphs"),
        ("data/tracks/plaza/validation_from.json", "graphs"),
        (GRAPH, TRAIN),
        (f"{MODEL}/weights.safetensors", EVALUATE),
        (f"{MODEL}/weights.safetensors", "register"),
        (f"{MODEL}/validation.safetensors", "register"),
        (f"{MODEL}/config.json", "register"),
        (f"{MODEL}/history.json", "register"),
        (SCORES, "report"),
        (SCORES, "register"),
    ],
)
def test_a_truncated_file_is_named_and_never_registered(file, command, project, unbroken):
    truncate(project / file)
    assert attempt(project, command).refused(file, "damaged", "dvc repro")
    assert store(project) == store(unbroken[0])


def test_a_truncated_checkpoint_costs_only_time(project, unbroken):
    kill(project, TRAIN, AFTER_EPOCH_ONE)
    truncate(next((project / ".checkpoints").glob("[!.]*")))
    assert "starts again" in succeed(project, TRAIN).err
    assert files(project) == files(unbroken[0])


@pytest.mark.parametrize("harm", [truncate, lambda weights: shutil.rmtree(weights.parents[5])], ids=["cut", "deleted"])
def test_register_mends_a_version_whose_stored_files_are_damaged(harm, project, unbroken):
    harm(weights := next((project / "mlruns").rglob("weights.safetensors")))
    done = attempt(project, f"models export models:/{NAME}@champion")
    assert done.refused(f"models:/{NAME}/1", "pedcast register")
    succeed(project, "register")
    assert weights.read_bytes() == (project / MODEL / weights.name).read_bytes()
    assert store(project) == store(unbroken[0])


def test_a_version_that_cannot_be_copied_for_want_of_space_is_not_passed_over(registry):
    with closing(sqlite3.connect(registry / "mlruns/mlflow.db")) as connection, connection:
        connection.execute("DELETE FROM registered_model_aliases")
    for weights in (registry / "mlruns").rglob("weights.safetensors"):
        if "ov-modes" in weights.with_name("config.json").read_text():  # the best, made too big for the disk
            weights.with_name("padding").write_bytes(bytes(3 << 20))
    assert attempt(registry, "register", room=2 << 20).refused("Free some space")
    assert "version 4 is the champion" in succeed(registry, "register").err


def test_a_path_that_mlflow_would_misread_is_refused(project):
    project = project.rename(project.with_name("why?not"))
    assert attempt(project, "register").refused("Rename the folder")
    assert list(project.parent.iterdir()) == [project]


def test_a_truncated_store_is_named(project):
    truncate(project / "mlruns/mlflow.db")
    assert attempt(project, "models list").refused("mlflow.db", "backup", "pedcast register")


def test_a_store_that_is_deleted_during_a_training_comes_back_whole(project, unbroken):
    training = Fork(project, TRAIN, at=AFTER_EPOCH_ONE, by=signal.SIGSTOP).until_stopped()
    shutil.rmtree(project / "mlruns")
    done = training.send(signal.SIGCONT).wait()
    assert done.code == 0 and "Traceback" not in done.err
    succeed(project, "register")
    assert store(project) == store(unbroken[0])


def test_a_held_lock_is_reported_and_costs_no_training(project):
    write_params(project, seed=1)
    with FileLock(project / "mlruns/.lock"):
        assert attempt(project, "register", constants=IMPATIENT).refused("mlruns/.lock", "Another pedcast")
        assert succeed(project, TRAIN, constants=IMPATIENT).err.count("logged when it is registered") == 1
    assert "1 of the versions are new" in succeed(project, "register").err
    assert statuses(project) == ["FINISHED"] * 3


def test_a_database_that_another_program_has_locked_is_reported(project):
    with closing(sqlite3.connect(project / "mlruns/mlflow.db")) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert attempt(project, "register").refused("locked", "Close the program")


def test_a_model_in_a_newer_format_asks_for_an_upgrade_and_is_never_promoted(registry):
    before = store(registry)
    for path in registry.rglob("config.json"):
        if (config := json.loads(path.read_text()))["model"] == "ov-modes":
            path.write_text(json.dumps(config | {"format_version": 99}))
    for command, named in (
        ("models export data/models/plaza/ov-modes/all", "ov-modes/all"),
        ("register", "ov-modes/all"),
        ("models export models:/plaza-all/4", "models:/plaza-all/4"),
        ("models promote plaza-all 4 --force", "models:/plaza-all/4"),
    ):
        assert attempt(registry, command).refused(f"{named} is in format 99", "Upgrade pedcast")
    assert store(registry) == before

"""kill -9, at seeded moments and at the ones that matter most."""

import random
import shutil
import signal

import pytest
from faults.forks import Fork, kill, succeed
from faults.projects import (
    AFTER_EPOCH_ONE,
    COMMANDS,
    NAME,
    TRAIN,
    champions,
    files,
    new_project,
    statuses,
    store,
    write_params,
)


@pytest.mark.parametrize("seed", range(2))
def test_every_stage_killed_and_run_again_gives_the_same_results(seed, unbroken, tmp_path, empty_database):
    (reference, steps), moments = unbroken, random.Random(seed)
    project = new_project(tmp_path / "project", empty_database)
    for command in COMMANDS:
        kill(project, command, moments.randint(1, len(steps[command])))
        succeed(project, command)
    assert files(project) == files(reference)
    assert store(project) == store(reference)
    assert champions(project, NAME) == [1]


@pytest.mark.parametrize("at", ["INSERT INTO params", "pedcast.epochs"])
def test_a_run_that_was_logged_in_part_is_completed(at, project, unbroken, empty_database):
    shutil.copy(empty_database, project / "mlruns")
    kill(project, "register", [at])
    succeed(project, "register")
    assert store(project) == store(unbroken[0])


def test_a_kill_while_the_store_is_first_made_leaves_no_half_made_store(project, unbroken):
    shutil.rmtree(project / "mlruns")
    kill(project, "register", ["DROP TABLE"])
    succeed(project, "register")
    assert store(project) == store(unbroken[0])


def test_a_killed_fetch_leaves_nothing_in_its_output(project):
    kill(project, "fetch", ["os.rename"])
    assert len(list((project / "data/raw/plaza").iterdir())) == 3
    succeed(project, "fetch")
    assert sorted(path.name for path in (project / "data/raw/plaza").iterdir()) == ["dawn.txt", "noon.txt"]


def test_a_training_is_marked_killed_once_it_is_dead_and_runs_again_when_resumed(project):
    write_params(project, seed=1)
    training = Fork(project, TRAIN, at=AFTER_EPOCH_ONE, by=signal.SIGSTOP).until_stopped()
    try:
        assert "RUNNING" in succeed(project, "runs").out
    finally:
        training.send(signal.SIGKILL).wait()
    assert "KILLED" in succeed(project, "runs").out
    assert "Resuming after epoch 1" in kill(project, TRAIN, AFTER_EPOCH_ONE).err
    assert statuses(project) == ["FINISHED", "FINISHED", "RUNNING"]
    write_params(project, seed=2)
    succeed(project, TRAIN)
    assert statuses(project) == ["FINISHED", "FINISHED", "FINISHED", "KILLED"]


@pytest.mark.parametrize(
    ("command", "winner"), [("models promote plaza-all 4 --force", 4), ("models rollback plaza-all", 1)]
)
def test_a_change_of_champion_happens_with_its_record_or_not_at_all(command, winner, registry, tmp_path):
    before, outcomes = champions(registry, "plaza-all"), []
    steps = succeed(shutil.copytree(registry, tmp_path / "unbroken", symlinks=True), command).steps
    for number in (number for number, step in enumerate(steps, 1) if "registered_model" in step):
        project = shutil.copytree(registry, tmp_path / str(number), symlinks=True)
        kill(project, command, number)
        held = champions(project, "plaza-all")
        assert held in (before, [*before, winner])
        outcomes.append(held[-1])
        succeed(project, "models promote plaza-all 3 --force")
        assert champions(project, "plaza-all") == [*held, 3]
    assert set(outcomes) == {before[-1], winner}


def test_two_promotions_at_once_take_turns(registry):
    first = Fork(
        registry, "models promote plaza-all 4 --force", at=["registered_model"], by=signal.SIGSTOP
    ).until_stopped()
    try:
        second = Fork(registry, "models promote plaza-all 1").until_it_says("Waiting")
    finally:
        assert first.send(signal.SIGCONT).wait().code == 0
    # Version 1 beats the champion that it set out against, and not the one that it finds.
    assert second.wait().refused("no better")
    assert champions(registry, "plaza-all") == [4, 1, 2, 3, 2, 4]

import json
import os
import shutil
import signal
import time
from pathlib import Path

import psutil

ENDLESS = "long: {model: ov-sktgcnn, splits: [a], set: {training.epochs: 1000000}}"
SHORT = "short: {model: ov-sktgcnn}"


def training_worker(sweep):
    """The sweep's one worker, once it is training the endless job."""
    while not list(Path().glob("pedcast-sweep-*/*/config.json")):
        assert sweep.poll() is None, sweep.stderr.read()
        time.sleep(0.05)
    [worker] = [child for child in psutil.Process(sweep.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    return worker


def test_workers_give_the_results_and_weights_of_a_serial_run(serial, outside, start):
    text = """
    studies:
      r: {model: ov-sktgcnn, vary: {vision.radius: [1, 3]}}
      m: {model: ov-modes, splits: [b, all]}
      o: {model: mine, splits: [a]}
    """

    def weights():
        return {path: path.read_bytes() for path in Path("data/sweeps").rglob("*.safetensors")}

    expected = serial(text, outside), weights()
    shutil.rmtree("data/sweeps")
    sweep = start(text, "--workers", "2", "--json", "--output", "out/results.json")
    printed, said = sweep.communicate(timeout=300)
    assert sweep.returncode == 0, said
    assert (json.loads(printed), weights()) == expected
    assert Path("out/results.json").read_text() == printed


def test_an_error_and_a_dead_worker_are_listed_and_lose_no_other_job(start):
    wild = "wild: {model: ov-sktgcnn, splits: [a], set: {training.learning_rate: 1.0e+30, training.epochs: 3}}"
    sweep = start(f"studies: {{{SHORT}, {wild}, {ENDLESS}}}", "--workers", "1", "--output", "results.json")
    training_worker(sweep).kill()
    printed, said = sweep.communicate(timeout=300)
    assert sweep.returncode == 1
    listed = said.partition("Error: These jobs failed")[2]
    assert "long a seed 3: Its worker died with code -9" in listed
    assert "wild a seed 3: The loss is not finite" in listed
    assert [bool(entry["rows"]) for entry in json.loads(Path("results.json").read_text())] == [True, False, False]
    assert printed.count("unfinished") == 2
    assert len(list(Path("data/sweeps/tiny").iterdir())) == 2


def test_ctrl_c_leaves_no_worker_and_keeps_the_finished_jobs(start, serial):
    sweep = start(f"studies: {{{SHORT}, {ENDLESS}}}", "--workers", "2")
    assert any(line.startswith("[2/3]") for line in sweep.stderr)
    children = psutil.Process(sweep.pid).children()
    os.killpg(sweep.pid, signal.SIGINT)
    # The pipe stays open for as long as any process that inherited it lives.
    assert sweep.communicate(timeout=120)[1].startswith("Stopped. The finished jobs are kept")
    assert sweep.returncode == 130
    assert all(map(has_ended, children))
    assert not list(Path().glob("pedcast-sweep-*"))
    assert serial(f"studies: {{{SHORT}}}")[0]["rows"]
    assert serial.tasks == []


def test_workers_end_when_the_driver_is_killed(start):
    sweep = start(f"studies: {{{ENDLESS}}}")
    worker = training_worker(sweep)
    sweep.kill()
    sweep.communicate(timeout=120)
    assert has_ended(worker)


def has_ended(process):
    for _ in range(600):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False

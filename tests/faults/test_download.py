"""`make run` with real DVC, in a download that has no .git, at a path with spaces and accents."""

import os
import shutil
import signal
import subprocess
import time
import venv

import psutil
import pytest
from faults.projects import MODEL, files, store, write_params
from pipeline.test_dvc import ROOT, copy_project, run


@pytest.fixture
def download(tmp_path, empty_database):
    copy_project(folder := tmp_path / "Téléchargements 2" / "pedcast-main")
    for name in ("pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / name, folder)
    write_params(folder)
    shutil.copy(empty_database, folder / "mlruns")
    (folder / "mlflow.db").write_text("mlruns/mlflow.db")  # what a zip makes of the link
    # In place of an installation, which needs the network.
    venv.create(folder / ".venv", symlinks=True)
    for tool in ("pedcast", "dvc"):
        (folder / ".venv/bin" / tool).symlink_to(shutil.which(tool))
    (folder / ".venv/installed").touch()
    return folder


def test_make_run_works_without_git_and_finishes_after_a_kill(download, unbroken, tmp_path):
    with (tmp_path / "log").open("w") as log:
        make = subprocess.Popen(["make", "run"], cwd=download, stdout=log, stderr=log, start_new_session=True)
    while not (download / MODEL / "config.json").exists():
        assert make.poll() is None, (tmp_path / "log").read_text()
        time.sleep(0.02)
    processes = psutil.Process(make.pid).children(recursive=True)
    os.killpg(make.pid, signal.SIGKILL)
    assert make.wait() == -signal.SIGKILL
    if psutil.wait_procs(processes, timeout=10)[1]:  # a container with no init never collects them
        (download / ".dvc/tmp/rwlock").unlink()  # as DVC's message then says

    assert "Running stage 'train@" in run(download, "make", "run")
    assert files(download) == files(unbroken[0])
    assert store(download) == store(unbroken[0])

    (download / MODEL / ".partial-0-weights.safetensors").write_text("what a killed `pedcast train` leaves")
    (download / ".dvc/tmp/rwlock").write_text("")  # and what DVC leaves if it is killed between two stages
    run(download, "make", "setup")
    assert "up to date" in run(download, "dvc", "status", "train@ov-sktgcnn-noon")


def test_make_says_what_to_do_in_a_folder_that_has_moved(download):
    moved = download.rename(download.with_name("elsewhere"))
    assert "Run rm -r .venv" in run(moved, "make", "run", check=False)
    assert not (moved / "data/raw").exists()

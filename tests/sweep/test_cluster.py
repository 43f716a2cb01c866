import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import pedcast
from pedcast.errors import UserError
from pedcast.sweep.cluster import check_cluster, run_on_ray

needs_ray = pytest.mark.skipif(find_spec("ray") is None, reason="needs the ray extra")
LOOPBACK_ONLY = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def fenced(command):
    """In a network with nothing but loopback, where the system allows one, in case a newer Ray reaches further."""
    allowed = shutil.which("unshare") and subprocess.run([*LOOPBACK_ONLY, "true"], capture_output=True).returncode == 0
    return LOOPBACK_ONLY + command if allowed else command


@pytest.mark.parametrize("address", ["auto", "local", "", "head"])
def test_only_an_outright_address_is_taken(address):
    with pytest.raises(UserError, match="takes the address"):
        check_cluster(address, 0.25)


@pytest.mark.parametrize("share", [0, 1.5])
def test_a_job_takes_a_part_of_one_gpu(share):
    with pytest.raises(UserError, match="gpu_share"):
        check_cluster("127.0.0.1:6379", share)


def test_a_missing_ray_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UserError, match="ray extra"):
        check_cluster("127.0.0.1:6379", 0.25)


@needs_ray
def test_an_address_where_nothing_listens_is_refused(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    with socket.socket() as unused, pytest.raises(UserError, match="cannot be joined"):
        unused.bind(("127.0.0.1", 0))
        next(run_on_ray([], None, f"127.0.0.1:{unused.getsockname()[1]}", 0.25))


@needs_ray
def test_two_ray_nodes_match_a_serial_run_though_a_worker_is_killed(serial, outside, tmp_path):
    expected = serial(
        "studies: {r: {model: ov-sktgcnn, splits: [b], set: {training.epochs: 60}, vary: {vision.radius: [1, 3]}},"
        " m: {model: ov-modes, splits: [a]}, o: {model: mine, splits: [a]}}",
        outside,
    )
    shutil.rmtree("data/sweeps")
    # The driver runs a copy of the source that the nodes do not have, and that notes where it is imported from.
    source = shutil.copytree(Path(pedcast.__file__).parent, tmp_path / "source/pedcast")
    shutil.move("sweeplab", source.parent)
    with (source / "sweep/__init__.py").open("a") as file:
        file.write(f"with open({str(tmp_path / 'imports')!r}, 'a') as file: print(__file__, file=file)\n")
    sweep = [sys.executable, "-m", "pedcast", "sweep", "grid.yaml", "--output", "results.json"]
    with tempfile.TemporaryDirectory() as short:  # the paths of Ray's sockets must fit in 107 bytes
        done = subprocess.run(
            fenced([sys.executable, Path(__file__).with_name("two_nodes.py"), source.parent, *sweep]),
            env=os.environ | dict.fromkeys(("TMPDIR", "RAY_TMPDIR", "HOME"), short),
            capture_output=True,
            text=True,
            timeout=600,
        )
    assert done.returncode == 0, done.stderr
    assert json.loads(Path("results.json").read_text()) == expected
    seen = json.loads(done.stdout.splitlines()[-1])
    assert seen["killed"]
    assert len(seen["nodes"]) == 2
    assert {address.removeprefix("::ffff:") for address in seen["addresses"]} == {"127.0.0.1"}
    _, *workers = (tmp_path / "imports").read_text().splitlines()
    assert len(workers) >= 2
    assert all("py_modules" in path for path in workers)

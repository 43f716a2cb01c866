import logging
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

# Two test processes share two cores, and nothing may report home.
os.environ.update(OMP_NUM_THREADS="1", MLFLOW_DISABLE_TELEMETRY="true", DVC_NO_ANALYTICS="1")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
for name in ("MLFLOW_TRACKING_URI", "DVC_ROOT"):
    os.environ.pop(name, None)

import psutil  # noqa: E402
import pytest  # noqa: E402
import requests  # noqa: E402

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def mirror():
    """The local copy of the public data; a test that asks for it is skipped where there is none."""
    folder = Path(os.environ.get("PEDCAST_MIRROR", ROOT / "../shared/data")).resolve()
    if not (folder / "ethucy").is_dir():
        pytest.skip("no local copy of the public data (set PEDCAST_MIRROR)")
    return folder


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """MLflow takes seconds to make a database, so tests start from a copy of one."""
    from mlflow import MlflowClient

    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    MlflowClient(f"sqlite:///{path}").search_experiments()
    return path


@pytest.fixture
def workdir(tmp_path, monkeypatch, empty_database):
    """A current folder outside any project, with an empty MLflow store."""
    folder = tmp_path / "my site é"
    (folder / "mlruns").mkdir(parents=True)
    shutil.copy(empty_database, folder / "mlruns")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs `pedcast` in this process, and gives its exit code, standard output and standard error."""
    from pedcast.cli.app import main

    def run(*arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["pedcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        log = logging.getLogger("pedcast")
        log.handlers, log.propagate = [], True
        log.setLevel(logging.NOTSET)
        return (stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def killed_afterwards():
    """Ends a process and its children when the block is left."""

    @contextmanager
    def block(process):
        try:
            yield
        finally:
            for child in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []:
                child.kill()
            process.kill()
            process.wait()

    return block


@pytest.fixture(scope="session")
def server(killed_afterwards):
    """Starts a server on loopback, with a free port for {port} in its command, and gives its address."""

    @contextmanager
    def start(command, path, cwd):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
        process = subprocess.Popen([word.format(port=port) for word in command], cwd=cwd, env=environment)
        address = f"http://127.0.0.1:{port}"
        with killed_afterwards(process):
            for _ in range(600):
                assert process.poll() is None, "the server stopped"
                try:
                    if requests.get(address + path, timeout=5).ok:
                        break
                except requests.RequestException:
                    time.sleep(0.3)
            yield address

    return start

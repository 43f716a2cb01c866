import os
import re
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import requests


@dataclass
class Running:
    """A real `pedcast serve` on loopback."""

    address: str
    process: subprocess.Popen
    folder: object

    def __call__(self, method, path, json=None, **options):
        return requests.request(method, self.address + path, json=json, timeout=120, **options)

    def frames(self, site, frames, **options):
        return self("POST", f"/sites/{site}/frames", {"frames": frames, **options})

    def health(self):
        return self("GET", "/health").json()

    def log(self):
        return (self.folder / "server.log").read_text()

    def until(self, condition):
        for _ in range(1200):
            if found := condition():
                return found
            assert self.process.poll() is None, self.log()
            time.sleep(0.1)
        raise AssertionError(f"it never came true\n{self.log()}")


@pytest.fixture(scope="session")
def serve(killed_afterwards):
    @contextmanager
    def start(folder, *options, **environment):
        with (folder / "server.log").open("w") as log:
            command = ["pedcast", "serve", "--port", "0", *options]
            process = subprocess.Popen(command, cwd=folder, stderr=log, env=os.environ | environment)
        server = Running("", process, folder)
        with killed_afterwards(process):
            server.address = server.until(lambda: re.search(r"http://127.0.0.1:\d+", server.log()))[0]
            yield server

    return start


@pytest.fixture(scope="session")
def shipped(serve, tmp_path_factory):
    """One server on the shipped model. Each test uses sites of its own."""
    with serve(tmp_path_factory.mktemp("server"), "--max-sites", "20", "--no-mlflow") as server:
        yield server

"""Runs `pedcast` in forks of a process that has imported everything, so that a trial costs only its own work.

A command's steps are its changes to the project: each file that it writes, renames or removes, each SQL statement
that writes, and each request. Killing it before a given step is a real SIGKILL, at a moment that never varies.
"""

import ctypes
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import threading
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import psutil
from sqlalchemy import Engine, event
from tqdm import tqdm

import pedcast.registry  # noqa: F401  # it sets MLflow's environment, which the forks are given
from pedcast.cli.app import main

STAGES = ("fetch", "validate", "graphs", "train", "evaluate", "report", "register")
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [f"pedcast.pipeline.{stage}" for stage in STAGES]
    + ["pedcast.cli.app", "pedcast.registry.promotion", "pedcast.registry.pyfunc", "pedcast.viz.charts"]
    + ["mlflow.store.tracking.sqlalchemy_store", "mlflow.store.model_registry.sqlalchemy_store", "torch._dynamo"]
    + ["matplotlib.backends.backend_agg", "pytest"]
)


@dataclass(frozen=True)
class Done:
    code: int
    out: str
    err: str
    steps: list[str]

    def refused(self, *words):
        """Whether it ended with one message that has these words."""
        message = self.err.partition("Error: ")[2]
        assert self.code == 1 and "Traceback" not in self.err and all(word in message for word in words), self.err
        return True


class Fork:
    """A command under way. The faults are the options of `_child`."""

    def __init__(self, project, command, **faults):
        self.scratch = tempfile.TemporaryDirectory()
        self.logs = [Path(self.scratch.name, name) for name in ("out", "err", "steps")]
        for log in self.logs:
            log.touch()
        environment = os.environ | {"TMPDIR": self.scratch.name}
        self.process = CONTEXT.Process(target=_child, args=(project, command, self.logs, environment), kwargs=faults)
        self.process.start()

    def until(self, reached):
        for _ in range(3000):
            if reached():
                return self
            self.process.join(0.02)
            assert self.process.is_alive(), self.logs[1].read_text()
        self.process.kill()
        raise AssertionError("it hangs")

    def until_stopped(self):
        return self.until(lambda: psutil.Process(self.process.pid).status() == psutil.STATUS_STOPPED)

    def until_it_says(self, text):
        return self.until(lambda: text in self.logs[1].read_text())

    def send(self, number):
        os.kill(self.process.pid, number)
        return self

    def wait(self):
        self.process.join(300)
        self.process.kill()
        out, err, steps = (log.read_text() for log in self.logs)
        self.scratch.cleanup()
        return Done(self.process.exitcode, out, err, steps.splitlines())


def attempt(project, command, **faults):
    return Fork(project, command, **faults).wait()


def succeed(project, command, **faults):
    done = attempt(project, command, **faults)
    assert done.code == 0 and "Traceback" not in done.err, done.err
    return done


def kill(project, command, at, **faults):
    done = attempt(project, command, at=at, **faults)
    assert done.code == -signal.SIGKILL, done.err
    return done


def _child(project, command, logs, environment, at=(), by=signal.SIGKILL, room=None, mortal=False, constants=None):
    """It gets the signal `by` before step number `at`; or `at` lists words of steps to await in turn, up to that step.

    No file may grow beyond `room` bytes; a `mortal` is bound by permissions; `constants` shorten the product's waits.
    """
    os.environ.clear()
    os.environ.update(environment)
    tempfile.tempdir = environment["TMPDIR"]
    os.chdir(project)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed fork would leak
    out, err, journal = (os.open(log, os.O_WRONLY | os.O_APPEND) for log in logs)
    os.dup2(out, 1)
    os.dup2(err, 2)
    for name, value in ({"training.loop.SAVE_EVERY": 0} | (constants or {})).items():
        module, _, constant = name.rpartition(".")
        setattr(import_module(f"pedcast.{module}"), constant, value)
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    if mortal and os.geteuid() == 0:  # root with no capabilities: version 3 of capset's header, and empty sets
        assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
    awaited = [""] * at if isinstance(at, int) else list(at)

    def step(what):
        if not room:
            os.write(journal, f"{what}\n".encode())
        if awaited and awaited[0] in what:
            awaited.pop(0)
            if not awaited:
                os.kill(os.getpid(), by)

    def on_audit(name, arguments):
        if name in ("os.rename", "os.remove") or (name == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            path = str(arguments[name == "os.rename"])
            if path.startswith((str(project), "data/")) and "/carried/" not in path:
                step(f"{name} {path}")
        elif name == "http.client.send" and isinstance(data := arguments[1], bytes) and b" HTTP/1.1\r\n" in data:
            step(data.partition(b"\r\n")[0].decode())

    @event.listens_for(Engine, "before_cursor_execute")
    def on_sql(connection, cursor, statement, values, *_):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA", "WITH")):
            step(" ".join(f"{statement} {values}".split())[:300])

    sys.addaudithook(on_audit)
    sys.argv = ["pedcast", *command.split()]
    main()

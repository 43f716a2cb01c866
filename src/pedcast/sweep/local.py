"""Runs a sweep's jobs in worker processes on this machine.

The pools of concurrent.futures and loky fail every job when one worker dies. Here only that worker's job fails.
"""

import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from pedcast.utils.project import checkpoints

if TYPE_CHECKING:  # a new worker imports this file before it can ignore Ctrl-C, so torch must wait
    from pedcast.sweep.task import SharedData, Task, TaskResult


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(tasks: Sequence["Task"], data: "SharedData", workers: int) -> Generator["TaskResult", None, None]:
    """Each task's result as it ends. A thread feeds each worker, so none waits while the caller saves and logs."""
    from pedcast.sweep.task import TaskResult

    context, starting, stopped = multiprocessing.get_context("spawn"), threading.Lock(), threading.Event()
    waiting: SimpleQueue[Task] = SimpleQueue()
    ended: SimpleQueue[TaskResult | Exception] = SimpleQueue()
    processes: list[BaseProcess] = []
    for task in tasks:
        waiting.put(task)

    def feed_one_worker(scratch: Path) -> None:
        """Start a worker and send it tasks until it dies. Raises Empty when no task is left."""
        task, (ours, theirs) = waiting.get_nowait(), context.Pipe()
        process = context.Process(target=_serve, args=(theirs, scratch, checkpoints() / "sweeps"), daemon=True)
        with starting, theirs:
            if stopped.is_set():
                return
            process.start()
            processes.append(process)
        with ours, suppress(EOFError, OSError):
            while True:
                ours.send(task)
                ended.put(ours.recv())
                task = waiting.get_nowait()
        process.join()
        ended.put(
            TaskResult(task.key, error=f"Its worker died with code {process.exitcode}; -9 may be lack of memory.")
        )

    def feed(scratch: Path) -> None:
        try:
            while not stopped.is_set():
                feed_one_worker(scratch)
        except Empty:
            pass
        except Exception as error:
            ended.put(error)

    with tempfile.TemporaryDirectory(prefix="pedcast-sweep-") as scratch:
        Path(scratch, "data").write_bytes(pickle.dumps(data))
        threads = [threading.Thread(target=feed, args=(Path(scratch),), daemon=True) for _ in range(workers)]
        try:
            for thread in threads:
                thread.start()
            for _ in tasks:
                if isinstance(result := ended.get(), Exception):
                    raise result
                yield result
        finally:
            with starting:
                stopped.set()
            for process in processes:
                process.kill()
            for process in processes:
                process.join()


def _serve(pipe: Connection, scratch: Path, resume_from: Path) -> None:
    """A worker's main loop: run each task from the pipe, and send back its result."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the driver acts on it
    threading.Thread(target=_die_with_driver, daemon=True).start()
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    tempfile.tempdir = str(scratch)  # the driver clears up after a worker that is killed
    from tqdm import tqdm

    from pedcast.sweep.task import run_task

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    data = pickle.loads((scratch / "data").read_bytes())
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(run_task(pipe.recv(), data, resume_from))


def _die_with_driver() -> None:
    if driver := multiprocessing.parent_process():
        driver.join()
        os._exit(1)

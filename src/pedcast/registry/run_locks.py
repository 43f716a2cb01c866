"""Finding the MLflow runs whose process has died.

A process that logs to a run (a writer) tags the run with a random id, and holds a file lock named by that id. The
system frees the lock however the process ends, so a free lock proves that it is dead. Runs whose lock is not in this
project, such as those of other machines, are never touched.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

_held: dict[tuple[Path, int], BaseFileLock] = {}


def this_writer(folder: Path) -> str:
    """This process's writer id. The first call takes its lock in `folder`."""
    key = folder, os.getpid()
    if key not in _held:
        # A folder each, since some systems remove a lock's file when it is released.
        (own := folder / secrets.token_hex(8)).mkdir(parents=True)
        (lock := FileLock(own / "lock", thread_local=False)).acquire()
        _held[key] = lock
    return Path(_held[key].lock_file).parent.name


def dead_writers(folder: Path) -> Iterator[str]:
    """The ids of the writers that have ended. Each one's lock is deleted once the caller has dealt with it."""
    for other in folder.glob("*/"):
        with suppress(Timeout, PermissionError):  # it is alive, or another user's
            with FileLock(other / "lock", timeout=0):
                pass
            yield other.name
            shutil.rmtree(other, ignore_errors=True)

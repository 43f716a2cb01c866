"""Runs a sweep's jobs on a Ray cluster. The source and the data are sent along, so no shared disk is needed."""

import logging
import os
import re
import socket
import tempfile
import zipfile
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pedcast.errors import UserError, option
from pedcast.models.folder import CODE
from pedcast.models.stored_code import save_code
from pedcast.sweep.task import SharedData, Task, TaskResult, run_task

RETRIES = 3  # of a job whose worker or node is lost; one that raises would only raise again


def check_cluster(address: str, gpu_share: float) -> None:
    """Refuse a wrong address or share, or a missing Ray, before any data is loaded."""
    # Ray takes "auto" or nothing for whichever cluster it finds, and "local" for a new one.
    if not re.fullmatch(r"(ray://)?[^\s/]+:\d{1,5}", address):
        raise UserError(
            f"{option('ray')} takes the address of a cluster's head, such as 10.0.0.5:6379, not {address!r}."
        )
    if not 0.001 <= gpu_share <= 1:
        raise UserError(f"{option('gpu_share')} is a job's part of one GPU, from 0.001 to 1, not {gpu_share:g}.")
    if find_spec("ray") is None:
        raise UserError(f'{option("ray")} needs the ray extra. In a clone of pedcast, run: pip install ".[ray]"')


def run_on_ray(
    tasks: Sequence[Task], data: SharedData, address: str, gpu_share: float
) -> Generator[TaskResult, None, None]:
    """Each task's result as it ends."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if re.match(r"(localhost|127\.0\.0\.1|\[::1\]):", address):
        # Otherwise Ray swaps loopback for this machine's outer address, which it finds with a socket to a public one.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()  # Ray itself retries for minutes
        with tempfile.TemporaryDirectory() as scratch:
            source = _runtime_env(tasks, Path(scratch))
            ray.init(address, runtime_env=source, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, RuntimeError, ValueError, ImportError) as error:
        raise UserError(
            f"The Ray cluster at {address} cannot be joined: {error}\n"
            "Check the address with `ray status`, and run this on one of the cluster's nodes, with its token."
        ) from error
    try:
        has_gpus = ray.cluster_resources().get("GPU", 0) > 0
        # Without max_calls=0 Ray ends a worker after each job that used a GPU.
        remote = ray.remote(num_cpus=1, max_calls=0, max_retries=RETRIES)(_sweep_job)
        sent, running = [ray.put(data)], {}  # in a list, the data is not fetched and unpacked anew for each job
        for task in tasks:
            share = gpu_share if has_gpus and task.device != "cpu" and not task.trained else 0
            # Ray chooses the GPU, and shows the worker no other.
            placed = replace(task, device="cuda") if share else task
            running[remote.options(num_gpus=share).remote(placed, sent)] = task.key
        while running:
            [ended], _ = ray.wait(list(running))
            key = running.pop(ended)
            try:
                yield ray.get(ended)
            except ray.exceptions.RayError as error:
                yield TaskResult(key, error=str(error).strip())
    finally:
        ray.shutdown()  # which also ends the jobs that are still running


def _runtime_env(tasks: Sequence[Task], scratch: Path) -> dict[str, Any]:
    """What Ray sends to the nodes: pedcast's source, and that of any outside model, which is copied to `scratch`."""
    environment: dict[str, Any] = {"py_modules": [str(Path(__file__).parents[1])], "excludes": ["__pycache__"]}
    for address in {task.job.outside_class for task in tasks if task.job.outside_class}:
        save_code(address, scratch)
        with zipfile.ZipFile(scratch / CODE) as archive:
            archive.extractall(scratch / "source")
        environment["working_dir"] = str(scratch / "source")
    return environment


def _sweep_job(task: Task, sent: list[Any]) -> TaskResult:
    return run_task(task, _fetched(*sent))


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> SharedData:
    import ray

    return ray.get(reference)

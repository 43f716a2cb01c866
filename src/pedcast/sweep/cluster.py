"""The same jobs on a Ray cluster. The source and the data travel with them, so its nodes share no files with us."""

import logging
import os
import re
import socket
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pedcast.errors import UserError
from pedcast.sweep.work import Data, Outcome, Task, work

RETRIES = 3  # of a job whose worker or node is lost; one that raises would only raise again


def check_cluster(address: str, gpu_share: float) -> None:
    # Ray takes "auto" or nothing for whichever cluster it finds, and "local" for a new one.
    if not re.fullmatch(r"(ray://)?[^\s/]+:\d{1,5}", address):
        raise UserError(f"--ray takes the address of a cluster's head, such as 10.0.0.5:6379, not {address!r}.")
    if not 0.001 <= gpu_share <= 1:
        raise UserError(f"--gpu-share is the part of one GPU that a job takes, from 0.001 to 1, not {gpu_share:g}.")
    if find_spec("ray") is None:
        raise UserError('--ray needs the ray extra. In a clone of pedcast, run: pip install ".[ray]"')


def run_on_ray(tasks: Sequence[Task], data: Data, address: str, gpu_share: float) -> Generator[Outcome, None, None]:
    """Each task's outcome as it ends."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if re.match(r"(localhost|127\.0\.0\.1|\[::1\]):", address):
        # Otherwise Ray swaps loopback for this machine's outer address, which it finds with a socket to a public one.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    import ray

    source = {"py_modules": [str(Path(__file__).parents[1])], "excludes": ["__pycache__"]}
    host, _, port = address.removeprefix("ray://").rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()  # Ray itself retries for minutes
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
                yield Outcome(key, error=str(error).strip())
    finally:
        ray.shutdown()  # which also ends the jobs that are still running


def _sweep_job(task: Task, sent: list[Any]) -> Outcome:
    return work(task, _fetched(*sent))


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> Data:
    import ray

    return ray.get(reference)

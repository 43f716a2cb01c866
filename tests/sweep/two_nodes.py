"""Runs a command against a new two-node Ray cluster on loopback, kills one worker mid-job, and prints what it saw.

`ray start` is not used. Even with the dashboard and usage statistics off, its API server asks the clouds' metadata
addresses where it runs and reports to Ray's makers, so these nodes start without that server.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)  # Ray asks every process for its cluster's token
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # a node is at loopback, not found by a socket to a public host
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ.update(RAY_enable_metrics_collection="0")  # no port for Prometheus

from ray._private.node import Node
from ray._private.parameter import RayParams


class QuietNode(Node):
    def start_api_server(self, **options):
        pass


def start_node(head=None):
    params = RayParams(
        node_ip_address="127.0.0.1",
        gcs_address=head and head.gcs_address,
        num_cpus=1,
        num_gpus=0,
        resources={"TPU": 0},  # a TPU that is found is looked up at a metadata address
        object_store_memory=100 * 2**20,
        min_worker_port=0,
        max_worker_port=0,
        node_manager_port=0,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
    )
    return QuietNode(params, head=head is None, shutdown_at_exit=False)


def watch(command):
    seen = {"killed": None, "nodes": set(), "addresses": set()}
    while command.poll() is None:
        training = list(Path(os.environ["TMPDIR"]).glob("*/config.json"))
        working = []
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                seen["addresses"] |= {
                    end.ip for one in process.net_connections() for end in (one.laddr, one.raddr) if end
                }
                if "ray::_sweep_job" in " ".join(process.cmdline()):
                    seen["nodes"].add(process.ppid())  # its raylet
                    working.append(process)
        if not seen["killed"] and 0 < len(working) <= len(training):
            working[0].kill()
            seen["killed"] = working[0].pid
        time.sleep(0.3 if seen["killed"] else 0.1)
    return seen


if __name__ == "__main__":
    try:
        head = start_node()
        start_node(head)
        environment = os.environ | {"PYTHONPATH": sys.argv[1]}
        del environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"], environment["RAY_USAGE_STATS_ENABLED"]  # it sets its own
        command = subprocess.Popen([*sys.argv[2:], "--ray", head.gcs_address], env=environment, stdout=sys.stderr)
        print(json.dumps(watch(command), default=sorted))
    finally:
        # Ray's own shutdown leaves each node's agents running for another minute.
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    sys.exit(command.returncode)

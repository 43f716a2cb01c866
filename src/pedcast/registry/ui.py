"""The MLflow UI on the project's store, on loopback."""

import os
import sys

from mlflow.cli import server

from pedcast.errors import UserError
from pedcast.registry.store import open_store


def serve_ui(port: int) -> None:
    with open_store() as store:
        if store.uri.startswith("http"):
            raise UserError("MLFLOW_TRACKING_URI names a server, which has its own UI: open that address.")
        newest = store.client.search_experiments(max_results=1)[0].experiment_id
    print(f"Runs: http://127.0.0.1:{port}/#/experiments/{newest}/runs?workflowType=machine_learning", file=sys.stderr)
    # Job runners serve only MLflow's GenAI features, and would take most of the memory and start-up time.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    options = ["--backend-store-uri", store.uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    server.main(options, standalone_mode=False)  # it passes Ctrl-C and SIGTERM on to the process that it starts

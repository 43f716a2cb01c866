"""Starting the MLflow UI on the project's store, on loopback, and giving the address of its most useful page."""

import os
import sys

from mlflow.cli import server

from pedcast.errors import UserError
from pedcast.registry.experiments import AVERAGES_VIEW, RUNS_VIEW, dataset_experiment
from pedcast.registry.store import Store, open_store, without_password


def serve_ui(port: int, dataset: str | None = None) -> None:
    """Print the address and serve until interrupted. A team's server has its own UI, so only its address is printed."""
    with open_store() as store:
        title, page = start_page(store, dataset)
    shared = store.uri.startswith("http")
    site = without_password(store.uri).rstrip("/") if shared else f"http://127.0.0.1:{port}"
    print(f"{title}: {site}/{page}", file=sys.stderr)
    if not shared:
        # Job runners serve only MLflow's GenAI features, and would take most of the memory and start-up time.
        os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
        options = ["--backend-store-uri", store.uri, "--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
        server.main(options, standalone_mode=False)  # it passes Ctrl-C and SIGTERM on to the process that it starts


def start_page(store: Store, dataset: str | None) -> tuple[str, str]:
    """The title and address of a dataset's table of averages, or of its runs if it has no test splits.

    By default the dataset is that of the newest run, not counting sweeps.
    """
    runs = [run for run in store.runs(kind="training") if "dataset" in run.data.params]
    datasets = list(dict.fromkeys(run.data.params["dataset"] for run in runs))
    if dataset is None and not datasets:
        return "The experiments", "#/experiments?workflowType=machine_learning"
    if (dataset := dataset or datasets[0]) not in datasets:
        raise UserError(f"No run is on the dataset {dataset!r}. There are runs on: {', '.join(datasets) or 'none'}.")
    experiment = dataset_experiment(store, dataset)
    averages = bool(store.runs([experiment], kind="summary"))
    title, view = ("The models' averages", AVERAGES_VIEW) if averages else ("The runs", RUNS_VIEW)
    page = f"#/experiments/{experiment}/runs?workflowType=machine_learning&viewStateShareKey={view}"
    return f"{title} in the experiment {dataset}", page

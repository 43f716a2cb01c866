"""Setting up a dataset's MLflow experiment: its description, and the saved views that `pedcast ui` opens."""

import json
from dataclasses import fields

from pedcast.protocol import Protocol
from pedcast.registry.descriptions import describe_experiment
from pedcast.registry.metric_names import ERRORS
from pedcast.registry.store import Store

VIEW_TAG = "mlflow.sharedViewState."  # followed by the key that the UI takes in its address
AVERAGES_VIEW, RUNS_VIEW = "pedcast-averages", "pedcast-runs"
PROTOCOL = tuple(f"protocol.{field.name}" for field in fields(Protocol))


def _view(search: str, order: str, ascending: bool, metrics: tuple[str, ...], params: tuple[str, ...]) -> str:
    columns = [*(f"metrics.`{name}`" for name in metrics), *(f"params.`{name}`" for name in params)]
    columns.append("tags.`dvc_experiment`")
    view = {"searchFilter": search, "orderByKey": order, "orderByAsc": ascending}
    return json.dumps(view | {"selectedColumns": columns, "columnOrder": columns})


TAGS = {
    "mlflow.experimentKind": "custom_model_development",  # without it, the UI opens on its pages for language models
    VIEW_TAG + AVERAGES_VIEW: _view(
        "params.split = 'average'", "metrics.`min_ade`", True, (*ERRORS, "coverage_90"), ("splits", *PROTOCOL)
    ),
    VIEW_TAG + RUNS_VIEW: _view(
        "", "attributes.start_time", False, ("start_val_min_ade", *(f"val_{name}" for name in ERRORS)), ()
    ),
}


def dataset_experiment(store: Store, dataset: str, sweeps: bool = False) -> str:
    """The id of the experiment for a dataset's runs. Its sweeps have their own, since hundreds would bury the rest."""
    experiment = store.client.get_experiment(store.experiment(dataset + " sweeps" * sweeps))
    describe_experiment(store, experiment, dataset, sweeps)
    for key, value in TAGS.items():
        if key not in experiment.tags:
            store.client.set_experiment_tag(experiment.experiment_id, key, value)
    return experiment.experiment_id

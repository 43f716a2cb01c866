"""Logging the monitor's periods to MLflow: a run for each site and model, with a step for each period."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mlflow.entities import Metric
from mlflow.exceptions import MlflowException

from pedcast.registry.store import Store, is_missing

EXPERIMENT = "monitoring"
BATCH = 1000  # metrics, which is MLflow's limit for one call
NOTE = "mlflow.note.content"
DESCRIPTION = (
    "Live sites, from `pedcast serve` and `pedcast monitor`. A step is a period with anyone in view. `ade` and `fde` "
    "are the best path's errors in metres, and `gain` is the share of a straight line's error that it saves. "
    "`coverage_90` should be near 0.9. `frame_rate`, `noise` (m) and `speed` (m/s) describe the tracks. `alarm` is 1 "
    "while there is one, and a run's tag `last_alarm` gives its likely cause."
)


@dataclass(frozen=True)
class MonitorRun:
    run_id: str
    steps: int  # logged so far


def log_periods(
    store: Store, site: str, model: str, periods: Sequence[Mapping[str, Any]], run: MonitorRun | None = None
) -> MonitorRun:
    """Add periods to a run, or to a new one if there is none or it has been deleted."""
    if run is None or not _is_active(store, run.run_id):
        run = MonitorRun(_new_run(store, site, model), 0)
    metrics = [
        Metric(name, float(value), int(1000 * period.get("ended_at", time.time())), step)
        for step, period in enumerate(periods, run.steps)
        for name, value in {**period, "alarm": bool(period["alarm"])}.items()
        if name not in ("file", "start", "ended_at")
    ]
    for first in range(0, len(metrics), BATCH):
        store.client.log_batch(run.run_id, metrics[first : first + BATCH])
    if causes := [period["alarm"] for period in periods if period["alarm"]]:
        store.client.set_tag(run.run_id, "last_alarm", causes[-1])
    store.client.set_terminated(run.run_id)  # each time, so that a server that is killed leaves no run open
    return MonitorRun(run.run_id, run.steps + len(periods))


def _new_run(store: Store, site: str, model: str) -> str:
    experiment = store.experiment(EXPERIMENT)
    if NOTE not in store.client.get_experiment(experiment).tags:
        store.client.set_experiment_tag(experiment, NOTE, DESCRIPTION)
        store.client.set_experiment_tag(experiment, "mlflow.experimentKind", "custom_model_development")
    tags = {"site": site, "model": model, "mlflow.source.name": "pedcast"}
    return store.client.create_run(experiment, tags=tags, run_name=site).info.run_id


def _is_active(store: Store, run_id: str) -> bool:
    try:
        return store.client.get_run(run_id).info.lifecycle_stage == "active"
    except MlflowException as error:
        if is_missing(error):
            return False
        raise

"""The tables that `pedcast runs`, `models list` and `models show` print."""

import time
from collections import defaultdict
from contextlib import suppress
from typing import Any

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from pedcast.registry.metric_names import ERRORS, validation_scores
from pedcast.registry.promotion_history import CHAMPION, champion_of, events, unreadable_tags
from pedcast.registry.store import Store, is_missing
from pedcast.registry.versions import VALIDATION_TAG, pedcast_models, registered_model, versions

VERSION_SCORES = ("val_min_ade", "val_min_fde", "val_ade")
# These differ from split to split by design, so they are compared only within one.
PER_SPLIT = ("data.", "parent", "splits")


def list_runs(store: Store, dataset: str | None, model: str | None, split: str | None) -> list[dict[str, Any]]:
    """The training runs and averages, newest first. A filter that is None passes everything."""
    wanted = {"dataset": dataset, "model": model, "split": split}
    runs = [
        run
        for run in store.runs()
        if all(key in run.data.params and value in (None, run.data.params[key]) for key, value in wanted.items())
    ]
    return [
        {"run": run.info.run_id, "name": run.info.run_name, "dataset": run.data.params["dataset"]}
        | {"status": run.info.status, "started": _local_time(run.info.start_time)}
        | {metric: run.data.metrics.get(metric) for metric in ERRORS}
        | {"val_min_ade": validation_scores(run.data.metrics).get("val_min_ade")}
        | {"dvc_experiment": run.data.tags.get("dvc_experiment"), "parameters": differing}
        for run, differing in zip(runs, _differing_parameters(runs), strict=True)
    ]


def list_models(store: Store) -> list[dict[str, Any]]:
    rows = []
    for name in pedcast_models(store):
        known, best = versions(store, name), champion_of(registered_model(store, name))
        about = _version_row(store, known[best]) if best in known else {}
        row = {"name": name, "versions": len(known), CHAMPION: about.get("version")}
        rows.append(row | {key: about.get(key) for key in ("model", "val_min_ade", "val_min_fde")})
    return rows


def show_model(store: Store, name: str) -> dict[str, Any]:
    model = registered_model(store, name)
    best = champion_of(model)
    rows = [_version_row(store, one) | {CHAMPION: number == best} for number, one in versions(store, name).items()]
    history = {"history": events(model), "unreadable_tags": unreadable_tags(model)}
    return {"name": name, CHAMPION: best and int(best), "versions": rows} | history


def _differing_parameters(runs: list[Run]) -> list[dict[str, str]]:
    """For each run, its parameters that have another value in some run of the same model and dataset."""

    def peers(params: dict[str, str], key: str) -> tuple[str, ...]:
        return key, params["dataset"], params["model"], params["split"] if key.startswith(PER_SPLIT) else ""

    values = defaultdict(set)
    for run in runs:
        for key, value in run.data.params.items():
            if key not in ("split", "format_version", "data.validation"):
                values[peers(run.data.params, key)].add(value)
    every = (run.data.params for run in runs)
    return [{key: params[key] for key in sorted(params) if len(values[peers(params, key)]) > 1} for params in every]


def _version_row(store: Store, version: ModelVersion) -> dict[str, Any]:
    scores = _version_scores(store, version)
    return (
        {"version": int(version.version), "model": version.tags.get("model")}
        | {name: scores.get(name) for name in VERSION_SCORES}
        | {VALIDATION_TAG: version.tags.get(VALIDATION_TAG), "created": _local_time(version.creation_timestamp)}
    )


def _version_scores(store: Store, version: ModelVersion) -> dict[str, float]:
    """The scores of the version's run; or, if that has been deleted for good, the copies in the version's tags."""
    try:
        if version.run_id and (scores := validation_scores(store.client.get_run(version.run_id).data.metrics)):
            return scores
    except MlflowException as error:
        if not is_missing(error):
            raise
    copies = {}
    for name in VERSION_SCORES:
        with suppress(KeyError, ValueError):  # the tag was deleted or edited
            copies[name] = float(version.tags[name])
    return copies


def _local_time(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(milliseconds / 1000))

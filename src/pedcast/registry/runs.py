"""Runs. The files on disk are the truth: `log_folder` adds whatever the store lacks of a model's folder."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from mlflow.entities import Metric, Param, Run, RunTag

from pedcast.models.folder import CONFIG, HISTORY, SCORES, WEIGHTS, fingerprint, read_config
from pedcast.registry.integrity import check_complete
from pedcast.registry.run_locks import this_writer
from pedcast.registry.store import Store, every_page
from pedcast.utils.files import SCRATCH, read_json, short_hash

PREFIXES = {"test": "", "validation": "val_", "start": "start_val_"}
STEP_ERROR = "error_step_"
SHOWN = ("min_ade", "min_fde", "ade", "fde", "val_min_ade")


@dataclass(frozen=True)
class SweepRun:
    key: str
    study: str
    name: str


def log_folder(store: Store, folder: Path, scores: Path | None = None, sweep: SweepRun | None = None) -> str:
    """Log a model's folder, finished or still training, and its folder of scores. Returns the run's id."""
    config, history, finished = read_config(folder), read_json(folder / HISTORY), fingerprint(folder)
    parts = read_json(scores / SCORES) if scores else {}
    if finished:
        check_complete(folder, WEIGHTS)
    if sweep:  # it never shares a run with the pipeline, whose runs are registered, even if the weights are the same
        history["job"], finished = sweep.key, short_hash([sweep.key, finished])
    experiment = store.experiment(config["dataset"] + " sweeps" * bool(sweep))  # hundreds would bury the pipeline's
    logged = store.runs([experiment], fingerprint=finished) if finished else []
    opened = [run for run in store.runs([experiment], job=history["job"]) if "pedcast.fingerprint" not in run.data.tags]
    if logged and opened:  # training again gave the very same weights
        store.client.delete_run(opened[0].info.run_id)
    run = logged[0] if logged else _open_run(store, opened, experiment, config, history, sweep=sweep)
    tags, run_id = run.data.tags, run.info.run_id

    # MLflow drops a point that it already has, time and all, so these times make it harmless to log a curve again.
    times = list(accumulate((int(1000 * e["seconds"]) for e in history["epochs"]), initial=run.info.start_time))
    if new := list(zip(history["epochs"], times[1:], strict=True))[int(tags.get("pedcast.epochs", 0)) :]:
        curves = [Metric(f"curve/{k}", x, at, int(e["epoch"])) for e, at in new for k, x in e.items() if k != "epoch"]
        store.client.log_batch(run_id, curves)
        _log(store, run_id, [], epochs=str(len(history["epochs"])))
    if finished and not logged:
        _log(store, run_id, [("training_seconds", sum(epoch["seconds"] for epoch in history["epochs"]), 0)])
        for file in (CONFIG, HISTORY):
            store.client.log_artifact(run_id, str(folder / file))
        store.client.set_terminated(run_id)
        _log(store, run_id, [], fingerprint=finished)
    if scores and tags.get("pedcast.scores") != short_hash(parts):
        for path in scores.iterdir():
            if path.is_file() and not path.name.startswith(SCRATCH):
                store.client.log_artifact(run_id, str(path))
        points = [
            point
            for part, prefix in PREFIXES.items()
            for row, values in parts.get(part, {}).items()
            for point in _points(values, prefix + "site_" * row.endswith("+site"))
        ]
        _log(store, run_id, points, scores=short_hash(parts))
    return run_id


def log_summary(store: Store, row: str, average: Mapping[str, float], folders: list[Path], figures: list[Path]) -> None:
    """One run for a leaderboard row, with its average over the splits, so that models compare in one table."""
    config, members = read_config(folders[0]), short_hash([row, *map(fingerprint, folders)])
    experiment = store.experiment(config["dataset"])
    config = {name: value for name, value in config.items() if name != "data"} | {"model": row, "split": "average"}
    found = store.runs([experiment], summary=members)
    if not found or found[0].data.tags.get("pedcast.scores") != short_hash(average):
        run = _open_run(store, found, experiment, config, read_json(folders[0] / HISTORY), members)
        for figure in figures:
            store.client.log_artifact(run.info.run_id, str(figure))
        store.client.set_terminated(run.info.run_id)
        _log(store, run.info.run_id, _points(average, ""), scores=short_hash(average))


def list_runs(store: Store, dataset: str | None, model: str | None, split: str | None) -> list[dict[str, Any]]:
    """The runs that pedcast has logged, newest first. A filter that is None passes everything."""
    experiments = [e.experiment_id for e in every_page(store.client.search_experiments)]
    return [
        {"run": run.info.run_id, "name": run.info.run_name, "dataset": run.data.params["dataset"]}
        | {"status": run.info.status, "started": moment(run.info.start_time)}
        | {metric: run.data.metrics.get(metric) for metric in SHOWN}
        for run in store.runs(experiments)
        if "pedcast.kind" in run.data.tags and "dataset" in run.data.params
        if dataset in (None, run.data.params["dataset"])
        if model in (None, run.data.params["model"]) and split in (None, run.data.params["split"])
    ]


def moment(milliseconds: int) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(milliseconds / 1000))


def _open_run(
    store: Store,
    found: list[Run],
    experiment: str,
    config: dict,
    history: dict,
    summary: str | None = None,
    sweep: SweepRun | None = None,
) -> Run:
    """A run that this process answers for: the first of those `found`, however it was left, or a new one."""
    tags = {"pedcast.kind": "summary" if summary else "training", "pedcast.device": history["device"]}
    tags |= {"pedcast.writer": (writer := this_writer(store.writers))}
    tags |= {"pedcast.summary": summary} if summary else {"pedcast.job": history["job"]}
    tags |= {"mlflow.source.git.commit": history["commit"]} if history["commit"] else {}
    name = f"{config['model']} {'fine-tuned' if config['parent'] else config['split']}"
    if sweep:
        name, tags = sweep.name, tags | {"pedcast.kind": "sweep", "pedcast.study": sweep.study}
    run = found[0] if found else store.client.create_run(experiment, tags=tags, run_name=name)
    if run.data.tags.get("pedcast.writer") != writer:
        _log(store, run.info.run_id, [], writer=writer)
    if run.info.status != "RUNNING":
        store.client.update_run(run.info.run_id, "RUNNING")
    if not run.data.params:
        store.client.log_batch(run.info.run_id, params=[Param(key, str(value)) for key, value in _flat(config).items()])
    return run


def _points(scores: Mapping[str, float], prefix: str) -> list[tuple[str, float, int]]:
    """Scores as (name, value, step). The errors by horizon become one curve."""
    return [
        (f"{prefix}error_by_step", value, int(name[-2:])) if name.startswith(STEP_ERROR) else (prefix + name, value, 0)
        for name, value in scores.items()
    ]


def _log(store: Store, run_id: str, points: list[tuple[str, float, int]], **done: str) -> None:
    """Log the points, then the tags that say so: a process killed in between logs them again."""
    now = int(time.time() * 1000)
    if points:
        store.client.log_batch(run_id, [Metric(name, value, now, step) for name, value, step in points])
    if done:
        store.client.log_batch(run_id, tags=[RunTag(f"pedcast.{name}", value) for name, value in done.items()])


def _flat(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in config.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat

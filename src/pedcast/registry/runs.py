"""Logging runs. The files on disk are the truth: `log_folder` adds whatever the store lacks of a model's folder."""

import json
import os
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param, Run, RunTag

from pedcast.models.folder import CONFIG, HISTORY, LATENCY, SCORES, WEIGHTS, fingerprint, protocol_of, read_config
from pedcast.registry.descriptions import describe_average, describe_run
from pedcast.registry.experiments import dataset_experiment
from pedcast.registry.integrity import check_complete
from pedcast.registry.metric_names import PREFIXES, VERBOSE, Point, metric_points
from pedcast.registry.run_locks import this_writer
from pedcast.registry.store import Store
from pedcast.utils.files import SCRATCH, read_json, short_hash


@dataclass(frozen=True)
class SweepRun:
    key: str
    study: str
    name: str


def dvc_experiment() -> str | None:
    """The name of the experiment, in a stage that `dvc exp run` started."""
    return os.environ.get("DVC_EXP_NAME")


def log_folder(store: Store, folder: Path, scores: Path | None = None, sweep: SweepRun | None = None) -> str:
    """Log a model's folder, finished or still training, and its folder of scores. Returns the run's id."""
    config, history, finished = read_config(folder), read_json(folder / HISTORY), fingerprint(folder)
    parts, job = read_json(scores / SCORES) if scores else {}, history["job"]
    if finished:
        check_complete(folder, WEIGHTS)
    name, tags = f"{config['model']} {'fine-tuned' if config['parent'] else config['split']}", {"kind": "training"}
    if sweep:  # it never shares a run with the pipeline, whose runs are registered, even if the weights are the same
        job, finished = sweep.key, short_hash([sweep.key, finished])
        name, tags = sweep.name, {"kind": "sweep", "study": sweep.study}
    experiment = dataset_experiment(store, config["dataset"], sweeps=bool(sweep))
    logged = store.runs([experiment], fingerprint=finished) if finished else []
    opened = [run for run in store.runs([experiment], job=job) if "pedcast.fingerprint" not in run.data.tags]
    if logged and opened:  # training again gave the very same weights
        store.client.delete_run(opened[0].info.run_id)
    run = logged[0] if logged else _open_run(store, opened, experiment, name, config, history, tags | {"job": job})
    run_id, epochs, metrics = run.info.run_id, history["epochs"], dict(run.data.metrics)

    _log_curves(store, run, epochs)
    kept = _tag_kept_epoch(store, run, config, epochs) if finished else None
    if finished and not logged:
        _log(store, run_id, [("training_seconds", sum(epoch["seconds"] for epoch in epochs), 0)])
        for file in (CONFIG, HISTORY):
            store.client.log_artifact(run_id, str(folder / file))
        store.client.set_terminated(run_id)
        _log(store, run_id, [], fingerprint=finished)
    if scores:
        scored = _score_points(parts, scores)
        metrics |= {key: value for key, value, _ in scored}
        if run.data.tags.get("pedcast.scores") != short_hash(parts):
            for path in scores.iterdir():
                if path.is_file() and not path.name.startswith(SCRATCH):
                    store.client.log_artifact(run_id, str(path))
            _log(store, run_id, scored, scores=short_hash(parts))
    describe_run(store, run, config, metrics, epochs, kept)
    return run_id


def log_average(store: Store, row: str, average: Mapping[str, float], folders: list[Path], figures: list[Path]) -> None:
    """Log a leaderboard row's average over the splits as a run of its own, so that models compare in one table."""
    configs, members = [read_config(folder) for folder in folders], short_hash([row, *map(fingerprint, folders)])
    splits = [config["split"] for config in configs]
    config = {name: value for name, value in configs[0].items() if name != "data"}
    config |= {"model": row, "split": "average", "splits": ", ".join(splits)}
    experiment = dataset_experiment(store, config["dataset"])
    found = store.runs([experiment], summary=members)
    if found and found[0].data.tags.get("pedcast.scores") == short_hash(average):
        run = found[0]
    else:
        history, tags = read_json(folders[0] / HISTORY), {"kind": "summary", "summary": members}
        run = _open_run(store, found, experiment, f"{row} average", config, history, tags)
        for figure in figures:
            store.client.log_artifact(run.info.run_id, str(figure))
        store.client.set_terminated(run.info.run_id)
        _log(store, run.info.run_id, metric_points(average), scores=short_hash(average))
    describe_average(store, run, config, average, splits)


def _open_run(
    store: Store, found: list[Run], experiment: str, name: str, config: dict, history: dict, own_tags: dict[str, str]
) -> Run:
    """The first of the runs `found`, or else a new one, marked as running in this process."""
    writer = this_writer(store.writers)
    tags = {
        f"pedcast.{key}": value for key, value in (own_tags | {"device": history["device"], "writer": writer}).items()
    }
    origin = {"mlflow.source.git.commit": history["commit"], "dvc_experiment": dvc_experiment()}
    tags |= {"mlflow.source.name": "pedcast", "mlflow.source.type": "LOCAL"}
    tags |= {key: value for key, value in origin.items() if value}
    run = found[0] if found else store.client.create_run(experiment, tags=tags, run_name=name)
    if run.data.tags.get("pedcast.writer") != writer:
        _log(store, run.info.run_id, [], writer=writer)
    if run.info.status != "RUNNING":
        store.client.update_run(run.info.run_id, "RUNNING")
    if not run.data.params:
        if datasets := _datasets(config):
            store.client.log_inputs(run.info.run_id, datasets)
        params = _flat(config | {"protocol": asdict(protocol_of(config))})
        store.client.log_batch(run.info.run_id, params=[Param(key, str(value)) for key, value in params.items()])
    return run


def _datasets(config: Mapping[str, Any]) -> list[DatasetInput]:
    """The training and the validation data, for the UI's Dataset column."""
    source = json.dumps({"uri": config["dataset"]})
    return [
        DatasetInput(Dataset(config["dataset"], digest, "local", source), [InputTag("mlflow.data.context", part)])
        for part, digest in config.get("data", {}).items()
    ]


def _log_curves(store: Store, run: Run, epochs: list[dict[str, float]]) -> None:
    # MLflow drops a point that it already has, time and all, so these times make it harmless to log a curve again.
    times = list(accumulate((int(1000 * epoch["seconds"]) for epoch in epochs), initial=run.info.start_time))
    done = run.data.tags.get("pedcast.epochs", "")
    if new := list(zip(epochs, times[1:], strict=True))[int(done) if done.isdecimal() else 0 :]:
        curves = [Metric(f"curve/{k}", x, at, int(e["epoch"])) for e, at in new for k, x in e.items() if k != "epoch"]
        store.client.log_batch(run.info.run_id, curves)
        _log(store, run.info.run_id, [], epochs=str(len(epochs)))


def _tag_kept_epoch(store: Store, run: Run, config: Mapping[str, Any], epochs: list[dict[str, float]]) -> int | None:
    """Tag a finished run with the epoch whose weights its model has, and return that. Some models have no epochs."""
    if not epochs:
        return None
    if (tagged := run.data.tags.get("kept_epoch", "")).isdecimal():
        return int(tagged)
    from pedcast.training.schedule import best_epoch  # it imports torch, which an idle `register` does not need

    store.client.set_tag(run.info.run_id, "kept_epoch", kept := int(best_epoch(epochs, config["training"]["keep"])))
    return kept


def _score_points(parts: Mapping[str, Any], folder: Path) -> list[Point]:
    rows = [(values, part, row) for part in PREFIXES for row, values in parts.get(part, {}).items()]
    if (folder / LATENCY).is_file():
        rows += [({"latency_ms": value}, "test", row) for row, value in read_json(folder / LATENCY).items()]
    return [point for values, part, row in rows for point in metric_points(values, part, site=row.endswith("+site"))]


def _log(store: Store, run_id: str, new: list[Point], **done: str) -> None:
    """Log the points, then the tags that say so: a process killed in between logs them again."""
    now = int(time.time() * 1000)
    if new:
        new = sorted(new, key=lambda point: point[0].startswith(VERBOSE))  # a run's page lists them as they came
        store.client.log_batch(run_id, [Metric(name, value, now, step) for name, value, step in new])
    if done:
        store.client.log_batch(run_id, tags=[RunTag(f"pedcast.{name}", value) for name, value in done.items()])


def _flat(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in config.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat

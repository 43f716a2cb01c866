"""The Markdown descriptions that the MLflow UI shows on experiments, runs, registered models and versions.

Each ends with the line FOOTER. What a person writes below that line, or in place of it all, is kept.
"""

import html
import re
from collections.abc import Mapping
from typing import Any

from mlflow.entities import Experiment, Run
from mlflow.entities.model_registry import ModelVersion

from pedcast.models.folder import protocol_of
from pedcast.registry.metric_names import ERRORS, validation_scores
from pedcast.registry.promotion_history import CHAMPION, champion_of, events, promotion_of
from pedcast.registry.store import Store

NOTE = "mlflow.note.content"  # the tag that holds an experiment's or a run's description
FOOTER = "*pedcast keeps the text above up to date. Write your own notes below.*"
MAX_LENGTH = 5000  # characters in MLflow's column
LOSS_RISE = 5.0  # a rise in the validation loss that calls for an explanation
SITE = "also sees the site's earlier tracks, so it is not comparable with the others or with published figures"
METRICS = f"""\
Errors are in metres, and a `+site` row is not comparable with the others.

- `min_ade` and `min_fde` are the mean and the final error of the best of several paths; `ade` and `fde` are those of \
the single forecast. Lower is better.
- A `+site` run or a `site_` metric {SITE}.
- With no prefix, a metric is on the test recordings. `val_` is on the end of the training recordings, over all windows.
- `coverage_90` is how often the truth lies in the 90% region, so it should be near 0.9.
- `collision_rate` is the share of people whose forecast collides with another's.
- `curve/` is logged at each epoch, and `verbose/` holds every other score.
- Compare only runs that have the same `protocol` parameters and the same splits."""

Epochs = list[dict[str, float]]  # as in a model's history.json


def describe_experiment(store: Store, experiment: Experiment, dataset: str, sweeps: bool) -> None:
    holds = "Sweeps" if sweeps else "Forecasting models"
    text = f"{holds} on {_escaped(dataset)}. {METRICS}"
    if changed := _updated(experiment.tags.get(NOTE), text):
        store.client.set_experiment_tag(experiment.experiment_id, NOTE, changed)


def describe_run(
    store: Store, run: Run, config: Mapping[str, Any], metrics: Mapping[str, float], epochs: Epochs, kept: int | None
) -> None:
    """Write a run's description. `kept` is the epoch whose weights the model has, once it has finished training."""
    text = _model_sentence(config, run.data.tags)
    text += f" The weights of epoch {kept} of {len(epochs)} were kept." if kept else ""
    _set_run_note(store, run, f"{text}\n\n{_scores(config, metrics)}{_loss_remark(epochs) if kept else ''}")


def describe_average(
    store: Store, run: Run, config: Mapping[str, Any], metrics: Mapping[str, float], splits: list[str]
) -> None:
    text = f"The mean test scores of {_escaped(config['model'])} over the splits {_escaped(', '.join(splits))}."
    text += f" This row {SITE}." if config["model"].endswith("+site") else ""
    _set_run_note(store, run, f"{text} The protocol is {protocol_of(dict(config))}.\n\n{_scores(config, metrics)}")


def describe_version(
    store: Store, version: ModelVersion, config: Mapping[str, Any], metrics: Mapping[str, float]
) -> None:
    validation = validation_scores(metrics)
    # The table of versions shows only the first few words.
    lead = f"{_escaped(config['model'])}, val_min_ade {validation['val_min_ade']:.3f} m. " if validation else ""
    text = f"{lead}{_model_sentence(config, {})}\n\n{_scores(config, metrics)}\n\n"
    text += "Its files are kept in its source run: deleting that run and running `mlflow gc` removes them."
    if changed := _updated(version.description, text):
        store.client.update_model_version(version.name, version.version, changed)


def describe_model(store: Store, name: str) -> None:
    """Say what a registered model is, and why its champion is the champion."""
    model = store.client.get_registered_model(name)
    champion, history = champion_of(model), events(model)
    if champion is None:
        why = "There is no champion yet."
    elif history and str(history[-1]["version"]) == champion:
        last, first = history[-1], promotion_of(model, champion)
        why = f"Version {champion} became the champion on {_event_sentence(last)}"
        why += f" It was chosen on {_event_sentence(first)}" if first and first != last else ""
    else:
        why = f"Version {champion} was given the champion alias by hand, without passing the gate."
    text = (
        f"{why}\n\nEach version is a pedestrian forecasting model, trained on one dataset and split. Load the champion "
        f"as {_escaped(f'models:/{name}@{CHAMPION}')}. Change it with `pedcast models promote`, which requires a clear "
        "gain on validation data, or with `pedcast models rollback`. `pedcast models show` lists every change."
    )
    if changed := _updated(model.description, text):
        store.client.update_registered_model(name, changed)


def _model_sentence(config: Mapping[str, Any], tags: Mapping[str, str]) -> str:
    how = "fine-tuned" if config["parent"] else "trained"
    model, dataset, split = (_escaped(config[key]) for key in ("model", "dataset", "split"))
    text = f"{model} was {how} on the dataset {dataset}, split {split}"
    text += f", for {protocol_of(dict(config))}."
    if commit := tags.get("mlflow.source.git.commit"):
        text += f" The commit was {_escaped(commit[:8])}."
    if experiment := tags.get("dvc_experiment"):
        text += f" It belongs to the DVC experiment {_escaped(experiment)}."
    return text


def _scores(config: Mapping[str, Any], metrics: Mapping[str, float]) -> str:
    """The headline errors, as a list with one sentence for each part of the data."""
    metrics, paths = {**metrics, **validation_scores(metrics)}, protocol_of(dict(config)).paths
    parts = {
        "": "Test",
        "val_": "Validation, all windows",
        "start_val_": "The starting model on the same windows",
        "site_": "Test with site memory, which is not comparable with published figures",
    }
    lines = []
    for prefix, title in parts.items():
        if all(prefix + name in metrics for name in ERRORS):
            min_ade, min_fde, ade, fde = (f"{metrics.get(prefix + name):.3f}" for name in ERRORS)
            best = f"the best of {paths} paths has an ADE / FDE of **{min_ade} / {min_fde}** m"
            lines.append(f"- {title}: {best}, and the single forecast {ade} / {fde} m.")
    return "\n".join(lines) or "It has no scores yet."


def _loss_remark(epochs: Epochs) -> str:
    """Why a validation loss can soar while the error falls, for a run where it does."""
    validated = [epoch for epoch in epochs if "val_loss" in epoch]
    first, worst = validated[0], max(validated, key=lambda epoch: epoch["val_loss"])
    if worst["val_loss"] < first["val_loss"] + LOSS_RISE or worst["val_min_ade"] > first["val_min_ade"]:
        return ""
    return (
        f"\n\n`curve/val_loss` rises to {worst['val_loss']:,.0f} while the error falls. A likelihood has no bound on a "
        "confident miss, so a few tracks can make the mean: typically someone who stood still, was given a tiny "
        "spread, and then walked off. Judge the training by `curve/val_min_ade`."
    )


def _event_sentence(event: Mapping[str, Any]) -> str:
    note = f" The note was: {_escaped(str(event['note'])[:500])}" if event.get("note") else ""
    who = f"{_escaped(event['time'][:10])}, by {_escaped(event['user'])} ({_escaped(event['action'])})"
    return f"{who}: {_escaped(event['reason'][:700].rstrip('.'))}.{note}"


def _set_run_note(store: Store, run: Run, text: str) -> None:
    if changed := _updated(run.data.tags.get(NOTE), text):
        store.client.set_tag(run.info.run_id, NOTE, changed)


def _updated(current: str | None, text: str) -> str | None:
    """The description with pedcast's part replaced by `text`; None if that changes nothing, or would not fit."""
    own_notes = (current or "").split(FOOTER, 1)[-1].strip()
    new = f"{text}\n\n{FOOTER}\n\n{own_notes}".strip()
    return new if new != current and len(new) <= MAX_LENGTH else None


def _escaped(value: str) -> str:
    """A user's words, escaped so that Markdown shows them as they are."""
    return re.sub(r"([\\`*\[\]]|\b_|_\b)", r"\\\1", html.escape(" ".join(value.split()), quote=False))

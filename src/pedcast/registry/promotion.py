"""Choosing champions. Both models are loaded and scored afresh on one set of validation windows."""

import getpass
import json
import math
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from pedcast.errors import UserError
from pedcast.evaluation.metrics import average, measure
from pedcast.models.folder import SAMPLE_HASHES, VALIDATION
from pedcast.models.saved import SavedModel, load_model
from pedcast.registry.store import Store
from pedcast.registry.versions import (
    CHAMPION,
    CLAIM,
    EVENT,
    champion,
    champion_of,
    events,
    fetch_model,
    fetch_validation,
    find_version,
    recorded,
    unrecorded,
    versions,
)
from pedcast.scenes.storage import data_hash, load_tensors, load_windows
from pedcast.scenes.windows import Windows

CONTEST = 1.0  # seconds that a claim on a shared store stands open to a later one


@dataclass(frozen=True)
class ValidationSet:
    """One version's validation data."""

    windows: Windows
    sample_hashes: np.ndarray
    hash: str

    def score(self, saved: SavedModel, metric: str) -> float:
        return average(measure(saved.model, self.windows))[metric]


def promote(store: Store, name: str, which: str, metric: str, force: bool = False, note: str = "") -> dict[str, Any]:
    """Make a version the champion if it beats the present one on its own validation data. Returns the record."""
    version, holder = find_version(store, name, which), champion(store, name)
    if str(version.version) == holder:
        raise UserError(f"Version {holder} is already the champion of {name}.")
    candidate = _load(store, version)
    record: dict[str, Any] = {"reason": "there was no champion"}
    if holder:
        try:
            exam, rival = _validation_set(store, version), _load(store, find_version(store, name, holder))
            ours, theirs = exam.score(candidate, metric), exam.score(rival, metric)
            result = f"{metric} {ours:.4f} against the champion's {theirs:.4f} on validation data {exam.hash}"
            record = {"reason": result, "metric": metric, "score": ours, "replaced_score": theirs, "data": exam.hash}
            for who, saved in (("candidate", candidate), ("champion", rival)):
                if seen := saved.has_seen(exam.sample_hashes):
                    raise UserError(f"The {who} trained on {seen:,} of the validation samples, which spoils {result}.")
            if not ours < theirs:
                raise UserError(f"Version {version.version} is no better: {result}.")
        except UserError as objection:
            if not force:
                raise UserError(f"{objection} Nothing was changed; --force promotes it all the same.") from None
            record["reason"] = f"forced. {objection}"
    return _set_champion(store, version, holder, "promote", record | {"note": note})


def rollback(store: Store, name: str, note: str = "") -> dict[str, Any]:
    """Undo the latest promotion that still stands. Each further rollback goes one further back."""
    holder = str(find_version(store, name, CHAMPION).version)
    standing: list[dict[str, Any]] = []
    for event in events(store, name):
        standing = standing[:-1] if event["action"] == "rollback" else [*standing, event]
    # An alias that was moved in the MLflow UI left no record, so the last recorded champion is the one before it.
    earlier = [str(number) for event in standing for number in (event["replaced"], event["version"]) if number]
    while earlier and earlier[-1] == holder:
        earlier.pop()
    if not earlier:
        raise UserError(f"{name} has no earlier champion to go back to.")
    version = find_version(store, name, earlier[-1])
    _load(store, version)
    return _set_champion(store, version, holder, "rollback", {"reason": "it was the champion before", "note": note})


def set_first_champion(store: Store, name: str, metric: str) -> dict[str, Any] | None:
    """Give a model with no champion the best of its versions, on the newest one's validation data."""
    known = versions(store, name)
    exam, scores = _validation_set(store, known[max(known, key=int)]), {}
    for number, version in known.items():
        try:
            saved = _load(store, version)
        except UserError as error:
            if not isinstance(error.__cause__, UserError):  # a full disk or a lost server says nothing of the version
                raise
            print(error, file=sys.stderr)
            continue
        if not saved.has_seen(exam.sample_hashes) and math.isfinite(score := exam.score(saved, metric)):
            scores[number] = score
    if not scores:
        return None
    best = min(scores, key=scores.__getitem__)
    reason = f"the lowest {metric} of {len(scores)} versions, {scores[best]:.4f} on validation data {exam.hash}"
    record = {"reason": reason, "metric": metric, "score": scores[best], "data": exam.hash}
    return _set_champion(store, known[best], None, "register", record)


def _set_champion(
    store: Store, version: ModelVersion, holder: str | None, action: str, why: dict[str, Any]
) -> dict[str, Any]:
    """Move the alias and record it. MLflow has no transactions, so a claim comes first and stands in for the record."""
    name, now = version.name, datetime.now(UTC).isoformat(timespec="seconds")
    event = {"time": now, "user": getpass.getuser(), "action": action, "version": int(version.version)}
    event |= {"replaced": holder and int(holder)} | {key: value for key, value in why.items() if value != ""}
    if len(json.dumps(event)) > 4000:
        raise UserError("The note is too long to keep. Shorten it to a few sentences.")
    number = _claim(store, name, holder, event)
    store.client.set_registered_model_alias(name, CHAMPION, version.version)
    # Counted afresh, so that a process that stalled here overwrites no record of another machine's.
    if event not in (known := recorded(store.client.get_registered_model(name)))[number - 1 :]:
        _record(store, name, len(known) + 1, event)
    return event


def _claim(store: Store, name: str, holder: str | None, event: dict[str, Any]) -> int:
    """Announce a change of champion, and give its number if nobody else makes one meanwhile."""
    model = store.client.get_registered_model(name)
    if champion_of(model) == holder:
        number = len(recorded(model)) + 1
        for earlier in unrecorded(model):
            _record(store, name, number, earlier)
            number += 1
        store.client.set_registered_model_tag(name, CLAIM, claim := json.dumps([number, event]))
        if store.artifacts is None:  # no lock reaches other machines, so of two claims at once the later wins
            time.sleep(CONTEST)
        model = store.client.get_registered_model(name)
        if (model.tags[CLAIM], champion_of(model), len(recorded(model)) + 1) == (claim, holder, number):
            return number
    raise UserError(f"Someone else changed the champion of {name} meanwhile. Try again.")


def _record(store: Store, name: str, number: int, event: dict[str, Any]) -> None:
    store.client.set_registered_model_tag(name, f"{EVENT}{number:05}", json.dumps(event))


@contextmanager
def _reading(version: ModelVersion, failure: str) -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
    except (UserError, MlflowException, OSError) as error:
        raise UserError(f"Version {version.version} of {version.name} {failure}: {error}") from error


def _load(store: Store, version: ModelVersion) -> SavedModel:
    with _reading(version, "does not load") as scratch:
        return load_model(fetch_model(store, version, scratch))


def _validation_set(store: Store, version: ModelVersion) -> ValidationSet:
    with _reading(version, "has no validation data to compare on") as scratch:
        folder = fetch_validation(store, version, scratch)
        windows = load_windows(folder / VALIDATION)
        return ValidationSet(windows, load_tensors(folder / SAMPLE_HASHES)[0]["validation"].numpy(), data_hash(windows))

"""Changing a registered model's champion: promotion through the gate, rollback, and choosing the first one."""

import math
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from pedcast.errors import UserError, option
from pedcast.evaluation.metrics import average, measure
from pedcast.models.folder import VALIDATION, read_config
from pedcast.models.saved import SavedModel, load_model
from pedcast.models.trust import trusting_code
from pedcast.registry.descriptions import describe_model
from pedcast.registry.gate import ValidationSet, Verdict, compare
from pedcast.registry.gate_rules import GateRules
from pedcast.registry.promotion_history import Event, champion_of, earlier_champions, promotion_of, set_champion
from pedcast.registry.store import Store
from pedcast.registry.version_files import LostFiles, fetch_model, fetch_validation
from pedcast.registry.versions import FINGERPRINT_TAG, VALIDATION_TAG, find_version, registered_model, versions
from pedcast.scenes.storage import data_hash, load_validation

MAX_REASON_LENGTH = 1500  # characters, which leaves room in the record for a note


def check_gate(store: Store, name: str, which: str, rules: GateRules) -> Verdict:
    """Compare a version with the champion, and change nothing. With no champion, any version that loads passes."""
    return _verdict(store, registered_model(store, name), find_version(store, name, which), rules)


def promote(store: Store, name: str, which: str, rules: GateRules, force: bool = False, note: str = "") -> Event:
    """Make a version the champion if it passes the gate, or with `force` if it merely loads."""
    model, version = registered_model(store, name), find_version(store, name, which)
    verdict = _verdict(store, model, version, rules)
    if not (verdict.passed or force):
        cure = f"Nothing was changed. {option('dry_run')} shows the comparison; {option('force')} promotes it anyway."
        raise UserError("\n".join([f"Version {version.version} does not pass the gate.", *verdict.objections, cure]))
    if not verdict.passed:
        reason = f"forced{'' if verdict.checks else ', and not compared'}. {' '.join(verdict.objections)}"
    elif verdict.checks:
        reason = f"{verdict.checks[0]}, which has {verdict.people} people"
    else:
        reason = "there was no champion"
    details = {"reason": reason[:MAX_REASON_LENGTH], "note": note, **verdict.summary()}
    return _change_champion(store, model, str(version.version), "promote", **details)


def rollback(store: Store, name: str, rules: GateRules, note: str = "") -> Event:
    """Go back to the champion before. One that was deleted, or whose files were, is passed over."""
    model, known = registered_model(store, name), versions(store, name)
    gone: list[str] = []
    for number in earlier_champions(model):
        try:
            if number in known:
                _load(store, known[number], rules)
                reason = "it was the champion before" + "".join(f"; version {lost} is gone" for lost in gone)
                return _change_champion(store, model, number, "rollback", reason=reason, note=note)
        except UserError as error:
            if not isinstance(error.__cause__, LostFiles):
                raise
        gone.append(number)
    lost = f" The versions that were champion before are gone: {', '.join(gone)}." if gone else ""
    raise UserError(f"{name} has no earlier champion to go back to.{lost}")


def set_first_champion(store: Store, name: str, newest: str, rules: GateRules) -> Event | None:
    """Give a model that has no champion its best version, on the validation data and protocol of version `newest`."""
    model, known, scores = registered_model(store, name), versions(store, name), {}
    data = _validation_set(store, known[newest])
    for number, version in known.items():
        if FINGERPRINT_TAG not in version.tags:  # somebody registered it by hand
            continue
        try:
            saved = _load(store, version, rules)
        except UserError as error:
            print(error, file=sys.stderr)
            continue
        if saved.model.protocol != data.windows.protocol:
            print(f"Version {number} of {name} was not compared: it has another protocol.", file=sys.stderr)
        elif not saved.trained_on.count_in(data.samples):
            scores[number] = average(measure(saved.model, data.windows))[rules.metric]
    if not (scores := {number: score for number, score in scores.items() if math.isfinite(score)}):
        return None
    best = min(scores, key=scores.__getitem__)
    reason = f"the lowest {rules.metric} of {len(scores)} version{'s' * (len(scores) > 1)}, {scores[best]:.4f}"
    reason += f" on all windows of validation data {data.hash}"
    return _change_champion(
        store, model, best, "register", reason=reason, metric=rules.metric, score=scores[best], data=data.hash
    )


def _verdict(store: Store, model: RegisteredModel, version: ModelVersion, rules: GateRules) -> Verdict:
    """The gate's verdict on a version. Whatever prevents a comparison becomes an objection."""
    champion_number = champion_of(model)
    if str(version.version) == champion_number:
        raise UserError(f"Version {champion_number} is already the champion of {model.name}.")
    candidate = _load(store, version, rules)
    if champion_number is None:
        return Verdict(notes=["There is no champion to beat."])
    known = versions(store, model.name)
    try:
        champion = _load(store, known[champion_number], rules)
        ours, theirs = candidate.model.protocol, champion.model.protocol
        if ours != theirs:
            raise UserError(f"Two protocols cannot be compared: it has {ours}, and the champion {theirs}.")
        new, old = _validation_set(store, version), _promoted_on(store, model, known, champion_number)
        return compare(candidate, champion, new, old, rules)
    except (UserError, MlflowException, OSError) as objection:
        return Verdict(objections=[str(objection)])


def _promoted_on(
    store: Store, model: RegisteredModel, known: dict[str, ModelVersion], champion_number: str
) -> ValidationSet:
    """The data that the champion was promoted on. That is its own, unless it was chosen on a newer version's."""
    wanted = (promotion_of(model, champion_number) or {}).get("data")
    if wanted and known[champion_number].tags.get(VALIDATION_TAG) != wanted:
        for version in known.values():
            if version.tags.get(VALIDATION_TAG) == wanted:
                with suppress(UserError):
                    return _validation_set(store, version)
    return _validation_set(store, known[champion_number])


def _change_champion(store: Store, model: RegisteredModel, version: str, action: str, **details: object) -> Event:
    event = set_champion(store, model.name, version, champion_of(model), action, **details)
    describe_model(store, model.name)
    return event


@contextmanager
def _reading(version: ModelVersion, failure: str) -> Iterator[Path]:
    """A scratch folder for a version's files. A UserError in the block is reworded to name the version."""
    try:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch)
    except UserError as error:
        raise UserError(f"Version {version.version} of {version.name} {failure}: {error}") from error


def _load(store: Store, version: ModelVersion, rules: GateRules) -> SavedModel:
    with _reading(version, "does not load") as scratch:
        folder = fetch_model(store, version, scratch)
        with trusting_code(read_config(folder).get("class") in rules.trusted_classes):
            return load_model(folder)


def _validation_set(store: Store, version: ModelVersion) -> ValidationSet:
    with _reading(version, "has no validation data to compare on") as scratch:
        folder = fetch_validation(store, version, scratch)
        windows, samples = load_validation(folder / VALIDATION)
        return ValidationSet(windows, samples, data_hash(windows))

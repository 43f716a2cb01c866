"""Registered models: a trained model's folder in, a version out, and back."""

import json
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mlflow.artifacts import download_artifacts, list_artifacts
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

from pedcast.errors import UserError
from pedcast.models.folder import PORTABLE, SAMPLE_HASHES, VALIDATION, WEIGHTS, fingerprint, read_config
from pedcast.registry.integrity import check_complete
from pedcast.registry.location import parse_reference
from pedcast.registry.runs import moment
from pedcast.registry.store import Store, every_page, open_store

CHAMPION = "champion"
EVENT = "pedcast.event."  # followed by a number: the tags of a registered model that record its promotions
CLAIM = "pedcast.claim"  # the tag that holds the latest change of champion to be begun, with its number
FOLDER = "artifacts/model"  # where a pyfunc keeps the model's own folder
MEND = "With the model on disk, pedcast register (or the pedcast finetune that made it) stores it again."


def register_version(store: Store, folder: Path, run_id: str) -> tuple[str, str, bool]:
    """The registered name and version of a finished model, and whether this call made it."""
    config, mark = read_config(folder), fingerprint(folder)
    check_complete(folder, WEIGHTS, SAMPLE_HASHES, VALIDATION)
    name = f"{config['dataset']}-{config['split']}"
    if found := store.client.search_model_versions(f"name = '{name}' AND tags.`pedcast.fingerprint` = '{mark}'"):
        if found[0].run_id == run_id and not _is_stored(store, folder, run_id):
            _upload(store, folder, run_id)
        return name, str(found[0].version), False
    _upload(store, folder, run_id)
    if not store.client.search_registered_models(f"name = '{name}'"):
        store.client.create_registered_model(name)
    tags = {"pedcast.fingerprint": mark, "model": config["model"], "validation_data": config["data"]["validation"]}
    source = f"{store.client.get_run(run_id).info.artifact_uri}/model"
    return name, str(store.client.create_model_version(name, source, run_id, tags).version), True


def registered(store: Store, name: str) -> RegisteredModel:
    models = {model.name: model for model in every_page(store.client.search_registered_models)}
    if name not in models:
        raise UserError(f"No model is registered as {name!r}. The registered ones are: {', '.join(models) or 'none'}.")
    return store.client.get_registered_model(name)


def versions(store: Store, name: str) -> dict[str, ModelVersion]:
    """A registered model's versions by number, oldest first."""
    found = every_page(store.client.search_model_versions, f'name = "{registered(store, name).name}"')
    return {str(version.version): version for version in sorted(found, key=lambda version: int(version.version))}


def find_version(store: Store, name: str, which: str) -> ModelVersion:
    """A version by its number, by an alias, or "latest"."""
    known = versions(store, name)
    number = str(
        registered(store, name).aliases.get(which, max(known, key=int, default="") if which == "latest" else which)
    )
    if number not in known:
        cure = f"Its versions are {', '.join(known)}; pedcast models promote {name} VERSION makes one the champion."
        raise UserError(f"{name} has no version or alias {which!r}. {cure}")
    return known[number]


def fetch_model(store: Store, version: ModelVersion, scratch: Path) -> Path:
    """Copy a version's own folder, without the code that its pyfunc carries, under `scratch`."""
    source = store.client.get_model_version_download_uri(version.name, version.version)
    with _fetch(store, version, f"{source}/{FOLDER}", scratch) as folder:
        read_config(folder)
        check_complete(folder, WEIGHTS, SAMPLE_HASHES)
    return folder


def fetch_validation(store: Store, version: ModelVersion, scratch: Path) -> Path:
    """Copy the folder with a version's validation windows and marks under `scratch`."""
    source = store.client.get_model_version_download_uri(version.name, version.version)
    with _fetch(store, version, f"{source.removesuffix('/model')}/validation", scratch) as folder:
        check_complete(folder, VALIDATION, SAMPLE_HASHES)
    return folder


def download(reference: str, scratch: Path) -> Path:
    """The folder of "models:/NAME@ALIAS" or "models:/NAME/VERSION", copied under `scratch`."""
    name, which = parse_reference(reference)
    with open_store(create=False, lock=False) as store:
        return fetch_model(store, find_version(store, name, which), scratch)


def champion(store: Store, name: str) -> str | None:
    return champion_of(store.client.get_registered_model(name))


def champion_of(model: RegisteredModel) -> str | None:
    version = model.aliases.get(CHAMPION)
    return None if version is None else str(version)


def events(store: Store, name: str) -> list[dict[str, Any]]:
    """Who replaced whom as champion and why, oldest first."""
    model = store.client.get_registered_model(name)
    return recorded(model) + unrecorded(model)


def recorded(model: RegisteredModel) -> list[dict[str, Any]]:
    return [json.loads(model.tags[key]) for key in sorted(model.tags) if key.startswith(EVENT)]


def unrecorded(model: RegisteredModel) -> list[dict[str, Any]]:
    """The change, if any, whose process moved the alias and was killed before it wrote the record."""
    number, event = json.loads(model.tags.get(CLAIM, "[0, null]"))
    moved = number > len(recorded(model)) and str(event["version"]) == champion_of(model)
    return [event] if moved else []


def list_models(store: Store) -> list[dict[str, Any]]:
    rows = []
    for model in every_page(store.client.search_registered_models):
        known, best = versions(store, model.name), champion(store, model.name)
        about = _about(store, known[best]) if best else {}
        row = {"name": model.name, "versions": len(known), CHAMPION: about.get("version")}
        rows.append(row | {key: about.get(key) for key in ("model", "val_min_ade", "val_min_fde")})
    return rows


def show_model(store: Store, name: str) -> dict[str, Any]:
    known, best = versions(store, name), champion(store, name)
    rows = [_about(store, version) | {CHAMPION: number == best} for number, version in known.items()]
    return {"name": name, CHAMPION: best and int(best), "versions": rows, "history": events(store, name)}


def _upload(store: Store, folder: Path, run_id: str) -> None:
    # MLflow warns that it cannot infer a signature, which it is given outright.
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(record=True):
        from pedcast.registry.pyfunc import save_pyfunc

        save_pyfunc(folder, Path(scratch, "model"))
        store.client.log_artifacts(run_id, str(Path(scratch, "model")), "model")
    # Promotion needs these, but they are people's tracks, so they stay out of the model that gets deployed.
    for file in (VALIDATION, SAMPLE_HASHES):
        store.client.log_artifact(run_id, str(folder / file), "validation")


def _is_stored(store: Store, folder: Path, run_id: str) -> bool:
    """Whether the run still has the model's files, each at its full length."""
    places = {f"model/{FOLDER}": PORTABLE, "validation": (VALIDATION, SAMPLE_HASHES)}
    sizes = {file.path: file.file_size for place in places for file in store.client.list_artifacts(run_id, place)}
    return all(sizes.get(f"{at}/{file}") == (folder / file).stat().st_size for at in places for file in places[at])


def _about(store: Store, version: ModelVersion) -> dict[str, Any]:
    metrics = store.client.get_run(version.run_id).data.metrics if version.run_id else {}
    return (
        {"version": int(version.version), "model": version.tags.get("model")}
        | {name: metrics.get(name) for name in ("val_min_ade", "val_min_fde", "val_ade")}
        | {"validation_data": version.tags.get("validation_data"), "created": moment(version.creation_timestamp)}
    )


@contextmanager
def _fetch(store: Store, version: ModelVersion, uri: str, scratch: Path) -> Iterator[Path]:
    """Yield a copy of a stored folder. What the block finds wrong with it is said of the version, not of the copy."""
    reference = f"models:/{version.name}/{version.version}"
    if not list_artifacts(uri, tracking_uri=store.uri):
        raise UserError(f"The store has lost the files of {reference} at {uri}. {MEND}")
    folder = Path(download_artifacts(uri, dst_path=tempfile.mkdtemp(dir=scratch), tracking_uri=store.uri))
    try:
        yield folder
    except UserError as error:
        told = str(error).replace(str(folder), reference)
        raise UserError(f"{told} {MEND}" if error.__cause__ else told) from error

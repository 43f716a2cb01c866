"""Registering a trained model as a version of `<dataset>-<split>`, and finding versions again."""

import re
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.exceptions import MlflowException

from pedcast.errors import UserError
from pedcast.models.folder import SIGNATURES, VALIDATION, WEIGHTS, fingerprint, read_config
from pedcast.registry.descriptions import describe_model, describe_version
from pedcast.registry.integrity import check_complete
from pedcast.registry.location import own_database, parse_reference
from pedcast.registry.metric_names import validation_scores
from pedcast.registry.promotion_history import champion_of
from pedcast.registry.store import Store, every_page, is_missing, open_store
from pedcast.registry.version_files import PYFUNC, fetch_model, files_uri, is_stored, upload

FINGERPRINT_TAG, VALIDATION_TAG = "pedcast.fingerprint", "validation_data"


def registered_name(dataset: str, split: str) -> str:
    return f"{dataset}-{split}"


def register_version(store: Store, folder: Path, run_id: str) -> tuple[str, str, bool]:
    """Register a finished model, or restore whatever its version has lost.

    Returns:
        The registered name, the version's number, and whether this call made the version.
    """
    config, run = read_config(folder), store.client.get_run(run_id)
    check_complete(folder, WEIGHTS, SIGNATURES, VALIDATION)
    name = registered_name(config["dataset"], config["split"])
    tags = {
        FINGERPRINT_TAG: fingerprint(folder),
        "model": config["model"],
        VALIDATION_TAG: config["data"]["validation"],
    }
    # The scores are copied to the version, which may outlive its run.
    tags |= {key: f"{score:.5f}" for key, score in validation_scores(run.data.metrics).items()}
    known = versions(store, name)
    same = [v for v in known.values() if v.tags.get(FINGERPRINT_TAG) == tags[FINGERPRINT_TAG] or v.run_id == run_id]
    if same:
        version = same[0]
        # Its files go back where the version points, even if that run is gone, so it keeps its number and aliases.
        if not is_stored(store, folder, uri := files_uri(store, version)):
            upload(store, folder, uri)
        for key, value in tags.items():
            if version.tags.get(key) != value:
                store.client.set_model_version_tag(name, version.version, key, value)
    else:
        upload(store, folder, run.info.artifact_uri)
        if not known and not _lookup(store, name):
            store.client.create_registered_model(name)
        version = store.client.create_model_version(name, f"{run.info.artifact_uri}/{PYFUNC}", run_id, tags)
    describe_version(store, version, config, run.data.metrics)
    describe_model(store, name)
    return name, str(version.version), not same


def pedcast_models(store: Store) -> list[str]:
    """The names of the registered models that have a version from pedcast. A shared server has others too."""
    found = every_page(store.client.search_model_versions, f"tags.`{FINGERPRINT_TAG}` LIKE '%'")
    return sorted({version.name for version in found})


def registered_model(store: Store, name: str) -> RegisteredModel:
    if not (model := _lookup(store, name)):
        known = ", ".join(pedcast_models(store)) or "none"
        raise UserError(f"No model is registered as {name!r}. The registered ones are: {known}.")
    return model


def versions(store: Store, name: str) -> dict[str, ModelVersion]:
    """A registered model's versions by number, oldest first."""
    # MLflow's filters have no way to escape a quote, so a wildcard stands for any unusual character.
    pattern = re.sub(r"[^A-Za-z0-9.-]", "_", name)
    found = [v for v in every_page(store.client.search_model_versions, f"name LIKE '{pattern}'") if v.name == name]
    return {str(version.version): version for version in sorted(found, key=lambda version: int(version.version))}


def find_version(store: Store, name: str, which: str) -> ModelVersion:
    """A version by its number, by an alias, or "latest"."""
    aliases, known = registered_model(store, name).aliases, versions(store, name)
    number = str(aliases.get(which, max(known, key=int, default="") if which == "latest" else which))
    if number not in known:
        cure = f"Its versions are {', '.join(known)}; pedcast models promote {name} VERSION makes one the champion."
        raise UserError(f"{name} has no version or alias {which!r}. {cure}")
    return known[number]


def champion_reference(name: str) -> str | None:
    """The champion's address by its number, "models:/NAME/7"; None if there is no champion, or no store yet."""
    if (database := own_database()) and not database.exists():
        return None
    with open_store(create=False, lock=False) as store:
        model = _lookup(store, name)
    return f"models:/{name}/{number}" if model and (number := champion_of(model)) else None


def download(reference: str, scratch: Path) -> Path:
    """The folder of "models:/NAME@ALIAS" or "models:/NAME/VERSION", copied under `scratch`."""
    name, which = parse_reference(reference)
    with open_store(create=False, lock=False) as store:
        return fetch_model(store, find_version(store, name, which), scratch)


def _lookup(store: Store, name: str) -> RegisteredModel | None:
    try:
        return store.client.get_registered_model(name)
    except MlflowException as error:
        if is_missing(error):
            return None
        raise

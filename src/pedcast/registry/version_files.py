"""A model version's files in the artifact store: the pyfunc under `model`, and beside it `validation`."""

import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mlflow.entities.model_registry import ModelVersion
from mlflow.store.artifact.artifact_repo import ArtifactRepository
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from pedcast.errors import UserError
from pedcast.models.folder import CODE, PORTABLE, SIGNATURES, VALIDATION, WEIGHTS, read_config
from pedcast.registry.integrity import check_complete
from pedcast.registry.store import Store
from pedcast.utils.files import sync

PYFUNC = "model"
MODEL_FOLDER = f"{PYFUNC}/artifacts/model"  # where a pyfunc keeps the model's own folder
# Promotion needs these, but they are people's tracks, so they stay out of the model that gets deployed.
VALIDATION_FOLDER, VALIDATION_FILES = "validation", (VALIDATION, SIGNATURES)
CURE = "With the model on disk, pedcast register (or the pedcast finetune that made it) stores it again."


class LostFiles(UserError):
    """A version's files are gone from the store, as after deleting its run and running `mlflow gc`."""


def files_uri(store: Store, version: ModelVersion) -> str:
    """The artifact folder that holds a version's files. It is that of the run that it was registered from."""
    return store.client.get_model_version_download_uri(version.name, version.version).removesuffix(f"/{PYFUNC}")


def upload(store: Store, folder: Path, uri: str) -> None:
    """Store a trained model's folder under the artifact folder `uri`."""
    # MLflow warns that it cannot infer a signature, which it is given outright.
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(record=True):
        from pedcast.registry.pyfunc import save_pyfunc

        save_pyfunc(folder, Path(scratch, PYFUNC))
        Path(scratch, VALIDATION_FOLDER).mkdir()
        for file in VALIDATION_FILES:
            shutil.copyfile(folder / file, Path(scratch, VALIDATION_FOLDER, file))
        (repository := _repository(store, uri)).log_artifacts(scratch)
    # MLflow only copies the files. After a power cut, the database must not have a version whose files are empty.
    if isinstance(repository, LocalArtifactRepository):
        stored = Path(repository.artifact_dir)
        for path in (*stored.rglob("*"), stored, *stored.parents[:3]):
            sync(path)


def is_stored(store: Store, folder: Path, uri: str) -> bool:
    """Whether the artifact folder `uri` has the files of this model's folder, each at its full length."""
    places = {MODEL_FOLDER: (*PORTABLE, *[CODE] * (folder / CODE).exists()), VALIDATION_FOLDER: VALIDATION_FILES}
    repository = _repository(store, uri)
    sizes = {file.path: file.file_size for place in places for file in repository.list_artifacts(place)}
    return all(sizes.get(f"{at}/{file}") == (folder / file).stat().st_size for at in places for file in places[at])


def fetch_model(store: Store, version: ModelVersion, scratch: Path) -> Path:
    """Copy a version's own folder, without the pyfunc round it, under `scratch`."""
    with _fetch(store, version, MODEL_FOLDER, scratch) as folder:
        read_config(folder)
        check_complete(folder, WEIGHTS, SIGNATURES)
    return folder


def fetch_validation(store: Store, version: ModelVersion, scratch: Path) -> Path:
    """Copy the folder with a version's validation windows and sample hashes under `scratch`."""
    with _fetch(store, version, VALIDATION_FOLDER, scratch) as folder:
        check_complete(folder, *VALIDATION_FILES)
    return folder


def _repository(store: Store, uri: str) -> ArtifactRepository:
    return get_artifact_repository(uri, tracking_uri=store.uri)


@contextmanager
def _fetch(store: Store, version: ModelVersion, path: str, scratch: Path) -> Iterator[Path]:
    """Yield a copy of a stored folder. An error in the block is reworded to name the version, and not the copy."""
    reference, uri = f"models:/{version.name}/{version.version}", files_uri(store, version)
    repository = _repository(store, uri)
    if not repository.list_artifacts(path):
        raise LostFiles(f"The store has lost the files of {reference} at {uri}/{path}. {CURE}")
    folder = Path(repository.download_artifacts(path, tempfile.mkdtemp(dir=scratch)))
    try:
        yield folder
    except UserError as error:
        message = str(error).replace(str(folder), reference)
        raise UserError(f"{message} {CURE}" if error.__cause__ else message) from error

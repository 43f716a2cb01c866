"""One training job, from its settings and data to a model's folder."""

import subprocess
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from pedcast.models import model_address, model_class
from pedcast.models.base import Model
from pedcast.models.folder import CODE, CONFIG, FORMAT_VERSION, HISTORY, SIGNATURES, VALIDATION, WEIGHTS
from pedcast.models.saved import SavedModel
from pedcast.models.stored_code import own_code_hash, save_code
from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.overlap import signatures_of
from pedcast.scenes.splits import Split
from pedcast.scenes.storage import data_hash, save_signatures, save_tensors, save_validation
from pedcast.training.loop import pick_device, train
from pedcast.training.schedule import Epochs
from pedcast.training.settings import Training
from pedcast.utils.code_hash import code_hashes
from pedcast.utils.files import atomic, short_hash, write_json
from pedcast.utils.settings import Settings


@dataclass(frozen=True)
class Job:
    model: str
    dataset: str
    split: str
    seed: int
    network: Settings
    vision: OVDConfig
    training: Training
    protocol: Protocol
    outside_class: str | None = None  # "module:Class", for a model from outside pedcast
    parent: str | None = None  # the fingerprint of the model that it starts from

    def config(self, data: dict[str, str]) -> dict[str, Any]:
        """What config.json holds, given the hashes of the training and validation data."""
        config = {"format_version": FORMAT_VERSION, **asdict(self), "data": data}
        if address := config.pop("outside_class"):
            config |= {"class": address, "code": own_code_hash(address)}
        return config

    @property
    def model_class(self) -> type[Model]:
        return model_class(self.outside_class or self.model)

    def code_hashes(self, *modules: str) -> dict[str, str]:
        """The hashes of the code that this training rests on, and of any further modules."""
        return code_hashes(__name__, model_address(self.outside_class or self.model).partition(":")[0], *modules)


def job_key(config: dict[str, Any], code: dict[str, str]) -> str:
    """A hash of the settings, data and code that a training depends on."""
    return short_hash([config, code])


def run_job(
    job: Job,
    split: Split,
    folder: Path,
    device: str = "auto",
    checkpoints: Path | None = None,
    report: Callable[[Path], None] = lambda folder: None,
    parent: SavedModel | None = None,
) -> None:
    """Train into `folder`, calling `report` with it as the history grows and once it is complete."""
    data = {"train": data_hash(split.train), "validation": data_hash(split.validation)}
    config, where = job.config(data), pick_device(device)
    if parent and parent.code:  # fine-tuning goes on with the code that is stored with the starting model
        config["code"] = parent.config["code"]
    key = job_key(config, job.code_hashes())
    origin = {"job": key, "commit": _commit(), "device": str(where), "threads": torch.get_num_threads()}

    def record(epochs: Epochs) -> None:
        write_json(folder / HISTORY, origin | {"epochs": epochs})

    def record_and_report(epochs: Epochs) -> None:
        record(epochs)
        report(folder)

    torch.manual_seed(job.seed)
    model = (type(parent.model) if parent else job.model_class)(job.network, job.vision, job.protocol)
    if parent:
        model.load_state_dict(parent.model.state_dict())
    for stale in folder.glob("*.safetensors"):
        stale.unlink()
    write_json(folder / CONFIG, config)
    if parent and parent.code:
        with atomic(folder / CODE) as scratch:
            scratch.write_bytes(parent.code)
    elif job.outside_class:
        save_code(job.outside_class, folder)
    # DVC empties a stage's outputs before it runs, so the checkpoint lies elsewhere, under the job's key.
    checkpoint = checkpoints and checkpoints / f"{key}.safetensors"
    progress = train(
        model, split, job.training, job.seed, where, checkpoint, record_and_report, f"{job.model} {job.split}"
    )

    record(progress.epochs)
    trained_on = signatures_of(split.train_samples)
    save_signatures(parent.trained_on + trained_on if parent else trained_on, folder / SIGNATURES)
    save_validation(split, folder / VALIDATION)
    for rule, weights in sorted(progress.kept.items(), key=lambda item: item[0] == job.training.keep):
        save_tensors(weights, folder / (WEIGHTS if rule == job.training.keep else f"{rule}.safetensors"))
    if checkpoint:
        for left in checkpoint.parent.glob(f"*{checkpoint.name}"):  # with any that a kill left half written
            left.unlink(missing_ok=True)
    if progress.epochs:
        report(folder)


def _commit() -> str | None:
    try:
        done = subprocess.run(["git", "rev-parse", "HEAD"], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.strip()

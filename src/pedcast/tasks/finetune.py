"""Fine-tuning a trained model on a user's recordings, and registering the result."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pedcast.errors import UserError
from pedcast.evaluation.metrics import Scores, both_rules, measure_rows
from pedcast.files import short_hash, write_json
from pedcast.forecaster import Forecaster
from pedcast.models.folder import SCORES, fingerprint
from pedcast.models.saved import load_model
from pedcast.pipeline.params import NAME, checked
from pedcast.project import checkpoints, root
from pedcast.registry.live import LiveLog
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.registry.versions import register_version
from pedcast.scenes.splits import Recording, Split, split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import windows_of
from pedcast.tracks.table import Tracks
from pedcast.training.job import Job, run_job
from pedcast.training.settings import Training

ROUNDS = 10  # times that the model is validated; the best of them is kept
PASSES = 20  # over the data, by default, up to MAX_STEPS
MAX_STEPS = 1500


@dataclass(frozen=True)
class Tuned:
    name: str
    version: int
    folder: Path
    start: dict[str, Scores]  # the starting model's scores on the validation part, by row
    validation: dict[str, Scores]  # the fine-tuned model's


def finetune(
    tracks: Tracks | Sequence[Tracks],
    dataset: str,
    start: str | Path | None = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
) -> Tuned:
    """Train on the first four fifths of each recording, validate on the rest, and register as `<dataset>-all`."""
    if not re.fullmatch(NAME, dataset):
        raise UserError(f"{dataset!r} cannot name a dataset. Give --dataset with letters, digits, dots, - and _.")
    if steps is not None and steps < 1:
        raise UserError(f"--steps must be at least 1, not {steps}.")
    parent = Forecaster.load(start).saved
    model, name = parent.model, parent.config["model"]
    if not list(model.parameters()):
        raise UserError(f"{name} has no weights to fine-tune. Start from a trained model.")
    everyone = [one.samples() for one in ([tracks] if isinstance(tracks, Tracks) else tracks)]
    split = split_in_time(
        [Recording(windows_of(one, model.needs, model.vision, "partial"), one, one.last_fifth()) for one in everyone]
    )
    training = _schedule(checked(Training, parent.config["training"], "training"), split, model.trains_on_people, steps)
    job = Job(name, dataset, "all", seed, model.network, model.vision, training, parent.fingerprint)
    label = short_hash([repr(job), data_hash(split.train), data_hash(split.validation)])[:8]
    folder = root() / "models" / dataset / f"{name}-{label}"
    if not fingerprint(folder):
        run_job(job, split, folder, device, checkpoints(), LiveLog(), parent)

    before, after = (
        {row: both_rules(measured) for row, measured in measure_rows(name, one, split.validation).items()}
        for one in (model, load_model(folder).model)
    )
    write_json(folder / "scores" / SCORES, {"model": fingerprint(folder), "start": before, "validation": after})
    try:
        with open_store() as store:
            registered, version, _ = register_version(store, folder, log_folder(store, folder, folder / "scores"))
    except UserError as error:
        raise UserError(
            f"{error}\nThe model is safe in {folder}. The same command registers it without training."
        ) from None
    return Tuned(registered, int(version), folder, before, after)


def _schedule(original: Training, split: Split, by_people: bool, steps: int | None) -> Training:
    """The parent's recipe, gentler, and as long as the amount of data bears."""
    examples = len(split.train) if by_people else len(split.train.batch.sizes())
    steps = steps or min(max(PASSES * examples // original.batch_size, 5 * ROUNDS), MAX_STEPS)
    return replace(
        original,
        epochs=min(ROUNDS, steps),
        steps_per_epoch=max(steps // ROUNDS, 1),
        windows="partial" if original.windows == "partial" else "all",
        learning_rate=original.learning_rate / 4,
        schedule="one-cycle",
        validate_every=1,
        patience=None,
        keep="lowest-error",
        augmentation=replace(original.augmentation, replay=(), crowds=()),
    )

"""Fine-tuning a trained model on a user's recordings, and registering the result."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pedcast.data.io.read import as_recordings
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.evaluation.metrics import Scores, score_rows
from pedcast.inference.forecast_time import drop_stray_times
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.models.base import FEWEST_PEOPLE, enough_to_calibrate
from pedcast.models.folder import SCORES, fingerprint
from pedcast.pipeline.params import NAME, checked, names_the_benchmark
from pedcast.registry.live_log import LiveLog
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.registry.versions import register_version
from pedcast.scenes.splits import Recording, Split, split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import windows_of
from pedcast.training.job import Job, run_job
from pedcast.training.settings import Training
from pedcast.utils.files import short_hash, write_json
from pedcast.utils.project import checkpoints, root

ROUNDS = 10  # times that the model is validated; the best of them is kept
PASSES = 20  # over the data, by default, up to MAX_STEPS
MAX_STEPS = 1500
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinetuneResult:
    name: str
    version: int
    folder: Path
    start: dict[str, Scores]  # the starting model's scores on the validation part, by row
    validation: dict[str, Scores]  # the fine-tuned model's
    improved: bool  # in best-of-20 ADE, on samples that neither model trained on


def finetune(
    tracks: Tracks | Sequence[Tracks],
    dataset: str,
    start: ModelRef = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
) -> FinetuneResult:
    """Train on the first four fifths of each recording, validate on the rest, and register as `<dataset>-all`."""
    if not re.fullmatch(NAME, dataset):
        raise UserError(f"{dataset!r} cannot name a dataset. Give --dataset with letters, digits, dots, - and _.")
    if names_the_benchmark(dataset):
        raise UserError(f"{dataset} is the benchmark's name. Give --dataset a name for your own site.")
    if steps is not None and steps < 1:
        raise UserError(f"--steps must be at least 1, not {steps}.")
    parent = Forecaster.load(start).saved
    model, name = parent.model, parent.config["model"]
    if not model.size or "training" not in parent.config:
        raise UserError(f"{name} has no trained weights to fine-tune. Start from a trained model.")
    everyone = [drop_stray_times(one) for one in as_recordings(tracks)]
    split = split_in_time(
        [
            Recording(windows_of(one, model.needs, model.vision, model.protocol, "partial"), one, one.last_fifth())
            for one in everyone
        ]
    )
    if not len(split.validation):
        needed = f"{model.protocol.window_seconds:g} s on end"
        raise UserError(f"The last fifth of the tracks must have someone in view for {needed}. Record for longer.")
    if seen := parent.trained_on.count_in(split.validation_samples):
        log.warning(f"The starting model trained on {seen:,} of the validation samples, so the scores are optimistic.")
    if not enough_to_calibrate(split.validation):
        log.warning(f"Under {FEWEST_PEOPLE} people are in the validation part: the regions are not calibrated again.")
    training = _schedule(checked(Training, parent.config["training"], "training"), split, model.trains_on_people, steps)
    if not parent.config["parent"]:  # a fine-tuned model's rate has been lowered already
        training = replace(training, learning_rate=training.learning_rate / 4)
    job = Job(
        name,
        dataset,
        "all",
        seed,
        model.network,
        model.vision,
        training,
        model.protocol,
        parent.config.get("class"),
        parent.fingerprint,
    )
    label = short_hash([repr(job), data_hash(split.train), data_hash(split.validation)])[:8]
    folder = root() / "models" / dataset / f"{name}-{label}"
    if not fingerprint(folder):
        run_job(job, split, folder, device, checkpoints(), LiveLog(), parent)

    tuned = Forecaster.load(folder, trust_code=True).model  # any code in it is the starting model's
    before, after = (score_rows(name, one, split.validation) for one in (model, tuned))
    write_json(folder / "scores" / SCORES, {"model": fingerprint(folder), "start": before, "validation": after})
    try:
        with open_store() as store:
            registered, version, _ = register_version(store, folder, log_folder(store, folder, folder / "scores"))
    except UserError as error:
        raise UserError(
            f"{error}\nThe model is safe in {folder}. The same command registers it without training."
        ) from None
    improved = not seen and after[name]["min_ade_all"] < before[name]["min_ade_all"]
    return FinetuneResult(registered, int(version), folder, before, after, improved)


def _schedule(original: Training, split: Split, by_people: bool, steps: int | None) -> Training:
    """The parent's recipe, for as long as the amount of data bears."""
    examples = len(split.train) if by_people else len(split.train.batch.sizes())
    steps = steps or min(max(PASSES * examples // original.batch_size // ROUNDS, 5) * ROUNDS, MAX_STEPS)
    rounds = next(count for count in range(ROUNDS, 0, -1) if steps % count == 0)
    return replace(
        original,
        epochs=rounds,
        steps_per_epoch=steps // rounds,
        windows="partial" if original.windows == "partial" else "all",
        schedule="one-cycle",
        validate_every=1,
        patience=None,
        keep="lowest-error",
        augmentation=replace(original.augmentation, replay=(), crowds=()),
    )

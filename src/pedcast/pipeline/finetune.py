"""Fine-tuning a trained model on a user's recordings, and registering the result."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pedcast.data.io.read import as_recordings
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.evaluation.metrics import Scores, score_rows
from pedcast.inference.forecast_time import drop_stray_times
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.models.base import FEWEST_PEOPLE, enough_to_calibrate
from pedcast.models.folder import SCORES, fingerprint
from pedcast.pipeline.finetune_job import finetune_job
from pedcast.pipeline.params import NAME, names_the_benchmark
from pedcast.registry.live_log import LiveLog
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.registry.versions import register_version
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import windows_of
from pedcast.training.job import run_job
from pedcast.utils.files import short_hash, write_json
from pedcast.utils.project import checkpoints, root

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
    job = finetune_job(parent, dataset, "all", split, seed, steps)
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

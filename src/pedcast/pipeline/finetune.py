"""Fine-tuning a trained model on a user's recordings, and registering the result."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path

import numpy as np
import torch

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_recordings
from pedcast.data.resample import MAX_GAP, TOLERANCE, CleanSamples, resample
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, option
from pedcast.evaluation.metrics import Scores, Scoring, score_rows
from pedcast.inference.forecast_time import steps_between, stretches, with_futures
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.targets import Targets, parse_targets
from pedcast.models.base import MIN_CALIBRATION_PEOPLE, Model, enough_to_calibrate
from pedcast.models.folder import SCORES, fingerprint
from pedcast.pipeline.finetune_job import finetune_job
from pedcast.pipeline.params import NAME, names_the_benchmark
from pedcast.registry.live_log import LiveLog
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.registry.versions import register_version
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.storage import data_hash
from pedcast.scenes.windows import Windows, add_graphs, add_site_memory, cut_windows, join_windows
from pedcast.training.job import run_job
from pedcast.training.loop import pick_device
from pedcast.utils.files import short_hash, write_json
from pedcast.utils.project import checkpoints, root

MAX_WINDOWS = 100_000  # people's windows that are kept. Beyond that they are taken further apart, to bound the memory.
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FinetuneResult:
    """What `finetune` made.

    Args:
        name: The registered model, `<dataset>-all`.
        version: Its new version's number.
        folder: The model's folder, which `Forecaster.load` takes.
        start: The starting model's metrics on the validation part, by row. Errors are in metres.
        validation: The fine-tuned model's.
        improved: True if its `min_ade` is lower, on samples that neither model trained on.

    Example:
        >>> from pathlib import Path
        >>> from pedcast import FinetuneResult
        >>> tuned = FinetuneResult("lobby-all", 2, Path("models/lobby"), {}, {}, improved=True)
        >>> f"models:/{tuned.name}/{tuned.version}"
        'models:/lobby-all/2'
    """

    name: str
    version: int
    folder: Path
    start: dict[str, Scores]
    validation: dict[str, Scores]
    improved: bool


def finetune(
    tracks: Tracks | Sequence[Tracks],
    dataset: str,
    start: ModelRef = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    max_gap: float = MAX_GAP,
    targets: Targets = "pedestrian",
    walls: WallsLike = None,
) -> FinetuneResult:
    """Train on the first four fifths of each recording, validate on the rest, and register the result.

    Args:
        tracks: One recording or several, from `read_tracks`; or files that need no reading options. They may overlap.
        dataset: Your site's name. The model is registered as `<dataset>-all`, and is not promoted.
        start: The model to start from: a `Forecaster`, or what `Forecaster.load` takes. By default the shipped one.
        steps: The number of training steps. By default about 20 passes over the data, up to 1,500 steps.
        seed: Of the batches and their augmentation.
        device: "auto", "cpu", "cuda" or "cuda:N".
        max_gap: Seconds of occlusion that are bridged.
        targets: The kinds that are learnt and scored, such as "pedestrian,cyclist". The others are only context.
        walls: The walkable area in the tracks' coordinates, as `read_walls` takes it. By default the tracks' own.

    Returns:
        The registered version, its folder, and the scores before and after.

    Example:
        >>> from pathlib import Path
        >>> from pedcast import finetune
        >>> from pedcast.tracks.sample import write_sample
        >>> write_sample(Path("lobby.csv"), seconds=60)
        >>> tuned = finetune("lobby.csv", "lobby", steps=2)
        >>> tuned.name, tuned.version
        ('lobby-all', 1)
    """
    if not isinstance(dataset, str) or not re.fullmatch(NAME, dataset):
        cure = f"Give {option('dataset')} letters, digits, dots, - and _."
        raise UserError(f"{dataset!r:.80} cannot name a dataset. {cure}")
    if names_the_benchmark(dataset):
        raise UserError(f"{dataset} is the benchmark's name. Give {option('dataset')} a name for your own site.")
    for label, value, least in (("steps", 1 if steps is None else steps, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or not least <= int(value) < 2**32:
            raise UserError(f"{option(label)} must be a whole number, at least {least}, not {value!r:.40}.")
    pick_device(str(device))
    parent = Forecaster.load(start).saved
    model, name = parent.model, parent.config["model"]
    if not model.size or "training" not in parent.config:
        raise UserError(f"{name} has no trained weights to fine-tune. Start from a trained model.")
    recordings = [clean_tracks(attach_walls(one, walls), max_gap, drop_strays=True)[0] for one in as_recordings(tracks)]
    kinds = parse_targets(targets)
    every = math.ceil(sum(_seconds_tracked(one) for one in recordings) / model.protocol.step / MAX_WINDOWS) or 1
    split = split_in_time([Recording(_windows(one, model, kinds, every), one, one.last_fifth()) for one in recordings])
    if not len(split.validation):
        needed = f"{model.protocol.window_seconds:g} s on end"
        raise UserError(f"The last fifth of the tracks must have someone in view for {needed}. Record for longer.")
    if seen := parent.trained_on.count_in(split.validation_samples):
        log.warning(f"The starting model trained on {seen:,} of the validation samples, so the scores are optimistic.")
    if not enough_to_calibrate(split.validation):
        log.warning(
            f"Under {MIN_CALIBRATION_PEOPLE} people are in the validation part: the regions are not calibrated again."
        )
    job = finetune_job(parent, dataset, "all", split, seed, steps)
    label = short_hash([repr(job), data_hash(split.train), data_hash(split.validation)])[:8]
    folder = root() / "models" / dataset / f"{name}-{label}"
    if not fingerprint(folder):
        run_job(job, split, folder, device, checkpoints(), LiveLog(), parent)

    tuned = Forecaster.load(folder, trust_code=True).model  # any code in it is the starting model's
    before, after = (score_rows(name, one, split.validation, Scoring("all")) for one in (model, tuned))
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


def _seconds_tracked(samples: CleanSamples) -> float:
    return float(np.diff(samples.time)[np.diff(samples.person) == 0].clip(max=samples.max_gap + MAX_GAP).sum())


def _windows(samples: CleanSamples, model: Model, targets: tuple[int, ...], every: int) -> Windows:
    """A recording's windows at one step in `every`, with what the model needs. It is cut a stretch at a time."""
    protocol, origin, memory, parts = model.protocol, samples.time.min(), SiteMemory(model.protocol), []
    for start, end in stretches(samples, samples.time.max()):
        grid = resample(with_futures(samples, start, end, protocol), origin, protocol.step)
        steps = steps_between(grid, start, end)
        windows = replace(cut_windows(grid, protocol, steps[steps % every == 0]), targets=targets).under("partial")
        if "site_memory" in model.needs:
            known = replace(grid, ready=np.where(grid.ready <= end + TOLERANCE, grid.ready, np.inf))
            memory.forget().extend(known, after=start + TOLERANCE)
        for part in list(windows.chunks()) or [windows]:
            batch = add_graphs(part.batch, model.needs, model.vision, protocol)
            batch = add_site_memory(batch, memory, part.time) if "site_memory" in model.needs else batch
            parts.append(replace(part, batch=batch))
    joined = join_windows(parts)
    return replace(joined, recording=torch.zeros_like(joined.recording), walls=parts[0].walls)

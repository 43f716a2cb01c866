"""The one training loop, for every model and dataset."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from pedcast.errors import UserError
from pedcast.models.base import Model, best_of_k
from pedcast.scenes.batch import Batch
from pedcast.scenes.splits import Split
from pedcast.scenes.windows import Windows
from pedcast.training.checkpoint import Progress, resume, save_checkpoint
from pedcast.training.dataset import TrainingSet, mask_future
from pedcast.training.schedule import Epochs, best_epoch, finished
from pedcast.training.settings import Training
from pedcast.training.steps import Steps
from pedcast.utils.settings import DEVICES

RULES = ("lowest-error", "lowest-loss")
SAVE_EVERY = 3.0  # seconds, at the least, between checkpoints and between reports


def pick_device(name: str) -> torch.device:
    if not re.fullmatch(DEVICES, name):
        raise UserError(f"The device must be auto, cpu, cuda or cuda:N, not {name!r}.")
    if name.startswith("cuda") and not torch.cuda.is_available():
        raise UserError(f"The device is set to {name}, but torch finds no GPU. Set it to auto or cpu.")
    return torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)


def train(
    model: Model,
    split: Split,
    settings: Training,
    seed: int,
    device: torch.device,
    checkpoint: Path | None = None,
    report: Callable[[Epochs], None] = lambda epochs: None,
    label: str = "training",
) -> Progress:
    """Train in place. Each rule's weights are calibrated, and the model is left on the CPU with `settings.keep`'s."""
    if not len(split.validation):
        needed = f"{model.protocol.window_seconds:g} s on end"
        raise UserError(f"Nobody in the validation part is in view for {needed}. Set validation_from earlier.")
    progress = Progress()
    has_epochs = bool(settings.epochs and list(model.parameters()))
    if model.size and not (has_epochs or model.fits or model.works_untrained):
        raise UserError("The model has weights to learn, but no epochs. Set training.epochs in its parameters.")
    if has_epochs or model.fits:
        training_set = TrainingSet(model, split, settings, device)
        with torch.no_grad():
            model.to(device).fit(training_set.batch, training_set.future)
    if has_epochs:
        validation = [_validation_batch(chunk, model, device) for chunk in split.validation.chunks(model.at_once)]
        steps = Steps(model, training_set)
        progress = resume(checkpoint, model, steps.optimisers)
        saved = time.monotonic()
        for epoch in _epochs(settings, progress.epochs, label):
            # Seeding each epoch afresh lets a resumed run draw what an unbroken one would.
            torch.manual_seed(seed * 1_000_003 + epoch)
            started = time.monotonic()
            record = {"epoch": epoch, "train_loss": steps.epoch(progress.epochs)}
            if epoch % settings.validate_every == 0 or epoch == settings.epochs:
                record |= _validate(model, validation)
            if not all(map(math.isfinite, record.values())):
                cure = "Lower learning_rate or set clip; in a new model, keep the future's NaN out of the loss."
                raise UserError(f"The loss is not finite in epoch {epoch}. {cure}")
            progress.epochs.append(record | {"learning_rate": steps.rate, "seconds": time.monotonic() - started})
            for rule in RULES:
                if "val_loss" in record and best_epoch(progress.epochs, rule) == epoch:
                    progress.kept[rule] = _weights(model)
            if time.monotonic() - saved > SAVE_EVERY:
                if checkpoint:
                    save_checkpoint(checkpoint, model, steps.optimisers, progress)
                report(progress.epochs)
                saved = time.monotonic()
    model.cpu().eval()
    calibrated: dict[float, dict[str, Tensor]] = {}  # by epoch, since the rules often agree
    for rule in list(progress.kept) or [settings.keep]:
        if (chosen := best_epoch(progress.epochs, rule) if progress.epochs else 0) not in calibrated:
            model.load_state_dict(progress.kept.get(rule, model.state_dict()))
            model.calibrate(split.validation)
            calibrated[chosen] = _weights(model)
        progress.kept[rule] = calibrated[chosen]
    model.load_state_dict(progress.kept[settings.keep])
    return progress


def _epochs(settings: Training, done: Epochs, label: str) -> Iterator[int]:
    """The numbers of the epochs still to run, with a progress bar that is quieter in a log than on a terminal."""
    interval = 0.1 if sys.stderr.isatty() else 10
    with tqdm(desc=label, total=settings.epochs, initial=len(done), unit="epoch", mininterval=interval) as bar:
        while not finished(settings, done):
            yield len(done) + 1
            if "val_loss" in done[-1]:
                bar.set_postfix({name: done[-1][name] for name in ("train_loss", "val_min_ade")}, refresh=False)
            bar.update()


def _validation_batch(chunk: Windows, model: Model, device: torch.device) -> tuple[Batch, Tensor, Tensor]:
    """A prepared batch, the future of its scored people and their rows, on the device."""
    # A model with a site memory must also serve those who have none, so it is judged without.
    batch, scored = model.prepare(chunk.batch).without("site_memory"), chunk.scored
    return batch.to(device), mask_future(chunk.future, scored).to(device), scored.nonzero()[:, 0].to(device)


def _validate(model: Model, chunks: list[tuple[Batch, Tensor, Tensor]]) -> dict[str, float]:
    model.eval()
    sums, people = torch.zeros(3, device=model.radii.device), 0
    with torch.no_grad():
        for batch, future, rows in chunks:
            ade, fde = best_of_k(model.forecast(batch).paths[rows], future[rows])
            sums += torch.stack([model.loss(batch, future) * len(ade), ade.sum(), fde.sum()])
            people += len(ade)
    return dict(zip(("val_loss", "val_min_ade", "val_min_fde"), (sums / people).tolist(), strict=True))


def _weights(model: Model) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()}

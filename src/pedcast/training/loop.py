"""The one training loop, for every model and dataset."""

import math
import re
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from pedcast.errors import UserError
from pedcast.models.contract import Model, best_of_k
from pedcast.scenes.splits import Split
from pedcast.scenes.windows import Windows
from pedcast.settings import DEVICES
from pedcast.training.augment import augment
from pedcast.training.checkpoint import Progress, resume, save_checkpoint
from pedcast.training.examples import Examples, only
from pedcast.training.optimisers import has_bfloat16, make_optimisers
from pedcast.training.schedule import Epochs, best_epoch, finished, learning_rate
from pedcast.training.settings import Training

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
        raise UserError("Nobody in the validation part is in view for 7.6 s on end. Set validation_from earlier.")
    progress = Progress()
    if settings.epochs and list(model.parameters()):
        examples = Examples(model, split, settings, device)
        validation = [replace(chunk, batch=model.prepare(chunk.batch)) for chunk in split.validation.chunks()]
        optimisers = make_optimisers(model.to(device), settings)
        progress = resume(checkpoint, model, optimisers)
        saved = time.monotonic()
        for epoch in _epochs(settings, progress.epochs, label):
            # Seeding each epoch afresh lets a resumed run draw what an unbroken one would.
            torch.manual_seed(seed * 1_000_003 + epoch)
            started = time.monotonic()
            record = {"epoch": epoch, "train_loss": run_epoch(model, examples, optimisers, progress.epochs)}
            if epoch % settings.validate_every == 0 or epoch == settings.epochs:
                record |= _validate(model, validation, device)
            if not all(map(math.isfinite, record.values())):
                raise UserError(f"The loss is not finite in epoch {epoch}. Lower learning_rate, or set clip.")
            rate = optimisers[0].param_groups[0]["lr"]
            progress.epochs.append(record | {"learning_rate": rate, "seconds": time.monotonic() - started})
            for rule in RULES:
                if "val_loss" in record and best_epoch(progress.epochs, rule) == epoch:
                    progress.kept[rule] = _weights(model)
            if time.monotonic() - saved > SAVE_EVERY:
                if checkpoint:
                    save_checkpoint(checkpoint, model, optimisers, progress)
                report(progress.epochs)
                saved = time.monotonic()
    model.cpu().eval()
    for rule in sorted(progress.kept, key=lambda rule: rule == settings.keep) or [settings.keep]:
        model.load_state_dict(progress.kept.get(rule, model.state_dict()))
        model.calibrate(split.validation)
        progress.kept[rule] = _weights(model)
    return progress


def run_epoch(model: Model, examples: Examples, optimisers: list[torch.optim.Optimizer], done: Epochs) -> float:
    """One epoch's steps, and their mean loss."""
    settings, device = examples.settings, examples.future.device
    model.train()
    batches, total = examples.epoch(), torch.zeros((), device=device)
    mixed = torch.autocast(device.type, torch.bfloat16, enabled=settings.bfloat16 and has_bfloat16(device))
    for index, rows in enumerate(batches):
        batch, future = augment(examples.batch.take(rows), examples.future[rows], settings.augmentation)
        with mixed:
            loss = model.loss(batch, future)
        model.zero_grad()
        loss.backward()
        if settings.clip:
            torch.nn.utils.clip_grad_norm_(model.parameters(), settings.clip, foreach=True)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = learning_rate(settings, done, index / len(batches))
            optimiser.step()
        total += loss.detach()
    return total.item() / len(batches)


def _epochs(settings: Training, done: Epochs, label: str) -> Iterator[int]:
    """The numbers of the epochs still to run, with a progress bar that is quieter in a log than on a terminal."""
    interval = 0.1 if sys.stderr.isatty() else 10
    with tqdm(desc=label, total=settings.epochs, initial=len(done), unit="epoch", mininterval=interval) as bar:
        while not finished(settings, done):
            yield len(done) + 1
            if "val_loss" in done[-1]:
                bar.set_postfix({name: done[-1][name] for name in ("train_loss", "val_min_ade")}, refresh=False)
            bar.update()


def _validate(model: Model, chunks: list[Windows], device: torch.device) -> dict[str, float]:
    model.eval()
    sums, people = torch.zeros(3, device=device), 0
    with torch.no_grad():
        for chunk in chunks:
            batch, future, scored = chunk.batch.to(device), chunk.future.to(device), chunk.scored.to(device)
            # A model with a site memory must also serve those who have none, so it is judged without.
            batch = batch.without("recalled")
            ade, fde = best_of_k(model.forecast(batch).paths[scored], future[scored])
            sums += torch.stack([model.loss(batch, only(future, scored)) * len(ade), ade.sum(), fde.sum()])
            people += len(ade)
    return dict(zip(("val_loss", "val_min_ade", "val_min_fde"), (sums / people).tolist(), strict=True))


def _weights(model: Model) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True) for name, tensor in model.state_dict().items()}

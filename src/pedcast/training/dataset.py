"""A model's training data: the split's windows and their replays, prepared once and kept on the device."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import torch
from torch import Tensor

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import Samples
from pedcast.errors import UserError
from pedcast.models.base import Model
from pedcast.scenes.batch import Batch, Counts, ranges
from pedcast.scenes.splits import Split, recording_weights
from pedcast.scenes.windows import Windows, drop_context, join_windows, windows_of
from pedcast.tracks.simulate import simulated_samples
from pedcast.training.augment import augment
from pedcast.training.settings import Training

CROWD_SECONDS = 200
CROWD_SEED = 1000  # away from the seeds of the demo and the sample, which must stay unseen
Draw = tuple[Tensor, Counts | None]  # (1, N) rows of people; or (2, N) rows and labels of windows, and their counts


def mask_future(future: Tensor, used: Tensor) -> Tensor:
    """The future (N, horizon, 2) with NaN for everyone who is not `used`."""
    return torch.where(used[:, None, None], future, torch.nan)


class TrainingSet:
    """Draws batches: of people for a model that trains on people, and otherwise of whole windows."""

    def __init__(self, model: Model, split: Split, settings: Training, device: torch.device) -> None:
        def replayed(samples: Samples) -> Windows:
            samples = clean(samples) if "noise" in split.train.batch.context else samples  # as the split's own were
            return _prepared(
                model, windows_of(samples, model.needs, model.vision, model.protocol, settings.windows), settings
            )

        parts = [_prepared(model, split.train, settings)]
        if not len(parts[0]):
            raise UserError(f"No training window passes the {settings.windows!r} rule: the tracks are too short.")
        with ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
            windows = join_windows([*parts, *pool.map(replayed, _replays(split, settings, model.protocol.step))])
        batch, self.settings = windows.batch, settings
        self.size = torch.ones(len(windows), dtype=torch.long) if model.trains_on_people else batch.sizes()
        self.start = self.size.cumsum(0) - self.size
        self.weight = recording_weights(windows.recording[self.start], settings.balance)
        self.batch, self.future = batch.to(device), windows.future.to(device)
        self.window_counts = None  # each window's edges and targets
        if not model.trains_on_people:
            held = [batch.edges.count if batch.edges else 0 * batch.window, windows.future[:, 0, 0].isfinite()]
            self.window_counts = batch.window_sums(torch.stack(held, dim=1))[self.start]

    def epoch(self) -> list[Draw]:
        """An epoch's batches, whose rows go to the device in one transfer."""
        steps, size = self.settings.steps_per_epoch, self.settings.batch_size
        order = self.weight.multinomial(steps * size, replacement=True) if steps else torch.randperm(len(self.start))
        if self.window_counts is None:
            return [(rows[None], None) for rows in order.to(self.future.device).split(size)]
        # A window that is drawn twice must not meet itself, so each draw gets a label of its own.
        drawn = torch.stack([ranges(self.start[order], self.size[order]), torch.repeat_interleave(self.size[order])])
        parts = order.split(size)
        counts = [Counts(len(part), *self.window_counts[part].sum(0).tolist()) for part in parts]
        lengths = [int(self.size[part].sum()) for part in parts]
        return list(zip(drawn.to(self.future.device).split(lengths, dim=1), counts, strict=True))

    def take(self, rows: Tensor, counts: Counts | None) -> tuple[Batch, Tensor]:
        """One of the epoch's batches and its future, augmented."""
        batch = self.batch.take(rows[0], counts)
        batch = replace(batch, window=rows[1]) if counts else batch
        return augment(batch, self.future[rows[0]], self.settings.augmentation)


def _replays(split: Split, settings: Training, step: float) -> Iterator[Samples]:
    """The training recordings played at other speeds, or backwards; and simulated crowds."""
    for speed in settings.augmentation.replay:
        for samples in split.train_samples:
            if len(samples.time):
                yield Samples.sorted(
                    samples.person, samples.time / speed, samples.xy, samples.kind, walls=samples.walls
                )
    for index, people in enumerate(settings.augmentation.crowds):
        yield simulated_samples(CROWD_SEED + index, CROWD_SECONDS, people, step)


def _prepared(model: Model, windows: Windows, settings: Training) -> Windows:
    windows = drop_context(windows, model.needs).under(settings.windows)
    used = windows.usable(settings.windows)
    model.check_crowd(windows.batch)
    windows = replace(windows, batch=model.prepare(windows.batch), future=mask_future(windows.future, used))
    return windows.where(used) if model.trains_on_people else windows

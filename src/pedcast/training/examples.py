"""A model's training data: the split's windows and their replays, prepared once and kept on the device."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from pedcast.errors import UserError
from pedcast.models.contract import Model
from pedcast.protocol import STEP
from pedcast.scenes.batch import ranges
from pedcast.scenes.splits import Split, recording_weights
from pedcast.scenes.windows import Windows, bare, join_windows, windows_of
from pedcast.tracks.resample import Samples
from pedcast.tracks.simulate import simulate_crowd
from pedcast.training.settings import Training

CROWD_SECONDS = 200
CROWD_SEED = 1000  # away from the seeds of the demo and the sample, which must stay unseen


def only(future: Tensor, used: Tensor) -> Tensor:
    return torch.where(used[:, None, None], future, torch.nan)


class Examples:
    def __init__(self, model: Model, split: Split, settings: Training, device: torch.device) -> None:
        parts = [_prepared(model, windows, settings) for windows in _sources(model, split, settings)]
        if not len(parts[0]):
            raise UserError(f"No training window passes the {settings.windows!r} rule: the tracks are too short.")
        windows = join_windows(parts)
        self.size = torch.ones(len(windows), dtype=torch.long) if model.trains_on_people else windows.batch.sizes()
        self.start = self.size.cumsum(0) - self.size
        self.weight = recording_weights(windows.recording[self.start], settings.balance)
        self.batch, self.future, self.settings = windows.batch.to(device), windows.future.to(device), settings

    def epoch(self) -> tuple[Tensor, ...]:
        """The rows of each of an epoch's batches."""
        steps, size = self.settings.steps_per_epoch, self.settings.batch_size
        order = self.weight.multinomial(steps * size, replacement=True) if steps else torch.randperm(len(self.start))
        counts = [int(part.sum()) for part in self.size[order].split(size)]
        return ranges(self.start[order], self.size[order]).to(self.future.device).split(counts)


def _sources(model: Model, split: Split, settings: Training) -> Iterator[Windows]:
    """The training windows; the same recordings played at other speeds, or backwards; and simulated crowds."""
    yield split.train
    extra = [
        Samples.sorted(samples.person, samples.time / speed, samples.xy)
        for speed in settings.augmentation.replay
        for samples in split.train_samples
        if len(samples.time)
    ]
    for index, people in enumerate(settings.augmentation.crowds):
        rows = simulate_crowd(CROWD_SEED + index, CROWD_SECONDS, people, fps=1 / STEP)
        extra.append(Samples.sorted(rows[:, 1].astype(np.int64), rows[:, 0] * STEP, rows[:, 2:]))
    for samples in extra:
        yield windows_of(samples, model.needs, model.vision, settings.windows)


def _prepared(model: Model, windows: Windows, settings: Training) -> Windows:
    windows = bare(windows, model.needs).under(settings.windows)
    used = windows.future[:, 0, 0].isfinite() if settings.windows == "partial" else windows.scored
    windows = replace(windows, batch=model.prepare(windows.batch), future=only(windows.future, used))
    return windows.where(used) if model.trains_on_people else windows

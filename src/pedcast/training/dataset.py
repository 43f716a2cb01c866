"""A model's training data: the split's windows and their replays, prepared once and kept on the device."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import torch
from torch import Tensor

from pedcast.data.kinds import KINDS
from pedcast.errors import UserError
from pedcast.models.base import Model
from pedcast.scenes.batch import Batch, Counts, ranges
from pedcast.scenes.splits import Split, recording_weights
from pedcast.scenes.windows import Windows, drop_context, join_windows
from pedcast.training.added_data import Source, added_sources
from pedcast.training.augment import augment
from pedcast.training.settings import Training

Draw = tuple[Tensor, Counts | None]  # (1, N) rows of people; or (2, N) rows and labels of windows, and their counts


def mask_future(future: Tensor, used: Tensor) -> Tensor:
    """The future (N, horizon, 2) with NaN for everyone who is not `used`."""
    return torch.where(used[:, None, None], future, torch.nan)


class TrainingSet:
    """Draws batches: of people for a model that trains on people, and otherwise of whole windows."""

    def __init__(self, model: Model, split: Split, settings: Training, device: torch.device) -> None:
        windows, site = _gather(model, split, settings)
        batch, self.settings = windows.batch, settings
        self.size = torch.ones(len(windows), dtype=torch.long) if model.trains_on_people else batch.sizes()
        self.start = self.size.cumsum(0) - self.size
        self.weight = recording_weights(site[self.start], settings.balance)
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


def _gather(model: Model, split: Split, settings: Training) -> tuple[Windows, Tensor]:
    """All the prepared windows, and a label (N,) for each row's site. A recording with no site is one by itself."""
    if model.learns_leaving and settings.windows != "partial":
        raise UserError("A model that learns leaving must train on those who leave. Set training.windows to partial.")
    own = _prepared(model, split.train, settings)
    if not len(own):
        raise UserError(f"No training window passes the {settings.windows!r} rule: the tracks are too short.")

    def made(source: Source) -> Windows | None:
        windows = source.make()
        return _prepared(model, windows, settings) if windows else None

    sources = list(added_sources(model, split, settings.augmentation, settings.windows))
    with ThreadPoolExecutor(min(torch.get_num_threads(), 8)) as pool:
        added = [(source.site, part) for source, part in zip(sources, pool.map(made, sources), strict=True) if part]
    sites = [site for site, _ in [*split.sites, *added]]
    labels = torch.tensor([sites.index(site) if site else index for index, site in enumerate(sites)])
    lengths = torch.tensor([len(part) for _, part in added], dtype=torch.long)
    site = torch.cat([labels[own.recording], labels[len(split.sites) :].repeat_interleave(lengths)])
    return join_windows([own, *(part for _, part in added)]), site


def _prepared(model: Model, windows: Windows, settings: Training) -> Windows:
    windows = replace(drop_context(windows, model.needs), targets=tuple(map(KINDS.index, settings.targets)))
    if model.learns_leaving:  # whoever has no future at all has left, which is also to be learnt
        used = windows.is_target
    else:
        windows = windows.under(settings.windows)
        used = windows.usable(settings.windows)
    model.check_crowd(windows.batch)
    windows = replace(windows, batch=model.prepare(windows.batch), future=mask_future(windows.future, used))
    return windows.where(used) if model.trains_on_people else windows

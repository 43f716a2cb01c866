"""Cutting a recording into windows: everyone in view at a step, with their past and, kept apart, their future."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from pedcast.data.resample import TOLERANCE, Grid, Samples, resample
from pedcast.protocol import HORIZON, OBSERVED, STEP
from pedcast.scenes.batch import Batch, join, observe, ranges
from pedcast.scenes.neighbours import with_neighbours
from pedcast.scenes.ovd import OVDConfig, ovd_edges
from pedcast.scenes.site_memory import SiteMemory

Need = Literal["edges", "neighbours", "site_memory"]
Rule = Literal["standard", "all", "partial"]
LABELS = ("future", "time", "person", "recording")


@dataclass(frozen=True)
class Windows:
    batch: Batch
    future: Tensor  # (N, HORIZON, 2) metres from the person's position; NaN once they have left
    time: Tensor  # (N,) of the forecast, in seconds
    person: Tensor  # (N,)
    recording: Tensor  # (N,) tells apart the recordings that were joined

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def scored(self) -> Tensor:
        """Who is present at every observed and every future step."""
        return self.batch.seen.all(1) & self.future[..., 0].isfinite().all(1)

    def take(self, rows: Tensor) -> "Windows":
        return Windows(self.batch.take(rows), *(getattr(self, name)[rows] for name in LABELS))

    def where(self, keep: Tensor) -> "Windows":
        return self.take(keep.nonzero()[:, 0])

    def usable(self, rule: Rule) -> Tensor:
        """Whose future a rule lets training use: the scored, or anyone with a next step."""
        return self.future[:, 0, 0].isfinite() if rule == "partial" else self.scored

    def under(self, rule: Rule) -> "Windows":
        """The windows with two scored people (standard), with one (all), or with anyone's next step (partial)."""
        return self.where(self.batch.window_sums(self.usable(rule).long()) >= (2 if rule == "standard" else 1))

    def chunks(self, people: int = 4096) -> Iterator["Windows"]:
        """Whole windows, about `people` rows at a time, which bounds the memory of a forward pass."""
        sizes = self.batch.sizes()
        start = sizes.cumsum(0) - sizes
        counts = (start // people).unique_consecutive(return_counts=True)[1].tolist()
        for first, size in zip(start.split(counts), sizes.split(counts), strict=True):
            yield self.take(ranges(first, size))


def cut(grid: Grid, only_step: int | None = None) -> Windows:
    """A window at every step, or at one, of everyone who was in view then, however short their track."""
    in_view = np.isfinite(grid.live[:, 0]) & (True if only_step is None else grid.step == only_step)
    now = np.flatnonzero(in_view)
    now = now[np.argsort(grid.step[now], kind="stable")]
    time = grid.origin + grid.step[now] * STEP

    rows = now[:, None] + np.arange(1 - OBSERVED, HORIZON + 1)
    inside = (rows >= 0) & (rows < len(grid.step))
    rows = np.where(inside, rows, 0)
    inside &= grid.track[rows] == grid.track[now, None]
    positions = np.where(inside[..., None], grid.xy[rows], np.nan)
    past = rows[:, :OBSERVED]
    pending = inside[:, :OBSERVED] & (grid.ready[past] > time[:, None] + TOLERANCE)
    positions[:, :OBSERVED][pending] = grid.live[past[pending]]

    history, future = torch.from_numpy(positions).split([OBSERVED, HORIZON], dim=1)
    batch = observe(history, torch.from_numpy(np.unique(grid.step[now], return_inverse=True)[1]))
    person = torch.from_numpy(grid.person[now])
    return Windows(batch, (future - batch.position[:, None]).float(), torch.from_numpy(time), person, person * 0)


def add_graphs(batch: Batch, needs: Collection[Need], vision: OVDConfig) -> Batch:
    """Add the graphs that a model needs and the batch lacks."""
    if "edges" in needs and batch.edges is None:
        batch = replace(batch, edges=ovd_edges(batch, vision))
    return with_neighbours(batch) if "neighbours" in needs and "neighbours" not in batch.context else batch


def recall(batch: Batch, site: SiteMemory, time: Tensor | None = None) -> Batch:
    """Add what the site's memory held at each person's time (N,); by default all of it."""
    now = np.inf if time is None else time.numpy()
    walks = site.recall(batch.position.numpy(), -batch.history[:, -2].numpy(), now)
    return batch.adding(site_memory=torch.from_numpy(walks))


def windows_of(samples: Samples, needs: Collection[Need], vision: OVDConfig, rule: Rule | None = None) -> Windows:
    """A whole recording's windows, a step apart from its first sample, with the graphs and site memory needed."""
    grid = resample(samples, samples.time.min())
    windows = cut(grid).under(rule) if rule else cut(grid)
    batch = add_graphs(windows.batch, needs, vision)
    return replace(
        windows, batch=recall(batch, SiteMemory().extend(grid), windows.time) if "site_memory" in needs else batch
    )


def join_windows(parts: Sequence[Windows]) -> Windows:
    future, time, person = (torch.cat([getattr(part, name) for part in parts]) for name in LABELS[:3])
    counts = [int(part.recording.numpy().max(initial=0)) + 1 for part in parts]
    recording = torch.cat([part.recording + sum(counts[:index]) for index, part in enumerate(parts)])
    return Windows(join([part.batch for part in parts]), future, time, person, recording)


def drop_context(windows: Windows, keep: Collection[Need] = ()) -> Windows:
    """Without any graphs or site memory but those in `keep`."""
    batch = windows.batch
    context = {name: tensor for name, tensor in batch.context.items() if name in keep}
    return replace(windows, batch=replace(batch, edges=batch.edges if "edges" in keep else None, context=context))

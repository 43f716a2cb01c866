"""Cutting a recording into windows: everyone in view at a step, with their past and, kept apart, their future."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from pedcast.data.cleaning.smoothing import smooth_histories
from pedcast.data.kinds import PEDESTRIAN
from pedcast.data.resample import TOLERANCE, CleanSamples, Grid, Samples, resample
from pedcast.data.walls import Walls
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch, join, observe, ranges
from pedcast.scenes.neighbours import with_neighbours
from pedcast.scenes.ovd import OVDConfig, ovd_edges
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.wall_rays import wall_rays

Need = Literal["edges", "neighbours", "site_memory", "walls"]
Rule = Literal["standard", "all", "partial"]
LABELS = ("future", "time", "person", "recording")
TRACK_QUALITY = ("noise", "unseen")  # the context that cleaning adds, which is part of the tracks and is always kept


@dataclass(frozen=True)
class Windows:
    """A batch with what a model may not see: each row's future, time, person and recording."""

    batch: Batch
    future: Tensor  # (N, horizon, 2) metres from the person's position; NaN once they have left
    time: Tensor  # (N,) of the forecast, in seconds
    person: Tensor  # (N,)
    recording: Tensor  # (N,) tells apart the recordings that were joined
    protocol: Protocol
    targets: tuple[int, ...] = (PEDESTRIAN,)  # the kinds that are forecast; the others are only context
    walls: tuple[Walls | None, ...] = ()  # each recording's; empty if none has any

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def is_target(self) -> Tensor:
        """Mask (N,) of those whose kind is forecast."""
        return torch.isin(self.batch.kind, torch.tensor(self.targets, dtype=torch.int8))

    @property
    def scored(self) -> Tensor:
        """Mask (N,) of the targets who are present at every observed and every future step."""
        return self.is_target & self.batch.seen.all(1) & self.future[..., 0].isfinite().all(1)

    def take(self, rows: Tensor) -> "Windows":
        return replace(self, batch=self.batch.take(rows), **{name: getattr(self, name)[rows] for name in LABELS})

    def where(self, keep: Tensor) -> "Windows":
        """The rows where the mask (N,) is true."""
        return self.take(keep.nonzero()[:, 0])

    def thinned(self, every: int) -> "Windows":
        """One window in every so many."""
        return self.where(self.batch.window % every == 0) if every > 1 else self

    def ending_by(self, time: float) -> "Windows":
        """The windows whose horizon is over by `time`. Up to a recording's end, a missing future means leaving."""
        return self.where(self.time + self.protocol.horizon_seconds <= time + TOLERANCE)

    def usable(self, rule: Rule) -> Tensor:
        """Mask (N,) of the people who are training targets under this window rule."""
        return self.is_target & self.future[:, 0, 0].isfinite() if rule == "partial" else self.scored

    def under(self, rule: Rule) -> "Windows":
        """The windows with two scored people (standard), with one (all), or with anyone's next step (partial)."""
        return self.where(self.batch.window_sums(self.usable(rule).long()) >= (2 if rule == "standard" else 1))

    def chunks(self, people: int = 4096) -> Iterator["Windows"]:
        """Whole windows, about `people` rows at a time, which bounds the memory of a forward pass.

        Where there are walls, a chunk is of one recording, and its batch has that recording's walls with the exits
        that were known then.
        """
        sizes = self.batch.sizes()
        start = sizes.cumsum(0) - sizes
        chunk = start // people
        if self.walls:
            exits = [one.open_from for one in self.walls if one and one.open_from is not None]
            known = torch.from_numpy(np.unique(np.concatenate([[], *exits])).searchsorted(self.time[start].numpy()))
            chunk = torch.stack([chunk, self.recording[start], known], dim=1)
        counts = chunk.unique_consecutive(return_counts=True, dim=0)[1].tolist() if len(self) else []
        for first, size in zip(start.split(counts), sizes.split(counts), strict=True):
            part = self.take(ranges(first, size))
            yield _with_batch_walls(part, self.walls[part.recording[0]]) if self.walls else part


def rows_in_view(grid: Grid, steps: ArrayLike | None = None) -> np.ndarray:
    """The grid's rows at which someone is in view, in the order of the windows' rows."""
    rows = np.flatnonzero(np.isfinite(grid.live[:, 0]) & (True if steps is None else np.isin(grid.step, steps)))
    return rows[np.argsort(grid.step[rows], kind="stable")]


def cut_windows(grid: Grid, protocol: Protocol, steps: ArrayLike | None = None) -> Windows:
    """A window at every step, or at the given ones, of everyone who was in view then, however short their track.

    Cleaned samples give smoothed histories, and the context "noise" (metres) and "unseen" (seconds), both (N,).
    The future is never smoothed.
    """
    observed, horizon, now = protocol.observed, protocol.horizon, rows_in_view(grid, steps)
    time = grid.origin + grid.step[now] * grid.interval

    rows = now[:, None] + np.arange(1 - observed, horizon + 1)
    inside = (rows >= 0) & (rows < len(grid.step))
    rows = np.where(inside, rows, 0)
    inside &= grid.track[rows] == grid.track[now, None]
    positions = np.where(inside[..., None], grid.xy[rows], np.nan)
    past = rows[:, :observed]
    pending = inside[:, :observed] & (grid.ready[past] > time[:, None] + TOLERANCE)
    positions[:, :observed][pending] = grid.live[past[pending]]
    if isinstance(grid.samples, CleanSamples):
        smooth_histories(positions[:, :observed], grid, now, grid.samples.noise)

    history, future = torch.from_numpy(positions).split([observed, horizon], dim=1)
    window = np.unique(grid.step[now], return_inverse=True)[1]
    batch = observe(history, torch.from_numpy(window), torch.from_numpy(grid.kind[now]))
    if isinstance(grid.samples, CleanSamples):
        latest, hidden = grid.latest[now], pending & grid.occluded[past]
        hidden[:, :2] = False  # a model needs two steps for a velocity, however long the occlusion
        unseen = time - grid.samples.time[latest]
        figures = {"noise": grid.samples.noise[latest], "unseen": unseen * (unseen > TOLERANCE)}
        batch = replace(batch, seen=batch.seen & ~torch.from_numpy(hidden))
        batch = batch.adding(**{name: torch.from_numpy(values).float() for name, values in figures.items()})
    person = torch.from_numpy(grid.person[now])
    future = (future - batch.position[:, None]).float()
    return with_walls(Windows(batch, future, torch.from_numpy(time), person, person * 0, protocol), grid.samples.walls)


def with_walls(windows: Windows, walls: Walls | None) -> Windows:
    """One recording's windows, at a site with these walls."""
    return _with_batch_walls(replace(windows, walls=(walls,)), walls) if walls else windows


def _with_batch_walls(windows: Windows, walls: Walls | None) -> Windows:
    """The windows with these walls in their batch, and only the exits known at their earliest time."""
    known = walls and walls.known_at(windows.time.numpy().min(initial=np.inf))
    return replace(windows, batch=replace(windows.batch, walls=known))


def add_graphs(batch: Batch, needs: Collection[Need], vision: OVDConfig, protocol: Protocol) -> Batch:
    """Add the graphs and the rays to walls that a model needs and the batch lacks."""
    batch = add_wall_rays(batch, needs)
    if "edges" in needs and batch.edges is None:
        batch = replace(batch, edges=ovd_edges(batch, vision, protocol.step))
    return with_neighbours(batch) if "neighbours" in needs and "neighbours" not in batch.context else batch


def add_wall_rays(batch: Batch, needs: Collection[Need]) -> Batch:
    """Add the context "walls", if it is needed and the site has walls."""
    if "walls" not in needs or "walls" in batch.context or batch.walls is None:
        return batch
    return batch.adding(walls=wall_rays(batch.walls, batch.position))


def add_site_memory(batch: Batch, site: SiteMemory, time: Tensor | None = None) -> Batch:
    """Add what the site's memory held at each person's time (N,); by default all of it."""
    now = np.inf if time is None else time.numpy()
    walks = site.recall(batch.position.numpy(), -batch.history[:, -2].numpy(), now)
    return batch.adding(site_memory=torch.from_numpy(walks))


def windows_of(
    samples: Samples,
    needs: Collection[Need],
    vision: OVDConfig,
    protocol: Protocol,
    rule: Rule | None = None,
    every: int = 1,
) -> Windows:
    """A whole recording's windows, a step apart from its first sample, with the graphs and site memory needed."""
    grid = resample(samples, samples.time.min(), protocol.step)
    windows = cut_windows(grid, protocol).thinned(every)
    return with_context(windows.under(rule) if rule else windows, grid, needs, vision)


def with_context(windows: Windows, grid: Grid, needs: Collection[Need], vision: OVDConfig) -> Windows:
    """The windows with the graphs that are needed, and with site memory from their recording's grid."""
    batch = add_graphs(windows.batch, needs, vision, windows.protocol)
    if "site_memory" in needs:
        batch = add_site_memory(batch, SiteMemory(windows.protocol).extend(grid), windows.time)
    return replace(windows, batch=batch)


def join_windows(parts: Sequence[Windows]) -> Windows:
    """The parts as one set of windows, with their recordings numbered apart."""
    future, time, person = (torch.cat([getattr(part, name) for part in parts]) for name in LABELS[:3])
    counts = [int(part.recording.numpy().max(initial=0)) + 1 for part in parts]
    recording = torch.cat([part.recording + sum(counts[:index]) for index, part in enumerate(parts)])
    batch = join([part.batch for part in parts])
    walls = tuple(
        one for part, count in zip(parts, counts, strict=True) for one in (part.walls or (None,) * count)[:count]
    )
    joined = replace(parts[0], batch=batch, future=future, time=time, person=person, recording=recording)
    return replace(joined, walls=walls if any(walls) else ())


def drop_context(windows: Windows, keep: Collection[Need] = ()) -> Windows:
    """The windows with no graphs or site memory but those in `keep`."""
    batch = windows.batch
    context = {name: tensor for name, tensor in batch.context.items() if name in (*keep, *TRACK_QUALITY)}
    return replace(windows, batch=replace(batch, edges=batch.edges if "edges" in keep else None, context=context))

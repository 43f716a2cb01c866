"""Windows whose past comes from a faulty tracker, and whose future is the true one."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import torch

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import MAX_GAP, Grid, Samples, resample
from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.windows import Need, Windows, cut_windows, rows_in_view, with_context
from pedcast.tracks.faults import Faults, add_faults


def faulty_windows(
    samples: Samples,
    faults: Faults,
    seed: int,
    needs: Collection[Need],
    vision: OVDConfig,
    protocol: Protocol,
    max_gap: float = MAX_GAP,
    every: int = 1,
) -> Windows:
    """A recording's windows after the faults have been added and cleaned, with the graphs and site memory needed."""
    windows, grid = cut_faulty_windows(samples, faults, seed, protocol, max_gap)
    return with_context(windows.thinned(every), grid, needs, vision)


def cut_faulty_windows(
    samples: Samples, faults: Faults, seed: int, protocol: Protocol, max_gap: float
) -> tuple[Windows, Grid]:
    """The faulty windows, at the same times as `windows_of` gives, and the grid that they were cut from.

    A row's `person` is whoever its latest trusted sample shows, whatever its id, and `future` is that person's in
    `samples`. The future is NaN if they have left, or if another row shows them with a later sample.
    """
    faulty, source = add_faults(samples, faults, seed)
    cleaned, origin = clean(faulty, max_gap), samples.time.min()
    grid, truth = resample(cleaned, origin, protocol.step), resample(samples, origin, protocol.step)
    return with_true_futures(grid, source[cleaned.row], truth, protocol), grid


def with_true_futures(
    grid: Grid, source: np.ndarray, truth: Grid, protocol: Protocol, steps: np.ndarray | None = None
) -> Windows:
    """A faulty grid's windows, at all steps or some. `source` gives each of its samples' row among the true ones."""
    windows, rows, samples = cut_windows(grid, protocol, steps), rows_in_view(grid, steps), truth.samples
    shown = source[grid.latest[rows]]
    future = _true_future(truth, shown, grid.step[rows], protocol.horizon) - windows.batch.position.numpy()[:, None]
    person = samples.person[shown].astype(np.int64)
    order = np.lexsort((-samples.time[shown], person, grid.step[rows]))
    future[order[1:][(np.diff(person[order]) == 0) & (np.diff(grid.step[rows][order]) == 0)]] = np.nan
    return replace(windows, future=torch.from_numpy(future).float(), person=torch.from_numpy(person))


def _true_future(truth: Grid, sample: np.ndarray, step: np.ndarray, horizon: int) -> np.ndarray:
    """The positions (N, horizon, 2) after each step, on the track that each sample belongs to."""
    own = truth.sample_row[sample]
    rows = (own + step - truth.step[own])[:, None] + np.arange(1, horizon + 1)
    inside = (own >= 0)[:, None] & (rows < len(truth.step))
    rows = np.where(inside, rows, 0)
    return np.where((inside & (truth.track[rows] == truth.track[own, None]))[..., None], truth.xy[rows], np.nan)

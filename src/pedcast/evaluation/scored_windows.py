"""A recording's windows with their truth, a stretch at a time, with or without a tracker's faults in their past."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import CleanSamples, resample
from pedcast.inference.forecast_time import steps_between, stretches, with_futures
from pedcast.protocol import Protocol
from pedcast.scenes.faulty_windows import with_true_futures
from pedcast.scenes.windows import Windows, cut_windows
from pedcast.tracks.faults import NO_FAULTS, Faults, add_faults


class ChosenWindows(Windows):
    """Windows in which whoever has a whole future is scored, however little of their history there is."""

    @property
    def scored(self) -> Tensor:
        return self.future[..., 0].isfinite().all(1)


@dataclass(frozen=True)
class Stretch:
    seen: CleanSamples  # the whole recording, as the models get it
    end: float  # seconds
    windows: ChosenWindows  # those are scored who are in view for a whole history and horizon
    young: ChosenWindows  # the same windows, in which those with a shorter history are scored
    forecast: np.ndarray  # for each target at each step of their track, whether they are in a window


def scored_stretches(
    samples: CleanSamples, faults: Faults, targets: tuple[int, ...], protocol: Protocol
) -> Iterator[Stretch]:
    """The recording's windows and their truth, one stretch of time after another."""
    origin, people, seen, source = samples.time.min(), samples.person.max() + 1, samples, None
    if faults != NO_FAULTS:
        faulty, source = add_faults(samples, faults, 0)
        seen = clean(faulty, samples.max_gap)

    def keys(windows: Windows) -> np.ndarray:
        """A number for each row's step and person."""
        step = ((windows.time.numpy() - origin) / protocol.step).round().astype(np.int64)
        return step * people + windows.person.numpy()

    def chosen(windows: Windows, scored: np.ndarray) -> ChosenWindows:
        future = torch.where(torch.from_numpy(np.isin(keys(windows), scored))[:, None, None], windows.future, torch.nan)
        return replace(ChosenWindows(**vars(windows)), future=future, targets=targets)

    for start, end in stretches(samples, samples.time.max()):
        part = with_futures(samples, start, end, protocol)
        truth = resample(part, origin, protocol.step)
        steps = steps_between(truth, start, end)
        windows = true = replace(cut_windows(truth, protocol, steps), targets=targets)
        if source is not None:
            faulty_part = with_futures(seen, start, end, protocol)
            rows = part.row.searchsorted(samples.row[source[faulty_part.row]]).clip(max=len(part.row) - 1)
            windows = with_true_futures(resample(faulty_part, origin, protocol.step), rows, truth, protocol, steps)
        young = true.is_target & true.future[..., 0].isfinite().all(1) & ~true.batch.seen[:, 0]
        present = np.isfinite(truth.ready) & np.isin(truth.kind, targets) & np.isin(truth.step, steps)
        forecast = np.isin((truth.step * people + truth.person)[present], keys(windows))
        established, newer = (chosen(windows, keys(true)[mask.numpy()]) for mask in (true.scored, young))
        yield Stretch(seen, end, established, newer, forecast)

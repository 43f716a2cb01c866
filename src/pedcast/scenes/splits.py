"""Cutting recordings in time into a training and a validation part that share no sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pedcast.data.resample import MAX_GAP, TOLERANCE, Samples
from pedcast.scenes.overlap import Signatures, hash_samples, repeated_frames, signatures_of
from pedcast.scenes.windows import Windows, join_windows


@dataclass(frozen=True)
class Recording:
    """One recording's windows and samples, and where its validation part starts."""

    windows: Windows
    samples: Samples
    validation_from: float  # seconds
    site: str | None = None  # the recordings of one site are weighed as one in training
    every: int = 1  # one window in so many was kept


@dataclass(frozen=True)
class Split:
    """The training and the validation windows of some recordings."""

    train: Windows
    validation: Windows
    train_samples: list[Samples]  # of each recording
    validation_samples: list[Samples]
    sites: tuple[tuple[str | None, int], ...] = ()  # each recording's `site` and `every`


def split_in_time(recordings: Sequence[Recording]) -> Split:
    """Validate on each recording from its `validation_from` on, and train on the rest.

    Where files overlap, what one of them validates on is left out of the others' training parts.
    """
    late = [one.samples.between(one.validation_from, np.inf) for one in recordings]
    signatures, hashes = [signatures_of([part]) for part in late], [hash_samples(part) for part in late]
    train, samples = [], []
    for index, recording in enumerate(recordings):
        held_out = recording.samples.time >= recording.validation_from - TOLERANCE
        if others := [other for other in range(len(recordings)) if other != index]:
            held_out |= sum((signatures[other] for other in others), Signatures()).repeated_in(recording.samples)
            held_out |= repeated_frames(np.concatenate([hashes[other] for other in others]), recording.samples)
        train.append(_training_windows(recording, held_out))
        samples.append(recording.samples.take(~held_out))
    sites = tuple((one.site, one.every) for one in recordings)
    return Split(join_windows(train), validation_part(recordings), samples, late, sites)


def _training_windows(recording: Recording, held_out: np.ndarray) -> Windows:
    """The recording's windows that rest on none of the samples in the mask `held_out`."""
    windows, time = recording.windows, recording.samples.time
    kept, left_out = np.unique(time[~held_out]), np.unique(time[held_out])
    now = windows.time.numpy()
    # A position between samples leans on the next one, so the future must end by the last sample that is kept.
    last = np.append(kept, np.inf)[kept.searchsorted(now + windows.protocol.horizon_seconds - TOLERANCE)]
    first = now - windows.protocol.observed * windows.protocol.step - MAX_GAP
    clear = left_out.searchsorted(first) == left_out.searchsorted(last, side="right")
    return windows.where(torch.from_numpy(clear & np.isfinite(last)))


def validation_part(recordings: Iterable[Recording]) -> Windows:
    """The recordings' windows whose whole history lies after `validation_from`."""
    late = [
        one.windows.where(one.windows.time - one.windows.protocol.history_seconds >= one.validation_from - TOLERANCE)
        for one in recordings
    ]
    return join_windows(late).under("all")


def recording_weights(recording: torch.Tensor, balance: float) -> torch.Tensor:
    """A weight for each row: equal at balance 0, and at balance 1 such that the recordings weigh equally."""
    return recording.bincount().double()[recording] ** -balance

"""Cutting recordings in time into a training and a validation part that share no sample."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from pedcast.data.resample import TOLERANCE, Samples
from pedcast.scenes.windows import Windows, join_windows


@dataclass(frozen=True)
class Recording:
    windows: Windows
    samples: Samples
    validation_from: float  # seconds


@dataclass(frozen=True)
class SampleHashes:
    """A hash of each sample used, which shows an overlap between two models' data however their files were named."""

    train: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True)
class Split:
    train: Windows
    validation: Windows
    sample_hashes: SampleHashes
    train_samples: list[Samples]


def split_in_time(recordings: Sequence[Recording]) -> Split:
    train, hashes, early, samples = [], [], [], []
    for recording in recordings:
        windows, boundary = recording.windows, recording.validation_from - TOLERANCE
        # A position between samples leans on the next one, so training stops at the last sample before the boundary.
        before = recording.samples.time < boundary
        last = recording.samples.time[before].max(initial=-np.inf) + TOLERANCE
        train.append(windows.where(windows.time + windows.protocol.horizon_seconds <= last))
        hashes.append(hash_samples(recording.samples))
        early.append(before)
        samples.append(recording.samples.between(-np.inf, last - TOLERANCE))
    hashed, is_early = np.concatenate(hashes), np.concatenate(early)
    used = SampleHashes(np.unique(hashed[is_early]), np.unique(hashed[~is_early]))
    return Split(join_windows(train), validation_part(recordings), used, samples)


def validation_part(recordings: Iterable[Recording]) -> Windows:
    late = [
        one.windows.where(one.windows.time - one.windows.protocol.history_seconds >= one.validation_from - TOLERANCE)
        for one in recordings
    ]
    return join_windows(late).under("all")


def recording_weights(recording: torch.Tensor, balance: float) -> torch.Tensor:
    """A weight for each row: equal at balance 0, and at balance 1 such that the recordings weigh equally."""
    return recording.bincount().double()[recording] ** -balance


def hash_samples(samples: Samples) -> np.ndarray:
    """Time and position to the millisecond and millimetre, folded into one number by wrapping multiplication."""
    whole = (np.column_stack([samples.time, samples.xy]) * 1000).round().astype(np.int64)
    return (whole * np.array([0x2545F4914F6CDD1D, 0x5851F42D4C957F2D, 0x14057B7EF767814F])).sum(axis=1)

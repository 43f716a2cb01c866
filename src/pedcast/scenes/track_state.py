"""How fast each person in a batch is moving, and for how long they have been tracked."""

import torch
from torch import Tensor

from pedcast.scenes.batch import Batch

SPEED_OVER = 1.2  # seconds, enough for a tracker's jitter to wash out
STANDING = 0.3  # m/s, below which someone is standing or sitting
NEWCOMER = 1.3  # seconds of track, below which someone is new


def speed(batch: Batch, step: float) -> Tensor:
    """(N,) in m/s, over the latest steps. `step` is the seconds between them."""
    steps = min(max(round(SPEED_OVER / step), 1), batch.history.shape[1] - 1)
    return torch.linalg.vector_norm(batch.history[:, -1 - steps], dim=-1) / (steps * step)


def age(batch: Batch, step: float) -> Tensor:
    """(N,) seconds since the first step at which each was seen, up to the length of the history."""
    return (batch.seen.shape[1] - 1 - batch.seen.byte().argmax(1)) * step


def is_newcomer(batch: Batch, step: float) -> Tensor:
    """Mask (N,) of those whose track is short, and does not fill the history."""
    return (age(batch, step) < NEWCOMER) & ~batch.seen[:, 0]


def has_velocity(batch: Batch, step: float) -> Tensor:
    """Mask (N,) of those with more than one sample. A slow tracker's first one is carried on for several steps."""
    return batch.seen[:, 0] | (age(batch, step) > batch.context.get("unseen", 0.0) + 1e-3)


def is_standing(batch: Batch, step: float) -> Tensor:
    """Mask (N,) of those who have been seen to stand still."""
    return (speed(batch, step) < STANDING) & has_velocity(batch, step)

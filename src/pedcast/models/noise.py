"""Seeded noise that follows the person, not their row, so that batching and renumbering change no sample."""

import math
from functools import cache

import torch
from torch import Tensor

from pedcast.scenes.batch import Batch

DRAWS = 2039  # a prime, so that the hash below spreads evenly


@cache
def _table(seed: int, shape: tuple[int, ...]) -> Tensor:
    return torch.randn(DRAWS, *shape, generator=torch.Generator().manual_seed(seed))


def _digest(history: Tensor) -> Tensor:
    # The odd scale keeps positions written to a few decimals away from the rounding boundaries.
    digits = (history.flatten(1) * 31.4159).round().long()
    return (digits * (torch.arange(digits.shape[1], device=history.device) + 7) ** 3).sum(1)


def personal_noise(history: Tensor, seed: int, *shape: int) -> Tensor:
    """Standard normal noise (N, *shape), picked for each person by a hash of their own history."""
    return _table(seed, shape).to(history.device)[_digest(history) % DRAWS]


def shared_noise(batch: Batch, seed: int, *shape: int) -> Tensor:
    """The same, but one draw for everyone in a window, by a hash of all their histories."""
    return _table(seed, shape).to(batch.window.device)[batch.window_sums(_digest(batch.history)) % DRAWS]


def turned(best: Tensor, history: Tensor, seed: int, degrees: float, paths: int) -> Tensor:
    """Paths (N, paths, T, 2): the best one, turned about its start by normal angles (Schöller et al. 2020)."""
    angle = personal_noise(history, seed, paths, 1) * math.radians(degrees)
    return torch.view_as_real(torch.view_as_complex(best)[:, None] * torch.polar(torch.ones_like(angle), angle))

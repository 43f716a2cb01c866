"""Random draws that are seeded by a person's history and not their row, so batching and renumbering change none."""

import math
from functools import cache

import torch
from torch import Tensor

from pedcast.scenes.batch import Batch

DRAWS = 2039  # a prime, so that the hash below spreads evenly


@cache
def _table(seed: int, shape: tuple[int, ...]) -> Tensor:
    return torch.randn(DRAWS, *shape, generator=torch.Generator().manual_seed(seed))


def _history_hash(history: Tensor) -> Tensor:
    # The odd scale keeps positions written to a few decimals away from the rounding boundaries.
    digits = (history.flatten(1) * 31.4159).round().long()
    return (digits * (torch.arange(digits.shape[1], device=history.device) + 7) ** 3).sum(1)


def per_person_noise(history: Tensor, seed: int, *shape: int) -> Tensor:
    """Standard normal noise (N, *shape), picked for each person by a hash of their own history."""
    return _table(seed, shape).to(history.device)[_history_hash(history) % DRAWS]


def per_window_noise(batch: Batch, seed: int, *shape: int) -> Tensor:
    """Standard normal noise (N, *shape), with one draw for a whole window, picked by a hash of its histories."""
    return _table(seed, shape).to(batch.window.device)[batch.window_sums(_history_hash(batch.history)) % DRAWS]


def rotated_copies(best: Tensor, history: Tensor, seed: int, degrees: float, paths: int) -> Tensor:
    """Paths (N, paths, T, 2): the best one, turned about its start by normal angles (Schöller et al. 2020)."""
    angle = per_person_noise(history, seed, paths, 1) * math.radians(degrees)
    return torch.view_as_real(torch.view_as_complex(best)[:, None] * torch.polar(torch.ones_like(angle), angle))

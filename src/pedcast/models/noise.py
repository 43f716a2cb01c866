"""Seeded noise that follows the person, not their row, so that batching and renumbering change no sample."""

from functools import cache

import torch
from torch import Tensor

from pedcast.protocol import PATHS

DRAWS = 2039  # a prime, so that the hash below spreads evenly


@cache
def _table(seed: int, shape: tuple[int, ...]) -> Tensor:
    return torch.randn(DRAWS, PATHS, *shape, generator=torch.Generator().manual_seed(seed))


def personal_noise(history: Tensor, seed: int, *shape: int) -> Tensor:
    """Standard normal noise (N, PATHS, *shape), picked for each person by a hash of their own history."""
    # The odd scale keeps positions written to a few decimals away from the rounding boundaries.
    digits = (history.flatten(1) * 31.4159).round().long()
    index = (digits * (torch.arange(digits.shape[1], device=history.device) + 7) ** 3).sum(1) % DRAWS
    return _table(seed, shape).to(history.device)[index]

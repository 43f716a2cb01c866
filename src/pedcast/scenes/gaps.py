"""Filling in the steps of a history at which a person was not seen."""

import torch
from torch import Tensor


def fill_gaps(history: Tensor, seen: Tensor) -> Tensor:
    """Positions (N, T, 2) with each unseen step put on the line through two seen ones.

    Those are the two round it or, beyond either end of the track, the nearest two. `seen` is (N, T).
    """
    steps = torch.arange(seen.shape[1], device=seen.device)
    rank = seen.cumsum(1)  # 1 from the first seen step on, 2 from the second, and so on
    later = (rank + 1).clamp(min=2).minimum(rank[:, -1:])
    earlier = (later - 1).clamp(min=1)
    # The step that has a given rank is the number of steps whose rank is lower.
    a, b = ((rank[:, None] < wanted[..., None]).sum(-1, keepdim=True) for wanted in (earlier, later))
    share = (steps[:, None] - a).double() / (b - a).clamp(min=1) * (b > a)
    weights = (1 - share) * (steps == a) + share * (steps == b)
    return weights.to(history.dtype) @ torch.where(seen[..., None], history, 0)


def extend_history(history: Tensor, steps: int) -> Tensor:
    """Positions (..., T, 2) continued backwards in a straight line, until there are at least `steps` of them."""
    if (missing := steps - history.shape[-2]) <= 0:
        return history
    first, second = history[..., :1, :], history[..., 1:2, :]
    back = torch.arange(missing, 0, -1, device=history.device)[:, None]
    return torch.cat([first + (first - second) * back, history], dim=-2)

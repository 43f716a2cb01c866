"""Easing best paths apart where two people would walk through each other."""

import torch
from torch import Tensor

from pedcast.protocol import HORIZON
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import pairs_within

SEARCH = 1.0  # metres between the middles of two steps, within which walkers can touch during the step
ROUNDS = 2

# A push at one step is felt over the steps round it, so that the path bends and does not kink.
_STEPS = torch.arange(HORIZON)
_BEND = (-(((_STEPS[:, None] + 0.5 - (_STEPS + 1)) / 3) ** 2)).exp()


def closest_approach(start: Tensor, end: Tensor) -> Tensor:
    """The shortest offset (..., 2) between two people whose offset moves in a line from `start` to `end`."""
    move = end - start
    share = -(start * move).sum(-1, keepdim=True) / (move * move).sum(-1, keepdim=True).clamp(min=1e-8)
    return start + share.clamp(0, 1) * move


def separate(batch: Batch, best: Tensor, clearance: float) -> Tensor:
    """Best paths (N, HORIZON, 2), each moved by half of whatever it lacks of `clearance` metres from the others."""
    walked = torch.nn.functional.pad(best, (0, 0, 1, 0))
    middles = batch.position[:, None] + (walked[:, 1:] + walked[:, :-1]) / 2
    step, row, other = pairs_within(middles, batch.window, SEARCH)
    apart = (batch.position[row] - batch.position[other]).float()
    own, theirs = row * HORIZON + step, other * HORIZON + step
    both = torch.cat([own, theirs])[:, None].expand(-1, 2)
    bend = _BEND.to(best.device)
    for _ in range(ROUNDS):
        walked = torch.nn.functional.pad(best, (0, 0, 1, 0))
        ends = torch.stack([walked[:, :-1], best], dim=2).flatten(0, 1)
        start, end = (apart[:, None] + ends[own] - ends[theirs]).unbind(1)
        gap, move = closest_approach(start, end), end - start
        lack = (clearance - gap.norm(dim=-1, keepdim=True)).clamp(min=0)
        # Two who meet dead on have no side to be pushed to, so both keep right.
        side = gap + 0.02 * move.flip(-1) * move.new_tensor([1, -1])
        push = side * (0.5 * lack / (side.norm(dim=-1, keepdim=True) + 0.01))
        pushes = torch.zeros_like(best).flatten(0, 1).scatter_add(0, both, torch.cat([push, -push])).view_as(best)
        # Pushes at neighbouring steps overlap; each step takes their weighted mean and not their sum.
        size = pushes.norm(dim=-1)[:, None]
        best = best + ((pushes.transpose(1, 2) * size) @ bend.square() / (size @ bend + 1e-3)).transpose(1, 2)
    return best

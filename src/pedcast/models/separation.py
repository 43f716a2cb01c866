"""Easing best paths apart where two people would walk through each other."""

import torch
from torch import Tensor
from torch.nn import functional as F

from pedcast.protocol import HORIZON
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import pairs_within

SEARCH = 1.0  # metres between the middles of two steps, within which walkers can touch during the step
ROUNDS = 2

# A push at one step is felt over the steps round it, so that the path bends and does not kink.
_STEPS = torch.arange(HORIZON)
_BEND = (-(((_STEPS[:, None] + 0.5 - (_STEPS + 1)) / 3) ** 2)).exp()
_BEND_SQUARED = _BEND.square()


def closest_approach(start: Tensor, move: Tensor) -> Tensor:
    """The shortest offset (2, ...) between two people whose offset is `start` and then changes in a line by `move`."""
    share = (start * move).sum(0) / (move * move).sum(0).clamp(min=1e-8)
    return start.addcmul(share.clamp(-1, 0), move, value=-1)


def _length(vectors: Tensor) -> Tensor:
    return (vectors * vectors).sum(0).sqrt()


def separate(batch: Batch, best: Tensor, clearance: float) -> Tensor:
    """Best paths (N, HORIZON, 2), each moved by half of whatever it lacks of `clearance` metres from the others."""
    best = best.permute(2, 0, 1).contiguous()  # (2, N, HORIZON), since long rows compute quickest
    middles = (best + F.pad(best[..., :-1], (1, 0))) / 2 + batch.position.T[..., None]
    step, row, other = pairs_within(middles.permute(1, 2, 0), batch.window, SEARCH)
    apart = (batch.position.index_select(0, row) - batch.position.index_select(0, other)).T.float()
    both = torch.cat([row, other]) * HORIZON + torch.cat([step, step])
    bend, bend_squared, right = _BEND.to(best.device), _BEND_SQUARED.to(best.device), best.new_tensor([[0.02], [-0.02]])
    for _ in range(ROUNDS):
        ends = torch.cat([F.pad(best[..., :-1], (1, 0)), best]).flatten(1).gather(1, both.expand(4, -1))
        own, theirs = ends.unflatten(1, (2, step.shape[0])).unbind(1)
        start, end = (own - theirs).split(2)
        move = end - start
        gap = closest_approach(apart + start, move)
        # Two who meet dead on have no side to be pushed to, so both keep right.
        side = gap.addcmul(move.flip(0), right)
        push = side * ((clearance - _length(gap)).relu() / (2 * _length(side) + 0.02))
        pushes = torch.zeros_like(best).flatten(1).scatter_add(1, both.expand(2, -1), torch.cat([push, -push], dim=1))
        # Pushes at neighbouring steps overlap; each step takes their weighted mean and not their sum.
        pushes = pushes.view_as(best)
        size = _length(pushes)
        best = best.addcdiv((pushes * size) @ bend_squared, size @ bend + 1e-3)
    return best.permute(1, 2, 0).contiguous()

"""Easing best paths apart where two people would walk through each other."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.layers.vectors import length
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import pairs_within

SEARCH_SPEED = 1.75  # m/s; two whose mid-steps are further apart than this covers in a step are taken not to meet
BEND = 1.2  # seconds over which a push is felt, so that the path bends and does not kink
ROUNDS = 2


def closest_approach(start: Tensor, move: Tensor) -> Tensor:
    """The shortest offset (2, ...) between two people whose offset is `start` and then changes in a line by `move`."""
    share = (start * move).sum(0) / (move * move).sum(0).clamp(min=1e-8)
    return start.addcmul(share.clamp(-1, 0), move, value=-1)


class Separation(nn.Module):
    """Moves each best path by half of whatever it lacks of `clearance` metres from the others."""

    bend: Tensor
    keep_right: Tensor

    def __init__(self, clearance: float, protocol: Protocol) -> None:
        super().__init__()
        self.clearance, self.search = clearance, clearance + SEARCH_SPEED * protocol.step
        steps = torch.arange(protocol.horizon)
        bend = (-(((steps[:, None] + 0.5 - (steps + 1)) / (BEND / protocol.step)) ** 2)).exp()
        self.register_buffer("bend", bend, persistent=False)
        self.register_buffer("keep_right", torch.tensor([[0.02], [-0.02]]), persistent=False)

    def forward(self, batch: Batch, best: Tensor) -> Tensor:
        """Best paths (N, horizon, 2), eased apart."""
        best = best.permute(2, 0, 1).contiguous()  # (2, N, horizon), since long rows compute quickest
        middles = (best + F.pad(best[..., :-1], (1, 0))) / 2 + batch.position.T[..., None]
        step, row, other = pairs_within(middles.permute(1, 2, 0), batch.window, self.search)
        apart = (batch.position.index_select(0, row) - batch.position.index_select(0, other)).T.float()
        both = torch.cat([row, other]) * best.shape[2] + torch.cat([step, step])
        for _ in range(ROUNDS):
            ends = torch.cat([F.pad(best[..., :-1], (1, 0)), best]).flatten(1).gather(1, both.expand(4, -1))
            own, theirs = ends.unflatten(1, (2, step.shape[0])).unbind(1)
            start, end = (own - theirs).split(2)
            move = end - start
            gap = closest_approach(apart + start, move)
            # Two who meet dead on have no side to be pushed to, so both keep right.
            side = gap.addcmul(move.flip(0), self.keep_right)
            push = side * ((self.clearance - length(gap, 0)).relu() / (2 * length(side, 0) + 0.02))
            pushes = (
                torch.zeros_like(best).flatten(1).scatter_add(1, both.expand(2, -1), torch.cat([push, -push], dim=1))
            )
            # Pushes at neighbouring steps overlap; each step takes their weighted mean and not their sum.
            pushes = pushes.view_as(best)
            size = length(pushes, 0)
            best = best.addcdiv((pushes * size) @ self.bend.square(), size @ self.bend + 1e-3)
        return best.permute(1, 2, 0).contiguous()

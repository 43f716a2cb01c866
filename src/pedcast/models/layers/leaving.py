"""Modelling people who leave the view. Without this, training on those who stay teaches that nobody leaves."""

import torch
from torch import Tensor
from torch.nn import functional as F

from pedcast.models.layers.separation import closest_approach
from pedcast.models.layers.vectors import length

ON_TRACK = 0.15  # metres from someone's track
LAG = 6  # positions of it; the memory lags behind someone who is occluded
SPAN = 3  # steps over which the velocity at leaving is taken
STAY_BIAS = 3.0  # added to the logit of staying for another step, which is nearly always likely


def carried_on(history: Tensor, future: Tensor) -> Tensor:
    """The future (N, horizon, 2), continued in a straight line where it is NaN. `history` has over SPAN steps."""
    track, observed = torch.view_as_complex(torch.cat([history, future], dim=1)), history.shape[1]
    last = (~future[..., 0].isnan()).sum(1, keepdim=True) + (observed - 1)
    end, beyond = track.gather(1, last), torch.arange(observed, track.shape[1], device=last.device) - last
    straight = end + (end - track.gather(1, last - SPAN)) * (beyond / SPAN)
    return torch.view_as_real(torch.where(beyond > 0, straight, track[:, observed:]))


def leaving_loss(logits: Tensor, present: Tensor) -> Tensor:
    """Minus the log-likelihood (N,) of the step at which each person left. Both arguments are (N, horizon)."""
    was_present = F.pad(present[:, :-1], (1, 0), value=1)
    return (F.binary_cross_entropy_with_logits(logits + STAY_BIAS, present, reduction="none") * was_present).sum(1)


def chance_in_view(logits: Tensor) -> Tensor:
    """The chance (N, horizon) of having stayed for every step so far."""
    return F.logsigmoid(logits + STAY_BIAS).cumsum(1).exp()


def without_unfinished(recalled: Tensor, history: Tensor, neighbours: Tensor) -> Tensor:
    """Recalled walks (N, M, T, 2) without those that stop short only because their walker has got no further yet.

    Such a walk ends on the recent track of the person or of a neighbour, and would be taken for someone leaving.
    """
    known = (~recalled[..., 0].isnan()).sum(-1)
    end = torch.view_as_complex(recalled).gather(2, (known[..., None] - 1).clamp(min=0))
    recent = torch.cat([history[:, None, -LAG:], neighbours[:, :, -LAG:]], dim=1).permute(3, 2, 0, 1)[..., None, :]
    gap = closest_approach(recent[:, 0] - torch.stack([end.real, end.imag]), recent[:, -1] - recent[:, 0])
    unfinished = (length(gap) < ON_TRACK).any(-1) & (known < recalled.shape[2])
    return recalled.masked_fill(unfinished[..., None, None], torch.nan)


def without_ends(recalled: Tensor) -> Tensor:
    """Recalled walks (N, M, T, 2): only the whole ones if there are two, or else all, carried on where they end.

    This is for a model that was trained without `carried_on`. Where other walks end, it has learnt that people stop or
    turn back, which is true only of the few who do not leave. So it must not be shown those ends.
    """
    walks = torch.view_as_complex(recalled)
    last = ((~recalled[..., 0].isnan()).sum(-1, keepdim=True) - 1).clamp(min=2)
    end, beyond = walks.gather(2, last), torch.arange(walks.shape[2], device=last.device) - last
    carried = torch.where(beyond > 0, end + (end - walks.gather(2, last - 2)) * (beyond / 2), walks)
    whole = last == walks.shape[2] - 1
    dropped = ~whole & (whole.sum(1, keepdim=True) >= 2)
    return torch.view_as_real(carried).masked_fill(dropped[..., None], torch.nan)

"""Widening the regions of people who have not been seen for a while, whatever the model.

Their position at the forecast time is itself a guess. Its error is taken to grow as any forecast's does, so a region
gains the variance that lies between a forecast made now and one made when they were last seen.
"""

import math

import torch
from torch import Tensor

from pedcast.data.cleaning.jumps import ACCELERATION

# A constant-velocity forecast is off by about GROWTH * seconds ** POWER metres on each axis, for each m/s² of its
# kind's hardest acceleration.
GROWTH, POWER = 0.027, 1.2
GAUSSIAN_90 = math.sqrt(-2 * math.log(0.1))  # the radius of a Gaussian's 90% region, in standard deviations


def widen(spread: Tensor, radius_90: Tensor, unseen: Tensor, kind: Tensor, step: float) -> Tensor:
    """The spread (N, horizon, 3) after `unseen` (N,) seconds, given the size (horizon,) of the model's 90% regions."""
    ahead = step * torch.arange(1, spread.shape[1] + 1, device=spread.device)
    growth = GROWTH * torch.from_numpy(ACCELERATION).to(spread)[kind.long(), None]
    variance = growth**2 * ((ahead + unseen[:, None]) ** (2 * POWER) - ahead ** (2 * POWER)) * (unseen[:, None] > 0)
    return spread + (variance * (GAUSSIAN_90 / radius_90) ** 2)[..., None] * spread.new_tensor([1, 0, 1])

"""The steps of a Kalman filter on the plane.

A state is (x, y, vx, vy) in metres and steps: a mean (..., 4) with a covariance (..., 4, 4).
"""

import math

import torch
from torch import Tensor, nn

CONSTANT_VELOCITY = torch.kron(torch.tensor([[1.0, 1], [0, 1]]), torch.eye(2))
# From white acceleration of unit strength.
PROCESS_NOISE = torch.kron(torch.tensor([[1 / 3, 1 / 2], [1 / 2, 1]]), torch.eye(2))
PRIOR = (100.0, 0.9375)  # variances of position (m²) and velocity (m²/s²) before anything is seen


def prior(history: Tensor, step: float) -> tuple[Tensor, Tensor]:
    """The state before the first step, in float64: the first updates cancel most of its digits."""
    mean = nn.functional.pad(history[:, 0].double(), (0, 2))
    variance = torch.where(torch.arange(4, device=mean.device) < 2, PRIOR[0], PRIOR[1] * step**2).double()
    return mean, variance.diag_embed().expand(len(mean), 4, 4)


def advance(mean: Tensor, covariance: Tensor, dynamics: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """The predict step: the state one step later."""
    return (dynamics * mean[..., None, :]).sum(-1), dynamics @ covariance @ dynamics.mT + noise


def innovation(mean: Tensor, covariance: Tensor, position: Tensor, variance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How far the position is from the expected one, the precision of that, and its log density."""
    error = position - mean[..., :2]
    xx, xy, yy = covariance[..., 0, 0] + variance, covariance[..., 0, 1], covariance[..., 1, 1] + variance
    determinant = xx * yy - xy * xy
    precision = (torch.stack([yy, -xy, -xy, xx], dim=-1) / determinant[..., None]).unflatten(-1, (2, 2))
    distance = (error[..., None] * precision * error[..., None, :]).sum((-1, -2))
    return error, precision, -(distance + determinant.log()) / 2 - math.log(2 * math.pi)


def update(mean: Tensor, covariance: Tensor, error: Tensor, precision: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
    """The update step, which changes nothing where the person is not `seen`."""
    gain = covariance[..., :2] @ (precision * seen[..., None, None])
    return mean + (gain * error[..., None, :]).sum(-1), covariance - gain @ covariance[..., :2, :]


def cholesky_factor(covariance: Tensor) -> Tensor:
    """The lower triangular L with L @ L.T = covariance, which turns standard normal noise into draws."""
    return torch.linalg.cholesky_ex(covariance + 1e-10 * torch.eye(4, device=covariance.device)).L.float()

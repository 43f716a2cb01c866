"""A bivariate Gaussian for a step's move, as a network gives it: (CHANNELS, ...)."""

import math

from torch import Tensor
from torch.nn import functional as F

CHANNELS = 5  # two means, two log deviations and a correlation


def moves_of(future: Tensor) -> Tensor:
    """The move (2, N, T) into each step of paths (N, T, 2) that start at the origin."""
    path = future.permute(2, 0, 1).contiguous()
    return path - F.pad(path[..., :-1], (1, 0))


def nll(gaussian: Tensor, moves: Tensor) -> Tensor:
    """The mean negative log-likelihood of the moves (2, ...) that are not NaN, in logs throughout."""
    mean_x, mean_y, log_x, log_y, raw = gaussian.unbind()
    known, moves, rho = ~moves[0].isnan(), moves.nan_to_num(), raw.tanh()
    u, v = (moves[0] - mean_x) * (-log_x).exp(), (moves[1] - mean_y) * (-log_y).exp()
    rest = 1 - rho * rho + 1e-6
    each = (u * u + (v - rho * u) ** 2 / rest + rest.log()) / 2 + log_x + log_y + math.log(2 * math.pi)
    return (each * known).sum() / known.sum()


def draw(gaussian: Tensor, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """A move's x and y, from two standard normal numbers."""
    mean_x, mean_y, log_x, log_y, raw = gaussian.unbind()
    rho, scale_x, scale_y = raw.tanh(), log_x.clamp(max=3).exp(), log_y.clamp(max=3).exp()
    return mean_x + scale_x * u, mean_y + scale_y * (rho * u + (1 - rho * rho).sqrt() * v)

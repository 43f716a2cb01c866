"""A constant-velocity Kalman filter, whose two noise levels are fitted by the likelihood of the future.

A state is (x, y, vx, vy) in metres and steps: a mean (..., 4) with a covariance (..., 4, 4). Unseen steps are predicted
through. The paths simulate the dynamics from the filtered state.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.contract import Model, Prediction
from pedcast.models.noise import personal_noise
from pedcast.protocol import HORIZON, OBSERVED, PATHS
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import Vision
from pedcast.settings import Settings

STEADY = torch.kron(torch.tensor([[1.0, 1], [0, 1]]), torch.eye(2))
SHAKE = torch.kron(torch.tensor([[1 / 3, 1 / 2], [1 / 2, 1]]), torch.eye(2))  # from white acceleration of unit strength
VAGUE = (100.0, 1.0)  # variances of position and velocity before anything is seen


def vague(history: Tensor) -> tuple[Tensor, Tensor]:
    """The state before the first step, in float64: the first updates cancel most of its digits."""
    mean = nn.functional.pad(history[:, 0].double(), (0, 2))
    variance = torch.where(torch.arange(4, device=mean.device) < 2, *VAGUE).double()
    return mean, variance.diag_embed().expand(len(mean), 4, 4)


def advance(mean: Tensor, covariance: Tensor, dynamics: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    return (dynamics * mean[..., None, :]).sum(-1), dynamics @ covariance @ dynamics.mT + noise


def innovate(mean: Tensor, covariance: Tensor, position: Tensor, variance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """How far the position is from the expected one, the precision of that, and its log density."""
    error = position - mean[..., :2]
    xx, xy, yy = covariance[..., 0, 0] + variance, covariance[..., 0, 1], covariance[..., 1, 1] + variance
    determinant = xx * yy - xy * xy
    precision = (torch.stack([yy, -xy, -xy, xx], dim=-1) / determinant[..., None]).unflatten(-1, (2, 2))
    distance = (error[..., None] * precision * error[..., None, :]).sum((-1, -2))
    return error, precision, -(distance + determinant.log()) / 2 - math.log(2 * math.pi)


def update(mean: Tensor, covariance: Tensor, error: Tensor, precision: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
    gain = covariance[..., :2] @ (precision * seen[..., None, None])
    return mean + (gain * error[..., None, :]).sum(-1), covariance - gain @ covariance[..., :2, :]


def root(covariance: Tensor) -> Tensor:
    return torch.linalg.cholesky_ex(covariance + 1e-10 * torch.eye(4, device=covariance.device)).L.float()


def spread_of(covariance: Tensor) -> Tensor:
    return torch.stack([covariance[..., 0, 0], covariance[..., 0, 1], covariance[..., 1, 1]], dim=-1).float()


class Kalman(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        process: float = 0.05  # the velocity's drift, in metres per step, per root step; fitting starts here
        measurement: float = 0.03  # metres
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="process measurement")

    trains_on_people = recordable = works_untrained = True
    dynamics: Tensor
    shake: Tensor

    def __init__(self, network: Network, vision: Vision) -> None:
        super().__init__(network, vision)
        self.log_noise = nn.Parameter(torch.tensor([network.process, network.measurement]).log())
        self.register_buffer("dynamics", STEADY.double(), persistent=False)
        self.register_buffer("shake", SHAKE.double(), persistent=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The state now and at each step ahead: (N, 1 + HORIZON, ...)."""
        process, measurement = (2 * self.log_noise.double()).exp()
        states, noise = [vague(batch.history)], process * self.shake
        for step in range(OBSERVED):
            state = advance(*states[0], self.dynamics, noise)
            error, precision, _ = innovate(*state, batch.history[:, step], measurement)
            states[0] = update(*state, error, precision, batch.seen[:, step])
        for _ in range(HORIZON):
            states.append(advance(*states[-1], self.dynamics, noise))
        mean, covariance = (torch.stack(part, dim=1) for part in zip(*states, strict=True))
        return mean, covariance

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        (mean, covariance), known = self(batch), ~future[..., 0].isnan()
        density = innovate(mean[:, 1:], covariance[:, 1:], future.nan_to_num(), (2 * self.log_noise[1]).exp())[2]
        return -(density * known).sum().float() / known.sum()

    def forecast(self, batch: Batch) -> Prediction:
        mean, covariance = self(batch)
        start, *kicks = personal_noise(batch.history, self.network.sampling_seed, 1 + HORIZON, 4).unbind(2)
        state, paths = mean[:, :1].float() + start @ root(covariance[:, 0]).mT, []
        dynamics, shake = self.dynamics.T.float(), root(self.shake).T * self.log_noise[0].exp()
        for kick in kicks:
            state = state @ dynamics + kick @ shake
            paths.append(state[..., :2])
        even = state.new_full((len(batch), PATHS), 1 / PATHS)
        return Prediction(torch.stack(paths, dim=2), even, mean[:, 1:, :2].float(), spread_of(covariance[:, 1:]))

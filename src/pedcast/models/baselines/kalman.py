"""A constant-velocity Kalman filter, whose two noise levels are fitted by the likelihood of the future.

Unseen steps are predicted through. The paths simulate the dynamics from the filtered state.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.base import Model, Prediction
from pedcast.models.baselines.filtering import (
    CONSTANT_VELOCITY,
    PROCESS_NOISE,
    advance,
    cholesky_factor,
    innovation,
    prior,
    update,
)
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings


def spread_of(covariance: Tensor) -> Tensor:
    """The xx, xy and yy of a state's covariance."""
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
    process_noise: Tensor

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        self.log_noise = nn.Parameter(torch.tensor([network.process, network.measurement]).log())
        self.register_buffer("dynamics", CONSTANT_VELOCITY.double(), persistent=False)
        self.register_buffer("process_noise", PROCESS_NOISE.double(), persistent=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The state now and at each step ahead: (N, 1 + horizon, ...)."""
        process, measurement = (2 * self.log_noise.double()).exp()
        states, noise = [prior(batch.history, self.protocol.step)], process * self.process_noise
        for step in range(self.protocol.observed):
            state = advance(*states[0], self.dynamics, noise)
            error, precision, _ = innovation(*state, batch.history[:, step], measurement)
            states[0] = update(*state, error, precision, batch.seen[:, step])
        for _ in range(self.protocol.horizon):
            states.append(advance(*states[-1], self.dynamics, noise))
        mean, covariance = (torch.stack(part, dim=1) for part in zip(*states, strict=True))
        return mean, covariance

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        (mean, covariance), known = self(batch), ~future[..., 0].isnan()
        density = innovation(mean[:, 1:], covariance[:, 1:], future.nan_to_num(), (2 * self.log_noise[1]).exp())[2]
        return -(density * known).sum().float() / known.sum()

    def forecast(self, batch: Batch) -> Prediction:
        mean, covariance = self(batch)
        start, *kicks = per_person_noise(
            batch.history, self.network.sampling_seed, self.protocol.paths, 1 + self.protocol.horizon, 4
        ).unbind(2)
        state, paths = mean[:, :1].float() + start @ cholesky_factor(covariance[:, 0]).mT, []
        dynamics = self.dynamics.T.float()
        process_noise = cholesky_factor(self.process_noise).T * self.log_noise[0].exp()
        for kick in kicks:
            state = state @ dynamics + kick @ process_noise
            paths.append(state[..., :2])
        return Prediction.from_samples(
            torch.stack(paths, dim=2), mean[:, 1:, :2].float(), spread=spread_of(covariance[:, 1:])
        )

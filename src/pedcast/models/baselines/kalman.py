"""A constant-velocity Kalman filter, whose two noise levels are fitted by the likelihood of the future.

Unseen steps are predicted through. The paths simulate the dynamics from the filtered state.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.base import Model, Prediction
from pedcast.models.baselines.filtering import SHAKE, STEADY, advance, innovate, root, update, vague
from pedcast.models.noise import personal_noise
from pedcast.protocol import HORIZON, OBSERVED, PATHS
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings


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

    def __init__(self, network: Network, vision: OVDConfig) -> None:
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

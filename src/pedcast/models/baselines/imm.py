"""Interacting multiple models (Blom and Bar-Shalom 1988): a Kalman filter each for walking on, two turns and standing.

The noise levels and the chances of switching are fitted by the likelihood of the future. The best path is the modes'
weighted mean, and each path draws a sequence of modes and their noise.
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

MODES = ("straight", "left", "right", "standing")


def turn_dynamics(angle: float) -> Tensor:
    """The dynamics of a steady turn by `angle` radians a step."""
    rates = CONSTANT_VELOCITY - torch.eye(4)
    rates[2, 3], rates[3, 2] = -angle, angle
    return rates.matrix_exp()


def draw_mode(chances: Tensor, noise: Tensor) -> Tensor:
    """A mode drawn by its chances (..., modes), with standard normal noise (...)."""
    return (chances.cumsum(-1)[..., :-1] < torch.special.ndtr(noise)[..., None]).sum(-1)


class IMM(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        turn: float = 0.3  # radians per second
        process: float = 0.03  # as for the Kalman filter; fitting starts from this and the next two
        measurement: float = 0.03
        stay: float = 0.97  # the chance of keeping a mode for another step
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="process measurement stay", shares="stay")

    trains_on_people = recordable = works_untrained = True
    dynamics: Tensor
    process_noise: Tensor

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        self.log_noise = nn.Parameter(torch.tensor([network.process] * len(MODES) + [network.measurement]).log())
        switch = torch.full((len(MODES), len(MODES)), (1 - network.stay) / (len(MODES) - 1) + 1e-9)
        self.switching = nn.Parameter(switch.fill_diagonal_(network.stay).log())
        angle, standing = network.turn * protocol.step, torch.diag(torch.tensor([1.0, 1, 0, 0]))
        dynamics = torch.stack([CONSTANT_VELOCITY, turn_dynamics(angle), turn_dynamics(-angle), standing])
        self.register_buffer("dynamics", dynamics.double(), persistent=False)
        self.register_buffer("process_noise", PROCESS_NOISE.double(), persistent=False)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """Each mode's chance, mean and covariance, now and at each step ahead: (N, 1 + horizon, modes, ...)."""
        variance, switching = (2 * self.log_noise.double()).exp(), self.switching.double().softmax(1)
        noise, states = variance[:-1, None, None] * self.process_noise, []
        mean, covariance = (
            x[:, None].expand(-1, len(MODES), *x.shape[1:]) for x in prior(batch.history, self.protocol.step)
        )
        chance = torch.full_like(mean[..., 0], 1 / len(MODES))
        for step in range(self.protocol.observed + self.protocol.horizon):
            # Each filter restarts from a mix of all, by how likely it is that its mode came from theirs.
            joint = switching.T * chance[:, None] + 1e-30
            chance = joint.sum(-1)
            square = (covariance + mean[..., None] * mean[..., None, :]).flatten(2)
            mean, square = ((joint / chance[..., None]) @ torch.cat([mean, square], dim=-1)).split([4, 16], dim=-1)
            covariance = square.unflatten(2, (4, 4)) - mean[..., None] * mean[..., None, :]
            mean, covariance = advance(mean, covariance, self.dynamics, noise)
            if step < self.protocol.observed:
                seen = batch.seen[:, step, None]
                error, precision, density = innovation(mean, covariance, batch.history[:, step, None], variance[-1])
                mean, covariance = update(mean, covariance, error, precision, seen)
                chance = (chance.log() + density * seen).softmax(1)
            states.append((chance, mean, covariance))
        chance, mean, covariance = (
            torch.stack(part, dim=1) for part in zip(*states[self.protocol.observed - 1 :], strict=True)
        )
        return chance, mean, covariance

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        (chance, mean, covariance), known = (x[:, 1:] for x in self(batch)), ~future[..., 0].isnan()
        density = innovation(mean, covariance, future.nan_to_num()[:, :, None], (2 * self.log_noise[-1]).exp())[2]
        return -((chance.log() + density).logsumexp(-1) * known).sum().float() / known.sum()

    def forecast(self, batch: Batch) -> Prediction:
        chance, mean, covariance = self(batch)
        start, *kicks = per_person_noise(
            batch.history, self.network.sampling_seed, self.protocol.paths, 1 + self.protocol.horizon, 5
        ).unbind(2)
        rows, mode = torch.arange(len(batch), device=start.device)[:, None], draw_mode(chance[:, :1], start[..., 4])
        factor = cholesky_factor(covariance[:, 0])[rows, mode]
        state = mean[rows, 0, mode].float() + (factor * start[..., None, :4]).sum(-1)
        switching, dynamics, paths = self.switching.softmax(1), self.dynamics.float(), []
        process_noise = cholesky_factor(self.process_noise).T
        for kick in kicks:
            mode = draw_mode(switching[mode], kick[..., 4])
            state = (dynamics[mode] * state[..., None, :]).sum(-1)
            state = state + kick[..., :4] @ process_noise * self.log_noise.exp()[mode, None]
            paths.append(state[..., :2])
        best = (chance[..., None] * mean[..., :2]).sum(2)[:, 1:]
        return Prediction.from_samples(torch.stack(paths, dim=2), best.float())

"""A Markov chain over (speed, turn) states, which carry from one place to another. Its transitions are counted.

The best path is the chain's exact expectation, and the other paths are walks of it. Moves are complex numbers.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.gaps import extend_history
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings

TURNS = (-2.2, -0.8, -0.3, -0.1, 0.0, 0.1, 0.3, 0.8, 2.2)  # radians, from straight on to nearly turning back
FASTEST = 5.0  # m/s
SLOW = 0.02  # well below this, a speed says nothing about the size of later moves


class Markov(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        speeds: int = 24  # states of speed, closer together among the slow
        smoothing: float = 5.0  # counts added to walking straight on, which is all that an unvisited state does
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="speeds smoothing")

    trains_on_people = True
    counts: Tensor
    speeds: Tensor
    angles: Tensor

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        self.register_buffer("counts", torch.zeros(2 * [network.speeds * len(TURNS)], dtype=torch.float64))
        self.register_buffer(
            "speeds", FASTEST * protocol.step * ((torch.arange(network.speeds) + 0.5) / network.speeds) ** 2, False
        )
        self.register_buffer("angles", torch.tensor(TURNS), persistent=False)

    @property
    def size(self) -> int:
        return self.counts.numel()

    def states(self, track: Tensor) -> Tensor:
        """The state (N, T - 2) after each move but the first of positions (N, T, 2): the nearest speed and turn."""
        moves = torch.view_as_complex(track.diff(dim=1))
        turn = moves[:, 1:] * moves[:, :-1].conj()
        turn = torch.where(turn.abs() > 1e-9, turn.angle(), 0)
        speed, turn = (
            torch.bucketize(value.contiguous(), (centres[1:] + centres[:-1]) / 2)
            for value, centres in ((moves[:, 1:].abs(), self.speeds), (turn, self.angles))
        )
        return speed * len(TURNS) + turn

    def fit(self, batch: Batch, future: Tensor) -> None:
        """Count each person's next step, and its mirror image. The counts add to those of any earlier fit."""
        track = torch.cat([extend_history(batch.history, 3)[:, -3:], future[:, :1]], dim=1)[batch.seen[:, -3:].all(1)]
        before, after = self.states(torch.cat([track, track.flip(-1)])).unbind(1)
        self.counts += (before * len(self.counts) + after).bincount(minlength=self.size).view_as(self.counts)

    def transitions(self) -> Tensor:
        state = torch.arange(len(self.counts), device=self.counts.device)
        straight_on = (state - state % len(TURNS) + TURNS.index(0))[:, None] == state
        counts = self.counts + self.network.smoothing * straight_on
        return counts / counts.sum(1, keepdim=True)

    def forecast(self, batch: Batch) -> Prediction:
        chances, now = self.transitions(), self.states(extend_history(batch.history, 3)[:, -3:])
        speed = self.speeds.repeat_interleave(len(TURNS))
        turn = torch.polar(torch.ones_like(speed), self.angles.repeat(len(self.speeds)))
        # Moves are in units of the last one, which keeps the heading, and the part of the speed that its state loses.
        last = -torch.view_as_complex(batch.history)[:, -2, None]
        unit = torch.where(last == 0, 1, last.sgn()) * (last.abs() + SLOW) / (speed[now] + SLOW)

        expected, onward = [speed.to(turn.dtype)], chances.float() * turn
        for _ in range(self.protocol.horizon):
            expected.append(onward @ expected[-1])
        best = torch.stack(expected[1:], dim=1).cumsum(1)[now[:, 0]] * unit * (last != 0)

        # With each row's cumulative chances raised by its number, one search draws from every row.
        edges = (chances.cumsum(1).clamp(max=1) + torch.arange(len(chances), device=now.device)[:, None]).flatten()
        walk = [now.expand(-1, self.protocol.paths)]
        for noise in per_person_noise(
            batch.history, self.network.sampling_seed, self.protocol.paths, self.protocol.horizon
        ).unbind(2):
            walk.append(torch.searchsorted(edges, walk[-1] + torch.special.ndtr(noise.double())) % len(chances))
        visited = torch.stack(walk[1:], dim=2)
        paths = (speed[visited] * turn[visited].cumprod(2)).cumsum(2) * unit[:, None]
        return Prediction.from_samples(torch.view_as_real(paths), torch.view_as_real(best))

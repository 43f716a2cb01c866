"""An LSTM for each person alone, from each move to a bivariate Gaussian for the next (Graves 2013; Alahi et al. 2016).

It trains on the true moves. A forecast feeds its own back: the means for the best path, and draws for the others.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.gaussian import CHANNELS, draw, moves_of, nll
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings

MIN_LOG_SCALE = math.log(0.01)  # metres; interpolated tracks repeat their moves exactly, which has no finite likelihood
State = tuple[Tensor, Tensor]


class LSTM(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        embedding: int = 32
        hidden: int = 64
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="embedding hidden")

    trains_on_people = recordable = True
    at_once = 128

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol, extra_inputs: int = 0) -> None:
        super().__init__(network, vision, protocol)
        self.embed = nn.Sequential(nn.Linear(2, network.embedding), nn.ReLU())
        self.cell = nn.LSTMCell(network.embedding + extra_inputs, network.hidden)
        self.head = nn.Linear(network.hidden, CHANNELS)

    def inputs(self, batch: Batch, place: Tensor, move: Tensor, hidden: Tensor) -> Tensor:
        """What the cell is fed. All are (N, futures, ...), and `place` is NaN for someone who is not there."""
        return self.embed(move)

    def step(self, batch: Batch, place: Tensor, move: Tensor, state: State) -> tuple[Tensor, State]:
        """The next move's Gaussian (CHANNELS, N, futures), and the new state."""
        fed = self.inputs(batch, place, move, state[0]).flatten(0, 1)
        hidden, cell = (x.view_as(state[0]) for x in self.cell(fed, (state[0].flatten(0, 1), state[1].flatten(0, 1))))
        mean, spread, correlation = self.head(hidden).float().movedim(-1, 0).split(2)
        return torch.cat([mean, MIN_LOG_SCALE + F.softplus(spread), correlation]), (hidden, cell)

    def read(self, batch: Batch, track: Tensor, present: Tensor) -> tuple[list[Tensor], State]:
        """The Gaussians that follow each true move of positions (N, T, 2), and the last state."""
        empty = track.new_zeros(len(track), 1, self.network.hidden)
        places, moves = track.masked_fill(~present[..., None], torch.nan), track.diff(dim=1).nan_to_num()
        gaussians, state = [], (empty, empty)
        for place, move in zip(places[:, 1:].split(1, dim=1), moves.split(1, dim=1), strict=True):
            gaussian, state = self.step(batch, place, move, state)
            gaussians.append(gaussian)
        return gaussians, state

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        present = torch.cat([batch.seen, ~future[:, :-1, 0].isnan()], dim=1)
        gaussians, _ = self.read(batch, torch.cat([batch.history, future[:, :-1]], dim=1), present)
        return nll(torch.cat(gaussians[self.protocol.observed - 2 :], dim=2), moves_of(future))

    def forecast(self, batch: Batch) -> Prediction:
        (*_, gaussian), (hidden, cell) = self.read(batch, batch.history, batch.seen)
        count, horizon = self.protocol.paths, self.protocol.horizon
        state = hidden.repeat(1, count + 1, 1), cell.repeat(1, count + 1, 1)
        noise = per_person_noise(batch.history, self.network.sampling_seed, count, horizon, 2)
        noise = F.pad(noise, (0, 0, 0, 0, 0, 1))  # one more path, with no noise, is the best
        places = [batch.history[:, -1:]]
        for step in range(horizon):
            move = torch.stack(draw(gaussian, *noise[:, :, step].unbind(-1)), dim=-1)
            places.append(places[-1] + move)
            if step < horizon - 1:
                gaussian, state = self.step(batch, places[-1], move, state)
        paths = torch.stack(places[1:], dim=2)
        return Prediction.from_samples(paths[:, :count], paths[:, count])

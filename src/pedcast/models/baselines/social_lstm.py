"""Social-LSTM (Alahi et al. 2016): the LSTM is also fed its neighbours' last hidden states, summed on a grid round it.

In a forecast everyone moves together, so each path meets the others' paths of the same number.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.baselines.lstm import LSTM
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import pairs_within
from pedcast.scenes.ovd import OVDConfig


class SocialLSTM(LSTM):
    @dataclass(frozen=True)
    class Network(LSTM.Network):
        cells: int = 4  # along each side of the grid
        reach: float = 2.0  # metres from the person to the grid's edge

        def __post_init__(self) -> None:
            self.require(positive="embedding hidden cells reach")

    trains_on_people = recordable = False
    most_people = 10_000

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol, extra_inputs=network.embedding)
        self.pool = nn.Sequential(nn.Linear(network.cells**2 * network.hidden, network.embedding), nn.ReLU())

    def grid(self, batch: Batch, place: Tensor, hidden: Tensor) -> Tensor:
        """The social tensor (N, futures, cells x cells x hidden)."""
        cells, reach, futures = self.network.cells, self.network.reach, place.shape[1]
        future, first, second = pairs_within(
            batch.position[:, None] + place.nan_to_num(), batch.window, reach * math.sqrt(2)
        )
        apart = (batch.position[second] - batch.position[first]).float() + place[second, future] - place[first, future]
        inside = (apart.abs().amax(-1) < reach).nonzero()[:, 0]
        apart, first, second = apart[inside], (first * futures + future)[inside], (second * futures + future)[inside]
        x, y = ((torch.cat([apart, -apart]) + reach) * (cells / (2 * reach))).long().clamp(max=cells - 1).unbind(1)
        # A sparse product never holds a hidden state for each pair.
        where = torch.stack([(torch.cat([first, second]) * cells + x) * cells + y, torch.cat([second, first])])
        shape, states = (place[..., 0].numel() * cells**2, place[..., 0].numel()), hidden.flatten(0, 1).float()
        with torch.autocast(place.device.type, enabled=False):
            members = torch.sparse_coo_tensor(where, states.new_ones(len(x)), shape, check_invariants=False)
            return torch.sparse.mm(members, states).view(len(place), futures, -1)

    def inputs(self, batch: Batch, place: Tensor, move: Tensor, hidden: Tensor) -> Tensor:
        return torch.cat([self.embed(move), self.pool(self.grid(batch, place, hidden))], dim=-1)

"""STGAT (Huang et al. 2019): an LSTM for each person's moves, graph attention over the window at every step, and a
second LSTM over what was attended to. Both last states and noise start the decoder.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.baselines.variety import Decoder, Variety, VarietyModel
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig

HEADS = 4


def attend(values: Tensor, query_score: Tensor, key_score: Tensor) -> Tensor:
    """Values (windows, people, T, heads, width) pooled over each window, by the score's two halves (..., heads)."""
    score = F.leaky_relu(query_score.movedim(1, -1)[..., None] + key_score.movedim(1, -1)[..., None, :], 0.2)
    return (score.softmax(-1) @ values.movedim(1, -2)).movedim(-2, 1)


class GraphAttention(nn.Module):
    """Veličković et al.'s layer over everyone in the window, oneself included, after normalising across them."""

    def __init__(self, inputs: int, heads: int, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(inputs, heads * width)
        self.score = nn.Parameter(torch.randn(2, heads, width) / width**0.5)

    def forward(self, batch: Batch, x: Tensor) -> Tensor:
        """(N, T, inputs) to (N, T, heads x width)."""
        share = 1 / batch.window_sums(torch.ones_like(x[:, :1, :1], dtype=torch.float32))
        x = x - batch.window_sums(x * share)
        values = self.project(x * (batch.window_sums(x * x * share) + 1e-5).rsqrt()).unflatten(2, self.score.shape[1:])
        return batch.by_window(attend, values, *((values * half).sum(-1) for half in self.score)).flatten(2)


class STGAT(VarietyModel):
    @dataclass(frozen=True)
    class Network(Variety):
        noise: int = 16

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        hidden, narrow = network.hidden, max(network.hidden // 2, 1)
        self.motion, self.graph = nn.LSTM(2, hidden, batch_first=True), nn.LSTM(hidden, hidden, batch_first=True)
        self.first, self.second = GraphAttention(hidden, HEADS, narrow), GraphAttention(HEADS * narrow, 1, hidden)
        self.decoder = Decoder(2 * hidden + network.noise, protocol.horizon)

    def encode(self, batch: Batch) -> Tensor:
        own = self.motion(batch.history.diff(dim=1))[0]
        social = self.graph(self.second(batch, F.elu(self.first(batch, own))))[0]
        return torch.cat([own[:, -1], social[:, -1]], dim=1)

    def decode(self, code: Tensor, history: Tensor, noise: Tensor) -> Tensor:
        return self.decoder(code, history, noise)

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        return self.variety(batch, future, self.encode(batch))

"""What Social-STGCNN and OV-SKTGCNN share: graph blocks, the TXP-CNN, and a bivariate Gaussian for each step's move.

Features are (1, channels, time, people), with all of a batch's people along the last axis.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.fast_layers import PReLU, TimeConv
from pedcast.models.layers.gaussian import CHANNELS, draw, moves_of, nll
from pedcast.models.layers.kan import LAYERS, Temporal
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.utils.settings import Settings


@dataclass(frozen=True)
class Backbone(Settings):
    temporal: Temporal = "plain"
    grid: int = 5  # intervals of a KAN layer's curves
    txp_layers: int = 5  # the output layer included
    mix_people: bool = True  # the published 3x3 kernel, which slides across the person index
    sampling: Literal["path", "step"] = "path"  # one draw for each path, or as published, fresh noise at each step
    sampling_seed: int = 0

    def __post_init__(self) -> None:
        self.require(positive="grid")
        if self.txp_layers < 2:
            raise ValueError(f"txp_layers must be at least 2, not {self.txp_layers}")


def as_features(vectors: Tensor) -> Tensor:
    """(people, time, channels) to (1, channels, time, people)."""
    return vectors.permute(2, 1, 0).contiguous()[None]


class GraphBlock(nn.Module):
    """One ST-GCN block. Pooling over the graph commutes with its 1x1 convolution, so it comes ready pooled."""

    def __init__(self, channels: int, network: Backbone) -> None:
        super().__init__()
        self.spatial = TimeConv(channels, CHANNELS)
        over_time = LAYERS[network.temporal](CHANNELS, network.grid)
        self.temporal = nn.Sequential(nn.BatchNorm2d(CHANNELS), PReLU(), over_time, nn.BatchNorm2d(CHANNELS))
        widen = [TimeConv(channels, CHANNELS), nn.BatchNorm2d(CHANNELS)] if channels != CHANNELS else []
        self.residual, self.activation = nn.Sequential(*widen), PReLU()

    def forward(self, own: Tensor, pooled: Tensor, row_sum: Tensor | None = None) -> Tensor:
        """`row_sum` is that of the adjacency, which multiplies the convolution's bias; by default one."""
        spatial = self.spatial(pooled)
        if row_sum is not None and self.spatial.bias is not None:
            spatial = spatial + (row_sum - 1) * self.spatial.bias.view(-1, 1, 1)
        return self.activation(self.temporal(spatial) + self.residual(own))


class Extrapolator(nn.Module):
    """The TXP-CNN, with time as channels: from the observed steps to the horizon."""

    def __init__(self, layers: int, mix_people: bool, protocol: Protocol) -> None:
        super().__init__()
        self.mix_people, self.horizon = mix_people, protocol.horizon
        kernel = (3, 3 if mix_people else 1)
        widths = [protocol.observed] + [self.horizon] * (layers - 1)
        self.layers = nn.ModuleList(
            nn.Conv2d(width, self.horizon, kernel, padding=(1, int(mix_people))) for width in widths
        )
        self.activations = nn.ModuleList(PReLU() for _ in range(layers - 1))

    def forward(self, features: Tensor, batch: Batch) -> Tensor:
        """Each step's Gaussian (CHANNELS, people, horizon)."""
        x = features[0].permute(0, 2, 1)
        if self.mix_people:
            # An empty column between windows, emptied again after each layer, keeps the kernel from crossing over.
            column = torch.arange(len(batch), device=x.device) + batch.window_index()
            last = len(batch) + batch.counts.windows - 2 if batch.counts else int(column[-1])
            # A convolution is compiled for each new width, so training rounds it up to one that recurs.
            multiple = 64 if self.training else 1
            occupied = x.new_zeros((last // multiple + 1) * multiple, self.horizon).index_fill(0, column, 1)
            x = x.new_zeros(CHANNELS, len(occupied), x.shape[2]).index_copy(1, column, x)
        x = x.contiguous()[None].permute(0, 3, 1, 2)  # channels last, which is the quickest to convolve
        for index, (layer, activation) in enumerate(zip(self.layers, self.activations, strict=False)):
            change = activation(layer(x))
            if self.mix_people:
                change = change * occupied.T[:, None].to(change.dtype)
            x = x + change if index else change
        x = self.layers[-1](x).permute(0, 2, 3, 1).squeeze(0).float()
        return x.index_select(1, column) if self.mix_people else x


class GaussianModel(Model):
    """Subclasses give `encode`."""

    network: Backbone
    extrapolator: Extrapolator

    def encode(self, batch: Batch, pick: Callable[[Tensor], Tensor]) -> Tensor:
        """The graph blocks' features of the people whose rows `pick` selects from a tensor."""
        raise NotImplementedError

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        rows = batch.targets(future)
        if self.network.mix_people:
            gaussian = self.extrapolator(self.encode(batch, lambda x: x), batch).index_select(1, rows)
        else:
            gaussian = self.extrapolator(self.encode(batch, lambda x: x.index_select(0, rows)), batch)
        return nll(gaussian, moves_of(future[rows]))

    def forecast(self, batch: Batch) -> Prediction:
        gaussian = self.extrapolator(self.encode(batch, lambda x: x), batch)

        def walk(u: Tensor, v: Tensor) -> Tensor:
            return torch.stack([axis.cumsum(-1) for axis in draw(gaussian[:, :, None], u, v)], dim=-1)

        u, v = per_person_noise(
            batch.history, self.network.sampling_seed, self.protocol.paths, 2, self.protocol.horizon
        ).unbind(2)
        best, stepwise = gaussian[:2].permute(1, 2, 0).contiguous().cumsum(1), walk(u, v)
        paths = walk(u[..., :1], v[..., :1]) if self.network.sampling == "path" else stepwise
        return Prediction.from_samples(paths, best, stepwise)

"""OV-SKTGCNN (Wang, Liu and Nie 2025): Social-STGCNN with a directed field-of-view graph and a KAN over time.

The paper's equations and code are not to be had, so docs/models.md says which parts are our reading of its prose.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.layers.gaussian import CHANNELS
from pedcast.models.layers.kan import Temporal
from pedcast.models.stgcnn import Backbone, Extrapolator, GaussianModel, GraphBlock, as_features
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch, Edges
from pedcast.scenes.ovd import OVDConfig, displacements


def pool(features: Tensor, edges: Edges, weight: Tensor) -> Tensor:
    """The weighted mean (N, observed, C) of each observer's own features, at weight one, and of those they see."""
    observed = features.shape[1]
    source = torch.repeat_interleave(edges.count, output_size=len(weight)) * observed + edges.step
    target = source + edges.offset * observed
    total = torch.ones_like(features[..., 0]).flatten().index_add_(0, source, weight)
    channels = features.flatten(0, 1).T.contiguous()
    sums = [channel.index_add(0, source, channel.index_select(0, target) * weight) for channel in channels]
    return (torch.stack(sums) / total).T.unflatten(0, (-1, observed))


class OVSKTGCNN(GaussianModel):
    @dataclass(frozen=True)
    class Network(Backbone):
        temporal: Temporal = "bottleneck-kan"
        mix_people: bool = False
        graph_layers: int = 1
        epsilon: float = 0.01  # the largest random addition to an edge's weight, in training only

        def __post_init__(self) -> None:
            super().__post_init__()
            self.require(positive="graph_layers", not_negative="epsilon")

    needs = frozenset({"edges"})
    network: Network

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        widths = [2] + [CHANNELS] * (network.graph_layers - 1)
        self.blocks = nn.ModuleList(GraphBlock(width, network) for width in widths)
        self.extrapolator = Extrapolator(network.txp_layers, network.mix_people, protocol)

    def encode(self, batch: Batch, pick: Callable[[Tensor], Tensor]) -> Tensor:
        assert batch.edges is not None
        weight = batch.edges.weight
        if self.training:
            weight = weight + self.network.epsilon * torch.rand_like(weight)
        x = displacements(batch.history)
        *earlier, last = self.blocks
        for block in earlier:
            x = block(as_features(x), as_features(pool(x, batch.edges, weight)))[0].permute(2, 1, 0).float()
        return last(as_features(pick(x)), as_features(pick(pool(x, batch.edges, weight))))

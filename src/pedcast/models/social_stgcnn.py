"""Social-STGCNN (Mohamed et al. 2020): one graph block over a normalised Laplacian, then the TXP-CNN.

People are joined by the inverse distance between their moves. docs/models.md lists our departures from the release.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from pedcast.models.stgcnn import Backbone, Extrapolator, GaussianModel, GraphBlock, as_features
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig, displacements

SAME = 1e-5  # metres; moves this close are equal, and get no edge


def laplacian(moves: Tensor, seen: Tensor) -> Tensor:
    """The normalised Laplacian (..., people, people) from moves (..., people, 2); the unseen have no edges."""
    x, y = (axis[..., :, None] - axis[..., None, :] for axis in moves.movedim(-1, 0).contiguous())
    squared = x * x + y * y
    adjacency = torch.where((squared > SAME**2) & seen[..., :, None] & seen[..., None, :], squared.rsqrt(), 0)
    outside = adjacency.sum(-1)
    scale = (outside + 1).rsqrt()  # the degree includes a self-loop of weight one
    return (outside.diag_embed() - adjacency) * scale[..., :, None] * scale[..., None, :]


class SocialSTGCNN(GaussianModel):
    Network = Backbone  # type: ignore[assignment]
    most_people = 5_000

    def __init__(self, network: Backbone, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        self.block = GraphBlock(2, network)
        self.extrapolator = Extrapolator(network.txp_layers, network.mix_people, protocol)

    def prepare(self, batch: Batch) -> Batch:
        def pool(moves: Tensor, seen: Tensor) -> Tensor:
            moves = moves.transpose(1, 2)
            graph = laplacian(moves, seen.transpose(1, 2))
            return torch.cat([graph @ moves, graph.sum(-1, keepdim=True)], dim=-1).transpose(1, 2)

        both = batch.by_window(pool, displacements(batch.history), batch.seen)
        return batch.adding(pooled=both[..., :2].contiguous(), row_sum=both[..., 2].contiguous())

    def encode(self, batch: Batch, pick: Callable[[Tensor], Tensor]) -> Tensor:
        inputs = displacements(batch.history), batch.context["pooled"], batch.context["row_sum"][..., None]
        return self.block(*(as_features(pick(x)) for x in inputs))

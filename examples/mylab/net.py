"""A complete trainable model outside pedcast: an MLP from each person's own moves to their possible paths.

Copy the mylab folder into your project, and name the class in params.yaml as docs/your-model.md shows.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast import Batch, Model, OVDConfig, Prediction, Protocol, Settings


class MLP(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        """The `network` block of its parameters."""

        width: int = 64

    trains_on_people = True  # it looks at nobody else, so a training batch need not hold whole windows

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        self.layers = nn.Sequential(
            nn.Linear(2 * (protocol.observed - 1), network.width),
            nn.ReLU(),
            nn.Linear(network.width, (protocol.paths + 1) * protocol.horizon * 2),
        )

    def forward(self, batch: Batch) -> Tensor:
        """Paths (N, paths + 1, horizon, 2) in metres from each person's position. The last is the best path."""
        moves = batch.history.diff(dim=1)
        changes = self.layers(moves.flatten(1)).view(len(batch), -1, self.protocol.horizon, 2)
        return (moves[:, None, -1:] + 0.1 * changes).cumsum(2)

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        """The ADE of the closest path plus that of the best path. `future` is NaN where it must not be used."""
        known = future[..., 0].isfinite()
        error = torch.linalg.vector_norm(self(batch) - future.nan_to_num()[:, None], dim=-1)
        total = (error * known[:, None]).sum(-1)
        return (total[:, :-1].amin(1) + total[:, -1]).sum() / known.sum()

    def forecast(self, batch: Batch) -> Prediction:
        paths = self(batch)
        return Prediction.from_samples(paths[:, :-1], best=paths[:, -1])

"""What Social-GAN and STGAT share: an LSTM decoder that starts from noise, trained by the variety loss.

The noise is one draw for a whole window. The best path is the one from no noise.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.seeded_noise import per_window_noise
from pedcast.scenes.batch import Batch
from pedcast.utils.settings import Settings


@dataclass(frozen=True)
class Variety(Settings):
    hidden: int = 32
    noise: int = 8
    draws: int = 20  # of which the variety loss trains the closest
    sampling_seed: int = 0

    def __post_init__(self) -> None:
        self.require(positive="hidden noise draws")


class Decoder(nn.Module):
    def __init__(self, hidden: int, horizon: int, embedding: int | None = None) -> None:
        super().__init__()
        self.horizon = horizon
        self.embed = nn.Linear(2, embedding) if embedding else nn.Identity()
        self.cell, self.head = nn.LSTMCell(embedding or 2, hidden), nn.Linear(hidden, 2)

    def forward(self, code: Tensor, history: Tensor, noise: Tensor) -> Tensor:
        """Paths (N, K, horizon, 2) from each person's code (N, ...) and noise (N, K, ...), feeding the moves back."""
        draws = noise.shape[1]
        hidden = torch.cat([code.float().repeat_interleave(draws, 0), noise.flatten(0, 1)], dim=1)
        state, moves = (hidden, torch.zeros_like(hidden)), [-history[:, -2].repeat_interleave(draws, 0)]
        for _ in range(self.horizon):
            state = self.cell(self.embed(moves[-1]), state)
            moves.append(self.head(state[0]).float())
        return torch.stack(moves[1:], dim=1).cumsum(1).unflatten(0, (-1, draws))


class VarietyModel(Model):
    """Subclasses give `encode` and `decode`."""

    network: Variety
    most_people, at_once = 1_000, 256

    def encode(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def decode(self, code: Tensor, history: Tensor, noise: Tensor) -> Tensor:
        raise NotImplementedError

    def noise(self, batch: Batch, draws: int) -> Tensor:
        """(N, draws, noise): fresh in training, and otherwise seeded."""
        if not self.training:
            count = max(draws, self.protocol.paths)
            return per_window_noise(batch, self.network.sampling_seed, count, self.network.noise)[:, :draws]
        fresh = torch.randn(len(batch), draws, self.network.noise, device=batch.window.device)
        return batch.window_sums(fresh) * batch.window_sums(torch.ones_like(fresh)).rsqrt()

    def variety(self, batch: Batch, future: Tensor, code: Tensor) -> Tensor:
        """The mean squared error of the draw that is closest over each window. Only that one needs a gradient."""
        rows = batch.targets(future)
        batch, code, truth = batch.take(rows), code[rows], future[rows, None]
        known, noise = ~truth.isnan(), self.noise(batch, self.network.draws)

        def error(noise: Tensor) -> Tensor:
            return ((self.decode(code, batch.history, noise) - truth.nan_to_num()) * known).square().sum((2, 3))

        with torch.no_grad():
            closest = batch.window_sums(error(noise)).argmin(1)
        return error(noise.take_along_dim(closest[:, None, None], dim=1)).sum() / known[..., 0].sum()

    def forecast(self, batch: Batch) -> Prediction:
        paths = self.decode(
            self.encode(batch), batch.history, F.pad(self.noise(batch, self.protocol.paths), (0, 0, 0, 1))
        )
        return Prediction.from_samples(paths[:, :-1], paths[:, -1])

"""Everyone repeats their last step. The sampled form turns that step by a random angle (Schöller et al. 2020)."""

from dataclasses import dataclass

import torch

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.seeded_noise import rotated_copies
from pedcast.scenes.batch import Batch
from pedcast.utils.settings import Settings


class ConstantVelocity(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        turn: float = 25.0  # standard deviation of the angle, in degrees
        sampling_seed: int = 0

    works_untrained = True

    def forecast(self, batch: Batch) -> Prediction:
        best = (
            -batch.history[:, -2:-1] * torch.arange(1, self.protocol.horizon + 1, device=batch.history.device)[:, None]
        )
        paths = rotated_copies(best, batch.history, self.network.sampling_seed, self.network.turn, self.protocol.paths)
        return Prediction.from_samples(paths, best)

"""A straight line through each person's seen positions, by least squares. Paths are drawn from the fit's error."""

from dataclasses import dataclass

import torch

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.scenes.batch import Batch
from pedcast.utils.settings import Settings


class Linear(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        sampling_seed: int = 0

    works_untrained = True

    def forecast(self, batch: Batch) -> Prediction:
        seen, history = batch.seen[..., None].float(), batch.history
        observed, horizon = self.protocol.observed, self.protocol.horizon
        count = seen.sum(1, keepdim=True)
        time = torch.arange(observed + horizon, device=seen.device)[:, None]
        past, ahead = (time - (time[:observed] * seen).sum(1, keepdim=True) / count).split([observed, horizon], dim=1)
        extent = (past.square() * seen).sum(1, keepdim=True).clamp(min=0.5)
        centre, slope = (history * seen).sum(1, keepdim=True) / count, (past * history * seen).sum(1, True) / extent
        best = centre + slope * ahead

        residual = (history - centre - slope * past) * seen
        deviation = (residual.square().sum(1, keepdim=True) / (count - 2).clamp(min=1)).sqrt()
        u, v = per_person_noise(history, self.network.sampling_seed, self.protocol.paths, 2, 1, 2).unbind(2)
        error = u * count.rsqrt()[:, None] + v * (ahead * extent.rsqrt())[:, None]
        return Prediction.from_samples(best[:, None] + deviation[:, None] * error, best)

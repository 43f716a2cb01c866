"""Gaussian-process regression of each axis on time, with the kernel a + b t t' + c Matérn-3/2 and white noise.

Time is zero at the last observed step. The linear term keeps a forecast from falling back to the mean. The five
hyperparameters maximise the marginal likelihood of whole training tracks, and each path is one joint draw of all steps.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from pedcast.models.base import Model, Prediction
from pedcast.models.layers.seeded_noise import per_person_noise
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings


class GaussianProcess(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        """Where fitting starts: standard deviations in metres, or metres per step, and a length in steps."""

        offset: float = 0.5
        slope: float = 0.3
        bend: float = 0.7
        length: float = 15.0
        noise: float = 0.03
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="offset slope bend length noise")

    trains_on_people = recordable = works_untrained = True

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        values = [network.offset, network.slope, network.bend, network.length, network.noise]
        self.log_values = nn.Parameter(torch.tensor(values).log())

    def kernel(self) -> Tensor:
        """The covariance of a track's positions at all the observed and future steps."""
        offset, slope, bend, length, noise = self.log_values.double().exp()
        time = torch.arange(1 - self.protocol.observed, self.protocol.horizon + 1, device=noise.device)
        apart = (time[:, None] - time).abs() * (math.sqrt(3) / length)
        smooth = bend**2 * (1 + apart) * (-apart).exp()
        return offset**2 + slope**2 * time[:, None] * time + smooth + (noise**2 + 1e-8) * (time[:, None] == time)

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        track = torch.cat([batch.history, future], dim=1)
        whole = batch.seen.all(1) & track[..., 0].isfinite().all(1)
        root = torch.linalg.cholesky_ex(self.kernel()).L
        points = torch.where(whole[:, None, None], track, 0).double().transpose(0, 1).flatten(1)
        white = torch.linalg.solve_triangular(root, points, upper=False)
        return (
            (white.square().sum() / (4 * whole.sum().clamp(min=1)) + root.diagonal().log().sum()) / len(root)
        ).float()

    def forecast(self, batch: Batch) -> Prediction:
        # The posterior depends on which steps were seen and not on where, so it is solved once for each pattern.
        (seen, pattern), kernel = batch.seen.unique(dim=0, return_inverse=True), self.kernel()
        observed, horizon, paths = self.protocol.observed, self.protocol.horizon, self.protocol.paths
        past = kernel[:observed, :observed] * seen[:, None] * seen[..., None] + (~seen).diag_embed()
        across = kernel[:observed, observed:] * seen[..., None]
        weights = torch.linalg.solve(past, across).mT
        covariance = kernel[observed:, observed:] - weights @ across

        best = weights.float()[pattern] @ batch.history
        noise = per_person_noise(batch.history, self.network.sampling_seed, paths, 2, horizon).flatten(1, 2)
        scatter = (noise @ torch.linalg.cholesky(covariance).mT.float()[pattern]).unflatten(1, (paths, 2)).mT
        variance = covariance.diagonal(dim1=1, dim2=2).float()[pattern]
        spread = torch.stack([variance, 0 * variance, variance], dim=-1)
        return Prediction.from_samples(best[:, None] + scatter, best, spread=spread)

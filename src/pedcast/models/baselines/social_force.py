"""Social forces (Helbing and Molnár 1995): people relax towards the velocity that they want, and repel each other.

Each wants to keep their recent speed, towards where it would take them; the true goal would leak the future. The push
is the gradient of an exponential potential on an ellipse that stretches along the other's step, halved from behind.
Its strength and range and the relaxation time are fitted through the simulation. That gives one future, so the other
paths are turned copies of it, as for constant velocity. Vectors are (2, ...), in metres and seconds.
"""

import math
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from pedcast.errors import UserError
from pedcast.models.base import Model, Prediction
from pedcast.models.layers import vectors
from pedcast.models.layers.seeded_noise import rotated_copies
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import pairs_within
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings

TICK = 0.1  # seconds in an integration step, about
SEARCH = 3.0  # metres; the push from further off is taken as none
TOP_SPEED = 1.3  # times the wanted one


length = partial(vectors.length, softening=1e-6)


def repulsion(offset: Tensor, stride: Tensor, strength: Tensor, reach: Tensor) -> Tensor:
    """The acceleration of someone at `offset` from a person whose next step is `stride`."""
    near, far = length(offset), length(offset - stride)
    minor = ((near + far).square() - stride.square().sum(0)).clamp(min=1e-3).sqrt() / 2
    slope = (near + far) / (4 * minor) * (offset / near + (offset - stride) / far)
    return strength / reach * (-minor / reach).exp() * slope


class SocialForce(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        strength: float = 2.1  # m²/s²; fitting starts from this and the next two, which are the paper's
        reach: float = 0.3  # metres
        relaxation: float = 0.5  # seconds
        view: float = 200.0  # degrees within which a push is felt in full
        steps: int = 1  # over which the wanted velocity is taken
        turn: float = 25.0  # standard deviation of the paths' angles, in degrees
        sampling_seed: int = 0

        def __post_init__(self) -> None:
            self.require(positive="strength reach relaxation view steps")

    works_untrained = True

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        if network.steps >= protocol.observed:
            raise UserError(f"network.steps must be from 1 to {protocol.observed - 1}, not {network.steps}.")
        self.log_values = nn.Parameter(torch.tensor([network.strength, network.reach, network.relaxation]).log())

    def forward(self, batch: Batch) -> Tensor:
        """Everyone's path (N, horizon, 2), simulated together."""
        strength, reach, relaxation = self.log_values.exp()
        step, horizon = self.protocol.step, self.protocol.horizon
        ticks = max(round(step / TICK), 1)
        tick, behind = step / ticks, math.cos(math.radians(self.network.view / 2))
        velocity = batch.history[:, -1 - self.network.steps].T.contiguous() / (-self.network.steps * step)
        # The goal lies a little beyond the horizon, so that nobody arrives and turns round.
        speed, goal, place, path = length(velocity), velocity * (1.5 * horizon * step), 0 * velocity, []
        for _ in range(horizon):
            _, first, second = pairs_within((batch.position + place.T.detach())[:, None], batch.window, SEARCH)
            own, other = torch.cat([first, second]), torch.cat([second, first])
            apart = (batch.position[own] - batch.position[other]).T.float().contiguous()
            for _ in range(ticks):
                heading = (goal - place) / length(goal - place)
                offset = apart + place.index_select(1, own) - place.index_select(1, other)
                force = repulsion(offset, (heading * (length(velocity) * step)).index_select(1, other), strength, reach)
                with torch.no_grad():
                    hidden = -(heading.index_select(1, own) * force).sum(0) < behind * length(force)
                pushed = torch.zeros_like(place).index_add(1, own, force * (1 - 0.5 * hidden))
                velocity = velocity + tick * pushed + (speed * heading - velocity) * (1 - (-tick / relaxation).exp())
                velocity = velocity * (TOP_SPEED * speed / length(velocity)).clamp(max=1)
                place = place + tick * velocity
            path.append(place.T)
        return torch.stack(path, dim=1)

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        known = ~future[..., 0].isnan()
        return (length((self(batch) - future.nan_to_num()).movedim(-1, 0)) * known).sum() / known.sum()

    def forecast(self, batch: Batch) -> Prediction:
        best = self(batch)
        paths = rotated_copies(best, batch.history, self.network.sampling_seed, self.network.turn, self.protocol.paths)
        return Prediction.from_samples(paths, best)

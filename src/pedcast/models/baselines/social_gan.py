"""Social-GAN (Gupta et al. 2018): LSTMs that encode and decode moves, pooling over the whole window, and a critic.

The discriminator judges whole tracks. It and the generator take turns, each with its own optimiser.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.base import LossGroup
from pedcast.models.baselines.variety import Decoder, Variety, VarietyModel
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig

EMBEDDING, WIDTH = 16, 64


class Encoder(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.embed, self.lstm = nn.Linear(2, EMBEDDING), nn.LSTM(EMBEDDING, hidden)

    def forward(self, track: Tensor) -> Tensor:
        """The state (N, hidden) after the moves of positions (N, T, 2)."""
        return self.lstm(self.embed(track.diff(dim=1).transpose(0, 1)))[0][-1]


class Pooling(nn.Module):
    """The largest features over everyone in the window, oneself included, of where they are and their state."""

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.embed = nn.Linear(2, EMBEDDING)
        self.mix, self.out = nn.Linear(EMBEDDING + hidden, width), nn.Linear(width, hidden)

    def forward(self, batch: Batch, state: Tensor) -> Tensor:
        middle = batch.window_sums(batch.position) / batch.window_sums(torch.ones_like(batch.position))
        place = (batch.position - middle).float()
        # The first layers are linear, so their value for a pair is a part of each person's, and no pair is embedded.
        with torch.autocast(place.device.type, enabled=False):
            theirs = self.mix(torch.cat([self.embed(place), state.float()], dim=1))
            own = place @ (self.mix.weight[:, :EMBEDDING] @ self.embed.weight).T
        return batch.by_window(lambda a, b: self.out((b[:, None] - a[:, :, None]).relu()).max(2)[0].relu(), own, theirs)


class SocialGAN(VarietyModel):
    @dataclass(frozen=True)
    class Network(Variety):
        pooling: int = 64  # the width of its hidden layer
        critic_steps: int = 2  # for each of the generator's
        adversarial_weight: float = 1.0  # the variety loss's being 1

        def __post_init__(self) -> None:
            super().__post_init__()
            self.require(positive="pooling", not_negative="critic_steps adversarial_weight")
            if self.noise >= self.hidden:
                raise ValueError(f"noise must be below hidden, not {self.noise}")

    network: Network

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        hidden = network.hidden
        self.generator = nn.ModuleDict(
            {
                "encode": Encoder(hidden),
                "pool": Pooling(hidden, network.pooling),
                "start": nn.Sequential(
                    nn.Linear(2 * hidden, WIDTH), nn.ReLU(), nn.Linear(WIDTH, hidden - network.noise), nn.ReLU()
                ),
                "decode": Decoder(hidden, protocol.horizon, EMBEDDING),
            }
        )
        self.discriminator = nn.Sequential(Encoder(WIDTH), nn.Linear(WIDTH, WIDTH), nn.ReLU(), nn.Linear(WIDTH, 1))

    def encode(self, batch: Batch) -> Tensor:
        state = self.generator["encode"](batch.history)
        return self.generator["start"](torch.cat([state, self.generator["pool"](batch, state)], dim=1))

    def decode(self, code: Tensor, history: Tensor, noise: Tensor) -> Tensor:
        return self.generator["decode"](code, history, noise)

    def loss_groups(self) -> list[LossGroup]:
        return [*[(self.discriminator, self.critic_loss)] * self.network.critic_steps, (self.generator, self.loss)]

    def tracks(self, batch: Batch, future: Tensor, code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """True and generated tracks (N, steps, 2), and weights (N, 1) that average over the complete true ones."""
        rows = batch.targets(future)
        history, future = batch.history[rows], future[rows]
        generated = self.decode(code[rows], history, self.noise(batch, 1)[rows])[:, 0]
        whole = future.isfinite().all(1)[:, :1]
        true, generated = (torch.cat([history, ahead], dim=1) for ahead in (future.nan_to_num(), generated))
        return true, generated, whole / whole.sum().clamp(min=1)

    def critic_loss(self, batch: Batch, future: Tensor) -> Tensor:
        """The discriminator's loss, with soft labels on the true tracks."""
        with torch.no_grad():
            *tracks, weight = self.tracks(batch, future, self.encode(batch))
        true, generated = self.discriminator(torch.cat(tracks)).float().chunk(2)
        soft = 0.7 + 0.5 * torch.rand_like(true)
        losses = F.binary_cross_entropy_with_logits(true, soft, reduction="none") + F.softplus(generated)
        return (losses * weight).sum()

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        code = self.encode(batch)
        _, generated, weight = self.tracks(batch, future, code)
        adversarial = (F.softplus(-self.discriminator(generated).float()) * weight).sum()
        return self.variety(batch, future, code) + self.network.adversarial_weight * adversarial

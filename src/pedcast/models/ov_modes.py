"""ov-modes: twenty whole paths with probabilities, a best path and its regions, in one deterministic pass.

- Each person is seen in their own frame, in units of their own step, so origin, rotation and order do not matter.
- They attend to their nearest neighbours, with the OVD angles as features. The radius is the distance to the first
  person left out, so it shrinks in a crowd, and weight fades to zero there, so no forecast jumps when ranks swap.
- They attend in the same way to earlier walks recalled from the site's memory, when there is one.
- Paths are corrections to constant velocity, and only the one closest to the truth is trained.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.models.contract import Model, Prediction
from pedcast.models.separation import separate
from pedcast.protocol import HORIZON, OBSERVED, PATHS
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import REACH
from pedcast.scenes.ovd import Vision
from pedcast.settings import Settings

HEADS = 4
TAIL = 4.0  # degrees of freedom of the Student's t that shapes the regions
OUTPUTS = ((PATHS + 1) * 2 * HORIZON, PATHS, 3 * HORIZON)  # paths with the best one last, scores, regions


def length(x: Tensor, y: Tensor) -> Tensor:
    return (x * x + y * y + 1e-10).sqrt()


@dataclass(frozen=True)
class Frame:
    """Each person's heading, and their unit of length in metres. All are (N, 1)."""

    cos: Tensor
    sin: Tensor
    unit: Tensor

    def inward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Vectors (N, ..., 2) as metres ahead and metres to the left."""
        x, y = vectors.movedim(-1, 0).contiguous().unbind()
        cos, sin = (value.view(-1, *[1] * (x.dim() - 1)) for value in (self.cos, self.sin))
        return x * cos + y * sin, y * cos - x * sin

    def outward(self, x: Tensor, y: Tensor) -> Tensor:
        cos, sin = self.cos[..., None], self.sin[..., None]
        return torch.stack([x * cos - y * sin, x * sin + y * cos], dim=-1)


def own_frame(batch: Batch, floor: float) -> Frame:
    """Facing along the last two steps; for someone standing, along their whole history, or else to their neighbours."""
    recent, whole = -batch.history[:, -3], -batch.history[:, 0]
    towards = batch.context["others"][:, :3, -1].nan_to_num()
    heading = (towards / (0.1 + (towards * towards).sum(-1, keepdim=True))).sum(1)
    heading = torch.where(heading.norm(dim=-1, keepdim=True) > 1e-4, heading, heading.new_tensor([1, 0]))
    for choice in (whole, recent):
        heading = torch.where(choice.norm(dim=-1, keepdim=True) > 0.0023, choice, heading)
    cos, sin = (heading / heading.norm(dim=-1, keepdim=True)).split(1, dim=-1)
    return Frame(cos, sin, recent.norm(dim=-1, keepdim=True) / 2 + floor)


class Attend(nn.Module):
    """Pools a set (N, K, features) for each person. A constant share of attention goes to nobody."""

    def __init__(self, features: int, width: int, hidden: int) -> None:
        super().__init__()
        self.embed, self.ask = nn.Linear(features, hidden), nn.Linear(width, hidden, bias=False)
        self.mix, self.score = nn.Linear(hidden, hidden), nn.Linear(hidden, HEADS)
        self.out = nn.Linear(HEADS * hidden, width, bias=False)

    def forward(self, state: Tensor, members: Tensor, weight: Tensor) -> Tensor:
        hidden = F.silu(self.mix(F.silu(self.embed(members) + self.ask(state)[:, None])))
        score = self.score(hidden).float().transpose(1, 2).clamp(max=20).exp() * weight[:, None]
        return self.out((score / (1 + score.sum(-1, keepdim=True)) @ hidden).flatten(1))


class OVModes(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        width: int = 192
        blocks: int = 3
        attention_width: int = 48
        dropout: float = 0.0
        unit_floor: float = 0.1  # metres added to the step length to make the person's unit
        final_weight: float = 0.5  # of the lowest FDE in the loss, the lowest ADE being 1
        best_weight: float = 0.5  # of the best path's ADE
        clearance: float = 0.3  # metres that best paths keep between people; 0 leaves them as they are

        def __post_init__(self) -> None:
            self.require(positive="width attention_width unit_floor", shares="dropout clearance")
            self.require(not_negative="blocks final_weight best_weight")

    needs = frozenset({"others", "recalled"})
    trains_on_people = True
    ahead: Tensor

    def __init__(self, network: Network, vision: Vision) -> None:
        super().__init__(network, vision)
        width = network.width
        self.encode = nn.Sequential(nn.Linear(6 * OBSERVED - 7, width), nn.SiLU(), nn.Linear(width, width))
        self.social = Attend(21, width, network.attention_width)
        self.site = Attend(3 * HORIZON + 5, width, network.attention_width)
        self.blocks = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(width),
                nn.Linear(width, width),
                nn.SiLU(),
                nn.Dropout(network.dropout),
                nn.Linear(width, width),
            )
            for _ in range(network.blocks)
        )
        self.norm, self.decode = nn.LayerNorm(width), nn.Linear(width, sum(OUTPUTS))
        self.register_buffer("ahead", torch.arange(1.0, HORIZON + 1), persistent=False)
        with torch.no_grad():
            # The paths start as a fan of speeds and turns, so that each is closest to some truth and gets trained.
            self.decode.weight *= 0.1
            self.decode.bias.zero_()
            turn = torch.arange(PATHS) * math.pi * (3 - math.sqrt(5))
            fan = torch.polar(((torch.arange(PATHS) + 0.2) / PATHS) * 1.5, turn)
            self.decode.bias[: PATHS * 2 * HORIZON] = torch.view_as_real(fan).repeat_interleave(HORIZON)

    def forward(self, batch: Batch) -> tuple[Frame, Tensor, Tensor, Tensor, Tensor]:
        """The frame; in it, x and y (N, PATHS + 1, HORIZON) in metres; path scores; regions (N, 3, HORIZON)."""
        frame = own_frame(batch, self.network.unit_floor)
        x, y = frame.inward(batch.history)
        vx, vy = x.diff(), y.diff()
        ax, ay = vx.diff(), vy.diff()
        # The size of each change of velocity, on a log scale, tells a jittery tracker from a smooth one.
        roughness = (length(ax, ay) + 0.002).log() * 0.5 + 2
        motion = torch.cat([vx, vy, 3 * ax, 3 * ay], dim=1) / frame.unit
        own = [motion.asinh(), roughness, batch.seen.float(), frame.unit.log() + 1]
        state = self.encode(torch.cat(own, dim=1))

        pooled = self.social(state, *self._neighbours(batch.context["others"], frame, x, y))
        if "recalled" in batch.context:
            pooled = pooled + self.site(state, *self._walks(batch.context["recalled"], frame, vx, vy))
        state = state.float() + pooled
        for block in self.blocks:
            state = state + block(state)
        paths, scores, regions = self.decode(self.norm(state)).float().split(OUTPUTS, dim=1)

        dx, dy = (paths.unflatten(1, (PATHS + 1, 2, HORIZON)) * (0.3 * frame.unit)[..., None, None]).unbind(2)
        x, y = (dx + vx[:, None, -1:]) * self.ahead, (dy + vy[:, None, -1:]) * self.ahead
        return frame, x, y, scores, regions.unflatten(1, (3, HORIZON))

    def _neighbours(self, others: Tensor, frame: Frame, own_x: Tensor, own_y: Tensor) -> tuple[Tensor, Tensor]:
        """Features (N, K, 21) of each neighbour, and a weight (N, K) that falls to zero at the adaptive radius."""
        radius = others[:, -1:, -1].norm(dim=-1).nan_to_num(REACH)
        present = ~others[:, :-1, -1, 0].isnan()
        x, y = frame.inward(others[:, :-1, [0, 4, 5, 6, 7]].nan_to_num().transpose(1, 2))
        (x0, x4, x5, x6, px), (y0, y4, y5, y6, py) = x.unbind(1), y.unbind(1)
        distance = length(px, py)
        nearness = (1 - distance / (radius + 1e-3)).clamp(min=0) * present
        per_unit, inverse = 1 / frame.unit, 1 / (distance + 0.5)

        vx, vy = (px - x5) / 2, (py - y5) / 2
        rx, ry = vx + own_x[:, -3:-2] / 2, vy + own_y[:, -3:-2] / 2
        meeting = (-(px * rx + py * ry) / (rx * rx + ry * ry + 0.01)).clamp(0, HORIZON)
        mx, my = px + meeting * rx, py + meeting * ry
        miss = 1 / (length(mx, my) + 0.5)
        # The OVD weight both ways: how well the person sees the neighbour, and the neighbour the person.
        facing = torch.stack([px, -(px * vx + py * vy) / (length(vx, vy) + 0.01)]) / (distance + 0.01)
        sees, is_seen = self.vision.fading(facing.clamp(-1, 1).acos()).unbind()
        motion = [px - x6, py - y6, rx, ry, (px - x0 + own_x[:, :1]) / 4, (py - y0 + own_y[:, :1]) / 4]
        motion += [3 * (px - x6 - x5 + x4), 3 * (py - y6 - y5 + y4)]
        features = [px * inverse, py * inverse, inverse, nearness, sees, is_seen, meeting / 6, mx * miss, my * miss]
        features += [miss, (length(px - 2 * x6 + x5, py - 2 * y6 + y5) + 0.002).log() * 0.5 + 2]
        features += [(distance + 0.2).log(), length(vx, vy).add(0.1).log() + 1]
        features = torch.cat([torch.stack(features), (torch.stack(motion) * per_unit).asinh()])
        return features.permute(1, 2, 0), nearness

    def _walks(self, recalled: Tensor, frame: Frame, own_vx: Tensor, own_vy: Tensor) -> tuple[Tensor, Tensor]:
        """Features (N, M, 41) of each recalled walk: how it matches and how it went on. And which are present."""
        known = (~recalled[..., 0].isnan()).float()
        x, y = frame.inward(recalled.nan_to_num())
        unit, went = frame.unit[..., None], known[..., 2:]
        px, py = x[..., 1:2], y[..., 1:2]
        vx, vy = px - x[..., :1], py - y[..., :1]
        dx, dy = vx - own_vx[:, None, -1:], vy - own_vy[:, None, -1:]
        scale = went * (3 / unit)
        bends = [((x[..., 2:] - px) / self.ahead - vx) * scale, ((y[..., 2:] - py) / self.ahead - vy) * scale]
        mismatch = (length(px, py) + 6 * length(dx, dy) + 0.1).log()
        return torch.cat([*bends, went, px, py, 3 * dx / unit, 3 * dy / unit, mismatch], dim=-1), known[..., 0]

    def _region(self, frame: Frame, regions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The region's size ahead and to the side in metres, and its shear; each (N, HORIZON)."""
        along, across = (regions[:, :2].clamp(-5, 3).exp() * (0.15 * frame.unit * self.ahead)[:, None]).unbind(1)
        return along, across, regions[:, 2].tanh()

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        frame, x, y, scores, regions = self(batch)
        known = (~future[..., 0].isnan()).float()
        true_x, true_y = frame.inward(future.nan_to_num())
        dx, dy = true_x[:, None] - x, true_y[:, None] - y
        error = length(dx, dy) * known[:, None]
        ade, fde = error.mean(-1), error[..., -1]
        lowest, winner = ade[:, :PATHS].min(1)
        paths = lowest + self.network.final_weight * fde[:, :PATHS].amin(1) + self.network.best_weight * ade[:, PATHS]
        choice = F.cross_entropy(scores, winner, reduction="none") * known[:, -1]

        along, across, shear = self._region(frame, regions)
        u = dx[:, PATHS].detach() / along
        v = dy[:, PATHS].detach() / across - shear * u
        surprise = (along * across).log() + (TAIL / 2 + 1) * ((u * u + v * v) / TAIL).log1p()
        return (paths + 0.02 * choice + 0.02 * (surprise * known).mean(1)).sum() / known.mean(1).sum().clamp(min=1)

    def forecast(self, batch: Batch) -> Prediction:
        frame, x, y, scores, regions = self(batch)
        paths = frame.outward(x, y)
        best = paths[:, PATHS]
        if self.network.clearance:
            best = separate(batch, best, self.network.clearance)
        along, across, shear = self._region(frame, regions)
        ahead, aside = torch.stack([along, 0 * along], 1), torch.stack([shear * across, across], 1)
        a, b = frame.outward(ahead, aside).unbind(-1)
        spread = torch.stack([a * a, a * b, b * b], dim=-1).sum(1)
        return Prediction(paths[:, :PATHS], scores.softmax(1), best, spread)

"""ov-modes: whole paths with probabilities, a best path and its regions, in one deterministic pass.

- Each person is seen in their own frame, in units of their own step, so origin, rotation and order do not matter.
- They attend to their nearest neighbours, with the OVD angles as features. The radius is the distance to the first
  person left out, so it shrinks in a crowd, and weight fades to zero there, so no forecast jumps when ranks swap.
- They attend in the same way to earlier walks recalled from the site's memory, when there is one.
- Paths are corrections to constant velocity, and only the one closest to the truth is trained.

A small crowd's time goes in the number of operations, so vectors lie along a first axis of size two, people last.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.linalg import vector_norm
from torch.nn import functional as F

from pedcast.models.base import Model, Prediction
from pedcast.models.separation import Separation
from pedcast.models.vectors import dot, length
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.gaps import extend_history
from pedcast.scenes.neighbours import REACH
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings

HEADS = 4
TAIL = 4.0  # degrees of freedom of the Student's t that shapes the regions
SHORTEST = 5  # steps that the features need; a shorter history is continued backwards


def log_size(change: Tensor) -> Tensor:
    """A change of velocity on a log scale, which tells a jittery tracker from a smooth one."""
    return (dot(change, change) + 4e-6).log() * 0.25 + 2


def squash(x: Tensor) -> Tensor:
    """Near x for ordinary values, and bounded for a tracker's wild ones."""
    return x * (1 + 0.1 * x * x).rsqrt()


@dataclass(frozen=True)
class Frame:
    """Each person's heading, and their unit of length in metres. All are (N,)."""

    cos: Tensor
    sin: Tensor
    unit: Tensor

    def inward(self, vectors: Tensor) -> Tensor:
        """Vectors (N, ..., 2) as metres ahead and to the left, with the axes reversed."""
        x, y = vectors.permute(*reversed(range(vectors.dim()))).contiguous().nan_to_num().unbind()
        return torch.stack([x * self.cos + y * self.sin, y * self.cos - x * self.sin])

    def outward(self, vectors: Tensor) -> Tensor:
        """Components (N, K, 2, T) back to vectors (N, K, T, 2)."""
        (x, y), cos, sin = vectors.unbind(2), self.cos[:, None, None], self.sin[:, None, None]
        return torch.stack([(x * cos).addcmul_(y, -sin), (x * sin).addcmul_(y, cos)], dim=-1)


def nearness_of(others: Tensor) -> Tensor:
    """Each neighbour's weight (N, K): one on the person's own spot, and zero at the first person left out."""
    distance = vector_norm(others[:, :, -1], dim=-1)
    radius = distance[:, -1:].nan_to_num(REACH)
    return (1 - distance[:, :-1] / radius.clamp(min=1e-3, max=REACH)).clamp(min=0).nan_to_num()


def own_frame(batch: Batch, nearness: Tensor, floor: float) -> Frame:
    """Facing along the last two steps; for someone standing, along their whole history, or else to their neighbours."""
    recent, whole = -batch.history[:, -3], -batch.history[:, 0]
    heading = (batch.context["neighbours"][:, :-1, -1].nan_to_num() * nearness[..., None].square()).sum(1)
    heading = torch.where(
        vector_norm(heading, dim=-1, keepdim=True) > 1e-4, heading, torch.eye(1, 2, device=heading.device)
    )
    for choice in (whole, recent):
        heading = torch.where(vector_norm(choice, dim=-1, keepdim=True) > 0.0023, choice, heading)
    cos, sin = (heading / vector_norm(heading, dim=-1, keepdim=True)).T.contiguous().unbind()
    return Frame(cos, sin, vector_norm(recent, dim=-1) / 2 + floor)


def without_ends(recalled: Tensor) -> Tensor:
    """Recalled walks (N, M, T, 2): only the whole ones if there are two, or else all, carried on where they end.

    Training sees a future only while the person stays in view. So where other walks end, it learns that people stop or
    turn back, which is true only of the few who do not leave. A forecast must not be shown those ends.
    """
    walks = torch.view_as_complex(recalled)
    last = ((~recalled[..., 0].isnan()).sum(-1, keepdim=True) - 1).clamp(min=2)
    end, beyond = walks.gather(2, last), torch.arange(walks.shape[2], device=last.device) - last
    carried = torch.where(beyond > 0, end + (end - walks.gather(2, last - 2)) * (beyond / 2), walks)
    whole = last == walks.shape[2] - 1
    dropped = ~whole & (whole.sum(1, keepdim=True) >= 2)
    return torch.view_as_real(carried).masked_fill(dropped[..., None], torch.nan)


class Attend(nn.Module):
    """Pools a set (features, K, N) with weights (K, N) for each person. Some attention always goes to nobody."""

    def __init__(self, features: int, width: int, hidden: int) -> None:
        super().__init__()
        self.embed, self.ask = nn.Linear(features, hidden), nn.Linear(width, hidden, bias=False)
        self.mix, self.score = nn.Linear(hidden, hidden), nn.Linear(hidden, HEADS)
        self.out = nn.Linear(HEADS * hidden, width, bias=False)

    def forward(self, state: Tensor, members: Tensor, weight: Tensor) -> Tensor:
        embedded = self.embed(members.flatten(1).T).unflatten(0, (members.shape[1], -1))
        hidden = F.silu(self.mix(F.silu(embedded + self.ask(state))))
        score = self.score(hidden).float().clamp(max=20).exp() * weight[..., None]
        return self.out(((score / (1 + score.sum(0))).permute(1, 2, 0) @ hidden.transpose(0, 1)).flatten(1))


class OVModes(Model):
    @dataclass(frozen=True)
    class Network(Settings):
        width: int = 192
        blocks: int = 2
        attention_width: int = 48
        unit_floor: float = 0.07  # metres added to the step length to make the person's unit
        final_weight: float = 0.5  # of the lowest FDE in the loss, the lowest ADE being 1
        best_weight: float = 0.5  # of the best path's ADE
        tempering: float = 0.3  # 0 leaves the regions as predicted, 1 gives everyone the same area
        neighbours: bool = True
        ovd_features: bool = True
        clearance: float = 0.3  # metres that best paths keep between people; 0 leaves them as they are
        scene_clearance: float = 0.0  # the same for the k-th paths, which then make a scene; training does not use it

        def __post_init__(self) -> None:
            self.require(positive="width attention_width unit_floor", shares="clearance scene_clearance tempering")
            self.require(not_negative="blocks final_weight best_weight")

    needs = frozenset({"neighbours", "site_memory"})
    trains_on_people = recordable = exportable = True
    ahead: Tensor

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        width, horizon, paths = network.width, protocol.horizon, protocol.paths
        self.outputs = ((paths + 1) * 2 * horizon, paths, 3 * horizon)  # paths with the best one last, scores, regions
        self.separate = Separation(network.clearance, protocol)
        self.encode = nn.Sequential(
            nn.Linear(6 * max(protocol.observed, SHORTEST) - 7, width), nn.SiLU(), nn.Linear(width, width)
        )
        self.social = Attend(21, width, network.attention_width)
        self.site = Attend(3 * horizon + 5, width, network.attention_width)
        self.blocks = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
            for _ in range(network.blocks)
        )
        self.norm, self.decode = nn.LayerNorm(width), nn.Linear(width, sum(self.outputs))
        self.register_buffer("ahead", torch.arange(1.0, horizon + 1), persistent=False)
        with torch.no_grad():
            # The paths start as a fan of speeds and turns, so that each is closest to some truth and gets trained.
            self.decode.weight *= 0.1
            self.decode.bias.zero_()
            turn = torch.arange(paths) * math.pi * (3 - math.sqrt(5))
            fan = torch.polar(((torch.arange(paths) + 0.2) / paths) * 1.5, turn)
            self.decode.bias[: paths * 2 * horizon] = torch.view_as_real(fan).repeat_interleave(horizon)

    def forward(self, batch: Batch) -> tuple[Frame, Tensor, Tensor, Tensor, Tensor]:
        """The frame, and in it: the last step (N, 2), corrections (N, paths + 1, 2, horizon), scores and regions."""
        if (missing := SHORTEST - self.protocol.observed) > 0:
            batch = replace(
                batch, history=extend_history(batch.history, SHORTEST), seen=F.pad(batch.seen, (missing, 0))
            )
            batch = batch.adding(neighbours=extend_history(batch.context["neighbours"], SHORTEST))
        nearness = nearness_of(batch.context["neighbours"]) * self.network.neighbours
        frame = own_frame(batch, nearness, self.network.unit_floor)
        own = frame.inward(batch.history)
        moves = own[:, 1:] - own[:, :-1]
        changes, step = moves[:, 1:] - moves[:, :-1], moves[:, -1]
        motion = squash(torch.cat([moves.flatten(0, 1), 3 * changes.flatten(0, 1)]) / frame.unit)
        state = self.encode(torch.cat([motion, log_size(changes), batch.seen.T.float(), frame.unit.log()[None] + 1]).T)

        pooled = self.social(state, self._neighbours(batch.context["neighbours"], nearness.T, frame, own), nearness.T)
        if "site_memory" in batch.context:
            pooled = pooled + self.site(state, *self._walks(batch.context["site_memory"], frame, step))
        state = state.float() + pooled
        for block in self.blocks:
            state = state + block(state)
        corrections, scores, regions = self.decode(self.norm(state)).float().split(self.outputs, dim=1)
        return (
            frame,
            step.T.contiguous(),
            corrections.unflatten(1, (self.protocol.paths + 1, 2, -1)),
            scores,
            regions.unflatten(1, (3, -1)),
        )

    def _neighbours(self, others: Tensor, nearness: Tensor, frame: Frame, own: Tensor) -> Tensor:
        """Features (21, K, N) of each neighbour: where they are, how they move, and how closely they will pass."""
        first, *_, fourth_last, third_last, second_last, place = frame.inward(others[:, :-1]).unbind(1)
        distance = length(place)
        inverse = (distance + 0.5).reciprocal()

        velocity, move = (place - third_last) * 0.5, place - second_last
        speed, relative = length(velocity), velocity.add(own[:, -3:-2], alpha=0.5)
        meeting = (-dot(place, relative) / (dot(relative, relative) + 0.01)).clamp(0, self.protocol.horizon)
        passing = place + meeting * relative
        miss = (length(passing) + 0.5).reciprocal()
        # The OVD weight both ways: how well the person sees the neighbour, and the neighbour the person.
        facing = torch.stack([place[0], -dot(place, velocity) / (speed + 0.01)]) / (distance + 0.01)
        sight = self.vision.fading(facing.clamp(-1, 1).acos()) * self.network.ovd_features
        motion = torch.cat([move, relative, (place - first + own[:, :1]) * 0.25, 3 * (move - third_last + fourth_last)])
        where = [
            place * inverse,
            torch.stack([inverse, nearness, meeting / (self.protocol.horizon / 2)]),
            passing * miss,
        ]
        sizes = [miss, 2 * log_size(move - velocity) - 1, (distance + 0.2).log(), (speed + 0.1).log() + 1]
        return torch.cat([*where, torch.stack(sizes), sight, squash(motion / frame.unit)])

    def _walks(self, recalled: Tensor, frame: Frame, step: Tensor) -> tuple[Tensor, Tensor]:
        """Features (F, M, N) of how each recalled walk matches and how it went on, and a mask (M, N) of them."""
        known = (~recalled[..., 0].isnan()).permute(2, 1, 0).contiguous().float()
        walks, gain = frame.inward(recalled), 3 / frame.unit
        place, velocity = walks[:, 1], walks[:, 1] - walks[:, 0]
        bends = ((walks[:, 2:] - place[:, None]) / self.ahead[:, None, None] - velocity[:, None]) * (known[2:] * gain)
        faster = velocity - step[:, None]
        mismatch = (length(place) + 6 * length(faster) + 0.1).log()
        return torch.cat([bends.flatten(0, 1), known[2:], place, faster * gain, mismatch[None]]), known[0]

    def _paths(self, frame: Frame, step: Tensor, corrections: Tensor) -> Tensor:
        """Metres (N, K, 2, horizon) in the person's frame."""
        steady = (step[..., None] * self.ahead).flatten(1)[:, None]
        scale = (0.3 * frame.unit)[:, None, None] * torch.cat([self.ahead, self.ahead])
        return steady.addcmul(corrections.flatten(2), scale).unflatten(2, (2, -1))

    def _region(self, frame: Frame, regions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The region's size ahead and to the side in metres, and its shear; each (N, horizon)."""
        sizes = regions[:, :2].clamp(-5, 3).exp() * (0.15 * frame.unit[:, None, None] * self.ahead)
        return sizes[:, 0], sizes[:, 1], regions[:, 2].tanh()

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        frame, step, corrections, scores, regions = self(batch)
        known = (~future[..., 0].isnan()).float()
        truth = frame.inward(future).permute(2, 0, 1).contiguous()[:, None]
        with torch.no_grad():
            error = length((truth - self._paths(frame, step, corrections[:, :-1])).movedim(2, 0))
            nearest, nearest_end = (error * known[:, None]).sum(-1).argmin(1), error[..., -1].argmin(1)
        trained = torch.stack([nearest, nearest_end, torch.full_like(nearest, self.protocol.paths)], dim=1)
        rows = torch.arange(len(batch), device=trained.device)[:, None]
        dx, dy = missed = (truth - self._paths(frame, step, corrections[rows, trained])).movedim(2, 0)
        lowest, lowest_end, best = (length(missed) * known[:, None]).unbind(1)
        paths = (lowest + self.network.best_weight * best).mean(1) + self.network.final_weight * lowest_end[:, -1]
        choice = F.cross_entropy(scores, nearest, reduction="none") * known[:, -1]

        along, across, shear = self._region(frame, regions)
        u = dx[:, -1].detach() / along
        v = dy[:, -1].detach() / across - shear * u
        surprise = (along * across).log() + (TAIL / 2 + 1) * (1 + (u * u + v * v) / TAIL).log()
        return (paths + 0.02 * choice + 0.02 * (surprise * known).mean(1)).sum() / known.mean(1).sum().clamp(min=1)

    def forecast(self, batch: Batch) -> Prediction:
        if "site_memory" in batch.context:
            batch = batch.adding(site_memory=without_ends(batch.context["site_memory"]))
        frame, step, corrections, scores, regions = self(batch)
        paths = frame.outward(self._paths(frame, step, corrections))
        best = paths[:, -1]
        if self.network.clearance:
            best = self.separate(batch, best)
        along, across, shear = self._region(frame, regions)
        # The likelihood fits each person's usual error, but surprises are as large for the confident. Drawing the
        # sizes together covers as much with far less area, and more evenly from those standing to the fastest.
        even = (along * across) ** (-self.network.tempering / 2)
        along, across, cos, sin = along * even, across * even, frame.cos[:, None], frame.sin[:, None]
        # The region's two axes, turned outward.
        ax, ay = along * cos - shear * across * sin, along * sin + shear * across * cos
        bx, by = across * sin, across * cos
        spread = torch.stack([ax * ax + bx * bx, ax * ay - bx * by, ay * ay + by * by], dim=-1)
        return Prediction(paths[:, :-1], scores.softmax(1), best, spread)

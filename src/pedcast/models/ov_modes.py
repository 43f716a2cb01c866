"""ov-modes: whole paths with probabilities, a best path and its regions, in one deterministic pass.

- Each person is seen in their own frame, in units of their own step, so origin, rotation and order do not matter.
- They attend to their nearest neighbours, with the OVD angles as features. The radius is the distance to the first
  person left out, so it shrinks in a crowd, and weight fades to zero there, so no forecast jumps when ranks swap.
- They attend in the same way to earlier walks recalled from the site's memory, when there is one.
- Paths are corrections to constant velocity, and only the one closest to the truth is trained.
- Settings add what real sites have: a tracker's noise, walls, other kinds of road user, and people leaving the view.
  A forecast works without any of these inputs, and then spends no time on them.

A small crowd's time goes in the number of operations, so vectors lie along a first axis of size two, people last.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from pedcast.data.cleaning.smoothing import QUIET
from pedcast.data.kinds import CYCLIST, VEHICLE
from pedcast.models.base import Model, Prediction
from pedcast.models.layers.leaving import carried_on, chance_in_view, leaving_loss, without_ends, without_unfinished
from pedcast.models.layers.own_frame import Frame, log_size, nearness_of, own_frame, squash
from pedcast.models.layers.separation import Separation
from pedcast.models.layers.traffic import KIND_FEATURES, TRAFFIC_FEATURES, kind_features, traffic_features, with_traffic
from pedcast.models.layers.vectors import dot, length
from pedcast.models.layers.wall_features import WALL_FEATURES, wall_features
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.gaps import extend_history
from pedcast.scenes.ovd import OVDConfig
from pedcast.utils.settings import Settings

HEADS = 4
TAIL = 4.0  # degrees of freedom of the Student's t that shapes the regions
SHORTEST = 5  # steps that the features need; a shorter history is continued backwards
QUALITY_FEATURES = 2
TRAFFIC_WIDTH = 32
RIDER_WEIGHT = 0.35  # of a cyclist or a vehicle in the loss, since their errors are several times a pedestrian's


@dataclass(frozen=True)
class Outputs:
    """What the network gives, in each person's own frame."""

    frame: Frame
    step: Tensor  # (N, 2) the step that the paths correct
    corrections: Tensor  # (N, paths + 1, 2, horizon), with the best path's last
    scores: Tensor  # (N, paths)
    regions: Tensor  # (N, 3, horizon)
    staying: Tensor  # (N, horizon) logits of staying in view for each further step; (N, 0) without `leaving`


def quality_features(batch: Batch) -> Tensor:
    """Features (QUALITY_FEATURES, N) of how far to trust each track.

    They are zero for a clean track, so that its file gives the same forecast as its bare positions do.
    """
    if "noise" not in batch.context:
        return batch.history.new_zeros(QUALITY_FEATURES, batch.history.shape[0])
    noise, unseen = batch.context["noise"].nan_to_num(), batch.context["unseen"].nan_to_num()
    return torch.stack([(100 * (noise - QUIET).relu()).log1p(), unseen.clamp(max=3)])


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
        track_quality: bool = False  # takes each track's measured noise, and the time since its last sample
        walls: bool = False
        kinds: bool = False  # takes each one's kind, and attends to the nearest cyclists, vehicles and robots
        leaving: bool = False  # gives `in_view`, and learns that people walk on when they leave
        leaver_weight: float = 0.5  # in the loss, of the steps after someone has left
        clearance: float = 0.3  # metres that best paths keep between people; 0 leaves them as they are
        scene_clearance: float = 0.0  # the same for the k-th paths, which then make a scene; training does not use it

        def __post_init__(self) -> None:
            self.require(positive="width attention_width unit_floor", shares="clearance scene_clearance tempering")
            self.require(not_negative="blocks final_weight best_weight leaver_weight")

    needs = frozenset({"neighbours", "site_memory", "walls"})
    trains_on_people = recordable = exportable = True
    ahead: Tensor

    def __init__(self, network: Network, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__(network, vision, protocol)
        width, horizon, paths = network.width, protocol.horizon, protocol.paths
        self.outputs = ((paths + 1) * 2 * horizon, paths, 3 * horizon, horizon * network.leaving)  # as in Outputs
        self.learns_leaving, self.learns_occlusion = network.leaving, network.track_quality
        if not network.walls:
            self.needs = self.needs - {"walls"}  # type: ignore[misc]
        self.separate = Separation(network.clearance, protocol)
        inputs = 6 * max(protocol.observed, SHORTEST) - 7
        inputs += QUALITY_FEATURES * network.track_quality + len(KIND_FEATURES) * network.kinds
        self.encode = nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width))
        self.social = Attend(21, width, network.attention_width)
        self.site = Attend(3 * horizon + 5, width, network.attention_width)
        if network.walls:  # with no bias, so that open ground is the same as no walls
            self.room = nn.Sequential(
                nn.Linear(WALL_FEATURES, width, bias=False), nn.SiLU(), nn.Linear(width, width, bias=False)
            )
        if network.kinds:
            self.traffic = Attend(TRAFFIC_FEATURES, width, TRAFFIC_WIDTH)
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

    def prepare(self, batch: Batch) -> Batch:
        batch = super().prepare(batch)
        # An exported model takes no kinds.
        return with_traffic(batch) if self.network.kinds and not torch.compiler.is_exporting() else batch

    def forward(self, batch: Batch) -> Outputs:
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
        features = [motion, log_size(changes), batch.seen.T.float(), frame.unit.log()[None] + 1]
        features += [quality_features(batch)] if self.network.track_quality else []
        features += [kind_features(batch.kind)] if self.network.kinds else []
        state = self.encode(torch.cat(features).T)
        if self.network.walls and "walls" in batch.context:
            state = state + self.room(wall_features(batch.context["walls"], frame))

        pooled = self.social(state, self._neighbours(batch.context["neighbours"], nearness.T, frame, own), nearness.T)
        if "site_memory" in batch.context:
            pooled = pooled + self.site(state, *self._walks(batch.context["site_memory"], frame, step))
        if self.network.kinds and "traffic" in batch.context:
            pooled = pooled + self.traffic(state, *traffic_features(batch, frame, own, self.protocol.horizon))
        state = state.float() + pooled
        for block in self.blocks:
            state = state + block(state)
        corrections, scores, regions, staying = self.decode(self.norm(state)).float().split(self.outputs, dim=1)
        corrections = corrections.unflatten(1, (self.protocol.paths + 1, 2, -1))
        return Outputs(frame, step.T.contiguous(), corrections, scores, regions.unflatten(1, (3, -1)), staying)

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
        out: Outputs = self(batch)
        frame, step, corrections = out.frame, out.step, out.corrections
        weight = present = (~future[..., 0].isnan()).float()
        # In training every row is a target, so an unknown future means that they left. In validation it does not.
        if leaving := self.network.leaving and self.training:
            future = carried_on(extend_history(batch.history, SHORTEST), future)
            weight = present + self.network.leaver_weight * (1 - present)
        if self.network.kinds:
            weight = weight * torch.where((batch.kind == CYCLIST) | (batch.kind == VEHICLE), RIDER_WEIGHT, 1)[:, None]
        truth = frame.inward(future).permute(2, 0, 1).contiguous()[:, None]
        with torch.no_grad():
            error = length((truth - self._paths(frame, step, corrections[:, :-1])).movedim(2, 0))
            nearest, nearest_end = (error * weight[:, None]).sum(-1).argmin(1), error[..., -1].argmin(1)
        trained = torch.stack([nearest, nearest_end, torch.full_like(nearest, self.protocol.paths)], dim=1)
        rows = torch.arange(len(batch), device=trained.device)[:, None]
        dx, dy = missed = (truth - self._paths(frame, step, corrections[rows, trained])).movedim(2, 0)
        lowest, lowest_end, best = (length(missed) * weight[:, None]).unbind(1)
        paths = (lowest + self.network.best_weight * best).mean(1) + self.network.final_weight * lowest_end[:, -1]
        choice = F.cross_entropy(out.scores, nearest, reduction="none") * weight[:, -1]

        along, across, shear = self._region(frame, out.regions)
        u = dx[:, -1].detach() / along
        v = dy[:, -1].detach() / across - shear * u
        surprise = (along * across).log() + (TAIL / 2 + 1) * (1 + (u * u + v * v) / TAIL).log()
        total = paths + 0.02 * choice + 0.02 * (surprise * present).mean(1)
        if leaving:
            total = total + 0.02 * leaving_loss(out.staying, present)
        return total.sum() / weight.mean(1).sum().clamp(min=1)

    def forecast(self, batch: Batch) -> Prediction:
        if (recalled := batch.context.get("site_memory")) is not None and self.network.leaving:
            batch = batch.adding(site_memory=without_unfinished(recalled, batch.history, batch.context["neighbours"]))
        elif recalled is not None:
            batch = batch.adding(site_memory=without_ends(recalled))
        out: Outputs = self(batch)
        frame = out.frame
        paths = frame.outward(self._paths(frame, out.step, out.corrections))
        best = paths[:, -1]
        if self.network.clearance:
            best = self.separate(batch, best)
        along, across, shear = self._region(frame, out.regions)
        # The likelihood fits each person's usual error, but surprises are as large for the confident. Drawing the
        # sizes together covers as much with far less area, and more evenly from those standing to the fastest.
        even = (along * across) ** (-self.network.tempering / 2)
        along, across, cos, sin = along * even, across * even, frame.cos[:, None], frame.sin[:, None]
        # The region's two axes, turned outward.
        ax, ay = along * cos - shear * across * sin, along * sin + shear * across * cos
        bx, by = across * sin, across * cos
        spread = torch.stack([ax * ax + bx * bx, ax * ay - bx * by, ay * ay + by * by], dim=-1)
        in_view = chance_in_view(out.staying) if self.network.leaving else None
        return Prediction(paths[:, :-1], out.scores.softmax(1), best, spread, in_view=in_view)

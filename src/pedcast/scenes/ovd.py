"""The overlapping-visual-domain (OVD) graph: how much each person heeds each other one, by angle and distance."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import torch
from torch import Tensor

from pedcast.errors import UserError
from pedcast.scenes.batch import Batch, Edges
from pedcast.scenes.neighbours import pairs_within
from pedcast.utils.settings import Settings

STANDING = 0.005  # m/s; a slower move gives no heading
Falloff = Literal["linear", "quadratic", "exponential"]


@dataclass(frozen=True)
class OVDConfig(Settings):
    """The field of view that the graph is built from: the `vision` block of params.yaml.

    Args:
        radius: Metres beyond which nobody is heeded.
        overlap: Degrees seen by both eyes, at full weight.
        sigma: Degrees over which the weight fades beyond the overlap.
        view: Degrees seen at all.
        falloff: How the weight falls with distance.

    Example:
        >>> import torch
        >>> from pedcast import OVDConfig
        >>> OVDConfig().weight(heading=torch.tensor([1.0, 0.0]), offset=torch.tensor([1.0, 0.0])).item()
        0.5
    """

    radius: float = 2.0
    overlap: float = 60.0
    sigma: float = 30.0
    view: float = 200.0
    falloff: Falloff = "linear"

    def __post_init__(self) -> None:
        self.require(positive="radius sigma view", not_negative="overlap")
        if self.falloff not in get_args(Falloff):
            raise UserError(f"falloff must be one of {', '.join(get_args(Falloff))}, not {self.falloff!r:.40}")

    def fading(self, angle: Tensor) -> Tensor:
        """The weight of an angle from the heading, in radians, before the edge of the view cuts it off."""
        beyond = (angle - math.radians(self.overlap / 2)).clamp(min=0)
        return (beyond.square() * (-0.5 / math.radians(self.sigma) ** 2)).exp()

    def weight(self, heading: Tensor, offset: Tensor) -> Tensor:
        """What an observer gives to someone at `offset`. Both are (..., 2); a zero heading sees all round."""
        (hx, hy), (x, y) = heading.unbind(-1), offset.unbind(-1)
        # Adding zero turns -0.0, which atan2 takes for straight behind, into 0.0.
        angle = torch.atan2((hx * y - hy * x).abs(), hx * x + hy * y + 0.0)
        share = torch.hypot(x, y) / self.radius
        near = (-2 * share).exp() if self.falloff == "exponential" else 1 - share
        near = near.square() if self.falloff == "quadratic" else near
        return torch.where((angle <= math.radians(self.view / 2)) & (share <= 1), self.fading(angle) * near, 0)


def displacements(history: Tensor) -> Tensor:
    """The move into each step of (N, observed, 2), zero at the first."""
    return history.diff(dim=1, prepend=history[:, :1])


def headings(history: Tensor, interval: float) -> Tensor:
    """Each step's latest real move (N, observed, 2), or zero for someone who has not moved yet."""
    moves = history.diff(dim=1)
    moves = torch.cat([moves[:, :1], moves], dim=1)  # the first step, having no move of its own, takes the next
    moved = torch.hypot(*moves.unbind(-1)) > STANDING * interval
    latest = torch.where(moved, torch.arange(history.shape[1], device=history.device), 0).cummax(1).values
    return (moves * moved[..., None]).gather(1, latest[..., None].expand(-1, -1, 2))


def ovd_edges(batch: Batch, vision: OVDConfig, interval: float) -> Edges:
    """The graph at each observed step. `interval` is the seconds between steps."""
    observed = batch.history.shape[1]
    paths = batch.position[:, None] + batch.history
    step, first, second = pairs_within(paths, batch.window, vision.radius)
    step, observer, other = step.repeat(2), torch.cat([first, second]), torch.cat([second, first])
    source, target = observer * observed + step, other * observed + step
    points, seen = paths.flatten(0, 1), batch.seen.flatten()
    weight = vision.weight(
        headings(batch.history, interval).flatten(0, 1)[source], (points[target] - points[source]).float()
    )
    kept = ((weight > 0) & seen[source] & seen[target]).nonzero()[:, 0]
    kept = kept[(source[kept] * len(batch) + other[kept]).argsort()]
    count = observer[kept].bincount(minlength=len(batch))
    return Edges(count, (other - observer)[kept].int(), step[kept].to(torch.uint8), weight[kept])

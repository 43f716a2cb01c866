"""A person's own frame: the origin at their position, x along their heading, and their step as the unit of length.

Vectors in it lie along a first axis of size two, with people last.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.linalg import vector_norm

from pedcast.models.layers.vectors import dot
from pedcast.scenes.batch import Batch
from pedcast.scenes.neighbours import REACH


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

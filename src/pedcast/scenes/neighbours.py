"""Who is near whom, in time that grows linearly with the crowd.

A KD-tree does the search. For a few people a distance matrix is quicker, and an exported model can hold nothing else.
"""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional as F

from pedcast.errors import UserError
from pedcast.scenes.batch import Batch, shifted

NEIGHBOURS = 10
REACH = 30.0  # metres; nobody further away is a neighbour
MAX_FOR_MATRIX = 80  # up to this many people, a distance matrix is used
MAX_NEAR = 500  # people within a few metres of the average person, far above any real crowd


def _tree(points: Tensor, group: Tensor) -> KDTree:
    """Points (N, 2) with each group on its own distant plane, so that one tree serves them all."""
    planes = np.column_stack([points.numpy(force=True), group.numpy(force=True) * 1e5])
    return KDTree(planes, balanced_tree=False, compact_nodes=False)


def _use_distance_matrix(people: int) -> bool:
    return torch.compiler.is_exporting() or people <= MAX_FOR_MATRIX


def _squared_distances(points: Tensor) -> Tensor:
    x, y = ((axis[..., :, None] - axis[..., None, :]).float() for axis in points.movedim(-1, 0).contiguous())
    return (x * x).addcmul(y, y)


def nearest(position: Tensor, window: Tensor, count: int) -> Tensor:
    """Rows (N, count) of the nearest others in each person's window, nearest first; N stands for nobody."""
    people = position.shape[0]
    if _use_distance_matrix(people):
        own = torch.arange(people, device=window.device)
        excluded = (own[:, None] == own) | (window[:, None] != window)
        squared = _squared_distances(position).masked_fill(excluded, 2 * REACH**2)
        squared = F.pad(squared, (0, count), value=2 * REACH**2)
        squared, rows = squared.topk(count, largest=False)
        return rows.masked_fill(squared >= REACH**2, people)
    tree = _tree(position, window)
    found = tree.query(tree.data, count + 1, distance_upper_bound=REACH)[1]
    # The person is among their own nearest, but on a shared spot not always first.
    found = np.where(found == np.arange(people)[:, None], found[:, :1], found)[:, 1:]
    return torch.from_numpy(found).to(position.device)


def pairs_within(paths: Tensor, window: Tensor, radius: float) -> tuple[Tensor, Tensor, Tensor]:
    """(step, row, later row) wherever two of the paths (N, T, 2) in one window are within `radius`."""
    people, steps = paths.shape[:2]
    if _use_distance_matrix(people):
        own = torch.arange(people, device=window.device)
        points = paths.permute(2, 0, 1).contiguous()
        # Only paths whose bounding boxes come that close are compared step by step.
        x, y = points.amin(2)[:, :, None] <= (points.amax(2) + radius)[:, None]
        boxes = x & y
        row, other = (boxes & boxes.T & (own[:, None] < own) & (window[:, None] == window)).nonzero().unbind(1)
        x, y = (points.index_select(1, row) - points.index_select(1, other)).square()
        pair, step = (x + y <= radius**2).nonzero().unbind(1)
        return step, row.index_select(0, pair), other.index_select(0, pair)
    tree = _tree(paths.flatten(0, 1), (window[:, None] * steps + torch.arange(steps, device=window.device)).flatten())
    if people > MAX_NEAR:
        probes = tree.data[:: tree.n // 200]
        if tree.query_ball_point(probes, radius, return_length=True).mean() > MAX_NEAR:
            raise UserError(f"Over {MAX_NEAR} people stand within {radius:g} m of each other. Are these metres?")
    pairs = torch.from_numpy(tree.query_pairs(radius, output_type="ndarray")).to(paths.device)
    return pairs[:, 0] % steps, pairs[:, 0] // steps, pairs[:, 1] // steps


def with_neighbours(batch: Batch) -> Batch:
    """Add the nearest people's histories. The one beyond NEIGHBOURS only marks where the neighbourhood ends."""
    rows = nearest(batch.position, batch.window, NEIGHBOURS + 1)
    position, history = (
        torch.cat([x, torch.full_like(x[:1], torch.nan)]).flatten(1).index_select(0, rows.flatten())
        for x in (batch.position, batch.history)
    )
    offset = (position.view(-1, NEIGHBOURS + 1, 2) - batch.position[:, None]).float()
    return batch.adding(neighbours=shifted(history.view(-1, NEIGHBOURS + 1, *batch.history.shape[1:]), offset))

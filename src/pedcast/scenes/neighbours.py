"""Who is near whom, in time that grows linearly with the crowd.

A KD-tree does the search. An exported model cannot hold one, so there the same questions go to a distance matrix.
"""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from pedcast.errors import UserError
from pedcast.scenes.batch import Batch

NEIGHBOURS = 10
REACH = 30.0  # metres; nobody further away is a neighbour
MAX_NEAR = 500  # people within a few metres of the average person, far above any real crowd


def _tree(points: Tensor, group: Tensor) -> KDTree:
    """Points (N, 2) with each group on its own distant plane, so that one tree serves them all."""
    planes = np.column_stack([points.numpy(force=True), group.numpy(force=True) * 1e5])
    return KDTree(planes, balanced_tree=False, compact_nodes=False)


def _squared_distances(points: Tensor) -> Tensor:
    x, y = (axis[..., :, None] - axis[..., None, :] for axis in points.unbind(-1))
    return x * x + y * y


def nearest(position: Tensor, window: Tensor, count: int) -> Tensor:
    """Rows (N, count) of the nearest others in each person's window, nearest first; N stands for nobody."""
    people = position.shape[0]
    if torch.compiler.is_exporting():
        own = torch.arange(people)
        squared = torch.where(own[:, None] == own, 2 * REACH**2, _squared_distances(position).float())
        squared, rows = torch.nn.functional.pad(squared, (0, count), value=2 * REACH**2).topk(count, largest=False)
        return torch.where(squared < REACH**2, rows, people)
    tree = _tree(position, window)
    found = tree.query(tree.data, count + 1, distance_upper_bound=REACH)[1]
    # The person is among their own nearest, but on a shared spot not always first.
    found = np.where(found == np.arange(people)[:, None], found[:, :1], found)[:, 1:]
    return torch.from_numpy(found).to(position.device)


def pairs_within(paths: Tensor, window: Tensor, radius: float) -> tuple[Tensor, Tensor, Tensor]:
    """(step, row, later row) wherever two of the paths (N, T, 2) in one window are within `radius`."""
    people, steps = paths.shape[:2]
    if torch.compiler.is_exporting():
        own = torch.arange(people)
        near = (_squared_distances(paths.transpose(0, 1)) <= radius**2) & (own[:, None] < own)
        step, row, other = near.nonzero().unbind(1)
        return step, row, other
    tree = _tree(paths.flatten(0, 1), (window[:, None] * steps + torch.arange(steps, device=window.device)).flatten())
    if people > MAX_NEAR:
        probes = tree.data[:: tree.n // 200]
        if tree.query_ball_point(probes, radius, return_length=True).mean() > MAX_NEAR:
            raise UserError(f"Over {MAX_NEAR} people stand within {radius:g} m of each other. Are these metres?")
    pairs = torch.from_numpy(tree.query_pairs(radius, output_type="ndarray")).to(paths.device)
    return pairs[:, 0] % steps, pairs[:, 0] // steps, pairs[:, 1] // steps


def with_others(batch: Batch) -> Batch:
    """Add the nearest people's histories. The one beyond NEIGHBOURS only marks where the neighbourhood ends."""
    rows = nearest(batch.position, batch.window, NEIGHBOURS + 1)
    position, history = (torch.cat([x, torch.full_like(x[:1], torch.nan)]) for x in (batch.position, batch.history))
    return batch.adding(others=history[rows] + (position[rows] - batch.position[:, None]).float()[:, :, None])

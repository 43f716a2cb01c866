"""What is done to paths after a model's network, in forecasts, scores and the pipeline's evaluation alike.

The best path gives way to vehicles, the alternative paths are eased apart in each scene, and all slide along walls.
Walls come last, so nothing moves a path back into one.
Paths are (..., horizon, 2) metres from each person's position.
"""

import numpy as np
import torch
from torch import Tensor

from pedcast.data.points import as_pairs
from pedcast.data.wall_crossings import first_crossings
from pedcast.models.postprocessing.giving_way import RADIUS, give_way
from pedcast.models.postprocessing.joint_scenes import ease_scenes
from pedcast.models.postprocessing.wall_sliding import slide_along_walls
from pedcast.scenes.batch import Batch


def finish_best(batch: Batch, best: Tensor, step: float) -> Tensor:
    """The best paths (N, horizon, 2), kept out of vehicles, robots and walls."""
    if RADIUS[kind := batch.kind.numpy(force=True)].any():
        history, position, window = points(batch.history), points(batch.position), _window(batch)
        best = _as_tensor_like(best, give_way(points(best), history, position, window, kind, step))
    return best if batch.walls is None else keep_out_of_walls(batch, best[:, None])[:, 0]


def finish_paths(batch: Batch, paths: Tensor, probabilities: Tensor, clearance: float, step: float) -> Tensor:
    """The paths (N, K, horizon, 2), kept out of walls. With a clearance, everyone's k-th paths also fit together."""
    paths = keep_out_of_walls(batch, paths)  # first, because sliding brings paths together along a wall
    if not clearance or len(batch) < 2:
        return paths
    chance, position = probabilities.numpy(force=True), points(batch.position)
    eased = ease_scenes(kept := points(paths), chance, position, _window(batch), clearance, step)
    if batch.walls is not None:
        crossing = crosses_wall(batch, _as_tensor_like(paths, eased))
        eased[crossing] = kept[crossing]
    return _as_tensor_like(paths, eased)


def keep_out_of_walls(batch: Batch, paths: Tensor) -> Tensor:
    """The paths (N, K, horizon, 2), sliding along any wall that they would cross."""
    if batch.walls is None:
        return paths
    kept = slide_along_walls(batch.walls, site_paths(batch, paths))
    return _as_tensor_like(paths, kept[..., 1:] - points(batch.position)[:, None, None])


def crosses_wall(batch: Batch, paths: Tensor) -> np.ndarray:
    """Mask (N, K) of the paths (N, K, horizon, 2) that cross one of the batch's walls."""
    crossing = np.zeros(paths.shape[:2], bool)
    if batch.walls is not None:
        crossing.flat[first_crossings(batch.walls, site_paths(batch, paths).reshape(-1, paths.shape[2] + 1)).row] = True
    return crossing


def site_paths(batch: Batch, paths: Tensor) -> np.ndarray:
    """Complex paths (N, K, horizon + 1) in the site's metres, each starting where its person was last seen.

    An occluded person's position is carried on in a straight line, and may itself have passed through a wall.
    """
    seen, position = batch.seen.numpy(force=True), points(batch.position)
    last_seen = points(batch.history)[np.arange(len(seen)), -1 - seen[:, ::-1].argmax(1)]
    whole = np.empty((*paths.shape[:2], paths.shape[2] + 1), complex)
    whole[..., 0] = (position + last_seen)[:, None]
    np.add(points(paths), position[:, None, None], out=whole[..., 1:])
    return whole


def points(vectors: Tensor) -> np.ndarray:
    """A tensor (..., 2) as an array of complex numbers of the same precision."""
    array = np.ascontiguousarray(vectors.numpy(force=True))
    return array.view(np.promote_types(array.dtype, np.complex64))[..., 0]


def _as_tensor_like(original: Tensor, changed: np.ndarray) -> Tensor:
    return torch.from_numpy(as_pairs(changed)).to(original)


def _window(batch: Batch) -> np.ndarray:
    return batch.window_index().numpy(force=True)

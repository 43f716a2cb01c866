"""The benchmark's metrics. Each is computed for every person or window, so that any subset can be averaged."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pedcast.errors import UserError
from pedcast.models.base import Model, Prediction, best_of_k, distances
from pedcast.models.postprocessing import crosses_wall, points
from pedcast.models.region_sizes import no_corrections, region_radii, within_reach
from pedcast.scenes import track_state
from pedcast.scenes.batch import Batch
from pedcast.scenes.close_passes import close_passes
from pedcast.scenes.windows import Rule, Windows, drop_context

COLLISION = 0.2  # metres between two people
MISS = 0.5  # metres of min_fde
REGIONS = (50, 90)
LABELS = ("time", "recording", "person", "num_scored", "speed", "age", "kind", "period", "count")
ERRORS = ("min_ade", "min_fde", "ade", "fde")
PER_WINDOW = ("joint_ade", "joint_fde", "joint_collision_rate")

Scores = dict[str, float]


@dataclass(frozen=True)
class Scoring:
    """How a part of a dataset is scored: its window rule, and the size of its pixels."""

    windows: Rule = "standard"
    pixels: tuple[float, ...] = ()  # metres in a pixel of each recording, in the order in which they were joined


def collides(paths: Tensor, window: Tensor) -> Tensor:
    """Who of the paths (N, T, 2) passes within COLLISION of another in their window, between steps too.

    For paths (N, K, T, 2), each k is a scene of its own, and the mask is (N, K).
    """
    scenes = points(paths).reshape(len(paths), -1, paths.shape[-2])
    position = scenes[:, 0, 0]
    own = (scenes - position[:, None, None]).transpose(2, 0, 1).astype(np.complex64, order="C")
    _, *pairs = close_passes(own, position, window.unique_consecutive(return_inverse=True)[1].numpy(), COLLISION)
    return torch.from_numpy(np.bincount(np.concatenate(pairs), minlength=own[0].size) > 0).view(paths.shape[:-2])


def wall_crossing_share(paths: Tensor, batch: Batch) -> Tensor:
    """The share (N,) of each person's paths (N, K, T, 2) that cross a wall; NaN at a site without walls."""
    if batch.walls is None:
        return torch.full((len(batch),), torch.nan)
    return torch.from_numpy(crosses_wall(batch, paths).mean(1))


def joint_error(error: Tensor, batch: Batch) -> Tensor:
    """From errors (N, K): the lowest mean over each person's window, when all its people take the same k."""
    return batch.window_sums(error).amin(1) / batch.window_sums(torch.ones(len(batch)))


def person_metrics(prediction: Prediction, windows: Windows, radii: Mapping[int, Tensor]) -> dict[str, Tensor]:
    """Every metric for each person in `windows`, who must all be scored. `radii` are the regions' sizes by percent."""
    truth, window, position = windows.future, windows.batch.window, windows.batch.position[:, None]
    error, single = distances(prediction.paths, truth), distances(prediction.best[:, None], truth)[:, 0]
    min_ade, min_fde = best_of_k(prediction.paths, truth)
    values = {"min_ade": min_ade, "min_fde": min_fde, "ade": single.mean(1), "fde": single[:, -1]}
    if prediction.stepwise is not None:
        values["min_ade_stepwise"], values["min_fde_stepwise"] = best_of_k(prediction.stepwise, truth)
    for name, by_path in (("ade", error.mean(-1)), ("fde", error[..., -1])):
        # The two differ in how they are averaged: over windows, or as Social-GAN does, over people.
        values[f"joint_{name}"] = values[f"window_{name}"] = joint_error(by_path, windows.batch)
    values |= {
        "miss_rate": min_fde > MISS,
        "collision_rate": collides(position + prediction.best, window),
        "collision_rate_truth": collides(position + truth, window),
        "joint_collision_rate": collides(position[:, None] + prediction.paths, window).float().mean(1),
    }
    if windows.walls:
        every_path = torch.cat([prediction.best[:, None], prediction.paths], dim=1)
        values["wall_crossing_rate"] = wall_crossing_share(every_path, windows.batch)
        values["wall_crossing_rate_truth"] = wall_crossing_share(truth[:, None], windows.batch)
    distance, area = prediction.mahalanobis(truth), math.pi * prediction.determinant().sqrt()
    for percent, radius in radii.items():
        for name, by_step in (("coverage", (distance <= radius).float()), ("area", area * radius**2)):
            values |= {f"{name}_{percent}": by_step.mean(1), f"{name}_{percent}_final": by_step[:, -1]}
    return values | {f"error_step_{step + 1:02}": single[:, step] for step in range(single.shape[1])}


def measure(
    model: Model, windows: Windows, corrections: Callable[[Windows], np.ndarray] | None = None
) -> dict[str, Tensor]:
    """Every metric for each scored person, with their LABELS: `num_scored` is the number scored in their window.

    `corrections` gives a site's corrections to the regions of some windows.
    """
    parts, step = defaultdict(list), windows.protocol.step
    for chunk in windows.under("all").chunks(model.at_once):
        rows = chunk.scored.nonzero()[:, 0]
        scored = drop_context(chunk).take(rows)
        labels = {name: getattr(scored, name) for name in LABELS[:3]}
        labels["num_scored"] = scored.batch.window_sums(torch.ones(len(rows)))
        labels |= {"speed": track_state.speed(scored.batch, step), "age": track_state.age(scored.batch, step)}
        labels["kind"] = scored.batch.kind
        prediction, scales = model.predict(chunk.batch).take(rows), no_corrections(1, windows.protocol.horizon)
        if corrections:
            scales = within_reach(corrections(scored), prediction.spread.numpy(), scored.batch, model.radii, step)
        radii = {percent: torch.from_numpy(region_radii(model.radii, scales, percent / 100)) for percent in REGIONS}
        distance, path_radii = prediction.mahalanobis(scored.future), region_radii(model.radii, scales, 0.9, True)
        more = {"coverage_90_first": (distance <= radii[90])[:, 0]}
        more["coverage_90_path"] = (distance <= torch.from_numpy(path_radii)).all(1)
        for name, value in (person_metrics(prediction, scored, radii) | more | labels).items():
            parts[name].append(value.double())
    return {name: torch.cat(values) for name, values in parts.items()}


def average(measured: Mapping[str, Tensor], standard: bool = False) -> Scores:
    """Means over people, under the standard window rule or over all windows. The joint metrics always take all."""
    count = measured.get("count", torch.ones_like(measured["num_scored"]))  # a row may be the mean of so many
    kept, weight = count * (measured["num_scored"] >= (2 if standard else 0)), count / measured["num_scored"]
    scores: Scores = {"tracks": round(kept.sum().item()), "windows": round(weight[kept > 0].sum().item())}
    for name, value in measured.items():
        weights = weight if name in PER_WINDOW else kept
        if name.startswith("wall_"):  # NaN at a site without walls
            weights, value = weights * ~value.isnan(), value.nan_to_num()
        if name not in LABELS and weights.any():
            scores[name] = ((value * weights).sum() / weights.sum()).item()
    return scores


def measure_rows(name: str, model: Model, windows: Windows) -> dict[str, dict[str, Tensor]]:
    """`measure` for each of a model's leaderboard rows: without site memory, and as `+site` with it."""
    rows = {name: measure(model, drop_context(windows, model.needs - {"site_memory"}))}
    return rows | {f"{name}+site": measure(model, windows)} if "site_memory" in model.needs else rows


def both_rules(measured: Mapping[str, Tensor], scoring: Scoring = Scoring()) -> Scores:
    """The scores under the dataset's window rule, and as `*_all` the counts and errors over all windows."""
    if scoring.pixels:
        pixel = torch.tensor(scoring.pixels, dtype=torch.float64)[measured["recording"].long()]
        measured = {**measured, **{f"{name}_px": measured[name] / pixel for name in ERRORS}}
    everything = average(measured)
    counted = ("tracks", "windows", "min_", "ade", "fde")
    standard = scoring.windows == "standard" and (measured["num_scored"] >= 2).any()
    headline = average(measured, standard=True) if standard else everything
    return headline | {f"{name}_all": value for name, value in everything.items() if name.startswith(counted)}


def score_rows(name: str, model: Model, windows: Windows, scoring: Scoring = Scoring()) -> dict[str, Scores]:
    """A model's averaged scores on these windows, by the name of each of its leaderboard rows."""
    if not windows.scored.any():
        needed = f"{windows.protocol.window_seconds:g} s on end"
        raise UserError(f"Nobody in the test recordings is in view for {needed}, so there is nothing to score.")
    return {row: both_rules(measured, scoring) for row, measured in measure_rows(name, model, windows).items()}

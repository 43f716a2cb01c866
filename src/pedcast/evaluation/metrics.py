"""The benchmark's metrics, each first for every person or window, so that any subset can be averaged."""

import math
from collections import defaultdict
from collections.abc import Mapping

import torch
from torch import Tensor

from pedcast.models.contract import Model, Prediction, best_of_k, distances, radius_at
from pedcast.models.separation import closest_approach
from pedcast.protocol import HORIZON
from pedcast.scenes.neighbours import pairs_within
from pedcast.scenes.windows import Windows, bare

COLLISION = 0.2  # metres between two people
MISS = 0.5  # metres of best-of-20 FDE
REGIONS = (50, 90)
LABELS = ("time", "recording", "person", "company")
PER_WINDOW = ("joint_ade", "joint_fde")

Scores = dict[str, float]


def collides(paths: Tensor, window: Tensor) -> Tensor:
    """Who of the paths (N, T, 2) passes within COLLISION of another in their window, between steps too."""
    moves = paths.diff(dim=1)
    # Two people can touch only if their mid-steps are within this.
    reach = COLLISION + float(moves.norm(dim=-1).max())
    step, row, other = pairs_within(paths[:, :-1] + moves / 2, window, reach)
    gap = closest_approach(paths[row, step] - paths[other, step], paths[row, step + 1] - paths[other, step + 1])
    hit = gap.norm(dim=-1) < COLLISION
    return torch.cat([row[hit], other[hit]]).bincount(minlength=len(paths)) > 0


def joint_error(error: Tensor, window: Tensor) -> Tensor:
    """From errors (N, K): the lowest mean over each person's window, when all its people take the same k."""
    _, index, size = window.unique_consecutive(return_inverse=True, return_counts=True)
    return (error.new_zeros(len(size), error.shape[1]).index_add_(0, index, error).amin(1) / size)[index]


def person_metrics(prediction: Prediction, windows: Windows, radii: Mapping[int, Tensor]) -> dict[str, Tensor]:
    """Every metric for each person in `windows`, who must all be scored. `radii` are the regions' sizes by percent."""
    truth, window, position = windows.future, windows.batch.window, windows.batch.position[:, None]
    error, single = distances(prediction.paths, truth), distances(prediction.best[:, None], truth)[:, 0]
    min_ade, min_fde = best_of_k(prediction.paths, truth)
    values = {"min_ade": min_ade, "min_fde": min_fde, "ade": single.mean(1), "fde": single[:, -1]}
    if prediction.stepwise is not None:
        values["min_ade_stepwise"], values["min_fde_stepwise"] = best_of_k(prediction.stepwise, truth)
    values |= {
        "joint_ade": joint_error(error.mean(-1), window),
        "joint_fde": joint_error(error[..., -1], window),
        "miss_rate": min_fde > MISS,
        "collision_rate": collides(position + prediction.best, window),
        "collision_rate_truth": collides(position + truth, window),
    }
    reach, area = prediction.mahalanobis(truth), math.pi * prediction.determinant().sqrt()
    for percent, radius in radii.items():
        for name, by_step in (("coverage", (reach <= radius).float()), ("area", area * radius**2)):
            values |= {f"{name}_{percent}": by_step.mean(1), f"{name}_{percent}_final": by_step[:, -1]}
    return values | {f"error_step_{step + 1:02}": single[:, step] for step in range(HORIZON)}


def measure(model: Model, windows: Windows) -> dict[str, Tensor]:
    """Every metric for each scored person, with their LABELS: `company` is the number scored in their window."""
    parts = defaultdict(list)
    radii = {percent: radius_at(model.radii, percent / 100) for percent in REGIONS}
    for chunk in windows.under("all").chunks():
        rows = chunk.scored.nonzero()[:, 0]
        scored = bare(chunk).take(rows)
        labels = {name: getattr(scored, name) for name in LABELS[:3]} | {"company": chunk.in_window(chunk.scored)[rows]}
        for name, value in (person_metrics(model.predict(chunk.batch).take(rows), scored, radii) | labels).items():
            parts[name].append(value.double())
    return {name: torch.cat(values) for name, values in parts.items()}


def average(measured: Mapping[str, Tensor], standard: bool = False) -> Scores:
    """Means over people, under the standard window rule or over all windows. The joint errors always take all."""
    kept = measured["company"] >= (2 if standard else 1)
    weight = 1 / measured["company"]
    scores: Scores = {"tracks": int(kept.sum()), "windows": round(weight[kept].sum().item())}
    for name, value in measured.items():
        if name in PER_WINDOW:
            scores[name] = ((value * weight).sum() / weight.sum()).item()
        elif name not in LABELS:
            scores[name] = value[kept].mean().item()
    return scores


def measure_rows(name: str, model: Model, windows: Windows) -> dict[str, dict[str, Tensor]]:
    """A model's rows of a table. Site memory is more than the protocol gives, so it gets a row of its own."""
    rows = {name: measure(model, bare(windows, model.needs - {"recalled"}))}
    return rows | {f"{name}+site": measure(model, windows)} if "recalled" in model.needs else rows


def both_rules(measured: Mapping[str, Tensor]) -> Scores:
    """The standard rule's scores, and as `*_all` the counts and errors over all windows."""
    everything = average(measured)
    errors = ("tracks", "windows", "min_", "ade", "fde")
    standard = average(measured, standard=True) if (measured["company"] >= 2).any() else everything
    return standard | {f"{name}_all": value for name, value in everything.items() if name.startswith(errors)}

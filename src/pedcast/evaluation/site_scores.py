"""Each site's scores apart, with what walls, vehicles and leaving change, and their tables in the report."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from pedcast.data.kinds import CYCLIST, PEDESTRIAN, VEHICLE
from pedcast.evaluation.metrics import Scores
from pedcast.models.base import Model, best_of_k, radius_at
from pedcast.scenes.batch import Batch
from pedcast.scenes.splits import Recording
from pedcast.scenes.windows import Windows, drop_context
from pedcast.utils.markdown import markdown

NEAR_VEHICLE = 10.0  # metres
WALKING = 0.5  # m/s
BASELINES = ("constant-velocity", "linear")

SiteScores = Mapping[str, Mapping[str, Scores]]  # {site: {row: {metric: value}}}


def score_site(name: str, model: Model, recordings: Sequence[Recording]) -> dict[str, Scores]:
    """A model's rows for one site: means over all its recordings' people. A metric that applies to nobody is absent."""
    rows = {name: model.needs - {"site_memory"}}
    if "site_memory" in model.needs:
        rows[f"{name}+site"] = model.needs
    scores = {}
    for row, needs in rows.items():
        parts = defaultdict(list)
        for recording in recordings:
            windows = drop_context(recording.windows, needs).ending_by(recording.samples.time.max())
            for chunk in windows.chunks(model.at_once) if len(windows) else ():
                for metric, values in _measure(model, chunk).items():
                    parts[metric].append(values.double())
        joined = {metric: values for metric, part in parts.items() if len(values := torch.cat(part))}
        scores[row] = {metric: round(values.mean().item(), 5) for metric, values in joined.items()}
        scores[row]["tracks"] = len(joined.get("ade", ()))
    return scores


def _measure(model: Model, windows: Windows) -> dict[str, Tensor]:
    """Each metric's values for the people whom it applies to."""
    batch, truth, prediction = windows.batch, windows.future, model.predict(windows.batch)
    error, scored, radius = _ade(prediction.best, truth), windows.scored, radius_at(model.radii, 0.9)
    values = {
        "ade": error[scored],
        "min_ade": best_of_k(prediction.paths, truth)[0][scored],
        "coverage_90": (prediction.mahalanobis(truth) <= radius).float().mean(1)[scored],
        "area_90": (math.pi * prediction.determinant().sqrt() * radius**2).mean(1)[scored],
        "ade_cyclists": error[replace(windows, targets=(CYCLIST,)).scored],
        "ade_vehicles": error[replace(windows, targets=(VEHICLE,)).scored],
    }
    if batch.walls is not None:
        open_ground = replace(batch.without("walls"), walls=None)
        values["ade_without_walls"] = _ade(model.predict_best(open_ground).best, truth)[scored]
    if (near := scored & _near_vehicle(batch)).any():
        kept = (batch.kind != VEHICLE).nonzero()[:, 0]
        hidden = model.predict_best(replace(batch, edges=None).take(kept)).best
        values |= {"ade_near_vehicles": error[near], "ade_vehicles_hidden": _ade(hidden, truth[kept])[near[kept]]}

    people, stays = (batch.kind == PEDESTRIAN) & batch.seen.all(1), truth[:, -1, 0].isfinite()
    step = batch.history[:, -2].norm(dim=-1)
    last_step = (prediction.best[:, -1] - prediction.best[:, -2]).norm(dim=-1)
    values["leavers_slowed"] = (last_step < step / 2)[people & ~stays & (step > WALKING * model.protocol.step)]
    if prediction.in_view is not None:
        values |= {"stayed": stays[people], "brier_in_view": (prediction.in_view[:, -1] - stays.float())[people] ** 2}
    return values


def _ade(best: Tensor, truth: Tensor) -> Tensor:
    return (best - truth).norm(dim=-1).mean(1)


def _near_vehicle(batch: Batch) -> Tensor:
    """Mask (N,) of those within NEAR_VEHICLE of a vehicle in their window."""
    vehicles = batch.kind == VEHICLE
    close = torch.cdist(batch.position, batch.position[vehicles]) < NEAR_VEHICLE
    return (close & (batch.window[:, None] == batch.window[vehicles])).any(1)


def site_tables(sites: SiteScores, roles: Mapping[str, str], paths: int) -> str:
    """The report's sections on each site. Errors are the single forecast's ADE unless a heading says otherwise."""
    metres, share = "{:.3f}".format, "{:.1%}".format

    def cells(*metrics: str, show: Callable[..., str] = metres) -> Callable[..., str | None]:
        return lambda own, _: " / ".join(show(own[one]) for one in metrics) if metrics[-1] in own else None

    def against_baselines(own: Scores, rows: Mapping[str, Scores]) -> str | None:
        errors = [rows[name]["ade"] for name in BASELINES if "ade" in rows.get(name, ())]
        return f"{own['ade'] / min(errors) - 1:+.1%}" if errors and all(errors) else None

    def region(own: Scores, _: Any) -> str | None:
        return f"{own['coverage_90']:.1%} in {own['area_90']:.2f} m²" if "area_90" in own else None

    def skill(own: Scores, _: Any) -> str | None:
        variance = own.get("stayed", 0) * (1 - own.get("stayed", 0))
        return f"{1 - own['brier_in_view'] / variance:.2f}" if variance else None

    tables = {
        "Single forecast: ADE in metres": cells("ade"),
        f"Its change against the better of {' and '.join(BASELINES)}": against_baselines,
        f"Best of {paths}: ADE": cells("min_ade"),
        "The 90% region, before any calibration at the site": region,
        "ADE with walls / without": cells("ade", "ade_without_walls"),
        f"ADE of people within {NEAR_VEHICLE:g} m of a vehicle, with vehicles shown / hidden": cells(
            "ade_near_vehicles", "ade_vehicles_hidden"
        ),
        "ADE of cyclists": cells("ade_cyclists"),
        "ADE of vehicles": cells("ade_vehicles"),
        "Walkers about to leave whose forecast slows to under half their speed": cells("leavers_slowed", show=share),
        "`in_view` at the last step: Brier skill over the site's own rate of leaving": skill,
    }
    counts = [
        {"site": site, "role": roles[site], "forecasts scored": next(iter(rows.values()))["tracks"]}
        for site, rows in sites.items()
    ]
    sections = ["## Each site", markdown(counts)]
    for heading, cell in tables.items():
        filled = [
            {"site": site} | {row: text for row, own in rows.items() if (text := cell(own, rows))}
            for site, rows in sites.items()
        ]
        if filled := [row for row in filled if len(row) > 1]:
            sections += [f"### {heading}", markdown(filled)]
    return "\n\n".join(sections) + "\n"

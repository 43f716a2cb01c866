"""The studies' figures: one factor at a time, box plots over seeds, and typical scenes."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from pedcast.inference.forecaster import Forecaster
from pedcast.scenes.windows import Windows
from pedcast.viz.example_forecasts import snapshot_of
from pedcast.viz.scene import draw_snapshot, frame_in_metres, legend_handles
from pedcast.viz.style import INK, colour, save_figure, style_axes
from pipelines.studies.claims import BEST_SETTINGS
from pipelines.studies.results import PAPER_METRICS, Result, Studies

AXES = ("ADE (m)", "FDE (m)")
SCENES = ("walking together", "meeting", "a group", "meeting a group")


def draw_factors(studies: Studies, noise: Sequence[float], path: Path) -> None:
    figure = Figure(figsize=(14, 5), layout="constrained")
    grid = figure.subplots(2, len(BEST_SETTINGS), sharey="row", sharex="col")
    for panels, metric, name, deviation in zip(grid, PAPER_METRICS, AXES, noise, strict=True):
        panels[0].set_ylabel(name)
        for axes, (study, claimed, _) in zip(panels, BEST_SETTINGS, strict=True):
            for place, one in enumerate(studies[study]):
                tint = colour(int(one.value == claimed))
                axes.errorbar(place, one.mean(metric), deviation, fmt="o", color=tint, capsize=3)
            labels = [one.label for one in studies[study]]
            axes.set_xticks(
                range(len(labels)), labels, rotation=40 * (study == "kan"), ha="right" if study == "kan" else "center"
            )
            axes.set(title=study if metric == PAPER_METRICS[0] else "", xlim=(-0.6, len(labels) - 0.4))
            style_axes(axes)
    figure.suptitle("One factor at a time. Orange is the paper's choice; bars are one seed's standard deviation.")
    save_figure(figure, path, dpi=100)


def draw_boxes(variants: Mapping[str, Result], path: Path) -> None:
    figure = Figure(figsize=(13, 4), layout="constrained")
    first = next(iter(variants.values())).entry
    splits = list(first["rows"][first["model"]]["test"])
    for axes, metric, name in zip(figure.subplots(1, 2), PAPER_METRICS, AXES, strict=True):
        for index, (label, one) in enumerate(variants.items()):
            values = [one.spread(metric, split)["values"] for split in splits]
            at = np.arange(len(splits)) + 0.2 * (index - 1.5)
            box = {"facecolor": colour(index), "edgecolor": colour(index), "alpha": 0.7}
            style = {"boxprops": box, "medianprops": {"color": INK}, "whis": (0, 100), "label": label}
            axes.boxplot(values, positions=at, widths=0.16, patch_artist=True, manage_ticks=False, **style)
        axes.set(xticks=range(len(splits)), xticklabels=splits, ylabel=name)
        axes.legend(frameon=False)
        style_axes(axes)
    figure.suptitle("OVD and K-TCN, on and off, over the seeds. Whiskers reach the lowest and the highest.")
    save_figure(figure, path, dpi=100)


def typical_scenes(windows: Windows) -> dict[str, tuple[int, list[int]]]:
    """For each of SCENES, a window's label and the rows in it to draw: the middle case in time, by the truth alone."""
    found: dict[str, list[tuple[int, list[int]]]] = {name: [] for name in SCENES}
    for label in windows.batch.window.unique().tolist():
        window = windows.where(windows.batch.window == label)
        paths, move = window.batch.position[:, None] + window.future, window.future[:, -1]
        walks = window.scored & (move.norm(dim=1) > 3)
        apart, both = (paths[:, None] - paths).norm(dim=-1), walks[:, None] & walks
        facing = torch.cosine_similarity(move[:, None], move, dim=-1)
        together = both & (facing > 0.9) & (apart.amax(-1) < 1.6)
        meets = both & (facing < -0.8) & (apart[..., 3:9].amin(-1) < 1.2)
        for row in walks.nonzero()[:, 0].tolist():
            own, met = int(together[row].sum()), int(meets[row].sum())
            kinds = (own == 2 and not met, own == 1 and met == 1, own > 2 and not met, met > 1)
            for name in (name for name, is_it in zip(SCENES, kinds, strict=True) if is_it):
                found[name].append((label, (together[row] | meets[row]).nonzero()[:, 0].tolist()))
    return {name: cases[len(cases) // 2] for name, cases in found.items() if cases}


def draw_scenes(forecasters: Sequence[Forecaster], windows: Windows, path: Path) -> None:
    scenes = typical_scenes(windows)
    figure = Figure(figsize=(14, 5.6), layout="constrained")
    grid = figure.subplots(len(forecasters), max(len(scenes), 1), squeeze=False)
    for column, (name, (label, rows)) in zip(grid.T, scenes.items(), strict=False):
        window = windows.where(windows.batch.window == label)
        snapshots = [snapshot_of(forecaster, window).only(rows) for forecaster in forecasters]
        corners = np.concatenate([snapshot.bounds() for snapshot in snapshots])
        middle, reach = (corners.min(0) + corners.max(0)) / 2, max(np.ptp(corners, axis=0) / [2, 1.3])
        bounds = middle + np.outer([-1, 1], [reach, 0.65 * reach])
        for axes, snapshot, forecaster in zip(column, snapshots, forecasters, strict=True):
            draw_snapshot(axes, snapshot, bounds)
            frame_in_metres(axes, bounds)
            axes.set_title(f"{name}: {forecaster.name}", fontsize=10)
    figure.legend(handles=legend_handles(), loc="outside lower center", ncols=5, frameon=False)
    save_figure(figure, path, dpi=100)

"""The leaderboard as charts."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pedcast.evaluation.leaderboard import Board
from pedcast.protocol import Protocol
from pedcast.viz.style import COLOURS, colour, save_figure, style_axes

PALETTE = (*COLOURS, "#DDCC77", "#882255", "#BBBBBB", "#CC6677", "#000000")
MARKERS = "osD^vP*"


def by_horizon(board: Board, protocol: Protocol) -> list[dict[str, float]]:
    """Each row's single-forecast error at each step ahead, averaged over the splits."""
    return [
        {"seconds": round(step * protocol.step, 3)}
        | {row: board[row]["average"][f"error_step_{step:02}"] for row in board}
        for step in range(1, protocol.horizon + 1)
    ]


def draw_latency(board: Board, latency: dict[str, float], protocol: Protocol, title: str, path: Path) -> None:
    """Each row's average error against its latency in milliseconds."""
    figure = Figure(figsize=(12, 4.6), layout="constrained")
    for axes, metric, label in zip(
        figure.subplots(1, 2), ("min_ade", "ade"), (f"best-of-{protocol.paths}", "single"), strict=True
    ):
        for index, (row, scores) in enumerate(board.items()):
            point = latency[row], scores["average"][metric]
            axes.plot(*point, MARKERS[index % len(MARKERS)], color=colour(index, PALETTE), markersize=8, label=row)
        axes.set(xscale="log", xlabel="milliseconds for 57 people on one thread", ylabel=f"{label} ADE (m)")
        axes.xaxis.set_major_formatter("{x:g}")
        style_axes(axes)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(title)
    save_figure(figure, path)


def draw_leaderboard(board: Board, protocol: Protocol, title: str, path: Path) -> None:
    figure = Figure(figsize=(13, 3.8), layout="constrained")
    *bars, curve = figure.subplots(1, 3, width_ratios=(3, 3, 2))
    splits, width, points = list(next(iter(board.values()))), 0.8 / len(board), by_horizon(board, protocol)
    for index, (row, scores) in enumerate(board.items()):
        for axes, metric in zip(bars, ("min_ade", "min_fde"), strict=True):
            at = np.arange(len(splits)) - 0.4 + width * (index + 0.5)
            axes.bar(at, [scores[split][metric] for split in splits], width, color=colour(index, PALETTE))
            axes.set_xticks(range(len(splits)), splits)
            axes.set_ylabel(f"best-of-{protocol.paths} {metric[-3:].upper()} (m)")
        curve.plot([p["seconds"] for p in points], [p[row] for p in points], color=colour(index, PALETTE), label=row)
    curve.set(xlabel="seconds ahead", ylabel="error of the single forecast (m)", ylim=0, xlim=0)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    for axes in (*bars, curve):
        style_axes(axes)
    figure.suptitle(title)
    save_figure(figure, path)

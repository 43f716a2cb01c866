"""Scores by model and split, as the leaderboard and its Markdown page."""

from collections.abc import Mapping
from statistics import fmean
from typing import Any

from pedcast.protocol import Protocol
from pedcast.utils.markdown import markdown, pair

Board = dict[str, dict[str, dict[str, float]]]  # {row: {split or "average": {metric: value}}}
Evaluated = Mapping[tuple[str, str], dict[str, Any]]  # each (model, split)'s scores file

TABLES = (
    ("Best of {paths}", "min_ade", "min_fde"),
    ("Single forecast", "ade", "fde"),
    ("Best of {paths}, in pixels", "min_ade_px", "min_fde_px"),
    ("Single forecast, in pixels", "ade_px", "fde_px"),
    ("Best of {paths} for each window as a whole", "window_ade", "window_fde"),
    ("Best of {paths}, published sampling (fresh noise at each step)", "min_ade_stepwise", "min_fde_stepwise"),
    ("Best of {paths}, all windows", "min_ade_all", "min_fde_all"),
    ("Single forecast, all windows", "ade_all", "fde_all"),
    ("Joint best of {paths}, all windows", "joint_ade", "joint_fde"),
)


def leaderboard(evaluated: Evaluated, part: str = "test") -> Board:
    """One part's scores by row and split, with an average: the plain mean of the splits, and the sum of counts."""
    board: Board = {}
    for (_, split), scores in evaluated.items():
        for row, values in scores.get(part, {}).items():
            board.setdefault(row, {})[split] = values
    for splits in board.values():
        names = dict.fromkeys(name for values in splits.values() for name in values)  # not every split has walls
        columns = {name: [values[name] for values in splits.values() if name in values] for name in names}
        splits["average"] = {name: _combine(name, column) for name, column in columns.items()}
    return {row: {split: _rounded(values) for split, values in splits.items()} for row, splits in board.items()}


def page(title: str, board: Board, validation: Board, rule: str, protocol: Protocol) -> str:
    """The leaderboard's Markdown page."""
    windows = "under the standard window rule" if rule == "standard" else "over all windows"
    sections = [f"# {title}", f"ADE / FDE in metres, {windows}, unless a heading says otherwise."]
    sections.append(f"Protocol: {protocol}.")
    if any(row.endswith("+site") for row in validation):
        sections.append(
            "A `+site` row also sees the site's earlier tracks, so it is not comparable with published figures."
        )
    tables = [(heading, board, ade, fde) for heading, ade, fde in TABLES if rule == "standard" or "_all" not in ade]
    for heading, source, ade, fde in [
        *tables,
        ("Best of {paths} on validation, all windows", validation, "min_ade", "min_fde"),
    ]:
        rows = [
            {"model": row} | {split: pair(values, ade, fde) for split, values in splits.items()}
            for row, splits in source.items()
            if ade in splits["average"]
        ]
        sections += [f"## {heading.format(paths=protocol.paths)}", markdown(rows)] if rows else []
    if board:
        rows = [{"model": row} | _other_metrics(splits["average"]) for row, splits in board.items()]
        note = "Averages of the splits."
        sections += ["## Misses, collisions, regions and size", note, markdown(rows)]
    return "\n\n".join(sections) + "\n"


def _other_metrics(scores: Mapping[str, float]) -> dict[str, Any]:
    row = {"missed": f"{scores['miss_rate']:.1%}"}
    row["collide (truth)"] = f"{scores['collision_rate']:.1%} ({scores['collision_rate_truth']:.1%})"
    row["collide in a scene"] = f"{scores['joint_collision_rate']:.2%}"
    if "wall_crossing_rate" in scores:
        row["cross a wall (truth)"] = f"{scores['wall_crossing_rate']:.2%} ({scores['wall_crossing_rate_truth']:.2%})"
    for level in (50, 90):
        for suffix, when in (("", ""), ("_final", ", last step")):
            covered, area = scores[f"coverage_{level}{suffix}"], scores[f"area_{level}{suffix}"]
            row[f"{level}% region{when}"] = f"{covered:.1%} in {area:.2f} m²"
    return row | {"parameters": f"{scores['parameters']:,}"}


def _combine(name: str, column: list[float]) -> float:
    if name.startswith(("tracks", "windows")):
        return sum(column)
    return column[0] if name == "parameters" else fmean(column)


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 5) for name, value in values.items()}

"""A sweep's scores over its seeds, as data and as tables."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean, stdev
from typing import Any

from pedcast.evaluation.leaderboard import leaderboard
from pedcast.evaluation.metrics import ERRORS
from pedcast.sweep.grid import Variant, format_value
from pedcast.sweep.results import job_scores
from pedcast.utils.markdown import markdown

Summary = list[dict[str, Any]]  # docs/sweeps.md describes it
METRICS = (
    *ERRORS,
    *("min_ade_stepwise", "min_fde_stepwise", "joint_ade", "joint_fde", "min_ade_px", "min_fde_px"),
    *("collision_rate", "miss_rate", "coverage_50", "coverage_90", "parameters"),
)


def summarise(variants: Sequence[Variant], keys: Sequence[Sequence[str]]) -> Summary:
    """An entry for each variant, from the stored scores of its jobs, whose keys are in `keys`."""
    return [
        {"study": variant.study, "model": variant.model, "settings": variant.settings}
        | {"jobs": [{"split": j.split, "seed": j.seed, "key": key} for j, key in zip(variant.jobs, own, strict=True)]}
        | {"rows": _rows(variant, own)}
        for variant, own in zip(variants, keys, strict=True)
    ]


def to_json(summary: Summary) -> str:
    """JSON with a line for each metric, so that it is small and its diffs can be read."""
    spread = r'\{\n\s*"mean":[^{}]*\}'
    return re.sub(spread, lambda found: "".join(found[0].split()), json.dumps(summary, indent=1)) + "\n"


def tables(summary: Summary) -> str:
    """A Markdown table for each study."""
    sections = []
    for study, entries in groupby(summary, key=lambda entry: entry["study"]):
        lines = [
            {name: format_value(value) for name, value in entry["settings"].items()} | {"model": row} | _cells(parts)
            for entry in entries
            for row, parts in (entry["rows"] or {entry["model"]: {}}).items()
        ]
        sections += [f"## {study}", markdown(lines)]
    return "\n\n".join(sections)


def _rows(variant: Variant, keys: Sequence[str]) -> dict[str, Any]:
    """A variant's scores over its seeds. Empty until all its jobs are done, since a partial mean would mislead."""
    by_seed: dict[int, dict[tuple[str, str], dict[str, Any]]] = {}
    for job, key in zip(variant.jobs, keys, strict=True):
        if (scores := job_scores(job.dataset, key)) is None:
            return {}
        by_seed.setdefault(job.seed, {})[job.model, job.split] = scores
    rows: dict[str, Any] = {}
    for part in ("test", "validation"):
        boards = [leaderboard(evaluated, part) for evaluated in by_seed.values()]
        for row, splits in boards[0].items():
            rows.setdefault(row, {})[part] = {
                split: {
                    name: _mean_and_std([board[row][split][name] for board in boards])
                    for name in METRICS
                    if name in scores
                }
                for split, scores in splits.items()
            }
    return rows


def _mean_and_std(values: list[float]) -> dict[str, Any]:
    std = round(stdev(values), 5) if len(values) > 1 else None
    return {"mean": round(fmean(values), 5), "std": std, "values": values}


def _cells(parts: dict[str, Any]) -> dict[str, Any]:
    if not parts:
        return {"val_min_ade": "unfinished"}
    validation = parts["validation"]["average"]
    shown = {name: parts["test"]["average"][name] for name in ERRORS if "test" in parts}
    cells = {
        name: f"{one['mean']:.3f}" + ("" if one["std"] is None else f" ± {one['std']:.3f}")
        for name, one in (shown | {"val_min_ade": validation["min_ade"]}).items()
    }
    return cells | {"parameters": round(validation["parameters"]["mean"])}

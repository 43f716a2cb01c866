"""Scoring models on a user's own site, beside constant velocity."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from pedcast.errors import UserError
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.metrics import average, measure_rows
from pedcast.forecaster import Forecaster
from pedcast.scenes.ovd import Vision
from pedcast.scenes.splits import marks_of
from pedcast.scenes.windows import join_windows, windows_of
from pedcast.tracks.table import Tracks

BASELINE = "constant-velocity"
ERRORS = ("min_ade", "min_fde", "ade", "fde")
log = logging.getLogger(__name__)


def score(
    tracks: Tracks | Sequence[Tracks], models: Sequence[str | Path] | Mapping[str, Forecaster] = ("ov-modes",)
) -> dict[str, dict[str, float | None]]:
    """Every metric over all windows, for constant velocity and for each model, by its reference or name.

    Each error also has `*_margin`, half its 95% interval, and `*_change` with `*_change_margin`: its difference from
    constant velocity's on the same people.
    """
    recordings = [one.samples() for one in ([tracks] if isinstance(tracks, Tracks) else tracks)]
    if not isinstance(models, Mapping):
        models = {str(model): Forecaster.load(model) for model in ([models] if isinstance(models, str) else models)}
    forecasters = {BASELINE: Forecaster.load(BASELINE), **models}
    needs = frozenset.union(*(one.model.needs for one in forecasters.values())) & {"recalled"}
    windows = join_windows([windows_of(samples, needs, Vision(), "all") for samples in recordings])
    if not len(windows):
        raise UserError("Nobody is in view for 7.6 s on end, which scoring needs: 2.8 s of history and 4.8 s of truth.")

    marks, measured = np.concatenate([marks_of(samples) for samples in recordings]), {}
    for name, forecaster in forecasters.items():
        if seen := forecaster.saved.has_seen(marks):
            log.warning(f"{name} trained on {seen / len(marks):.0%} of these samples, so its scores are optimistic.")
        measured |= measure_rows(name, forecaster.model, windows)
    group, scores = groups(measured[BASELINE]), {}
    for row, values in measured.items():
        figures: dict[str, float | None] = dict(average(values))
        for name in ERRORS:
            change = (values[name] - measured[BASELINE][name]).numpy()
            figures[f"{name}_margin"] = margin(values[name].numpy(), group)
            figures |= {f"{name}_change": float(change.mean()), f"{name}_change_margin": margin(change, group)}
        scores[row] = figures
    return scores

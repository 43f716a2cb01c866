"""Scoring models on a user's own site, beside constant velocity."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from pedcast.data.io.read import as_recordings
from pedcast.data.limits import MAX_SCORED_STEPS
from pedcast.data.motion import joined
from pedcast.data.resample import Samples
from pedcast.data.table import Tracks
from pedcast.errors import UserError
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.metrics import ERRORS, average, measure_rows
from pedcast.inference.forecast_time import drop_stray_times
from pedcast.inference.forecaster import Forecaster, ModelRef, is_model_name
from pedcast.models.saved import untrained_model
from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.windows import Need, Windows, join_windows, windows_of

BASELINE = "constant-velocity"
log = logging.getLogger(__name__)


def score(
    tracks: Tracks | Sequence[Tracks], models: ModelRef | Sequence[ModelRef] = ("ov-modes",), *, jitter: float = 0.0
) -> dict[str, dict[str, float | None]]:
    """Every metric over all windows, for constant velocity and for each model, by its reference.

    Each error also has `*_margin`, half its 95% interval, and `*_change` with `*_change_margin`: its difference from
    constant velocity's on the same people. `jitter` adds that many metres of noise to what the models see.
    """
    if not 0 <= jitter < np.inf:
        raise UserError(f"--jitter is metres of noise and must be zero or more, not {jitter}.")
    given = as_recordings(tracks)
    forecasters = _forecasters(models if isinstance(models, Sequence) and not isinstance(models, str) else [models])
    protocol = forecasters[BASELINE].protocol
    if (steps := sum(_steps(one, protocol.step) for one in given)) > MAX_SCORED_STEPS:
        cause = f"These tracks hold {steps:,.0f} steps of {protocol.step:g} s"
        raise UserError(f"{cause}, and the limit for a score is {MAX_SCORED_STEPS:,}. Score a part of them.")
    recordings = [drop_stray_times(one) for one in given]
    needs = frozenset.union(*(one.model.needs for one in forecasters.values())) & {"site_memory"}
    windows = join_windows([_windows(samples, needs, protocol, jitter) for samples in recordings])
    if not len(windows):
        raise UserError(
            f"Nobody is in view for {protocol.window_seconds:g} s on end, which scoring needs: "
            f"{protocol.history_seconds:g} s of history and {protocol.horizon_seconds:g} s of truth."
        )

    total = sum(len(samples.time) for samples in recordings)
    measured: dict[str, dict[str, Tensor]] = {}
    for name, forecaster in forecasters.items():
        if seen := forecaster.saved.trained_on.count_in(recordings):
            log.warning(f"{name} trained on {seen / total:.0%} of these samples, so its scores are optimistic.")
        measured |= measure_rows(name, forecaster.model, windows)
    group, scores = groups(measured[BASELINE], protocol), {}
    for row, values in measured.items():
        figures: dict[str, float | None] = dict(average(values))
        for name in ERRORS:
            change = (values[name] - measured[BASELINE][name]).numpy()
            figures[f"{name}_margin"] = margin(values[name].numpy(), group)
            figures |= {f"{name}_change": float(change.mean()), f"{name}_change_margin": margin(change, group)}
        scores[row] = figures
    return scores


def _forecasters(references: Sequence[ModelRef]) -> dict[str, Forecaster]:
    """The baseline and the models, by their rows' names. Those given by name take the trained ones' protocol."""
    references = [one for one in dict.fromkeys(references) if not (one == BASELINE and is_model_name(one))]
    trained = {one: Forecaster.load(one) for one in references if one == "ov-modes" or not is_model_name(one)}
    protocols = {one.protocol for one in trained.values()} or {Protocol()}
    if len(protocols) > 1:
        listed = "; ".join(sorted(map(str, protocols)))
        raise UserError(f"These models have different protocols, so their scores do not compare: {listed}.")
    protocol = protocols.pop()
    forecasters = {BASELINE: Forecaster(untrained_model(BASELINE, protocol))}
    for reference in references:
        forecaster = trained.get(reference) or Forecaster.load(reference, protocol=protocol)
        name = forecaster.name if reference in (None, forecaster) else str(reference)
        forecasters[f"{name} {len(forecasters)}" if name in forecasters else name] = forecaster
    return forecasters


def _steps(tracks: Tracks, step: float) -> float:
    pairs = joined(tracks.table)
    return np.diff(tracks.table["time"].to_numpy())[pairs].sum() / step + (~pairs).sum() + 1


def _windows(samples: Samples, needs: Collection[Need], protocol: Protocol, jitter: float) -> Windows:
    if not jitter:
        return windows_of(samples, needs, OVDConfig(), protocol, "all")
    noise = np.random.default_rng(0).normal(0, jitter, samples.xy.shape)
    noisy, clean = (
        _windows(replace(samples, xy=samples.xy + noise), needs, protocol, 0),
        _windows(samples, (), protocol, 0),
    )
    return replace(noisy, future=clean.future + (clean.batch.position - noisy.batch.position).float()[:, None])

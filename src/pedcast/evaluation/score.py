"""Scoring models on a user's own site, beside constant velocity and a straight line."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_recordings
from pedcast.data.kinds import KINDS
from pedcast.data.limits import MAX_SCORED_STEPS
from pedcast.data.motion import joined
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, check_type, option
from pedcast.evaluation.breakdown import Breakdown, Measured, parse_by
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.metrics import ERRORS, average, measure
from pedcast.evaluation.scored_windows import scored_stretches
from pedcast.inference.forecaster import Forecaster, ModelRef, is_model_name
from pedcast.inference.site_state import SiteState
from pedcast.inference.targets import Targets, others_hint, parse_targets
from pedcast.models.saved import untrained_model
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows
from pedcast.tracks.faults import NO_FAULTS, Faults

BASELINE = "constant-velocity"  # which the others are compared with
ALWAYS_SHOWN = (BASELINE, "linear")
log = logging.getLogger(__name__)


def score(
    tracks: Tracks | Sequence[Tracks],
    models: ModelRef | Sequence[ModelRef] = ("ov-modes",),
    *,
    jitter: float = 0.0,
    faults: bool | Faults = False,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
    calibrate: bool = True,
    by: str | Sequence[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """Score models on your own tracks, beside constant velocity and a straight line.

    Everyone is scored who is in view for a whole history and horizon. The truth is the tracks without their wild
    points, and is not smoothed. Jitter and faults change what the models see, but neither the truth nor who is scored.

    Args:
        tracks: One recording or several, from `read_tracks`; or files that need no reading options.
        models: One model or several: each a `Forecaster`, or what `Forecaster.load` takes.
        jitter: Metres of Gaussian noise to add to each axis of each sample. With `faults`, it replaces their jitter.
        faults: True adds a tracker's usual faults, `Faults()`, with a fixed seed. Give a `Faults` for others.
        targets: The kinds that are scored, such as "pedestrian,cyclist". The others are only context.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        calibrate: Correct the regions by the errors of earlier forecasts in each recording, as `predict` does.
        by: Also break the figures down by "speed", "age" (of the track, with newcomers), "kind" or "period".
        walls: The walkable area in the tracks' coordinates, as `read_walls` takes it. By default the tracks' own.

    Returns:
        Every metric, by the model's name or reference. Each error, in metres, also has `*_margin`, half its 95%
        interval, and `*_change` with `*_change_margin`: its difference from constant velocity's on the same people.
        `forecast_share` is the share of the people present, over all steps, who got a forecast. `people` counts
        those scored, and `tracks` their windows. With `by`, the same figures are under ["by"][name][group].

    Example:
        >>> from pedcast import score
        >>> scores = score("walk.csv", faults=True)
        >>> list(scores)
        ['constant-velocity', 'linear', 'ov-modes', 'ov-modes+site']
        >>> scores["ov-modes"]["forecast_share"] > 0.98
        True
    """
    added, kinds = _faults(faults, jitter), parse_targets(targets)
    given = [attach_walls(one, walls) for one in as_recordings(tracks)]
    splits = parse_by(by)
    forecasters = _forecasters(models if isinstance(models, Sequence) and not isinstance(models, str) else [models])
    protocol = forecasters[BASELINE].protocol
    if (steps := sum(_steps(one, protocol.step) for one in given)) > MAX_SCORED_STEPS:
        cause = f"These tracks hold {steps:,.0f} steps of {protocol.step:g} s"
        raise UserError(f"{cause}, and the limit for a score is {MAX_SCORED_STEPS:,}. Score a part of them.")
    recordings = [clean_tracks(one, max_gap, drop_strays=True)[0] for one in given]
    total = sum(len(samples.time) for samples in recordings)
    for name, forecaster in forecasters.items():
        if seen := forecaster.saved.trained_on.count_in(recordings):
            log.warning(f"{name} trained on {seen / total:.0%} of these samples, so its scores are optimistic.")

    breakdown = Breakdown(splits, protocol, max(np.ptp(samples.time) for samples in recordings))
    established: dict[str, list[Measured]] = defaultdict(list)  # by row, a part for each stretch
    young: dict[str, list[Measured]] = defaultdict(list)
    forecast = []
    for number, samples in enumerate(recordings):
        states = _states(forecasters, calibrate)
        for stretch in scored_stretches(samples, added, kinds, protocol):
            forecast.append(stretch.forecast)
            for row, state in states.items():
                state.learn(stretch.seen, stretch.end)
                for windows, parts in [(stretch.windows, established), *[(stretch.young, young)] * ("age" in splits)]:
                    if measured := measure_at_site(state, windows):
                        measured["recording"] += number
                        parts[row].append(breakdown.condense(measured, samples.time.min()))
    if not established:
        raise UserError(
            f"Nobody is in view for {protocol.window_seconds:g} s on end, which scoring needs: "
            f"{protocol.history_seconds:g} s of history and {protocol.horizon_seconds:g} s of truth."
            + others_hint(np.unique(np.concatenate([samples.kind for samples in recordings])), kinds)
        )

    rows = {row: _joined(parts) for row, parts in established.items()}
    share = float(np.concatenate(forecast).mean())
    scores: dict[str, dict[str, Any]] = {
        row: _figures(one, rows[BASELINE], protocol) | {"forecast_share": share} for row, one in rows.items()
    }
    for split in splits:
        among = {row: _joined(established[row] + young[row]) for row in rows} if split == "age" else rows
        masks = breakdown.parts(among[BASELINE], split)
        for row, figures in scores.items():
            figures.setdefault("by", {})[split] = {
                name: _figures(_where(among[row], mask), _where(among[BASELINE], mask), protocol)
                for name, mask in masks.items()
            }
    return scores


def _states(forecasters: dict[str, Forecaster], calibrate: bool) -> dict[str, SiteState]:
    """A row for each model without site memory and, if it can use one, a row with it."""
    return {
        name + "+site" * memory: SiteState(forecaster, memory, KINDS, calibrate)
        for name, forecaster in forecasters.items()
        for memory in (False, True)[: 1 + forecaster.uses_site]
    }


def measure_at_site(state: SiteState, windows: Windows) -> dict[str, Tensor]:
    """Every metric of those who are scored. The site memory is looked up a part at a time, since it is large."""
    corrections = state.calibrator.log_scales if state.calibrator else None
    parts = [
        measure(state.forecaster.model, replace(part, batch=state.with_memory(part)), corrections)
        for part in windows.under("all").chunks()
    ]
    return _joined(parts) if parts else {}


def _figures(measured: Measured, baseline: Measured, protocol: Protocol) -> dict[str, Any]:
    """The means, and each error's interval and its difference from the baseline's on the same people."""
    group, count = groups(baseline, protocol), baseline["count"].numpy()
    people = torch.stack([baseline["recording"], baseline["person"]]).unique(dim=1).shape[1]
    figures: dict[str, Any] = {"people": people} | average(measured)
    for name in ERRORS:
        change = (measured[name] - baseline[name]).numpy()
        figures[f"{name}_margin"] = margin(measured[name].numpy(), group, count)
        figures[f"{name}_change"] = float(np.average(change, weights=count))
        figures[f"{name}_change_margin"] = margin(change, group, count)
    return figures


def _joined(parts: Sequence[Measured]) -> dict[str, Tensor]:
    """One table of the parts. A metric that a part lacks, as one with no walls does, is NaN there."""
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: torch.cat([part.get(name, part["time"] * torch.nan) for part in parts]) for name in names}


def _where(measured: Measured, mask: Tensor) -> dict[str, Tensor]:
    return {name: values[mask] for name, values in measured.items()}


def _faults(faults: bool | Faults, jitter: float) -> Faults:
    if not isinstance(jitter, Real) or not 0 <= jitter < np.inf:
        raise UserError(f"{option('jitter')} is metres of noise and must be zero or more, not {jitter!r:.40}.")
    check_type("faults", faults, bool | Faults | None, "True, False or a Faults")
    chosen = Faults() if faults is True else faults or NO_FAULTS
    return replace(chosen, jitter=float(jitter)) if jitter else chosen


def _forecasters(references: Sequence[ModelRef]) -> dict[str, Forecaster]:
    """The baselines and the models, by their rows' names. Those given by name take the trained ones' protocol."""
    for reference in references:
        check_type("models", reference, ModelRef, "a model or a list of them, each a Forecaster, a name or a folder")
    references = [one for one in dict.fromkeys(references) if not (one in ALWAYS_SHOWN and is_model_name(one))]
    trained = {one: Forecaster.load(one) for one in references if one == "ov-modes" or not is_model_name(one)}
    protocols = {one.protocol for one in trained.values()} or {Protocol()}
    if len(protocols) > 1:
        listed = "; ".join(sorted(map(str, protocols)))
        raise UserError(f"These models have different protocols, so their scores do not compare: {listed}.")
    protocol = protocols.pop()
    forecasters = {name: Forecaster(untrained_model(name, protocol)) for name in ALWAYS_SHOWN}
    for reference in references:
        forecaster = trained.get(reference) or Forecaster.load(reference, protocol=protocol)
        name = forecaster.name if reference in (None, forecaster) else str(reference)
        forecasters[f"{name} {len(forecasters)}" if name in forecasters else name] = forecaster
    return forecasters


def _steps(tracks: Tracks, step: float) -> float:
    pairs = joined(tracks.table)
    return np.diff(tracks.table["time"].to_numpy())[pairs].sum() / step + (~pairs).sum() + 1

"""Scoring models on a user's own site, beside constant velocity."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np
import torch
from torch import Tensor

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_recordings
from pedcast.data.limits import MAX_SCORED_STEPS
from pedcast.data.motion import joined
from pedcast.data.resample import MAX_GAP, CleanSamples, resample
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, option
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.metrics import ERRORS, average, measure_rows
from pedcast.inference.forecaster import Forecaster, ModelRef, is_model_name
from pedcast.inference.targets import Targets, others_hint, parse_targets
from pedcast.models.saved import untrained_model
from pedcast.protocol import Protocol
from pedcast.scenes.faulty_windows import cut_faulty_windows
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.windows import Need, Windows, cut_windows, join_windows, with_context
from pedcast.tracks.faults import NO_FAULTS, Faults

BASELINE = "constant-velocity"
log = logging.getLogger(__name__)


class ChosenWindows(Windows):
    """Windows in which whoever has a whole future is scored, however little of their history the faults have left."""

    @property
    def scored(self) -> Tensor:
        return self.future[..., 0].isfinite().all(1)


def score(
    tracks: Tracks | Sequence[Tracks],
    models: ModelRef | Sequence[ModelRef] = ("ov-modes",),
    *,
    jitter: float = 0.0,
    faults: bool | Faults = False,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
) -> dict[str, dict[str, float | None]]:
    """Score models on your own tracks, beside constant velocity.

    Everyone is scored who is in view for a whole history and horizon. The truth is the tracks without their wild
    points, and is not smoothed. Jitter and faults change what the models see, but neither the truth nor who is scored.

    Args:
        tracks: One recording or several, from `read_tracks`; or files that need no reading options.
        models: One model or several: each a `Forecaster`, or what `Forecaster.load` takes.
        jitter: Metres of Gaussian noise to add to each axis of each sample. With `faults`, it replaces their jitter.
        faults: True adds a tracker's usual faults, `Faults()`, with a fixed seed. Give a `Faults` for others.
        targets: The kinds that are scored, such as "pedestrian,cyclist". The others are only context.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        walls: The walkable area in the tracks' coordinates, as `read_walls` takes it. By default the tracks' own.

    Returns:
        Every metric, by the model's name or reference. Each error, in metres, also has `*_margin`, half its 95%
        interval, and `*_change` with `*_change_margin`: its difference from constant velocity's on the same people.
        `forecast_share` is the share of the people present, over all steps, who got a forecast.

    Example:
        >>> from pedcast import score
        >>> scores = score("walk.csv", faults=True)
        >>> list(scores)
        ['constant-velocity', 'ov-modes', 'ov-modes+site']
        >>> scores["ov-modes"]["forecast_share"] > 0.98
        True
    """
    added, kinds = _faults(faults, jitter), parse_targets(targets)
    given = [attach_walls(one, walls) for one in as_recordings(tracks)]
    forecasters = _forecasters(models if isinstance(models, Sequence) and not isinstance(models, str) else [models])
    protocol = forecasters[BASELINE].protocol
    if (steps := sum(_steps(one, protocol.step) for one in given)) > MAX_SCORED_STEPS:
        cause = f"These tracks hold {steps:,.0f} steps of {protocol.step:g} s"
        raise UserError(f"{cause}, and the limit for a score is {MAX_SCORED_STEPS:,}. Score a part of them.")
    needs = frozenset.union(*(one.model.needs for one in forecasters.values())) & {"site_memory"}
    recordings = [clean_tracks(one, max_gap, drop_strays=True)[0] for one in given]
    parts, forecast = zip(*(_windows(samples, added, kinds, needs, protocol) for samples in recordings), strict=True)
    windows, share = join_windows(parts), np.concatenate(forecast)
    if not len(windows):
        raise UserError(
            f"Nobody is in view for {protocol.window_seconds:g} s on end, which scoring needs: "
            f"{protocol.history_seconds:g} s of history and {protocol.horizon_seconds:g} s of truth."
            + others_hint(np.unique(np.concatenate([samples.kind for samples in recordings])), kinds)
        )

    total = sum(len(samples.time) for samples in recordings)
    measured: dict[str, dict[str, Tensor]] = {}
    for name, forecaster in forecasters.items():
        if seen := forecaster.saved.trained_on.count_in(recordings):
            log.warning(f"{name} trained on {seen / total:.0%} of these samples, so its scores are optimistic.")
        measured |= measure_rows(name, forecaster.model, windows)
    group, scores = groups(measured[BASELINE], protocol), {}
    for row, values in measured.items():
        figures: dict[str, float | None] = {**average(values), "forecast_share": float(share.mean())}
        for name in ERRORS:
            change = (values[name] - measured[BASELINE][name]).numpy()
            figures[f"{name}_margin"] = margin(values[name].numpy(), group)
            figures |= {f"{name}_change": float(change.mean()), f"{name}_change_margin": margin(change, group)}
        scores[row] = figures
    return scores


def _faults(faults: bool | Faults, jitter: float) -> Faults:
    if not isinstance(jitter, Real) or not 0 <= jitter < np.inf:
        raise UserError(f"{option('jitter')} is metres of noise and must be zero or more, not {jitter!r:.40}.")
    if not isinstance(faults, bool | Faults | None):
        raise UserError(f"{option('faults')} must be True, False or a Faults, not {faults!r:.40}.")
    chosen = Faults() if faults is True else faults or NO_FAULTS
    return replace(chosen, jitter=float(jitter)) if jitter else chosen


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


def _windows(
    samples: CleanSamples, faults: Faults, targets: tuple[int, ...], needs: Collection[Need], protocol: Protocol
) -> tuple[Windows, np.ndarray]:
    """A recording's windows to score, and for each target at each step of their track whether they got a forecast."""
    origin = samples.time.min()
    grid = resample(samples, origin, protocol.step)
    windows = replace(cut_windows(grid, protocol), targets=targets)

    def moments(some: Windows) -> np.ndarray:
        """A number for each row's step and person."""
        step = ((some.time.numpy() - origin) / protocol.step).round().astype(np.int64)
        return step * people + some.person.numpy()

    people = samples.person.max() + 1
    present = (grid.step * people + grid.person)[np.isfinite(grid.ready) & np.isin(grid.kind, targets)]
    if faults != NO_FAULTS:
        scored = moments(windows)[windows.scored.numpy()]
        windows, grid = cut_faulty_windows(samples, faults, 0, protocol, samples.max_gap)
        windows.future[torch.from_numpy(~np.isin(moments(windows), scored))] = np.nan
        windows = ChosenWindows(**vars(replace(windows, targets=targets)))
    return with_context(windows.under("all"), grid, needs, OVDConfig()), np.isin(present, moments(windows))

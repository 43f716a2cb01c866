"""Near misses: the chance that two road users come too close while they close in on each other.

The futures here are never those that were eased apart, in which people have already avoided each other.
Points are complex, x + iy.
"""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from pedcast.analysis.defaults import DISTANCE, MIN_PROBABILITY
from pedcast.data.io.read import as_tracks
from pedcast.data.kinds import KINDS
from pedcast.data.points import as_complex, as_pairs
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, option
from pedcast.inference.collision_risk import check_distance
from pedcast.inference.forecaster import ModelRef
from pedcast.inference.futures import BODY_MARGIN, Futures, median_path
from pedcast.inference.predict import forecast_parts
from pedcast.inference.site_state import SiteOption
from pedcast.inference.targets import Targets, parse_targets
from pedcast.inference.track_forecasts import DECIMALS, TrackForecasts, check_forecasts
from pedcast.scenes.close_passes import bounding_boxes, overlapping

RELATIVE_SPEED = 1.0  # m/s; those who pass more slowly are walking together, or queueing
MOVING = 0.5  # m/s; a slower cyclist or vehicle is no danger to someone who walks past it
SAMPLES = 32  # futures of each person
# Each is tried against one of the other's for each stride. Unequal strides keep the two's errors unrelated.
STRIDES = (5, 11, 19, 29)
PAIRS_AT_ONCE = 64  # of people, which keeps the work within the processor's cache


def conflicts(
    tracks: Tracks,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    every_step: bool = False,
    distance: float = DISTANCE,
    min_probability: float = MIN_PROBABILITY,
    site: SiteOption = True,
    calibrate: bool = True,
    targets: Targets = KINDS,
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
) -> pd.DataFrame:
    """Forecast near misses between road users of any kinds.

    Two are in conflict when they are within the distance of each other and closing in, at a relative speed of 1 m/s
    or more. Passing a cyclist or a vehicle that stands still is no conflict.

    Args:
        tracks: Tracks from `read_tracks`, or a file or DataFrame that needs no reading options.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        at: The forecast time, as the file writes its time. By default the file's end.
        every_step: Also forecast at each of the model's steps before that time.
        distance: Metres between two pedestrians' centres. A cyclist in the pair adds 0.5 m, or a vehicle 1.5 m.
        min_probability: Leave out pairs whose chance of a conflict is lower.
        site: As for `predict`.
        calibrate: As for `predict`.
        targets: Keep the pairs with at least one of these kinds. By default all.
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.
        walls: The walkable area in the tracks' coordinates. By default the tracks' own.

    Returns:
        A row for each forecast time `at` and pair (`id_a`, `id_b`, `kind_a`, `kind_b`), likeliest first: the
        `probability` of a conflict, when it would begin (`time` or `frame`) and where (`x`, `y`). In seconds, `ttc` is
        the time to collision if both kept their velocity, and `pet` the post-encroachment time: how long after each
        other they are forecast to pass the point where their paths cross. Each is NaN if there is none.

    Example:
        >>> import pedcast
        >>> list(pedcast.conflicts("walk.csv", at=20).columns)
        ['at', 'id_a', 'id_b', 'kind_a', 'kind_b', 'probability', 'time', 'x', 'y', 'ttc', 'pet']
    """
    check_conflict_options(distance, min_probability)
    wanted = [KINDS[kind] for kind in parse_targets(targets)]
    options: dict[str, Any] = {"site": site, "calibrate": calibrate, "targets": KINDS, "max_gap": max_gap}
    parts = forecast_parts(attach_walls(as_tracks(tracks), walls), forecaster, at=at, every_step=every_step, **options)
    table = pd.concat([near_misses(part, distance, min_probability) for part in parts])
    return table[table["kind_a"].isin(wanted) | table["kind_b"].isin(wanted)].reset_index(drop=True)


def near_misses(
    forecasts: TrackForecasts, distance: float = DISTANCE, min_probability: float = MIN_PROBABILITY
) -> pd.DataFrame:
    """The near misses of `conflicts` among everyone present, from forecasts that are already made.

    Args:
        forecasts: From a `Stream`, or from `predict`.
        distance: Metres between two pedestrians' centres. A cyclist in the pair adds 0.5 m, or a vehicle 1.5 m.
        min_probability: Leave out pairs whose chance of a conflict is lower.

    Returns:
        The table that `conflicts` gives.

    Example:
        >>> import pedcast
        >>> stream = pedcast.Stream()
        >>> for frame in range(30):
        ...     positions = [[0.0, 0.14 * (frame - 40)], [0.6 * (frame - 40), 0.0]]
        ...     forecasts = stream.update(frame / 10, ["a", "b"], positions, kinds=["person", "car"])
        >>> pedcast.near_misses(forecasts)[["id_a", "kind_b", "ttc"]].to_numpy().tolist()
        [['a', 'vehicle', 0.78]]
    """
    check_forecasts(forecasts)
    check_conflict_options(distance, min_probability)
    everyone = forecasts.with_others()
    everyone = everyone.take(everyone.forecast.kind.argsort(kind="stable"))  # the same order whoever the targets were
    forecast, moment = everyone.forecast, np.unique(everyone.seconds, return_inverse=True)[1]
    futures, margin = forecast.futures(SAMPLES, eased=False), BODY_MARGIN[forecast.kind]
    none = np.empty((2, 0), int), np.empty(0), np.empty(0), np.empty(0, complex)
    found = [
        _likely_conflicts(futures, pairs, distance, margin, min_probability)
        for pairs in _pairs_in_reach(futures, moment, distance / 2 + margin)
    ]
    pairs, chance, ahead, place = (np.concatenate(column, axis=-1) for column in zip(none, *found, strict=True))
    order = np.lexsort((*pairs[::-1], -chance.round(3), moment[pairs[0]]))
    pairs, chance, ahead, place = pairs[:, order], chance[order], ahead[order], place[order]

    (a, b), at, (x, y) = pairs, everyone.seconds[pairs[0]], everyone.transform.from_metres(as_pairs(place)).T
    velocity, apart = as_complex(forecast.velocity), futures.position[a] - futures.position[b]
    ttc = time_to_contact(apart, velocity[a] - velocity[b], distance + margin[pairs].max(0))
    likely = [
        np.column_stack([futures.position[rows], median_path(paths, forecast.probabilities[rows])])
        for rows, paths in zip(pairs, as_complex(forecast.independent_paths[pairs]), strict=True)
    ]
    labels = {
        "id_a": everyone.ids[a],
        "id_b": everyone.ids[b],
        "kind_a": everyone.kinds[a],
        "kind_b": everyone.kinds[b],
    }
    columns = {"at": everyone.clock.from_seconds(at)} | {name: pd.array(text, "str") for name, text in labels.items()}
    columns |= {"probability": chance.round(3), everyone.clock.column: everyone.clock.from_seconds(at + ahead.round(2))}
    columns |= {"x": x.round(DECIMALS), "y": y.round(DECIMALS), "ttc": np.where(ttc < np.inf, ttc, np.nan).round(2)}
    return pd.DataFrame(columns | {"pet": (futures.step * crossing_lag(*likely)).round(2)})


def check_conflict_options(distance: float, min_probability: float) -> None:
    check_distance("distance", distance)
    if not isinstance(min_probability, Real) or not 0 < float(min_probability) <= 1:
        raise UserError(f"{option('min_probability')} must be above 0 and up to 1, not {min_probability!r:.40}.")


def conflict_steps(a: np.ndarray, b: np.ndarray, distance: float, margins: np.ndarray, step: float) -> np.ndarray:
    """After how many steps (...) the paths `a` and `b` (T, ...) first conflict; infinite if they never do.

    `margins` (2, ...) are the two's BODY_MARGIN. NaN in a path is no conflict.
    """
    apart, own, other = a - b, np.diff(a, axis=0), np.diff(b, axis=0)
    move, (first, second) = own - other, margins.astype(apart.real.dtype)
    share = time_to_contact(apart[:-1], move, distance + np.maximum(first, second))
    meets = (share <= 1) & (np.abs(move) >= RELATIVE_SPEED * step)
    if margins.any():
        meets &= (first >= second) & (np.abs(own) >= MOVING * step) | (second >= first) & (
            np.abs(other) >= MOVING * step
        )
    return np.where(
        meets, share + np.arange(len(move), dtype=share.dtype).reshape(-1, *[1] * (a.ndim - 1)), np.inf
    ).min(0)


def time_to_contact(apart: np.ndarray, velocity: np.ndarray, distance: float | np.ndarray) -> np.ndarray:
    """How long two who are closing in at a steady relative velocity take to be within a distance; infinite if never."""
    along = apart * velocity.conj()
    speed_squared = velocity.real**2 + velocity.imag**2
    room = speed_squared * distance**2 - along.imag**2
    time = np.maximum(-along.real - np.sqrt(np.abs(room)), 0) / np.maximum(speed_squared, 1e-12)
    return np.where((room >= 0) & (along.real < 0), time, np.inf)


def crossing_lag(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The fewest steps (P,) between two paths' (P, T) passing a point where they cross; NaN if they do not cross."""
    own, other, apart = np.diff(a)[:, :, None], np.diff(b)[:, None], b[:, None, :-1] - a[:, :-1, None]
    turn, steps = (own.conj() * other).imag, np.arange(a.shape[1] - 1)
    turn = np.where(np.abs(turn) > 1e-9, turn, np.nan)
    along_a, along_b = (apart.conj() * other).imag / turn, (apart.conj() * own).imag / turn
    crosses = np.maximum(np.abs(along_a - 0.5), np.abs(along_b - 0.5)) <= 0.5 + 1e-6
    lag = np.where(crosses, np.abs(steps[:, None] + along_a - steps - along_b), np.inf).min((1, 2))
    return np.where(lag < np.inf, lag, np.nan)


def _pairs_in_reach(futures: Futures, moment: np.ndarray, reach: np.ndarray) -> Iterator[np.ndarray]:
    """Rows (2, P) of those at one moment whose futures, each widened by its `reach`, overlap during some step."""
    if not len(moment):
        return
    low, high = bounding_boxes(futures.offsets.transpose(2, 0, 1), futures.position[None], reach)
    low, high = np.minimum(low[:, :-1], low[:, 1:]), np.maximum(high[:, :-1], high[:, 1:])
    for one, other in overlapping(low.min(1), high.max(1), moment):
        meet = ((low[..., one] < high[..., other]) & (low[..., other] < high[..., one])).all(0).any(0)
        pairs = np.sort([one[meet], other[meet]], axis=0)
        yield from (pairs[:, first : first + PAIRS_AT_ONCE] for first in range(0, pairs.shape[1], PAIRS_AT_ONCE))


def _likely_conflicts(
    futures: Futures, pairs: np.ndarray, distance: float, margin: np.ndarray, min_probability: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The pairs (2, P) that are likely enough, their chances, and their conflicts' mean seconds ahead and place."""
    (one, other), own = pairs, np.arange(SAMPLES).repeat(len(STRIDES))
    partner = (own * np.tile(STRIDES, SAMPLES) + np.arange(len(own)) * (SAMPLES // len(STRIDES)) + 3) % SAMPLES
    apart = (futures.position[other] - futures.position[one]).astype(np.complex64)[:, None]
    a, b = futures.offsets[:, one].take(own, -1), (futures.offsets[:, other] + apart).take(partner, -1)
    steps = conflict_steps(a, b, distance, margin[pairs][..., None], futures.step)
    pair, sample = np.isfinite(steps).nonzero()
    steps = steps[pair, sample]
    before = steps.astype(int).clip(max=len(a) - 2)
    ends, share = np.stack([before, before + 1]), np.stack([before + 1 - steps, steps - before])
    weight = (share * futures.in_view[ends, one[pair]] * futures.in_view[ends, other[pair]]).sum(0)
    place = (share * (a[ends, pair, sample] + b[ends, pair, sample])).sum(0) / 2
    total, time, x, y = (np.bincount(pair, weight * value, len(one)) for value in (1, steps, place.real, place.imag))
    kept = total / len(own) >= min_probability - 1e-6
    total, place = total[kept], (x + 1j * y)[kept]
    return (
        pairs[:, kept],
        total / len(own),
        futures.step * time[kept] / total,
        futures.position[one[kept]] + place / total,
    )

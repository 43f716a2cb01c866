"""How many will be in each zone: those in view who will be there, and those who have yet to come into view."""

import logging
from collections.abc import Iterable
from itertools import compress
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
import shapely

from pedcast.analysis.defaults import LEVEL
from pedcast.data.io.read import as_tracks
from pedcast.data.points import as_pairs
from pedcast.data.resample import MAX_GAP, TOLERANCE
from pedcast.data.table import Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.data.zones_reader import Zones, ZonesLike, read_zones
from pedcast.errors import UserError, option
from pedcast.inference.arrivals import BURST, ArrivalLog
from pedcast.inference.forecaster import ModelRef
from pedcast.inference.predict import forecast_parts
from pedcast.inference.site_state import SiteOption
from pedcast.inference.targets import Targets
from pedcast.inference.track_forecasts import TrackForecasts, check_forecasts

ZONE_SAMPLES = 50  # futures of each person
TESTS_AT_ONCE = 2**16  # of whether one person's step is in one zone, at each of the samples
# The seconds over which arrivals are counted, and each one's weight. People come in bursts, as from a train or a lift.
RATE_WINDOWS = {BURST: 0.5, 900.0: 0.5}
GROUP_SIZE = 1.5  # people who walk together err together, which multiplies a count's variance by about this
QUIET = 60.0  # seconds with nobody in view, after which `every_step` gives no more rows until someone is
FAR, SMALLEST = 20.0, 0.05  # metres from the tracks, and square metres: zones beyond these are in another unit
SPAN = "x {0:.1f} to {2:.1f} m and y {1:.1f} to {3:.1f} m"
log = logging.getLogger(__name__)


def zones(
    tracks: Tracks,
    zones: ZonesLike,
    forecaster: ModelRef = None,
    *,
    at: str | float | None = None,
    every_step: bool = False,
    level: float = LEVEL,
    site: SiteOption = True,
    calibrate: bool = True,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
    walls: WallsLike = None,
) -> pd.DataFrame:
    """Forecast how many people will be in each zone, including those who have yet to come into view.

    Args:
        tracks: Tracks from `read_tracks`, or a file or DataFrame that needs no reading options.
        zones: Named polygons in the tracks' coordinates, as `read_zones` takes them.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        at: The forecast time, as the file writes its time. By default the file's end.
        every_step: Also forecast at each of the model's steps before that time.
        level: The least probability that the count is from `low` to `high`, from 0.01 to 0.99.
        site: As for `predict`.
        calibrate: As for `predict`.
        targets: The kinds that are counted, such as "pedestrian,cyclist".
        max_gap: Seconds for which someone who is occluded is still counted, from 0 to 30.
        walls: The walkable area in the tracks' coordinates. By default the tracks' own.

    Returns:
        A row for each forecast time `at`, `step` ahead and `zone`: the `expected` count, its interval from `low` to
        `high`, the step's own `time` or `frame`, the count `now`, and how many of the expected are `arriving`.

    Example:
        >>> import pedcast, shapely
        >>> counts = pedcast.zones("walk.csv", {"west": shapely.box(0, 0, 5, 10)}, at=20)
        >>> list(counts.columns), len(counts)
        (['at', 'step', 'zone', 'expected', 'low', 'high', 'time', 'now', 'arriving'], 12)
    """
    check_level(level)
    tracks = attach_walls(as_tracks(tracks), walls)
    zones = read_zones(zones, tracks.transform)
    for note in check_zones_fit(zones, tracks.table[["x", "y"]].to_numpy()):
        log.warning(note)
    options: dict[str, Any] = {"site": site, "calibrate": calibrate, "targets": targets, "max_gap": max_gap}
    return _counts(forecast_parts(tracks, forecaster, at=at, every_step=every_step, **options), zones, level)


def zone_counts(forecasts: TrackForecasts, zones: ZonesLike, level: float = LEVEL) -> pd.DataFrame:
    """The counts of `zones`, from forecasts that are already made.

    Args:
        forecasts: From a `Stream`, or from `predict`.
        zones: Named polygons in the tracks' coordinates. For each frame of a stream, read them once with `read_zones`.
        level: The least probability that the count is from `low` to `high`, from 0.01 to 0.99.

    Returns:
        The table that `zones` gives.

    Example:
        >>> import pedcast, shapely
        >>> stream, zones = pedcast.Stream(), pedcast.read_zones({"hall": shapely.box(-20, -20, 20, 20)})
        >>> for frame in range(20):
        ...     forecasts = stream.update(frame / 10, ["a"], [[0.14 * frame, 0.0]])
        >>> pedcast.zone_counts(forecasts, zones)["expected"].round().tolist()[:3]
        [1.0, 1.0, 1.0]
    """
    check_forecasts(forecasts)
    check_level(level)
    return _counts([forecasts], read_zones(zones, forecasts.transform), level)


def check_zones_fit(zones: Zones, xy: np.ndarray) -> list[str]:
    """A note on the zones that lie far from the tracked positions (N, 2). Those that plainly do not fit are refused."""
    tracked = np.concatenate([xy.min(0), xy.max(0)])
    far = ~shapely.dwithin(shapely.box(*tracked), zones.polygons, FAR)
    if far.all() or shapely.area(zones.polygons).max() < SMALLEST:
        own, others = (SPAN.format(*bounds) for bounds in (shapely.total_bounds(zones.polygons), tracked))
        raise UserError(
            f"The zones {'lie far from everyone' if far.all() else 'are too small to stand in'}: they span {own}, and "
            f"the tracks {others}. Give them in the unit and axes of the tracks."
        )
    return [f"nobody comes near zone {', '.join(map(repr, compress(zones.names, far))):.200}"] if far.any() else []


def expected_arrivals(arrivals: ArrivalLog, zones: Zones, kinds: tuple[int, ...], seconds: np.ndarray) -> np.ndarray:
    """How many (times, horizon, zones) will be in each zone who are not in view yet at each of the times."""
    known, watched, step = arrivals.known, arrivals.watched_at(seconds), arrivals.protocol.step
    starts = np.maximum(watched - np.array(list(RATE_WINDOWS))[:, None], known.counts_from(watched))
    bounds = known.time.searchsorted(np.vstack([starts, watched]), side="right")
    edges, first = np.unique(bounds), bounds.min(initial=len(known.time))
    row, zone = (zones.contains(known.xy[first:]) & np.isin(known.kind[first:], kinds)[:, None]).nonzero()
    counts = np.zeros((len(edges) + 1, arrivals.protocol.horizon, len(zones)))
    np.add.at(counts, (edges.searchsorted(first + row, side="right"), known.age[first + row], zone), 1)
    *earlier, by_now = counts.cumsum(0)[edges.searchsorted(bounds)]
    # Those in a zone k steps from now who are new by then are as many as are usually in it during their first k steps.
    each_step = np.zeros(by_now.shape)
    for weight, start, by_start in zip(RATE_WINDOWS.values(), starts, earlier, strict=True):
        span = watched[:, None] - np.maximum(start[:, None], step * np.arange(arrivals.protocol.horizon))
        each_step += (by_now - by_start) * (weight * step / np.maximum(span, BURST / 2))[..., None]
    return each_step.cumsum(1)


def _counts(parts: Iterable[TrackForecasts], zones: Zones, level: float) -> pd.DataFrame:
    times, sums = [], []
    for part in parts:
        at, row = np.unique(part.seconds, return_inverse=True)
        times.append(np.concatenate([at, [] if part.others is None else np.setdiff1d(part.others.seconds, at)]))
        sums.append(_sums(part, zones, row, len(times[-1])))
    present, protocol = np.concatenate(times), part.protocol
    seconds = _forecast_times(present, part.end, protocol.step)
    mean, variance, leaving = np.zeros((3, len(seconds), protocol.horizon + 1, len(zones)))
    row = seconds.searchsorted(present - TOLERANCE)
    mean[row], variance[row], leaving[row] = np.concatenate(sums, axis=1)
    # Until a site has been watched for a while, the best guess is that those who leave the view are replaced.
    watched = part.arrivals.watched_at(seconds)[:, None, None] / BURST
    guess, arriving = 1 / (1 + watched), expected_arrivals(part.arrivals, zones, part.targets, seconds)
    arriving += guess * (leaving[:, 1:] - np.minimum(watched, 1) * arriving)
    expected = mean[:, 1:] + arriving
    margin = NormalDist().inv_cdf((1 + level) / 2) * np.sqrt(GROUP_SIZE * (variance[:, 1:] + arriving))
    moment, step, zone = np.indices(expected.shape).reshape(3, -1)
    columns = {
        "at": part.clock.from_seconds(seconds[moment]),
        "step": step + 1,
        "zone": pd.array(zones.names, "str").take(zone),
        "expected": expected.round(3).ravel(),
        "low": np.minimum((expected - margin).round(), np.floor(expected + 0.05)).clip(0).astype(int).ravel(),
        "high": np.maximum((expected + margin).round(), np.ceil(expected - 0.05)).astype(int).ravel(),
        part.clock.column: part.clock.from_seconds(seconds[moment] + (step + 1) * protocol.step),
        "now": mean[moment, 0, zone].round().astype(int),
        "arriving": arriving.round(3).ravel(),
    }
    return pd.DataFrame(columns)


def _sums(part: TrackForecasts, zones: Zones, row: np.ndarray, times: int) -> np.ndarray:
    """(3, times, horizon + 1, zones) for those in view, of whom `row` gives each one's time.

    These are their count's mean and variance, and how many of those in the zone now will have left the view.
    """
    sums = np.zeros((3, times, part.protocol.horizon + 1, len(zones)))
    at_once = max(TESTS_AT_ONCE // (len(zones) * part.protocol.horizon), 1)
    for rows, futures in part.forecast.futures_in_parts(ZONE_SAMPLES, at_once):
        chance = (zones.contains(as_pairs(futures.points)).mean(2) * futures.in_view[..., None]).swapaxes(0, 1)
        leaving = chance[:, :1] * (1 - futures.in_view.T[..., None])
        for total, each in zip(sums, (chance, chance * (1 - chance), leaving), strict=True):
            np.add.at(total, row[rows], each)
    return sums


def _forecast_times(present: np.ndarray, end: float, step: float) -> np.ndarray:
    """The times with someone in view, the quiet steps after them, and the `end`: arrivals come to an empty site."""
    if not np.isfinite(end):
        return np.empty(0)
    steps = np.unique(np.append(np.round((present - end) / step), 0))
    owned = np.minimum(np.diff(steps, append=1), 1 + QUIET // step).astype(int)
    return end + step * (steps.repeat(owned) + np.arange(owned.sum()) - (owned.cumsum() - owned).repeat(owned))


def check_level(level: float) -> None:
    if not isinstance(level, Real) or not 0.01 <= level <= 0.99:
        raise UserError(f"{option('level')} is a probability from 0.01 to 0.99, not {level!r:.40}.")

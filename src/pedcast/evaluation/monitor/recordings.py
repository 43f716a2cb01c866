"""Monitoring recordings of a site, one after another, as the server monitors its frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_recordings
from pedcast.data.resample import MAX_GAP, CleanSamples
from pedcast.data.table import Tracks
from pedcast.errors import UserError, option
from pedcast.evaluation.monitor.alarms import LEARN_PEOPLE, LEARN_SECONDS, Watch
from pedcast.evaluation.monitor.live_scores import LiveScores
from pedcast.evaluation.monitor.periods import PERIOD, Period, figures
from pedcast.inference.forecast_time import stretches
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site_state import SiteOption, SiteState
from pedcast.inference.targets import Targets, parse_targets


@dataclass(frozen=True)
class MonitorReport:
    """What `monitor` found.

    Args:
        periods: For each period with anyone in it: its `file` and `start`, its counts, its errors in metres, its
            `gain` over a line, `coverage_90`, `frame_rate`, `noise` in metres, `speed` in m/s, and `alarm` or None.
        alarms: Each time that an alarm was raised: its `cause` and `message`, and the `file` and time `at` which.

    Example:
        >>> from pedcast import MonitorReport
        >>> MonitorReport(periods=[], alarms=[]).alarms
        []
    """

    periods: list[dict[str, Any]]
    alarms: list[dict[str, Any]]


def monitor(
    tracks: Tracks | Sequence[Tracks],
    forecaster: ModelRef = None,
    *,
    baseline: Tracks | Sequence[Tracks] | None = None,
    period: float = PERIOD,
    site: SiteOption = True,
    targets: Targets = "pedestrian",
    max_gap: float = MAX_GAP,
) -> MonitorReport:
    """Score a site's forecasts period by period, and raise an alarm with the likely cause when something has changed.

    Args:
        tracks: One recording of the site, or several in the order of time; or files that need no reading options.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        baseline: Earlier recordings that show what is usual. By default that is learnt from the start of `tracks`.
        period: Seconds in a period, from 10 to 600.
        site: As for `predict`.
        targets: The kinds that are watched, such as "pedestrian,cyclist".
        max_gap: Seconds for which someone who is occluded is still forecast, from 0 to 30.

    Returns:
        The periods of `tracks`, and the alarms.

    Raises:
        UserError: If the tracks are too few for any period to be compared with what is usual.

    Example:
        >>> import pedcast
        >>> report = pedcast.monitor("walk.csv", "linear", baseline=["walk.csv"] * 7, period=10)
        >>> len(report.periods), report.periods[0]["gain"], report.alarms
        (3, 0.0, [])
    """
    if not isinstance(period, Real) or not 10 <= period <= 600:
        raise UserError(f"{option('period')} is from 10 to 600 seconds, not {period!r:.40}.")
    state, watch = SiteState(Forecaster.load(forecaster), site, targets), Watch()
    earlier = [] if baseline is None else as_recordings(baseline)
    report, compared = MonitorReport([], []), False
    for number, recording in enumerate([*earlier, *as_recordings(tracks)]):
        state.check_unseen(recording)
        samples = clean_tracks(recording, max_gap, drop_strays=True)[0]
        for one in periods_of(samples, state, parse_targets(targets), period):
            if number < len(earlier):
                watch = replace(watch, baseline=watch.baseline.adding(one))
                continue
            before, watch = watch, watch.after(one)
            compared |= before.baseline.is_ready
            start, end = recording.clock.for_json([one.start, one.end])
            row = {"file": recording.name, "start": start} | figures(one.people)
            report.periods.append(row | {"alarm": next(iter(watch.alarms), None)})
            for cause in watch.alarms.keys() - before.alarms.keys():
                report.alarms.append({"cause": cause, "message": watch.alarms[cause], "file": row["file"], "at": end})
    if not compared:
        raise UserError(
            f"These tracks are too few to monitor: learning what is usual takes {LEARN_SECONDS:g} s with people in "
            f"view, and {LEARN_PEOPLE} people. Give more, or earlier ones as the {option('baseline')}."
        )
    return report


def periods_of(samples: CleanSamples, state: SiteState, targets: tuple[int, ...], length: float) -> Iterator[Period]:
    """One recording's periods of `length` seconds. The site's `state` learns from it, on a new clock."""
    state.restart()
    scores = LiveScores(state, targets, length)
    for _, end in stretches(samples, samples.time.max()):
        state.learn(samples, end)
        yield from scores.add(samples, end)
    yield from scores.finish()

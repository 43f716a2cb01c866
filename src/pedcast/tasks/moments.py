"""Which moment of a recording is meant, and its window, the same way for a file, a stream and a server."""

import logging

from pedcast.errors import UserError
from pedcast.protocol import OBSERVED, STEP
from pedcast.scenes.windows import Windows, cut
from pedcast.tracks.extent import STRAY, tracked_span
from pedcast.tracks.resample import MAX_GAP, TOLERANCE, Samples, resample
from pedcast.tracks.table import Tracks

LOOK_BACK = OBSERVED * STEP + MAX_GAP  # seconds; no earlier sample bears on a history
log = logging.getLogger(__name__)


def window_at(samples: Samples, now: float) -> Windows:
    """Everyone in view at `now`, from the samples up to then alone."""
    return cut(resample(samples.between(now - LOOK_BACK, now), now), only_step=0)


def seconds_at(tracks: Tracks, at: str | float | None) -> float:
    """A forecast time as the file writes it, or None for the file's end, in the track table's seconds."""
    first, last = tracks.table["time"].agg(["min", "max"])
    if at is None:
        _check_end(tracks, last)
        return float(last)
    now = tracks.clock.to_seconds(at)
    if not first - TOLERANCE <= now < last + STEP:
        start, end = tracks.clock.for_json([first, last])
        raise UserError(f"{at} is outside {tracks.name}, whose {tracks.clock.column} runs from {start} to {end}.")
    return now


def _check_end(tracks: Tracks, last: float) -> None:
    """A lone last row may be a newcomer on an empty site, or a stray time that would hide everyone else."""
    end = tracked_span(tracks.table)[1]
    if last - end > MAX_GAP:
        tracked, lone = tracks.clock.for_json([end, last])
        message = (
            f"{tracks.name} ends at {tracks.clock.column} {lone}, {last - end:,.1f} s after its last track, so that "
            f"may be a stray time. Give --at {tracked} to forecast the tracks, or --at {lone} if it is right."
        )
        if last - end > STRAY:
            raise UserError(message)
        log.warning(message)


def without_strays(tracks: Tracks) -> Samples:
    """The samples for steps that count from the first one, which a stray time would put out of step with the rest."""
    first, last = tracked_span(tracks.table)
    return tracks.samples().between(first - STRAY, last + STRAY)

"""The counts in zones and the near misses that a stream can add to each of its lines."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pedcast.analysis.near_misses import check_conflict_options, near_misses
from pedcast.analysis.tables import json_rows
from pedcast.analysis.zone_counts import check_level, check_zones_fit, zone_counts
from pedcast.data.zones_reader import ZonesLike, read_zones
from pedcast.errors import UserError
from pedcast.inference.streaming.stream import Stream
from pedcast.inference.track_forecasts import TrackForecasts

CHECKED_POSITIONS = 1000  # after which the zones are checked against the tracks
Question = Callable[[TrackForecasts], list[dict[str, Any]]]


def zones_question(stream: Stream, source: ZonesLike, level: float) -> Question:
    """A function that gives each forecast's zone counts, and that checks once that the zones fit the tracks."""
    check_level(level)
    zones = read_zones(source, stream.transform)
    seen: list[np.ndarray] = []

    def ask(forecasts: TrackForecasts) -> list[dict[str, Any]]:
        if len(seen) < CHECKED_POSITIONS:
            seen.extend(forecasts.forecast.position)
            try:
                stream.note(*check_zones_fit(zones, np.array(seen)) if len(seen) >= CHECKED_POSITIONS else ())
            except UserError as error:  # a stream's first people are too few to stop it for
                stream.note(str(error))
        return json_rows(zone_counts(forecasts, zones, level))

    return ask


def conflicts_question(distance: float, min_probability: float) -> Question:
    """A function that gives each forecast's near misses."""
    check_conflict_options(distance, min_probability)
    return lambda forecasts: json_rows(near_misses(forecasts, distance, min_probability))

"""Cleaning a track table, and telling the user what was done."""

import logging

import numpy as np

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.cleaning.notes import cleaning_notes
from pedcast.data.motion import STRAY, tracked_span
from pedcast.data.resample import MAX_GAP, TOLERANCE, CleanSamples
from pedcast.data.table import Tracks

log = logging.getLogger(__name__)


def clean_tracks(
    tracks: Tracks, max_gap: float = MAX_GAP, *, until: float = np.inf, drop_strays: bool = False
) -> tuple[CleanSamples, list[str]]:
    """The trusted samples up to a time in seconds, and the notes on the others, which are also logged.

    `drop_strays` leaves out lone rows far from all tracks in time. Steps that count from the first sample need that.
    """
    samples = tracks.samples()
    first, last = np.add(tracked_span(tracks.table), [-STRAY, STRAY]) if drop_strays else (-np.inf, np.inf)
    rows = np.flatnonzero((samples.time >= first) & (samples.time <= min(last, until + TOLERANCE)))
    samples = samples.take(rows) if len(rows) < len(samples.time) else samples
    cleaned = clean(samples, max_gap)
    notes = cleaning_notes(samples, cleaned, tracks.table["id"].cat.categories, lambda some: tracks.where(rows[some]))
    for note in notes:
        log.warning(f"{tracks.name}: {note}.")
    return cleaned, notes

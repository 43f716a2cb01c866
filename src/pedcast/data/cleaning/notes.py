"""What cleaning did, in words for the user."""

from collections.abc import Callable, Sequence

import numpy as np

from pedcast.data.resample import CleanSamples, Samples

SHOWN = 5  # ids that a note names


def wild_note(ids: Sequence[str], where: str = "") -> list[str]:
    """A note, if there are any, on the wild points with these ids."""
    points = f"{len(ids):,} wild point{'s' * (len(ids) > 1)}"
    return [f"set aside {points} of {_listed(ids)}{f' ({where})' if where else ''}"] if len(ids) else []


def jump_note(ids: Sequence[str], where: str = "") -> list[str]:
    """A note, if there are any, on the jumps of these ids."""
    jumps = f"{len(ids):,} jump{'s' * (len(ids) > 1)}"
    return [f"started afresh after {jumps} of {_listed(ids)}{f' ({where})' if where else ''}"] if len(ids) else []


def cleaning_notes(
    raw: Samples, cleaned: CleanSamples, ids: Sequence[str], where: Callable[[np.ndarray], str] = lambda _: ""
) -> list[str]:
    """The notes on a whole recording. `ids` has each person's id, and `where` names some raw rows by their lines."""
    wild, jumps = np.delete(np.arange(len(raw.time)), cleaned.row), cleaned.row[cleaned.fresh]
    labels, notes = np.asarray(ids, object), []
    for describe, rows in ((wild_note, wild), (jump_note, jumps)):
        notes += describe(labels[raw.person[rows]].tolist(), where(rows)) if len(rows) else []
    return notes


def _listed(ids: Sequence[str]) -> str:
    different = list(dict.fromkeys(ids))
    more = f" and {len(different) - SHOWN:,} more" if len(different) > SHOWN else ""
    return f"id{'s' * (len(different) > 1)} {', '.join(f'{label:.40}' for label in different[:SHOWN])}{more}"

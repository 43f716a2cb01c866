"""From an adapter's cells to sorted, unique, finite rows. Every faulty line is reported at once."""

from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd

from pedcast.data.ground_transform import GroundTransform
from pedcast.data.ids import FLOAT_ID, WHOLE_ID, parse_ids
from pedcast.data.io.numbers import numbers, unreadable
from pedcast.data.io.raw_tracks import RawTracks
from pedcast.data.io.source import Source
from pedcast.data.table import count
from pedcast.data.timestamps import is_stamped, stamps

UNTRACKED = "-1"  # the id that detectors and trackers give a box that belongs to no track
TOTALS = r"(?:(?:grand |sub)?totals?|sum|mean|average):?"


@dataclass(frozen=True, eq=False)
class Rows:
    """Sorted by id then time, still in the file's own time and coordinates."""

    id: pd.Categorical
    time: np.ndarray
    xy: np.ndarray  # (N, 2)
    line: np.ndarray
    stamped: bool  # the time is seconds since 1970, read from timestamps
    zone: tzinfo | None
    notes: list[str]  # what was dropped and why, and what is doubtful


def clean(source: Source, raw: RawTracks, transform: GroundTransform, strict: bool) -> Rows:
    """Drop what is empty, untracked or repeated, unless `strict`, which makes those faults like the rest."""
    line, person = raw.id.index.to_numpy(), parse_ids(raw.id)
    stamped = raw.clock != "frame" and is_stamped(raw.time)
    time, zone = stamps(raw.time) if stamped else (numbers(raw.time), None)
    x, y = numbers(raw.x), numbers(raw.y)
    keep, faults, dropped = np.ones(len(line), dtype=bool), [], []

    def fault(mask: np.ndarray, cause: str, cure: str) -> None:
        if mask.any():
            faults.append(f"{source.where(line[mask])}: {cause}. {cure}.")

    def drop(mask: np.ndarray, reason: str, refuse: bool = strict) -> None:
        mask = mask & keep
        if refuse:
            fault(mask, f"{count(mask.sum(), 'row')} {reason}", "Correct or remove each")
        elif mask.any():
            first = f"{'first: ' * int(mask.sum() > 1)}{source.where(line[mask].min())}"
            dropped.append(f"dropped {count(mask.sum(), 'row')} {reason} ({first})")
        keep[mask] = False

    for reason, mask in raw.skip.items():
        drop(mask, reason, refuse=False)
    if len(totals := person.categories[person.categories.str.fullmatch(TOTALS, case=False)]):
        summed = np.asarray(person.isin(totals))
        # Somebody whose id really is "sum" has more than one row.
        drop(summed & (summed.sum() == len(totals)), "of a spreadsheet's totals")
    columns = [("frame" if raw.clock == "frame" else "time", raw.time, time), ("x", raw.x, x), ("y", raw.y, y)]
    bad = [unreadable(column, values) & keep for _, column, values in columns]
    worded = np.logical_and.reduce(bad)
    cure = "Remove it; if it is a second header, give each recording its own file"
    fault(worded, "words in place of a position", cure)
    for (name, column, _), mask in zip(columns, bad, strict=True):
        if (mask := mask & ~worded).any():
            fault(mask, *_why_unreadable(name, str(column[mask].iloc[0]).strip()[:40]))
    keep &= ~np.logical_or.reduce(bad)
    drop(np.isinf(time) | np.isinf(x) | np.isinf(y), "with infinity", refuse=True)
    drop(person.isna() | np.isnan(time) | np.isnan(x) | np.isnan(y), "with an empty cell or NaN")
    drop((abs(x) > 1e12) | (abs(y) > 1e12) | (abs(time) > 1e19), "with an impossibly large number", refuse=True)
    if strict:
        odd = [name for name in person.categories if FLOAT_ID.fullmatch(name) or name.lower() in ("inf", "-inf")]
        fault(person.isin(odd), "a fractional or infinite id", "Ids are whole numbers or text")
    if list(person.categories[person.categories.str.startswith("-")]) == [UNTRACKED]:
        if len(person.categories) == 1:
            raise source.error("every id is -1, so these are detections, not tracks. Run a tracker on them first.")
        drop(np.asarray(person == UNTRACKED), "with the id -1 (no track)")
    if transform.homography is not None:
        sky = _mask(len(line), np.flatnonzero(keep)[transform.off_ground(np.c_[x[keep], y[keep]])])
        # A tracker puts the odd box in the sky. Many of them mean that the matrix is not this camera's.
        if sky.sum() > 0.1 * keep.sum():
            fault(sky, "beyond the horizon of the homography", "Check that it takes (x, y) pixels to metres")
        drop(sky, "beyond the horizon of the homography")

    order = np.flatnonzero(keep)[np.lexsort((time[keep], person.codes[keep]))]
    again = np.flatnonzero((np.diff(person.codes[order]) == 0) & (np.diff(time[order]) == 0))
    earlier, later = order[again], order[again + 1]
    moved = (x[earlier] != x[later]) | (y[earlier] != y[later])
    if moved.any():
        first = later[moved].argmin()
        one, other = earlier[moved][first], later[moved][first]
        cause = (
            f"duplicate id and {columns[0][0]} with different positions (id {person[one]:.40} at "
            f"{raw.time.iloc[one]!s:.40} is on {source.where(line[[one, other]])})"
        )
        cure = "Keep one of each; or check --columns, that the time is not rounded, and that this is one recording"
        fault(_mask(len(line), later[moved]), cause, cure)
    drop(_mask(len(line), later[~moved]), "duplicating an earlier row")
    if faults:
        raise source.error("\n  ".join(["cannot be read.", *faults]))
    if not keep.any():
        raise source.error(f"no rows are left: {'; '.join(dropped)}. Check the file and --columns.")
    order = order[keep[order]]
    xy = np.stack([x[order], y[order]], axis=1)
    person, line = _used(person[order]), line[order]
    return Rows(person, time[order], xy, line, stamped, zone, dropped + _odd_ids(source, person, line))


def _odd_ids(source: Source, person: pd.Categorical, line: np.ndarray) -> list[str]:
    """Among numbered people, an id such as NA or #REF! may be a name, but more likely stands for a lost one."""
    labels = person.categories
    odd = labels[~labels.str.fullmatch(WHOLE_ID.pattern)]
    if not 0 < 2 * len(odd) < len(labels):
        return []
    where = source.where(line[person == odd[0]])
    return [f"ids are mostly whole numbers, but {odd[0][:40]!r} is read as a person too ({where})"]


def _why_unreadable(name: str, value: str) -> tuple[str, str]:
    if name == "time":
        cause = f"the time {value!r} is neither a number nor an ISO timestamp like the others"
        return cause, "Write seconds, or 2024-05-01T12:30:00.4 with a zone on every row or on none"
    return f"{name} {value!r} is not a plain number", "Write it like -1234.5, with no thousands separator or unit"


def _mask(size: int, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, dtype=bool)
    mask[rows] = True
    return mask


def _used(person: pd.Categorical) -> pd.Categorical:
    """Without the ids that lost all their rows; pandas' own method sorts the rows, so it runs only when needed."""
    return (
        person
        if np.count_nonzero(np.diff(person.codes)) + 1 == len(person.categories)
        else person.remove_unused_categories()
    )

"""From a format's cells to sorted, unique, finite rows. Every faulty line is reported at once."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pedcast.data.clock import TICKS, Clock, role_by_size
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.ids import FLOAT_ID, UNTRACKED, WHOLE_ID, parse_ids
from pedcast.data.io.class_names import kinds_of_rows
from pedcast.data.io.clock_wrap import unwrap
from pedcast.data.io.numbers import numbers, unreadable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source
from pedcast.data.table import count
from pedcast.data.timestamps import YEAR_LAST, is_stamped, stamps
from pedcast.errors import option

FEW_CLASHES = 3, 0.02  # rows, or a share of them, that may repeat an id and time at another position
TOTALS = re.compile(r"(?:(?:grand |sub)?totals?|sum|mean|average):?", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Rows:
    """Sorted by id then time, still in the file's own time and coordinates."""

    id: pd.Categorical
    time: np.ndarray
    xy: np.ndarray  # (N, 2)
    line: np.ndarray
    kind: np.ndarray  # indices in KINDS
    boxes: np.ndarray | None  # (N, 4)
    clock: Clock  # for frames, its rate holds only if the user or the file has stated one
    notes: list[str]  # what was dropped and why, and what is doubtful


def valid_rows(source: Source, raw: RawTracks, options: ReadOptions) -> Rows:
    """Drop what is empty, untracked or repeated, unless `strict`, which makes those faults like the rest."""
    line, person = raw.id.index.to_numpy(), parse_ids(raw.id)
    strict, transform = options.strict, options.transform or GroundTransform()
    time, clock = _times(raw, options.fps)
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
    labels = person.categories.tolist()  # for a small table, plain strings are many times quicker than pandas'
    if totals := list(filter(TOTALS.fullmatch, labels)):
        summed = np.asarray(person.isin(totals))
        # Somebody whose id really is "sum" has more than one row.
        drop(summed & (summed.sum() == len(totals)), "of a spreadsheet's totals")
    columns = [("frame" if raw.clock == "frame" else "time", raw.time, time), ("x", raw.x, x), ("y", raw.y, y)]
    bad = [unreadable(column, values) & keep for _, column, values in columns]
    all_text = np.logical_and.reduce(bad)
    cure = "Remove it; if it is a second header, give each recording its own file"
    fault(all_text, "words in place of a position", cure)
    for (name, column, _), mask in zip(columns, bad, strict=True):
        if (mask := mask & ~all_text).any():
            fault(mask, *_why_unreadable(name, str(column[mask].iloc[0]).strip()[:40]))
    keep &= ~np.logical_or.reduce(bad)
    drop(np.isinf(time) | np.isinf(x) | np.isinf(y), "with infinity", refuse=True)
    drop(person.isna() | np.isnan(time) | np.isnan(x) | np.isnan(y), "with an empty cell or NaN")
    drop((abs(x) > 1e12) | (abs(y) > 1e12) | (abs(time) > 1e19), "with an impossibly large number", refuse=True)
    if strict:
        odd = [name for name in person.categories if FLOAT_ID.fullmatch(name) or name.lower() in ("inf", "-inf")]
        fault(person.isin(odd), "a fractional or infinite id", "Ids are whole numbers or text")
    for label in filter(UNTRACKED.__contains__, labels):
        if len(person.categories) == 1:
            raise source.error(
                f"every id is {label}, so these are detections, not tracks. Run a tracker on them first."
            )
        # Among other negative ids, -1 is somebody.
        if label != "-1" or person.categories.str.startswith("-").sum() == 1:
            drop(np.asarray(person == label), f"with the id {label} (no track)")
    if raw.maybe_cut and _breaks_its_track(person.codes, time, x, y):
        drop(_mask(len(line), np.array([-1])), "that is cut short")
    if transform.homography is not None:
        sky = _mask(len(line), np.flatnonzero(keep)[transform.off_ground(np.c_[x[keep], y[keep]])])
        # A tracker puts the odd box in the sky. Many of them mean that the matrix is not this camera's.
        if sky.sum() > 0.1 * keep.sum():
            fault(sky, "beyond the horizon of the homography", "Check that it takes (x, y) pixels to metres")
        drop(sky, "beyond the horizon of the homography")

    wrap_notes = []
    unwrapped, clock = unwrap(time[keep], clock)
    if clock.period:
        where = source.where(line[keep][unwrapped != time[keep]].min())
        wrap_notes.append(f"the clock starts again from zero ({where}), and is read as running on")
        time = time.copy()  # it may be the caller's own column
        time[keep] = unwrapped

    order = np.flatnonzero(keep)[_by_id_then_time(person.codes[keep], time[keep])]
    again = np.flatnonzero((np.diff(person.codes[order]) == 0) & (np.diff(time[order]) == 0))
    earlier, later = order[again], order[again + 1]
    moved = (x[earlier] != x[later]) | (y[earlier] != y[later])
    if moved.any() and not strict and moved.sum() <= max(FEW_CLASHES[0], FEW_CLASHES[1] * len(order)):
        duplicates = _duplicates_to_drop(order, again, person.codes, x, y)
        exact = np.intersect1d(duplicates, later[~moved])
        drop(
            _mask(len(line), np.setdiff1d(duplicates, exact)), f"whose id has another position at that {columns[0][0]}"
        )
        later, moved = exact, np.zeros(len(exact), bool)
    elif moved.any():
        first = later[moved].argmin()
        one, other = earlier[moved][first], later[moved][first]
        cause = (
            f"duplicate id and {columns[0][0]} with different positions (id {person[one]:.40} at "
            f"{raw.time.iloc[one]!s:.40} is on {source.where(line[[one, other]])})"
        )
        cure = f"Keep one of each; or check {option('columns')}, that the time is not rounded, "
        cure += "and that this is one recording"
        fault(_mask(len(line), later[moved]), cause, cure)
    drop(_mask(len(line), later[~moved]), "duplicating an earlier row")
    if faults:
        raise source.error("\n  ".join(["cannot be read.", *faults]))
    if not keep.any():
        raise source.error(f"no rows are left: {'; '.join(dropped)}. Check the file and {option('columns')}.")
    order = order[keep[order]]
    xy = np.stack([x[order], y[order]], axis=1)
    person, line = _without_unused_ids(person[order]), line[order]
    kind, kind_notes = kinds_of_rows(source, raw.classes, options.kinds, order, person.codes)
    notes = [*kind_notes, *wrap_notes, *dropped, *_non_numeric_id_notes(source, person, line)]
    return Rows(person, time[order], xy, line, kind, None if raw.boxes is None else raw.boxes[order], clock, notes)


def _times(raw: RawTracks, fps: float | None) -> tuple[np.ndarray, Clock]:
    """The time column as numbers, and what they count."""
    if raw.clock == "frame":
        return numbers(raw.time), Clock("frame", float(fps or (raw.fps[0] if raw.fps else 1)))
    if is_stamped(raw.time):
        seconds, zone, notation = stamps(raw.time)
        return seconds, Clock(stamped=True, zone=zone, notation=notation)
    time = numbers(raw.time)
    first = abs(time[:10_000][np.isfinite(time[:10_000])])
    role = role_by_size(float(np.median(first))) if raw.clock == "time" and len(first) else raw.clock
    return time, Clock("time", TICKS[role])


def _by_id_then_time(person: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The stable order of the rows. Most files are in time order, and sorting by id alone is then much quicker."""
    if len(person) and (time[1:] >= time[:-1]).all():
        return np.argsort(person.astype(np.min_scalar_type(person.max())), kind="stable")
    return np.lexsort((time, person))


def _breaks_its_track(person: np.ndarray, *columns: np.ndarray) -> bool:
    """True if the last row's time or position jumps much further than its id's did before, or the id is new."""
    rows = np.flatnonzero(person == person[-1])[-8:]
    if len(rows) < 3:
        return len(rows) == 1
    time, x, y = (abs(np.diff(column[rows])) for column in columns)
    distance = np.hypot(x, y)
    went_back = columns[0][rows[-1]] < columns[0][rows[-2]] >= columns[0][rows[-3]] and time[-1] > 3 * time[:-1].max()
    return bool(went_back or (distance[-1] > 3 * distance[:-1].max() and time[-1] <= 2 * time[:-1].max()))


def _duplicates_to_drop(
    order: np.ndarray, again: np.ndarray, person: np.ndarray, x: np.ndarray, y: np.ndarray
) -> np.ndarray:
    """The rows to drop, so that each id and time keeps one. In `order`, the row after each of `again` repeats it.

    The first is kept, unless another is much nearer to where the id was just before.
    """
    members = np.union1d(again, again + 1)
    is_first = ~np.isin(members, again + 1)
    group = np.cumsum(is_first) - 1
    first = members[is_first][group]
    rows, before = order[members], order[np.maximum(first - 1, 0)]
    distance = np.hypot(x[rows] - x[before], y[rows] - y[before]) * (person[rows] == person[before])
    ranked = np.lexsort((np.where(is_first, 0.5, 1) * distance, group))
    return rows[ranked][~is_first]


def _non_numeric_id_notes(source: Source, person: pd.Categorical, line: np.ndarray) -> list[str]:
    """Among numbered people, an id such as NA or #REF! may be a name, but more likely stands for a lost one."""
    labels = person.categories.tolist()
    odd = [label for label in labels if not WHOLE_ID.fullmatch(label)]
    if not 0 < 2 * len(odd) < len(labels):
        return []
    where = source.where(line[person == odd[0]])
    return [f"ids are mostly whole numbers, but {odd[0][:40]!r} is read as a person too ({where})"]


def _why_unreadable(name: str, value: str) -> tuple[str, str]:
    if name == "time":
        cause = f"the time {value!r} is neither a number nor a timestamp like the others"
        if re.match(YEAR_LAST, value.replace(",", ".")):
            cause += ", or the order of its day and month is unclear"
        return cause, "Write seconds, or 2024-05-01T12:30:00.4 with a zone on every row or on none"
    return f"{name} {value!r} is not a plain number", "Write it like -1234.5, with no thousands separator or unit"


def _mask(size: int, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(size, dtype=bool)
    mask[rows] = True
    return mask


def _without_unused_ids(person: pd.Categorical) -> pd.Categorical:
    """Without the ids that lost all their rows; pandas' own method sorts the rows, so it runs only when needed."""
    return (
        person
        if np.count_nonzero(np.diff(person.codes)) + 1 == len(person.categories)
        else person.remove_unused_categories()
    )

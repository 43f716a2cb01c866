"""`read_tracks`: a file or DataFrame -> Source -> RawTable -> the format's RawTracks -> valid rows -> Tracks."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.clock import TICKS, Clock, check_fps
from pedcast.data.ground_transform import GroundTransform, ground_transform, pixel_options
from pedcast.data.io.class_names import parse_kinds
from pedcast.data.io.known_formats import read_raw_tracks
from pedcast.data.io.limit_checks import check_limits
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source, open_source
from pedcast.data.io.valid_rows import Rows, valid_rows
from pedcast.data.kinds import KINDS
from pedcast.data.motion import intervals
from pedcast.data.sanity_checks import check_tracks
from pedcast.data.table import SCHEMA, Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls
from pedcast.errors import UserError, option


def read_tracks(
    source: str | Path | pd.DataFrame,
    *,
    fps: float | None = None,
    unit: str | None = None,
    scale: float | None = None,
    homography: str | Path | ArrayLike | None = None,
    format: str | None = None,
    columns: str | None = None,
    kinds: str | Mapping[Any, str] | None = None,
    strict: bool = False,
    walls: WallsLike = None,
) -> Tracks:
    """Read one recording into seconds and metres. docs/formats.md lists the formats and the checks.

    Args:
        source: A track file, or a DataFrame with one row for each id and time.
        fps: Frame numbers per second, for a file whose time is in frames.
        unit: "m" (the default), "cm", "mm" or "ft". Give at most one of `unit`, `scale` and `homography`.
        scale: Metres per pixel, for a view from above.
        homography: (3, 3) from (x, y, 1) in pixels to metres, or a text file of those nine numbers.
        format: A name such as "table", "mot" or "sdd". By default the content decides.
        columns: The columns by position, as in "frame,id,_,x,y", or by name, as in "id=track,time_ms=ts".
        kinds: What the file's classes are, as in "0=pedestrian,2=vehicle" or {0: "pedestrian", 2: "vehicle"}; or
            one kind for every row, such as "vehicle".
        strict: Refuse empty, repeated and clashing rows. By default they are dropped, and counted in the notes.
        walls: The walkable area, as `read_walls` takes it: a file in the tracks' own coordinates, or `Walls`.

    Returns:
        The tracks, with notes on how they were read.

    Raises:
        UserError: With the cause, the lines and the cure.

    Example:
        >>> import pandas as pd, pedcast
        >>> rows = pd.DataFrame({"id": [7, 7], "frame": [0, 10], "x": [100, 150], "y": [0, 0], "class": [0, 0]})
        >>> pedcast.read_tracks(rows, fps=25, unit="cm", kinds="0=pedestrian").table
          id  time    x    y        kind
        0  7   0.0  1.0  0.0  pedestrian
        1  7   0.4  1.5  0.0  pedestrian
    """
    options = ReadOptions(fps, ground_transform(unit, scale, homography), format, columns, parse_kinds(kinds), strict)
    tracks, origin = _read(source, options)
    assert tracks.lines is not None
    strays = check_limits(origin, tracks.lines, tracks.table)
    SCHEMA.validate(tracks.table, inplace=True)
    return attach_walls(replace(tracks, notes=(*tracks.notes, *strays, *check_tracks(tracks))), walls)


def read_boxes(
    source: str | Path | pd.DataFrame,
    *,
    fps: float | None = None,
    format: str | None = None,
    columns: str | None = None,
    kinds: str | Mapping[Any, str] | None = None,
) -> pd.DataFrame:
    """A tracker's boxes, when no scale or homography is known yet. The options are those of `read_tracks`.

    The columns are id, time (seconds), left, top, right, bottom (pixels) and kind, sorted by id and then time.
    """
    tracks, _ = _read(source, ReadOptions(fps, None, format, columns, parse_kinds(kinds)), as_boxes=True)
    assert tracks.boxes is not None
    edges = pd.DataFrame(tracks.boxes, columns=["left", "top", "right", "bottom"])
    return pd.concat([tracks.table[["id", "time"]], edges, tracks.table["kind"]], axis=1).dropna(ignore_index=True)


def _read(given: str | Path | pd.DataFrame, options: ReadOptions, as_boxes: bool = False) -> tuple[Tracks, Source]:
    """The tracks before any check of the whole. The cells, which are most of the memory in use, end here."""
    _check_types(given, options)
    frame = given if isinstance(given, pd.DataFrame) else None
    source = Source("DataFrame") if frame is not None else open_source(os.fsdecode(given))
    if as_boxes:
        options = replace(options, transform=GroundTransform("px"))
    try:
        # Sums with infinity or a huge number need no warning: their rows are refused by line.
        with np.errstate(all="ignore"):
            format, raw = read_raw_tracks(source, frame, options)
            source = replace(source, text="")
            if as_boxes and raw.boxes is None:
                cure = f"Give a tracker's boxes, or name their columns with {option('columns')}."
                raise source.error(f"there are positions, but no boxes. {cure}")
            return _convert(source, format, replace(raw, unit=None) if as_boxes else raw, options), source
    except (UnicodeEncodeError, UnicodeDecodeError) as error:  # half a character in JSON, or bytes in a DataFrame
        raise source.error(f"{error.object[:40]!r} is not valid text. Correct it.") from error


def _check_types(given: object, options: ReadOptions) -> None:
    if not isinstance(given, str | os.PathLike | pd.DataFrame):
        raise UserError(f"Tracks come from a file's path or a pandas DataFrame, not from {type(given).__name__}.")
    check_fps(options.fps)
    for name, example in (("format", "mot"), ("columns", "frame,id,x,y")):
        if not isinstance(value := getattr(options, name), str | None):
            raise UserError(f"{option(name)} is text, as in {option(name, example)}, not {value!r:.60}.")
    if not isinstance(options.strict, bool | np.bool_ | int):
        raise UserError(f"{option('strict')} is true or false, not {options.strict!r:.60}.")


def _convert(source: Source, format: str, raw: RawTracks, options: ReadOptions) -> Tracks:
    rows = valid_rows(source, raw, options)
    timing, placing = _clock(source, raw, rows, options.fps), _transform(source, raw, options.transform)
    if timing is None or placing is None:
        rate = f"the time is in frames and nothing states their rate. Give {option('fps')} (frame numbers per second)."
        size = f"positions are pixels. Give {option('scale')} (metres per pixel) or {option('homography')}."
        size += " `pedcast calibrate` makes a homography."
        raise source.error(" Also, ".join([rate] * (timing is None) + [size] * (placing is None)))
    (clock, clock_note), (transform, transform_note) = timing, placing
    metres = transform.to_metres(rows.xy)
    transform, (x, y) = replace(transform.facing(metres), centred=raw.centred), metres.T
    kind = pd.Categorical.from_codes(rows.kind, KINDS)
    table = pd.DataFrame(
        {"id": rows.id, "time": rows.time / clock.per_second, "x": x, "y": y, "kind": kind}, copy=False
    )
    notes = (raw.notes[0], clock_note, transform_note, *raw.notes[1:], *rows.notes)
    return Tracks(table, source.name, format, notes, clock, transform, rows.line, source.line_word, rows.boxes)


def _clock(source: Source, raw: RawTracks, rows: Rows, fps: float | None) -> tuple[Clock, str] | None:
    """The clock and a note on it; None for frames whose rate is unknown."""
    clock = rows.clock
    if raw.clock == "frame":
        stated = raw.fps
        if raw.row_rate and len(steps := intervals(rows.id.codes, rows.time)):
            rate, origin = raw.row_rate
            stated = float(np.quantile(steps, 0.5, method="lower")) * rate, f"{rate:g} rows a second, {origin}"
        if fps is not None:
            instead = f", in place of {stated[0]:g}" if stated and stated[0] != fps else ""
            stated = float(fps), option("fps") + instead
        if stated is None:
            return None
        rescale = clock.per_second / stated[0]
        period = clock.period and clock.period * rescale
        return Clock(
            "frame", stated[0], period=period, latest=clock.latest * rescale
        ), f"{stated[0]:g} fps ({stated[1]})"
    unused = "" if fps is None else f", so {option('fps')} is not used"
    if clock.stamped:
        order = f", {clock.notation}" * (clock.notation != "ISO")
        return clock, f"timestamps ({clock.zone or 'no zone'}{order}){unused}"
    if fps is not None and raw.clock == "time" and not (rows.time % 1).any() and abs(rows.time).max() < 1e9:
        raise source.error(
            f"{option('fps')} is given, but the time column would be read as seconds. If it holds frame numbers, "
            f"give {option('columns', 'frame=NAME')}; if seconds, leave {option('fps')} out."
        )
    role = next(role for role, ticks in TICKS.items() if ticks == clock.per_second)
    origin = "" if role == raw.clock else " since 1970 (from its size)"
    return clock, f"time in {role.partition('_')[2] or 'seconds'}{origin}{unused}"


def _transform(source: Source, raw: RawTracks, given: GroundTransform | None) -> tuple[GroundTransform, str] | None:
    """The way to metres and a note on it; None for pixels whose size is unknown."""
    unit, origin = raw.unit or ("m", "the default")
    if given is None and raw.scale:
        return GroundTransform("px", raw.scale, stated=True), f"pixels of {raw.scale:g} m ({origin})"
    if given is None:
        if unit == "px":
            return None
        return GroundTransform(unit, stated=bool(raw.unit)), f"positions in {unit} ({origin})"
    if raw.unit and (unit == "px") != (given.unit == "px"):
        cure = f"Give {pixel_options()}, not {option('unit')}." if unit == "px" else f"Give no {pixel_options()}."
        raise source.error(f"positions are in {unit} ({origin}). {cure}")
    if given.unit != "px":
        instead = f", in place of {unit}" if raw.unit and unit != given.unit else ""
        return given, f"positions in {given.unit} ({option('unit')}{instead})"
    if given.homography is not None:
        return given, f"pixels ({option('homography')})"
    return given, f"pixels of {given.scale:g} m ({option('scale')})"


def as_tracks(given: Tracks | str | Path | pd.DataFrame) -> Tracks:
    """Tracks as they are, or a file or DataFrame that needs no reading options."""
    return given if isinstance(given, Tracks) else read_tracks(given)


def as_recordings(given: Tracks | str | Path | pd.DataFrame | Sequence[Tracks]) -> list[Tracks]:
    """One recording or a list of them, as a list of tracks."""
    recordings = given if isinstance(given, list | tuple) else [given]
    if not recordings:
        raise UserError("The list of recordings is empty. Give at least one.")
    return [as_tracks(one) for one in recordings]

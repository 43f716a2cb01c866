"""A user's file or DataFrame as the one track table: source -> raw of cells -> format's adapter -> rows -> Tracks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.clock import TICKS, Clock, check_fps, role_by_size
from pedcast.data.ground_transform import UNITS, GroundTransform, ground_transform
from pedcast.data.io.known_formats import adapt
from pedcast.data.io.limit_checks import check_extent
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source, open_source
from pedcast.data.io.valid_rows import Rows, clean
from pedcast.data.motion import intervals
from pedcast.data.sanity_checks import check_one_recording, check_speeds
from pedcast.data.table import SCHEMA, Tracks
from pedcast.data.walls_reader import WallsLike, attach_walls


def read_tracks(
    source: str | Path | pd.DataFrame,
    *,
    fps: float | None = None,
    unit: str | None = None,
    scale: float | None = None,
    homography: str | Path | ArrayLike | None = None,
    format: str | None = None,
    columns: str | None = None,
    strict: bool = False,
    walls: WallsLike = None,
) -> Tracks:
    """Read one recording into seconds and metres, or raise a UserError with the cause, the lines and the cure.

    `fps` is frame numbers per second. One of `unit` (m, cm, mm, ft), `scale` (metres per pixel) and `homography`
    (3x3, pixels to metres) gives metres. `columns` is "frame,id,_,x,y" or "id=track,time_ms=ts". Empty and repeated
    rows are dropped and counted in the notes; `strict` refuses them. docs/formats.md has the rest.
    """
    check_fps(fps)
    options = ReadOptions(fps, ground_transform(unit, scale, homography), columns, strict)
    origin = Source("DataFrame") if isinstance(source, pd.DataFrame) else open_source(source)
    try:
        # Sums with infinity or a huge number need no warning: their rows are refused by line.
        with np.errstate(all="ignore"):
            tracks, lines = _tracks(origin, source if isinstance(source, pd.DataFrame) else None, format, options)
    except (UnicodeEncodeError, UnicodeDecodeError) as error:  # half a character in JSON, or bytes in a DataFrame
        raise origin.error(f"{error.object[:40]!r} is not valid text. Correct it.") from error
    strays = check_extent(origin, lines, tracks.table)
    SCHEMA.validate(tracks.table, inplace=True)
    check_one_recording(origin, lines, tracks.table)
    return attach_walls(replace(tracks, notes=(*tracks.notes, *strays, *check_speeds(origin, tracks))), walls)


def _tracks(
    source: Source, frame: pd.DataFrame | None, format: str | None, options: ReadOptions
) -> tuple[Tracks, np.ndarray]:
    """The tracks and the line of each row. The cells, which are most of the memory in use, end here."""
    format, raw = adapt(source, frame, format, options)
    rows = clean(source, raw, options.transform or GroundTransform(), options.strict)
    timing, placing = _clock(source, raw, rows, options.fps), _plane(source, raw, options.transform)
    if timing is None or placing is None:
        rate = "the time is in frames and nothing states their rate. Give --fps (frame numbers per second)."
        size = "positions are pixels. Give --scale (metres per pixel) or --homography (pixels to metres)."
        raise source.error(" Also, ".join([rate] * (timing is None) + [size] * (placing is None)))
    (clock, clock_note), (transform, plane_note) = timing, placing
    metres = transform.to_metres(rows.xy)
    transform, (x, y) = transform.facing(metres), metres.T
    table = pd.DataFrame({"id": rows.id, "time": rows.time / clock.per_second, "x": x, "y": y}, copy=False)
    notes = (raw.notes[0], clock_note, plane_note, *raw.notes[1:], *rows.notes)
    return Tracks(table, source.name, format, notes, clock, transform), rows.line


def _clock(source: Source, raw: RawTracks, rows: Rows, fps: float | None) -> tuple[Clock, str] | None:
    if raw.clock == "frame":
        stated = raw.fps
        if raw.samples and len(steps := intervals(rows.id.codes, rows.time)):
            samples, said = raw.samples
            stated = float(np.quantile(steps, 0.5, method="lower")) * samples, f"{samples:g} rows a second, {said}"
        if fps is not None:
            stated = float(fps), "--fps" + (f", in place of {stated[0]:g}" if stated and stated[0] != fps else "")
        return stated and (Clock("frame", stated[0]), f"{stated[0]:g} fps ({stated[1]})")
    unused = "" if fps is None else ", so --fps is not used"
    if rows.stamped:
        return Clock(stamped=True, zone=rows.zone), f"timestamps ({rows.zone or 'no zone'}){unused}"
    if fps is not None and raw.clock == "time" and not (rows.time % 1).any() and abs(rows.time).max() < 1e9:
        raise source.error(
            "--fps is given, but the time column would be read as seconds. If it holds frame numbers, "
            "give --columns frame=NAME; if seconds, leave --fps out."
        )
    role = role_by_size(float(np.median(abs(rows.time[:1000])))) if raw.clock == "time" else raw.clock
    said = "" if role == raw.clock else " since 1970 (from its size)"
    return Clock("time", TICKS[role]), f"time in {role.partition('_')[2] or 'seconds'}{said}{unused}"


def _plane(source: Source, raw: RawTracks, given: GroundTransform | None) -> tuple[GroundTransform, str] | None:
    unit, said = raw.unit or ("m", "the default")
    if given is None:
        return None if unit == "px" else (GroundTransform(unit, UNITS[unit]), f"positions in {unit} ({said})")
    if raw.unit and (unit == "px") != (given.unit == "px"):
        cure = "Give --scale or --homography, not --unit." if unit == "px" else "Leave out --scale and --homography."
        raise source.error(f"positions are in {unit} ({said}). {cure}")
    if given.unit != "px":
        instead = f", in place of {unit}" if raw.unit and unit != given.unit else ""
        return given, f"positions in {given.unit} (--unit{instead})"
    return given, "pixels (--homography)" if given.homography is not None else f"pixels of {given.scale:g} m (--scale)"


def as_tracks(given: Tracks | str | Path | pd.DataFrame) -> Tracks:
    """Tracks as they are, or a file or DataFrame that needs no reading options."""
    return given if isinstance(given, Tracks) else read_tracks(given)


def as_recordings(given: Tracks | str | Path | pd.DataFrame | Sequence[Tracks]) -> list[Tracks]:
    return [as_tracks(one) for one in (given if isinstance(given, list | tuple) else [given])]

"""Any table of positions, whatever holds it."""

import re

import pandas as pd

from pedcast.data.clock import is_rate
from pedcast.data.ground_transform import DEGREES, UNITS
from pedcast.data.io.column_names import meaning
from pedcast.data.io.column_roles import TIMES, choose
from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions


def read(raw: RawTable, options: ReadOptions) -> RawTracks:
    fps = stated_fps(raw)
    chosen, ignored = choose(raw, options.columns, prefer_frames=options.fps is not None)
    clock = next(role for role in chosen if role in TIMES)
    roles = ("id", clock, "x", "y")
    used = ", ".join(f"{role}={(raw.names and raw.names[chosen[role]]) or chosen[role] + 1}" for role in roles)
    notes = [f"columns {used}"]
    for index, name in enumerate(raw.names):
        role = meaning(name)[0]
        if role in ("recording", "kind") and index not in ignored and index not in chosen.values():
            values = [value for value in pd.unique(raw.cells[index].dropna().astype("string")) if value.strip()]
            held = f"{name!r} holds {len(values):,} values ({', '.join(values[:3]):.99}{', ...' * (len(values) > 3)})"
            if len(values) > 1 and role == "recording":
                raise raw.source.error(
                    f"{held}, so these are several recordings. Give each its own file; or, if they share one "
                    f"clock, one ground plane and one set of ids, ignore the column with --columns _={name}."
                )
            notes += [f"{held}, all read as pedestrians"] * (len(values) > 1)
    person, time, x, y = (raw.cells[chosen[role]] for role in roles)
    return RawTracks(person, time, x, y, tuple(notes), clock, fps=fps, unit=_stated_unit(raw, chosen))


def stated_fps(raw: RawTable) -> tuple[float, str] | None:
    """A rate above the table, such as "# framerate: 25.00"."""
    found = re.search(
        r"\b(?:frame[ _]?rate|fps)\s*[:=,;\t]\s*(\d+(?:[.,]\d+)?)(?![\d./-])", raw.preamble, re.IGNORECASE
    )
    fps = float(found[1].replace(",", ".")) if found else 0.0
    return (fps, "stated in the file") if is_rate(fps) else None


def _stated_unit(raw: RawTable, chosen: dict[str, int]) -> tuple[str, str] | None:
    units = {meaning(raw.names[chosen[axis]])[1] for axis in "xy" if raw.names} - {None}
    if "deg" in units:
        raise raw.source.error(f"positions are {DEGREES}")
    if len(units) > 1:
        raise raw.source.error("the header gives x and y different units. Convert one of them.")
    unit = units.pop() if units else None
    return (unit, "from the header") if unit and unit in (*UNITS, "px") else None

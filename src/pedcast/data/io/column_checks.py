"""Checks on a table's unused columns, which can show several recordings in one table, or a height in place of y."""

import re

import numpy as np
import pandas as pd

from pedcast.data.io.column_names import RECORDING_ROLES
from pedcast.data.io.column_roles import Columns
from pedcast.data.io.numbers import numbers
from pedcast.data.io.raw_table import RawTable
from pedcast.errors import option

RECORDING_FILE = re.compile(r"\.(mp4|avi|mov|mkv|webm|m4v|mpe?g|wmv|bag|mcap|csv|txt|json)\s*$", re.IGNORECASE)


def check_one_recording(raw: RawTable, columns: Columns) -> None:
    """Refuse a table in which a column such as `camera` or `filename` has several values."""
    for role, indices in columns.others.items():
        for index in indices:
            cells = raw.cells[index]
            if role not in RECORDING_ROLES and not RECORDING_FILE.search(str(cells.iloc[0])):
                continue
            values = [value for value in pd.unique(cells.dropna().astype("string")) if value.strip()]
            if len(values) > 1 and (role == "recording" or _separates_recordings(raw, columns, index, role)):
                name = raw.names[index]
                raise raw.source.error(
                    f"{name!r:.60} holds {len(values):,} values ({', '.join(values[:3]):.99}"
                    f"{', ...' * (len(values) > 3)}), so these are several recordings. Give each its own file; or, if "
                    "they share one clock, one ground plane and one set of ids, ignore the column with "
                    f"{option('columns', f'_={name:.60}')}."
                )


def _separates_recordings(raw: RawTable, columns: Columns, index: int, role: str | None) -> bool:
    """True if a column such as `file` tells recordings apart. A name for each frame's image changes within tracks."""
    person, time = (raw.cells[columns.chosen[role]].astype("string") for role in ("id", columns.clock))
    rows = pd.DataFrame({"id": person.array, "time": time.array, "value": raw.cells[index].astype("string").array})
    per_id = rows.groupby("id")["value"].nunique()
    # The parts of one long video follow each other, as do the days of one clock, so no moment is in two of them.
    overlap = bool((rows.groupby("time")["value"].nunique() > 1).mean() > 0.05)
    if RECORDING_FILE.search(str(rows["value"].iloc[0])):
        return (per_id == 1).all() or overlap
    return bool((per_id == 1).mean() > 0.9) and (overlap or role != "occasion")


def check_y_is_not_height(raw: RawTable, columns: Columns) -> None:
    """Game engines and depth cameras have y up or down, and the ground in x and z. People then move along z, not y."""
    if "y" in columns.given or "z" not in columns.others:
        return
    z = columns.others["z"][0]
    head = raw.cells.iloc[:50_000]
    axes = {"x": columns.chosen["x"], "y": columns.chosen["y"], "z": z}
    positions = pd.DataFrame({axis: numbers(head[index]) for axis, index in axes.items()})
    # Measured from each person's own median, since heights differ between people.
    person = head[columns.chosen["id"]].astype("string").to_numpy()
    offset = (positions - positions.groupby(person).transform("median")).abs()
    along_x, along_y, along_z = np.nan_to_num(offset.quantile(0.8).to_numpy())
    if along_z > 3 * along_y and along_z > 0.1 * along_x:
        y_name, z_name = raw.names[axes["y"]], raw.names[z]
        raise raw.source.error(
            f"people move along {z_name!r} and hardly along {y_name!r}, which looks like a height. Give "
            f"{option('columns', f'y={z_name}')}; or {option('columns', f'y={y_name}')} if it is on the ground."
        )

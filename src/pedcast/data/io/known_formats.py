"""The table of formats. A new one needs a function from a RawTable to a RawTracks, and a line here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from pedcast.data.io.delimited import from_text
from pedcast.data.io.formats import benchmarks, mot, table, vsp
from pedcast.data.io.raw_table import RawTable, from_frame, from_json_lines, from_parquet
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source
from pedcast.errors import UserError


@dataclass(frozen=True)
class Format:
    read: Callable[[RawTable, ReadOptions], RawTracks] = table.read
    load: Callable[[Source], RawTable] = from_text
    fits: Callable[[RawTable], bool] | None = None  # recognises it among the files that load alike
    width: int = 0  # the fewest columns that it has


FORMATS = {
    "table": Format(),
    "parquet": Format(load=from_parquet),
    "jsonl": Format(load=from_json_lines),
    "obsmat": Format(benchmarks.obsmat, fits=benchmarks.is_obsmat, width=5),
    "sdd": Format(benchmarks.sdd, fits=benchmarks.is_sdd, width=10),
    "trajnet": Format(benchmarks.trajnet, fits=benchmarks.is_trajnet, width=4),
    "trajnetpp": Format(benchmarks.trajnetpp, from_json_lines, benchmarks.is_trajnetpp),
    "petrack": Format(benchmarks.petrack, fits=benchmarks.is_petrack, width=4),
    "mot": Format(mot.mot, fits=mot.is_mot, width=6),
    "vsp": Format(vsp.vsp, vsp.from_splines, width=4),
}


def adapt(source: Source, frame: pd.DataFrame | None, name: str | None, options: ReadOptions) -> tuple[str, RawTracks]:
    """Read a file, or the DataFrame that stands for it, in the format named or else the one recognised."""
    if name is not None and name not in FORMATS:
        raise UserError(f"--format {name} is unknown. Use one of {', '.join(FORMATS)}.")
    chosen = name or ("table" if frame is not None else _by_opening(source))
    load = FORMATS[chosen].load
    sheet = load(source) if frame is None else from_frame(source, frame)
    if sheet.cells.empty:
        raise source.error("there are no rows. Check the export that wrote it.")
    if options.strict and sheet.strays:
        raise source.error("not a row of the table. Correct it, or start it with # to make it a comment.", sheet.strays)
    if name is None and options.columns is None:
        fitting = (key for key, other in FORMATS.items() if other.load is load and other.fits and other.fits(sheet))
        chosen = next(fitting, chosen)
    found = FORMATS[chosen]
    if options.columns is not None and found.read is not table.read:
        raise source.error(f"the {chosen} format fixes its columns. Leave out --columns, or give --format table.")
    if sheet.width < found.width:
        raise source.error(f"{sheet.width} columns, but {chosen} has at least {found.width}. Check --format.")
    raw = found.read(sheet, options)
    return "dataframe" if frame is not None and chosen == "table" else chosen, replace(
        raw, notes=raw.notes + sheet.notes
    )


def _by_opening(source: Source) -> str:
    if not source.text:
        return "parquet"
    first = "".join(line for _, line in source.head(1)).lstrip()
    if "number of splines" in first or source.name.lower().endswith(".vsp"):
        return "vsp"
    return "jsonl" if re.match(r'\{\s*("|$)|\[\s*(\{|$)', first) else "table"

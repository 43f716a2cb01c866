"""The table of formats. A new one needs a module in formats/, and a line here."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from pedcast.data.io.delimited import from_text
from pedcast.data.io.formats import (
    edinburgh,
    jsonl,
    jupedsim,
    mot,
    obsmat,
    parquet,
    petrack,
    sdd,
    table,
    trajnet,
    trajnetpp,
    vsp,
    xlsx,
)
from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source
from pedcast.errors import UserError, option


@dataclass(frozen=True)
class Format:
    read: Callable[[RawTable, ReadOptions], RawTracks] = table.read
    load: Callable[[Source], RawTable] = from_text
    fits: Callable[[RawTable], bool] | None = None  # recognises it among the files that load alike
    width: int = 0  # the fewest columns that it has
    container: str = "text"


FORMATS = {
    "table": Format(),
    "xlsx": Format(),
    "parquet": Format(load=parquet.load, container="parquet"),
    "jsonl": Format(load=jsonl.load),
    "json": Format(load=jsonl.load_array, container="json"),
    "obsmat": Format(obsmat.read, fits=obsmat.fits, width=5),
    "sdd": Format(sdd.read, fits=sdd.fits, width=10),
    "trajnet": Format(trajnet.read, fits=trajnet.fits, width=4),
    "trajnetpp": Format(trajnetpp.read, jsonl.load, trajnetpp.fits),
    "petrack": Format(petrack.read, fits=petrack.fits, width=4),
    "mot": Format(mot.read, fits=mot.fits, width=6),
    "vsp": Format(vsp.read, vsp.load, width=4),
    "edinburgh": Format(edinburgh.read, edinburgh.load, width=4),
    "jupedsim": Format(load=jupedsim.load, container="sqlite"),
}


def read_raw_tracks(source: Source, frame: pd.DataFrame | None, options: ReadOptions) -> tuple[str, RawTracks]:
    """Read a file, or the DataFrame that stands for it, in the format named or else the one recognised."""
    if options.format is not None and options.format not in FORMATS:
        raise UserError(f"{option('format', options.format):.60} is unknown. Use one of {', '.join(FORMATS)}.")
    name = options.format or _recognise(source)
    raw = _load(source, name) if frame is None else from_frame(source, frame)
    if raw.cells.empty:
        raise source.error("there are no rows. Check the export that wrote it.")
    if options.strict and raw.skipped:
        raise source.error("not a row of the table. Correct it, or start it with # to make it a comment.", raw.skipped)
    if options.format is None and options.columns is None:
        load = FORMATS[name].load
        name = next(
            (key for key, other in FORMATS.items() if other.load is load and other.fits and other.fits(raw)), name
        )
    found = FORMATS[name]
    if options.columns is not None and found.read is not table.read:
        cure = f"Leave out {option('columns')}, or give {option('format', 'table')}."
        raise source.error(f"the {name} format fixes its columns. {cure}")
    if raw.width < found.width:
        raise source.error(f"{raw.width} columns, but {name} has at least {found.width}. Check {option('format')}.")
    tracks = found.read(raw, options)
    name = "dataframe" if frame is not None and name == "table" else name
    return name, replace(tracks, notes=tracks.notes + raw.notes, maybe_cut=raw.maybe_cut)


def _load(source: Source, name: str) -> RawTable:
    wanted = FORMATS[name].container
    if source.container == "xlsx" and wanted == "text":
        return FORMATS[name].load(xlsx.as_text(source))
    if source.container != wanted:
        raise source.error(f"a {source.container} file, which the {name} format is not. Leave out {option('format')}.")
    return FORMATS[name].load(source)


def _recognise(source: Source) -> str:
    """The format that a source's first bytes or first line show."""
    if source.container != "text":
        return {"dataframe": "table", "sqlite": "jupedsim"}.get(source.container, source.container)
    first = "".join(line for _, line in source.head(1)).lstrip()
    if "number of splines" in first or source.name.lower().endswith(".vsp"):
        return "vsp"
    if edinburgh.OPENING.match(first):
        return "edinburgh"
    return "jsonl" if re.match(r'\{\s*("|$)|\[\s*(\{|$)', first) else "table"

"""Any source as a grid of cells that remembers its line numbers: a DataFrame, Parquet or JSON lines."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

from pedcast.tracks.source import Source


@dataclass(frozen=True, eq=False)
class Sheet:
    source: Source
    cells: pd.DataFrame  # columns 0, 1, ...; indexed by line number
    names: tuple[str, ...] = ()  # the header, where there is one
    preamble: str = ""  # the comments and titles above the table
    notes: tuple[str, ...] = ()
    strays: tuple[int, ...] = ()  # lines skipped above a table with no header: a title, or a ruined first row

    @property
    def width(self) -> int:
        return self.cells.shape[1]


def from_frame(source: Source, frame: pd.DataFrame, lines: list[int] | None = None) -> Sheet:
    source.check_rows(len(frame))
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = () if pd.api.types.is_integer_dtype(frame.columns) else tuple(map(str, frame.columns))
    cells = frame.set_axis(range(frame.shape[1]), axis=1).set_axis(lines or pd.RangeIndex(1, len(frame) + 1))
    return Sheet(source, cells, names)


def from_parquet(source: Source) -> Sheet:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(source.path) as file:
            source.check_rows(file.metadata.num_rows)
            # Without integer_object_nulls one empty cell would round 64-bit ids to floats.
            return from_frame(source, file.read().to_pandas(integer_object_nulls=True))
    except (pa.ArrowException, OSError) as error:
        raise source.error(f"a damaged or unfinished Parquet file ({error}). Export it again.") from error


def from_json_lines(source: Source) -> Sheet:
    """One object on each line. An object nested in it gives columns such as "track.x"."""
    lines, records = [], []
    for number, line in source.lines():
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise source.error("not a whole JSON object. Write one object on each line, or use CSV.", number)
        lines.append(number)
        records.append(_flat(record))
    return from_frame(source, pd.DataFrame(records, dtype=object), lines)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict = {}
    for key, value in record.items():
        flat |= {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
    return flat

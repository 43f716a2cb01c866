"""Any source as a grid of cells that remembers its line numbers: a DataFrame, Parquet or JSON lines."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from pedcast.data.io.source import Source
from pedcast.errors import UserError


@dataclass(frozen=True, eq=False)
class RawTable:
    source: Source
    cells: pd.DataFrame  # columns 0, 1, ...; indexed by line number
    names: tuple[str, ...] = ()  # the header, where there is one
    preamble: str = ""  # the comments and titles above the table
    notes: tuple[str, ...] = ()
    strays: tuple[int, ...] = ()  # lines skipped above a table with no header: a title, or a ruined first row

    @property
    def width(self) -> int:
        return self.cells.shape[1]


def from_frame(source: Source, frame: pd.DataFrame, lines: ArrayLike | None = None) -> RawTable:
    source.check_size(*frame.shape)
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = () if pd.api.types.is_integer_dtype(frame.columns) else tuple(map(str, frame.columns))
    cells = frame.set_axis(range(frame.shape[1]), axis=1)
    return RawTable(source, cells.set_axis(pd.RangeIndex(1, len(frame) + 1) if lines is None else lines), names)


def from_parquet(source: Source) -> RawTable:
    import pyarrow.parquet as pq

    try:
        stored = pq.read_metadata(source.path)
        unpacked = sum(stored.row_group(index).total_byte_size for index in range(stored.num_row_groups))
        source.check_size(stored.num_rows, stored.num_columns, unpacked)
        # As a dictionary, text is held once however many rows repeat it.
        with pq.ParquetFile(source.path, read_dictionary=[column.path for column in stored.schema]) as file:
            # Without integer_object_nulls one empty cell would round 64-bit ids to floats.
            return from_frame(source, file.read().to_pandas(integer_object_nulls=True))
    except UserError:
        raise
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError) as error:  # the last from pandas' metadata
        raise source.error(f"a damaged or unfinished Parquet file ({error!s:.200}). Export it again.") from error


def from_json_lines(source: Source) -> RawTable:
    """One object on each line. An object nested in it gives columns such as "track.x"."""
    lines, records, keys = [], [], set[str]()
    for number, line in source.lines():
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise source.error("not a whole JSON object. Write one object on each line, or use CSV.", number)
        lines.append(number)
        records.append(_flat(record))
        keys.update(records[-1])
        source.check_size(len(records), len(keys))
    return from_frame(source, pd.DataFrame(records, dtype=object), lines)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    flat: dict = {}
    for key, value in record.items():
        flat |= {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
    return flat

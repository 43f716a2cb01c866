"""JSON objects, one on each line or all in one array, read as a plain table."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from pedcast.data.io.raw_table import RawTable, cut_note, from_frame
from pedcast.data.io.source import Source


def load(source: Source) -> RawTable:
    """One object on each line."""
    unended, cut = source.unended_line(), list[int]()

    def parsed() -> Iterable[tuple[int, Any]]:
        for index, (number, line) in enumerate(source.lines()):
            try:
                yield number, json.loads(line)
            except (ValueError, RecursionError):
                if not index or number != unended:
                    yield number, None
                cut.append(number)

    return replace(_table(source, parsed()), notes=tuple(map(cut_note, cut)), skipped=tuple(cut))


def load_array(source: Source) -> RawTable:
    """An array of objects, as supervision's JSONSink and pandas' `orient="records"` write."""
    source.check_size(rows=source.text.count("{"))
    try:
        records = json.loads(source.text)
    except (ValueError, RecursionError) as error:
        raise source.error(f"not whole JSON ({error!s:.200}). Write it again, or use CSV.") from error
    return _table(source, enumerate(records, 1))


def flatten(record: dict[str, Any]) -> dict[str, Any]:
    """The record with each nested object replaced by keys such as "track.x"."""
    flat: dict = {}
    for key, value in record.items():
        flat |= {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _table(source: Source, records: Iterable[tuple[int, Any]]) -> RawTable:
    """A row for each numbered record; or, where it is a whole frame as the stream takes, for each of its detections."""
    lines, rows, keys = list[int](), list[dict[str, Any]](), set[str]()
    for number, record in records:
        whole = isinstance(record, dict) and isinstance(record.get("detections"), list)
        for item in record.pop("detections") if whole else [record]:
            if not isinstance(item, dict):
                raise source.error("not a whole JSON object. Write one object on each line, or use CSV.", number)
            lines.append(number)
            rows.append(flatten(record | item if whole else item))
            keys.update(rows[-1])
            source.check_size(len(rows), len(keys))
    return from_frame(source, pd.DataFrame(rows, dtype=object), lines)

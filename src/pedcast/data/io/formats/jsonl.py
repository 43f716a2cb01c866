"""JSON lines, read as a plain table."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd

from pedcast.data.io.raw_table import RawTable, cut_note, from_frame
from pedcast.data.io.source import Source


def load(source: Source) -> RawTable:
    """One object on each line. An object nested in it gives columns such as "track.x"."""
    lines, records, keys = list[int](), list[dict[str, Any]](), set[str]()
    for number, line in source.lines():
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if record is None and records and number == source.unended_line():
            return replace(_table(source, records, lines), notes=(cut_note(number),), skipped=(number,))
        if not isinstance(record, dict):
            raise source.error("not a whole JSON object. Write one object on each line, or use CSV.", number)
        lines.append(number)
        records.append(_flat(record))
        keys.update(records[-1])
        source.check_size(len(records), len(keys))
    return _table(source, records, lines)


def _table(source: Source, records: list[dict[str, Any]], lines: list[int]) -> RawTable:
    return from_frame(source, pd.DataFrame(records, dtype=object), lines)


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The record with each nested object replaced by keys such as "track.x"."""
    flat: dict = {}
    for key, value in record.items():
        flat |= {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
    return flat

"""A table of counts or near misses as JSON records, or as a file."""

from typing import Any, BinaryIO

import pandas as pd
from pydantic_core import to_json

from pedcast.inference.writers import as_text, write_json_list, write_tables

USERS_TEXT = ("zone", "id_a", "id_b")


def json_rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows as values that JSON can hold: None for NaN, and timestamps as ISO text."""
    names, columns = list(table.columns), (map(_plain, column.tolist()) for _, column in table.items())
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def write_table(table: pd.DataFrame, file: BinaryIO, suffix: str) -> None:
    """Write it as .csv, .parquet or .json. In a CSV, no name or id can run as a spreadsheet's formula."""
    if suffix == ".json":
        parts = (json_rows(table[first : first + 10_000]) for first in range(0, len(table), 10_000))
        write_json_list((to_json(row) for part in parts for row in part), file)
        return
    if suffix == ".csv":
        for name in table.columns.intersection(USERS_TEXT):
            table = table.assign(**{name: table[name].map({text: as_text(text) for text in table[name].unique()})})
    write_tables(iter([table]), file, suffix)


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, pd.Timestamp) else None if value != value else value

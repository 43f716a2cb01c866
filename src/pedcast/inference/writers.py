"""Writing CSV, Parquet and JSON piece by piece, and never over an input."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from pedcast.errors import UserError

TABLES = (".csv", ".parquet", ".json")
PICTURES = (".png", ".pdf", ".svg", ".gif")
FORMULA = re.compile(r"(?!-?\d+(\.\d+)?$)\s*[=+\-@]")


def check_output(path: str | Path, suffixes: tuple[str, ...], *inputs: str | Path | None) -> Path:
    """The path to write to, unless it has another suffix or is one of the inputs."""
    if not isinstance(path, str | Path) or Path(path).suffix.lower() not in suffixes:
        raise UserError(f"{path} must end in {', '.join(suffixes)}.")
    path = Path(path)
    if path.is_dir():
        raise UserError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is an input, and would be overwritten. Choose another name.")
    return path


def as_text(label: str) -> str:
    """A label that a spreadsheet will not run as a formula, as it would =1+1."""
    return "'" * bool(FORMULA.match(label)) + label


def write_json_list(records: Iterable[bytes], file: BinaryIO) -> None:
    file.write(b"[")
    for index, record in enumerate(records):
        file.write(b",\n" * bool(index) + record)
    file.write(b"]\n")


def write_tables(frames: Iterator[pd.DataFrame], file: BinaryIO, suffix: str) -> None:
    """One .csv or .parquet table from one or more with the same columns."""
    tables = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames)
    first = next(tables)
    # Positions seldom repeat, so a dictionary of them costs time and saves nothing.
    repeating = [name for name in first.column_names if not name.startswith(("x", "y", "r"))]
    opener = CSVWriter if suffix == ".csv" else partial(ParquetWriter, use_dictionary=repeating)
    with opener(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)

"""Writing forecasts to CSV, Parquet and JSON, never over an input."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from pedcast.errors import UserError
from pedcast.utils.files import atomic

if TYPE_CHECKING:
    from pedcast.inference.track_forecasts import TrackForecasts

KINDS = (".csv", ".parquet", ".json")
PICTURES = (".png", ".pdf", ".svg", ".gif")
FORMULA = re.compile(r"(?!-?\d+(\.\d+)?$)\s*[=+\-@]")
log = logging.getLogger(__name__)


def check_output(path: Path, kinds: tuple[str, ...], *inputs: str | Path | None) -> None:
    if path.suffix.lower() not in kinds:
        raise UserError(f"{path} must end in {', '.join(kinds)}.")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is an input, and would be overwritten. Choose another name.")


def write_file(parts: Iterable["TrackForecasts"], path: Path, paths: int | None) -> None:
    parts = iter(parts)
    first = next(parts)
    check_output(path, KINDS, first.source)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_stream(chain([first], parts), file, path.suffix.lower(), paths)


def write_stream(parts: Iterable["TrackForecasts"], file: BinaryIO, kind: str, paths: int | None) -> None:
    """Part by part, so that forecasting every step of a long file takes little memory."""
    if kind == ".json":
        file.write(b"[")
        for index, record in enumerate(record for part in parts for record in part.json_records(paths)):
            file.write(b",\n" * bool(index) + record)
        file.write(b"]\n")
        return
    tables = _tables(parts, paths, for_spreadsheet=kind == ".csv")
    first = next(tables)
    # Positions seldom repeat, so a dictionary of them costs time and saves nothing.
    repeating = [name for name in first.column_names if not name.startswith(("x", "y", "r"))]
    opener = CSVWriter if kind == ".csv" else partial(ParquetWriter, use_dictionary=repeating)
    with opener(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _tables(parts: Iterable["TrackForecasts"], paths: int | None, for_spreadsheet: bool) -> Iterator[pa.Table]:
    warned = False
    for part in parts:
        if not warned and (warned := np.isnan(part.transform.from_metres(part.forecast.best)).any()):
            log.warning("Some forecasts pass behind the camera, where there is no pixel. Their cells are empty.")
        if for_spreadsheet:  # which would run an id such as =1+1 as a formula
            part = replace(part, ids=np.array(["'" * bool(FORMULA.match(label)) + label for label in part.ids], object))
        yield pa.Table.from_pandas(part.table(paths), preserve_index=False)

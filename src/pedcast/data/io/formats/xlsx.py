"""Excel workbooks. The sheet of tracks becomes delimited text, so titles, units and totals are read as in a CSV."""

import csv
import io
import warnings
from dataclasses import replace
from typing import Any

from pedcast.data.io.column_names import meaning
from pedcast.data.io.source import Source
from pedcast.data.io.text_layout import HEAD, is_data
from pedcast.errors import UserError


def as_text(source: Source) -> Source:
    """The source with its sheet of tracks as text, in which a line's number is the row's."""
    from openpyxl import load_workbook

    with source.open() as file, warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        try:
            sheet = _sheet_of_tracks(source, load_workbook(file, read_only=True, data_only=True).worksheets)
            rows, width = [], 0
            for row in sheet.values:
                rows.append(_cells(row))
                source.check_size(len(rows), width := max(width, len(rows[-1])))
        except UserError:
            raise
        except Exception as error:  # openpyxl lets through whatever its zip and XML parsers raise
            raise source.error(f"not a whole .xlsx workbook ({error!s:.200}). Save it again, or as CSV.") from error
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(row + [""] * (width - len(row)) for row in rows)
    return replace(source, text=text.getvalue())


def _sheet_of_tracks(source: Source, sheets: list[Any]) -> Any:
    """The one sheet that names x and y; failing that, the one with rows of numbers."""
    named, filled = [], []
    for sheet in sheets:
        sheet.reset_dimensions()  # some writers state a wrong size, which would cut the table short
        head = [_cells(row) for row in sheet.iter_rows(max_row=HEAD, values_only=True)]
        if any(map(is_data, head)):
            filled.append(sheet)
            named += [sheet] * any({"x", "y"} <= {meaning(cell)[0] for cell in row} for row in head[:20])
    if len(found := named or filled or sheets[:1]) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in found[:5])
        raise source.error(f"several sheets may hold tracks ({titles}). Save each recording as its own file.")
    return found[0]


def _cells(row: tuple[object, ...]) -> list[str]:
    cells = ["" if value is None else " ".join(str(value).split()) for value in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells

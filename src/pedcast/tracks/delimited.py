"""Delimited text as a grid of cells. The first lines show the layout; Arrow parses the rest."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from pedcast.tracks.names import UNIT_WORDS, meaning, words
from pedcast.tracks.sheet import Sheet
from pedcast.tracks.source import Source
from pedcast.tracks.table import count

SEPARATORS = "\t;,| "  # a space stands for any run of spaces and tabs
HEAD = 300  # lines that show the layout
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+|\.)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
GROUPED = r"^\s*-?[1-9]\d{0,2}(\%s\d{3})+"  # may be thousands, with the mark to fill in


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    start: int  # the first line of the table's body
    names: tuple[str, ...]
    comments: bool  # whether "#" opens a comment, rather than an id such as #12
    comma_columns: tuple[int, ...]  # numbers with decimal commas


def from_text(source: Source) -> Sheet:
    head = source.head(HEAD)
    layout = _layout(source, head)
    tables, numbers, comments = [], [], 0
    for number, lines in source.pieces():
        body = number >= layout.start
        if layout.comments:
            comment = body & np.asarray(pc.starts_with(pc.ascii_ltrim_whitespace(lines), "#"))
            comments += int(comment.sum())
            _check_one_table(source, layout, number[comment], lines.filter(comment))
            body &= ~comment
        if body.any():
            tables.append(_parse(source, layout, number[body], lines.filter(body)))
            numbers.append(number[body])
    cells = pa.concat_tables(tables).to_pandas(types_mapper=pd.ArrowDtype)
    cells = cells.set_axis(range(layout.width), axis=1).set_axis(np.concatenate(numbers))
    # A separator at the end of every line is not one more column.
    width = layout.width
    while not layout.names and width > 4 and cells[width - 1].eq("").all():
        width -= 1
    above = [line for number, line in head if number < layout.start]
    titles = sum(not _is_comment(line) for line in above) - bool(layout.names)
    strays = [number for number, line in head if number < layout.start and not (layout.names or _is_comment(line))]
    notes = {
        "decimal commas": layout.comma_columns,
        f"skipped {count(titles, 'line')} above the table": titles > 0,
        f"skipped {count(comments, 'comment line')} in the table": comments,
    }
    return Sheet(
        source,
        cells.iloc[:, :width],
        layout.names,
        "\n".join(above),
        tuple(note for note in notes if notes[note]),
        tuple(strays),
    )


def _layout(source: Source, head: list[tuple[int, str]]) -> Layout:
    if not head:
        raise source.error("the file is empty. Check the export that wrote it.")
    separator = max(SEPARATORS, key=lambda mark: sum(_is_data(_split(line, mark)) for _, line in head))
    rows = {number: _split(line, separator) for number, line in head}
    source.check_size(columns=max(map(len, rows.values())))
    data = {number: row for number, row in rows.items() if _is_data(row)}
    hashed = [number for number, row in data.items() if re.match(r"#\w", row[0])]
    comments = 2 * len(hashed) <= len(data)
    remarks = {number for number, line in head if comments and _is_comment(line)}
    data = {number: row for number, row in data.items() if number not in remarks}
    if not data:
        raise source.error(
            f"no rows of positions; the file starts with {head[0][1][:60]!r}. "
            "Each line needs an id, a frame or time, x and y, separated by commas, semicolons, tabs or spaces."
        )
    width = Counter(map(len, data.values())).most_common(1)[0][0]
    first = next(number for number, row in data.items() if len(row) == width)
    above = {number: line for number, line in head if number < first}
    header, names = _header(above, separator, width)
    # What follows a header is data, however it looks; with no header, whatever starts with a number is.
    below = [number for number in above if number > header and number not in remarks]
    if names and below and _is_units(rows[below[0]]):
        names = [f"{name} {unit}".strip() for name, unit in zip(names, rows[below.pop(0)] + [""] * width, strict=False)]
    if not names or header in remarks:
        below = [n for n in below if NUMBER.fullmatch(rows[n][0]) or (len(rows[n]) == width and _numbers(rows[n]))]
    columns = list(zip(*(row for row in data.values() if len(row) == width), strict=True))
    filled = max(index for index, column in enumerate(columns) if any(column)) + 1
    if names and header not in remarks and not filled <= len(names) <= width:
        raise source.error(
            f"the header has {count(len(names), 'name')} but line {first} has {width} cells. Give each column one "
            "name. If commas are both the separator and the decimal mark, save the file with semicolons.",
            header,
        )
    names = (names + [""] * width)[:width] if names else []
    return Layout(separator, width, min([first, *below]), tuple(names), comments, _comma_columns(columns, separator))


def _header(above: dict[int, str], separator: str, width: int) -> tuple[int, list[str]]:
    """The line above the data that best names its columns, and those names; (0, []) where none does."""
    best: tuple[int, int, list[str]] = (-1, 0, [])
    for number, line in above.items():
        comment = _is_comment(line)
        # A first column may itself be called "#", and a commented header need not use the table's separator.
        readings = [_split(line.lstrip("#% \t"), mark) for mark in (separator, " ")] if comment else []
        for row in [*readings, _split(line, separator)]:
            fits = len(row) == width
            while row and not row[-1]:
                row.pop()
            roles = [meaning(cell)[0] for cell in row]
            known = len(set(roles) - {None})
            if comment:
                # Prose in a comment can mention the usual names too, so it must fit or hold nothing else.
                named = known >= 3 and (fits or all(roles[:4])) and len(row) <= width
            else:
                named = known >= 3 or (fits and 2 * len(row) > width and not _numbers(row) and not _is_units(row))
            if named and known + fits >= best[0]:
                best = (known + fits, number, row + [""] * (width - len(row)) if fits else row)
    return best[1:]


def _comma_columns(columns: list[tuple[str, ...]], separator: str) -> tuple[int, ...]:
    numeric = tuple(index for index, column in enumerate(columns) if 2 * _numbers(column) >= sum(map(bool, column)))
    commas = [cell for index in numeric for cell in columns[index] if "," in cell and NUMBER.fullmatch(cell)]
    # 1,234 alone could be either reading. It is left as it is, and refused later with its line.
    decimal = any(separator == ";" or not re.fullmatch(GROUPED % ",", cell) for cell in commas)
    return numeric if decimal else ()


def _parse(source: Source, layout: Layout, numbers: np.ndarray, lines: pa.Array) -> pa.Table:
    if layout.separator == " ":
        lines = pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines)), " ")
    elif pc.any(pc.match_substring(lines, ' "')).as_py():
        # Arrow sees a quote only straight after the separator.
        lines = pc.replace_substring_regex(lines, f'([{layout.separator}]) +("[^"])', r"\1\2")
    text = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()
    names = [str(index) for index in range(layout.width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(text),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
            arrow_csv.ParseOptions(delimiter=layout.separator),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        table = None
    if table is None or len(table) != len(lines):
        texts = lines.to_pylist()
        odd = [
            i
            for i, line in enumerate(texts)
            if line.count('"') % 2 or len(_split(line, layout.separator)) != len(names)
        ]
        odd = odd or list(range(len(texts)))
        raise source.error(
            f"not a row of {layout.width} cells like the others: {texts[odd[0]][:60]!r}. Complete or remove it, "
            "and keep a quoted cell on one line.",
            numbers[odd],
        )
    for index in layout.comma_columns:
        column = table[index]
        if (grouped := np.asarray(pc.match_substring_regex(column, GROUPED % "." + r"(,\d+)?\s*$"))).any():
            cause = f"{column[int(grouped.argmax())].as_py()!r} has a point, in a file with decimal commas."
            raise source.error(f"{cause} Save it with no thousands separators.", numbers[grouped])
        table = table.set_column(index, names[index], pc.replace_substring(column, ",", "."))
    return table


def _check_one_table(source: Source, layout: Layout, numbers: np.ndarray, comments: pa.Array) -> None:
    line, names = _header(
        dict(zip(numbers.tolist(), comments.to_pylist(), strict=True)), layout.separator, layout.width
    )
    if names:
        raise source.error("a second header, so several recordings are joined here. Give each its own file.", line)


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _numbers(cells: list[str] | tuple[str, ...]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def _is_data(row: list[str]) -> bool:
    # Two numbers settle it, however long the row is.
    return len(row) >= 3 and len(list(islice(filter(NUMBER.fullmatch, row), 2))) == 2


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_units(row: list[str]) -> bool:
    return not _numbers(row) and sum(" ".join(words(cell)) in UNIT_WORDS for cell in row) >= 2

"""Delimited text as a grid of cells, parsed by Arrow once its layout is known."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from pedcast.data.io.raw_table import RawTable, cut_note
from pedcast.data.io.source import Source
from pedcast.data.io.text_layout import (
    GROUPED,
    NUMBER,
    Layout,
    find_header,
    find_layout,
    first_lines,
    is_comment,
    split,
)
from pedcast.data.table import count


def from_text(source: Source) -> RawTable:
    head = first_lines(source)
    layout = find_layout(source, head)
    tables, numbers, comments = [], [], 0
    # One search of the whole text is much quicker than one of each line.
    hashes, quotes = "#" in source.text, '"' in source.text
    cut, maybe_cut = _cut_line(source, layout)
    for number, lines in source.pieces():
        body = (number >= layout.start) & (number != cut)
        if layout.comments and hashes:
            comment = body & np.asarray(pc.starts_with(pc.ascii_ltrim_whitespace(lines), "#"))
            comments += int(comment.sum())
            _check_one_table(source, layout, number[comment], lines.filter(comment))
            body &= ~comment
        if body.any():
            tables.append(_parse(source, layout, number[body], lines if body.all() else lines.filter(body), quotes))
            numbers.append(number[body])
    cells = pa.concat_tables(tables).to_pandas(types_mapper=pd.ArrowDtype)
    cells = cells.set_axis(range(layout.width), axis=1).set_axis(np.concatenate(numbers))
    # A separator at the end of every line is not one more column.
    width = layout.width
    while not layout.names and width > 4 and cells[width - 1].eq("").all():
        width -= 1
    above = [line for number, line in head if number < layout.start]
    titles = sum(not is_comment(line) for line in above) - bool(layout.names)
    skipped = [number for number, line in head if number < layout.start and not (layout.names or is_comment(line))]
    notes = {
        "decimal commas": layout.comma_columns,
        f"skipped {count(titles, 'line')} above the table": titles > 0,
        cut_note(cut): cut,
        f"skipped {count(comments, 'comment line')} in the table": comments,
    }
    noted = tuple(note for note in notes if notes[note])
    return RawTable(
        source, cells.iloc[:, :width], layout.names, "\n".join(above), noted, (*skipped, *[cut] * bool(cut)), maybe_cut
    )


def _cut_line(source: Source, layout: Layout) -> tuple[int, bool]:
    """The number of a last line that is plainly half-written, or 0; and whether it ends in a suspiciously short number.

    Many whole files have no final line end either, so the last line is compared with those above it.
    """
    number = source.unended_line()
    if number is None or number <= layout.start:
        return 0, False
    *above, last = (split(line, layout.separator) for line in source.text[-20_000:].split("\n")[-200:])
    ends = [row[-1] for row in above[1:] if len(row) == layout.width]
    if not any(last) or not ends or last[0].startswith("#") or len(last) > layout.width:
        return 0, False
    if len(last) < layout.width:
        return number, False
    cell = last[-1]
    if NUMBER.fullmatch(cell.rstrip(".,")):
        return 0, len(ends) >= 10 and len(cell) < np.median([len(end) for end in ends])
    is_prefix = cell and cell not in ends and any(end.startswith(cell) for end in ends)
    return number if is_prefix or re.fullmatch(r"[-\d.]+[eE][-+]?", cell) else 0, False


def _parse(source: Source, layout: Layout, numbers: np.ndarray, lines: pa.Array, quotes: bool) -> pa.Table:
    if layout.separator == " ":
        lines = pc.binary_join(pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines)), " ")
    elif quotes and pc.any(pc.match_substring(lines, ' "')).as_py():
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
            i for i, line in enumerate(texts) if line.count('"') % 2 or len(split(line, layout.separator)) != len(names)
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
    line, names = find_header(
        dict(zip(numbers.tolist(), comments.to_pylist(), strict=True)), layout.separator, layout.width
    )
    if names:
        raise source.error("a second header, so several recordings are joined here. Give each its own file.", line)

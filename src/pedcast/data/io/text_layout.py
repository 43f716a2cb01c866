"""How a delimited text is laid out, from its first lines: the separator, the header and the decimal mark."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from pedcast.data.io.column_names import UNIT_WORDS, meaning, words
from pedcast.data.io.source import Source
from pedcast.data.table import count

SEPARATORS = "\t;,| "  # a space stands for any run of spaces and tabs
HEAD = 300  # lines that show the layout
COMMENTS = 1000  # lines that may come before those
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d+|\.)?|\.\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
THOUSANDS = re.compile(r"(?<=\d)[.\s](?=\d{3},\d+$)")
GROUPED = r"^\s*-?[1-9]\d{0,2}(\%s\d{3})+"  # may be thousands, with the mark to fill in


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    start: int  # the first line of the table's body
    names: tuple[str, ...]
    comments: bool  # whether "#" opens a comment, rather than an id such as #12
    comma_columns: tuple[int, ...]  # numbers with decimal commas


def first_lines(source: Source) -> list[tuple[int, str]]:
    """The numbered lines that show the layout, with the comments above them."""
    head = source.head(COMMENTS + HEAD)
    return head[: HEAD + next((index for index, (_, line) in enumerate(head) if not is_comment(line)), 0)]


def find_layout(source: Source, head: list[tuple[int, str]]) -> Layout:
    if not head:
        raise source.error("the file is empty. Check the export that wrote it.")
    separator = max(SEPARATORS, key=lambda mark: sum(is_data(split(line, mark)) for _, line in head))
    rows = {number: split(line, separator) for number, line in head}
    source.check_size(columns=max(map(len, rows.values())))
    data = {number: row for number, row in rows.items() if is_data(row)}
    hashed = [number for number, row in data.items() if re.match(r"#\w", row[0])]
    comments = 2 * len(hashed) <= len(data)
    remarks = {number for number, line in head if comments and is_comment(line)}
    data = {number: row for number, row in data.items() if number not in remarks}
    if not data:
        raise source.error(
            f"no rows of positions; the file starts with {head[0][1][:60]!r}. "
            "Each line needs an id, a frame or time, x and y, separated by commas, semicolons, tabs or spaces."
        )
    width = Counter(map(len, data.values())).most_common(1)[0][0]
    first = next(number for number, row in data.items() if len(row) == width)
    above = {number: line for number, line in head if number < first}
    header, names = find_header(above, separator, width)
    # What follows a header is data, however it looks; with no header, whatever starts with a number is.
    below = [number for number in above if number > header and number not in remarks]
    if names and below and _is_units(rows[below[0]]):
        names = list(map(_with_unit, names, rows[below.pop(0)] + [""] * width))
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


def find_header(above: dict[int, str], separator: str, width: int) -> tuple[int, list[str]]:
    """The line above the data that best names its columns, and those names; (0, []) where none does."""
    best: tuple[int, int, list[str]] = (-1, 0, [])
    for number, line in above.items():
        comment = is_comment(line)
        # A first column may itself be called "#", and a commented header need not use the table's separator.
        readings = [split(line.lstrip("#% \t"), mark) for mark in (separator, " ")] if comment else []
        for row in [*readings, split(line, separator)]:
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


def _with_unit(name: str, unit: str) -> str:
    """A name with the cell below it in a row of units, which may only repeat what the name says."""
    return name if meaning(name)[1] == UNIT_WORDS.get(" ".join(words(unit)), "") else f"{name} {unit}".strip()


def _comma_columns(columns: list[tuple[str, ...]], separator: str) -> tuple[int, ...]:
    # 1.234,5 is refused later with its line, but must not hide that its column has decimal commas.
    columns = [tuple(THOUSANDS.sub("", cell) if "," in cell else cell for cell in column) for column in columns]
    numeric = tuple(index for index, column in enumerate(columns) if 2 * _numbers(column) >= sum(map(bool, column)))
    commas = [cell for index in numeric for cell in columns[index] if "," in cell and NUMBER.fullmatch(cell)]
    # 1,234 alone could be either reading. It is left as it is, and refused later with its line.
    decimal = any(separator == ";" or not re.fullmatch(GROUPED % ",", cell) for cell in commas)
    return numeric if decimal else ()


def split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def _numbers(cells: list[str] | tuple[str, ...]) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)


def is_data(row: list[str]) -> bool:
    """True for a row of three or more cells, of which at least two are numbers."""
    # Two numbers settle it, however long the row is.
    return len(row) >= 3 and len(list(islice(filter(NUMBER.fullmatch, row), 2))) == 2


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_units(row: list[str]) -> bool:
    return not _numbers(row) and sum(" ".join(words(cell)) in UNIT_WORDS for cell in row) >= 2

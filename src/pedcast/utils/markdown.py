"""Rows of figures as a Markdown table, which reads as well in a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any


def markdown(rows: Sequence[Mapping[str, Any]], digits: int = 3) -> str:
    columns = list(dict.fromkeys(name for row in rows for name in row))
    cells = [columns] + [[_cell(row.get(name), digits) for name in columns] for row in rows]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def pair(scores: Mapping[str, float], first: str, second: str, digits: int = 3) -> str:
    """Two scores as "0.174 / 0.291", the usual way to write ADE and FDE."""
    return f"{scores[first]:.{digits}f} / {scores[second]:.{digits}f}" if first in scores else ""


def _cell(value: Any, digits: int) -> str:
    if isinstance(value, float):
        return f"{value:.{digits}f}"
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    text = "" if value is None else str(value)
    return "".join(letter if letter.isprintable() else " " for letter in text).replace("|", "\\|")

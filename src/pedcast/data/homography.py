"""A homography from a text file or an array, checked."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_LINE
from pedcast.errors import UserError

CURE = "Give three rows of three numbers that take (x, y, 1) in pixels to metres."


def read_homography(given: str | Path | ArrayLike) -> np.ndarray:
    label = f"The homography {given}" if isinstance(given, str | Path) else "The homography"
    try:
        matrix = np.array(_read_entries(Path(given)) if isinstance(given, str | Path) else given, dtype=float)
    except (OSError, ValueError, TypeError, OverflowError) as error:
        raise UserError(f"{label} cannot be read ({error!s:.200}). {CURE}") from error
    if matrix.size != 9:
        raise UserError(f"{label} has {matrix.size} numbers. {CURE}")
    if not np.isfinite(matrix).all():
        raise UserError(f"{label} holds NaN or infinity. {CURE}")
    matrix = matrix.reshape(3, 3)
    # Rows are scaled alike first, since one that maps to UTM coordinates is huge beside the last.
    if np.linalg.matrix_rank(matrix / (abs(matrix).max(1)[:, None] + 1e-300)) < 3:
        raise UserError(f"{label} cannot be inverted. {CURE}")
    return matrix


def _read_entries(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig") as file:
        text = file.read(MAX_LINE + 1)
    if len(text) > MAX_LINE:
        raise ValueError(f"more than {MAX_LINE:,} characters, which is the limit")
    text = re.sub(r'#.*|[][;"]', " ", text).replace("−", "-")
    words = [word.strip(",") for word in text.split() if word.strip(",")]
    # Where something else parts the nine numbers, a comma within one is its decimal mark.
    if len(words) == 9 and "." not in text:
        return [word.replace(",", ".") for word in words]
    return text.replace(",", " ").split()

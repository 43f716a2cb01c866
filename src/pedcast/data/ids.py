"""Track ids as text: how they are spelled and sorted."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd

# A point or a signed exponent marks a number that was written as a float; 007 and 12e4 are somebody's labels.
FLOAT_ID = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d*([eE][-+]?\d\d?)?|[eE][-+]\d\d?)", re.ASCII)
WHOLE_ID = re.compile(r"-?\d{1,99}", re.ASCII)
NO_ID = {"", "nan", "NaN"}
# What trackers give a detection that belongs to no track: -1, as it is or in an unsigned integer of 32 or 64 bits.
# The last three are 2**64 - 1 after a trip through a float or a spreadsheet.
UNTRACKED = {"-1", str(2**32 - 1), str(2**64 - 1), str(2**64), "18446744073709552000", "18446700000000000000"}


def parse_ids(column: pd.Series) -> pd.Categorical:
    """The ids as text, missing where empty. Whole numbers sort by value, as the benchmark orders its people."""
    try:
        codes, found = pd.factorize(column)
    except TypeError:  # lists or dicts in the cells
        codes, found = pd.factorize(column.astype("string"))
    labels = [id_label(value) for value in found.tolist()]
    ordered = sorted(set(labels) - NO_ID, key=id_order)
    place = {label: number for number, label in enumerate(ordered)}
    places = np.array([*(place.get(label, -1) for label in labels), -1])
    return pd.Categorical.from_codes(places[codes], pd.Index(ordered, dtype=str))


def id_order(label: str) -> tuple[int, int, str]:
    """A sort key: whole numbers first, by value, and then text."""
    return (0, int(label), label) if WHOLE_ID.fullmatch(label) else (1, 0, label)


def id_label(value: object) -> str:
    """An id as text. A whole number that was written as a float, such as 7.0, becomes "7"."""
    text = str(value).strip()
    if FLOAT_ID.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text

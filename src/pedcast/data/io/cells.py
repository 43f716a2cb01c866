"""Columns of cells, typed or text, as numbers, ids and timestamps."""

import re
from datetime import tzinfo
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

EMPTY = ("", "?", "-", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nat")
NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
# A point or a signed exponent marks a number that was written as a float; 007 and 12e4 are somebody's labels.
FLOAT_ID = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d*([eE][-+]?\d\d?)?|[eE][-+]\d\d?)", re.ASCII)
DATE = r"\d{4}[-/]\d\d[-/]\d\d"  # only with the year first is the order of day and month certain
NO_ID = {"", "nan", "NaN"}
WHOLE_ID = re.compile(r"-?\d{1,99}", re.ASCII)


def numbers(column: pd.Series) -> np.ndarray:
    """Exactly parsed floats, NaN where a cell is empty or is no number."""
    if pd.api.types.is_timedelta64_dtype(column):
        return column.dt.total_seconds().to_numpy(float, na_value=np.nan)
    if pd.api.types.is_any_real_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    text = _text(column)
    try:
        return np.asarray(text.cast(pa.float64()))
    except pa.ArrowInvalid:
        text = pc.replace_substring(pc.utf8_trim_whitespace(text), "−", "-")
        return np.asarray(pc.if_else(pc.match_substring_regex(text, NUMBER, ignore_case=True), text, None).cast("f8"))


def unreadable(column: pd.Series, values: np.ndarray) -> np.ndarray:
    """Which cells hold something, although it gave no value."""
    failed = np.isnan(values)
    if failed.any():
        text = pc.utf8_lower(pc.utf8_trim_whitespace(_text(column[failed]).fill_null("")))
        failed[failed] = ~np.asarray(pc.is_in(text, pa.array(EMPTY)))
    return failed


def ids(column: pd.Series) -> pd.Categorical:
    """The ids as text, missing where empty. Whole numbers sort by value, as the benchmark orders its people."""
    try:
        codes, found = pd.factorize(column)
    except TypeError:  # lists or dicts in the cells
        codes, found = pd.factorize(column.astype("string"))
    labels = [id_label(value) for value in found.tolist()]
    ordered = sorted(set(labels) - NO_ID, key=id_order)
    categories = pd.Index(ordered, dtype=str)
    return pd.Categorical.from_codes(np.append(categories.get_indexer(labels), -1)[codes], categories)


def is_stamped(column: pd.Series) -> bool:
    if pd.api.types.is_any_real_numeric_dtype(column):
        return False
    return any(re.match(DATE, str(cell).lstrip()) for cell in column.iloc[:: len(column) // 50 + 1])


def stamps(column: pd.Series) -> tuple[np.ndarray, tzinfo | None]:
    """Seconds since 1970 and the zone of the first timestamp. NaN marks an empty cell or one unlike the first."""
    if pd.api.types.is_datetime64_any_dtype(column):
        return _epoch(pd.DatetimeIndex(column)), column.dt.tz
    # Everyone in a frame shares its timestamp, so there are far fewer to parse than there are rows.
    codes, found = pd.factorize(column.astype("string"))
    text = pd.Series(found).str.strip().str.replace(",", ".").str.replace(r" ?UTC$", "Z", regex=True)
    text = text.where(text.str.match(DATE))
    seconds = _epoch(pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")))
    if np.isnan(seconds).all():
        return np.full(len(column), np.nan), None
    first = int(np.isfinite(seconds).argmax())
    zoned = text.str.contains(r":.*(?:Z|[-+]\d\d:?(?:\d\d)?)$", na=False).to_numpy(bool)
    seconds = np.where(zoned == zoned[first], seconds, np.nan)
    return np.append(seconds, np.nan)[codes], pd.to_datetime(text[first], format="ISO8601").tzinfo


def _epoch(moments: pd.DatetimeIndex) -> np.ndarray:
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / 1e6)


def id_order(label: str) -> tuple[int, int, str]:
    return (0, int(label), label) if WHOLE_ID.fullmatch(label) else (1, 0, label)


def id_label(value: object) -> str:
    text = str(value).strip()
    if FLOAT_ID.fullmatch(text) and (number := Decimal(text)) == int(number):
        return str(int(number))
    return text


def _text(column: pd.Series) -> pa.Array:
    is_text = isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_string(column.dtype.pyarrow_dtype)
    return pa.array(column if is_text else column.astype("string"))

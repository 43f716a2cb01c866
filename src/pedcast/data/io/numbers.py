"""A column of cells, typed or text, as numbers."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

EMPTY = ("", "?", "-", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "nat")
NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"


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


def _text(column: pd.Series) -> pa.Array:
    is_text = isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_string(column.dtype.pyarrow_dtype)
    return pa.array(column if is_text else column.astype("string"))

"""Timestamps as seconds."""

import re
from datetime import tzinfo

import numpy as np
import pandas as pd

DATE = r"\d{4}[-/]\d\d[-/]\d\d"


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

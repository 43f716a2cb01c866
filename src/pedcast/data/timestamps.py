"""Timestamps and times of day, as text or typed, in seconds."""

import re
from datetime import tzinfo
from typing import Literal

import numpy as np
import pandas as pd

Notation = Literal["ISO", "day first", "month first", "time of day"]
DAY = 86_400.0  # seconds
YEAR_FIRST = r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)[. T]+(?=\d)"
TIME_OF_DAY = r"^\d\d?:\d\d(?::\d\d|[.,]\d)"  # with a fraction, two numbers are minutes and seconds


def is_stamped(column: pd.Series) -> bool:
    """True if the column holds timestamps or times of day, and not plain numbers."""
    if pd.api.types.is_any_real_numeric_dtype(column) or pd.api.types.is_timedelta64_dtype(column):
        return False
    pattern = re.compile(f"{YEAR_FIRST}|{YEAR_LAST}|{TIME_OF_DAY}")
    return any(pattern.match(str(cell).lstrip().replace(",", ".")) for cell in column.iloc[:: len(column) // 50 + 1])


def stamps(column: pd.Series, notation: Notation | None = None) -> tuple[np.ndarray, tzinfo | None, Notation]:
    """Seconds since 1970 (or since midnight), the zone of the first timestamp, and how they are written.

    NaN marks an empty cell or one unlike the first. All are NaN if the order of day and month matters and is unclear.
    """
    if pd.api.types.is_datetime64_any_dtype(column):
        return _epoch(pd.DatetimeIndex(column)), column.dt.tz, "ISO"
    # Everyone in a frame shares its timestamp, so there are far fewer to parse than there are rows.
    codes, found = pd.factorize(column.astype("string"))
    text = pd.Series(found).str.strip().str.replace(",", ".").str.replace(r" ?UTC$", "Z", regex=True)
    if notation is None and 2 * text.str.match(YEAR_LAST).sum() > len(text):
        seconds, zone, notation = _day_or_month_first(text)
    else:
        notation = notation or ("time of day" if 2 * text.str.match(TIME_OF_DAY).sum() > len(text) else "ISO")
        seconds, zone = _parse(text, notation)
    return np.append(seconds, np.nan)[codes], zone, notation


def _day_or_month_first(text: pd.Series) -> tuple[np.ndarray, tzinfo | None, Notation]:
    """The order under which more dates exist; failing that, the one that keeps the recording within two days."""
    (day, day_zone), (month, month_zone) = _parse(text, "day first"), _parse(text, "month first")
    lead = np.isfinite(day).sum() - np.isfinite(month).sum()
    if not lead and np.isfinite(day).any():
        day_span, month_span = (np.nanmax(seconds) - np.nanmin(seconds) for seconds in (day, month))
        if min(day_span, month_span) > 2 * DAY and not np.array_equal(day, month, equal_nan=True):
            return np.full(len(text), np.nan), None, "day first"
        lead = round(month_span - day_span)
    return (day, day_zone, "day first") if lead >= 0 else (month, month_zone, "month first")


def _parse(text: pd.Series, notation: Notation) -> tuple[np.ndarray, tzinfo | None]:
    """Rewrite the text as ISO timestamps, which pandas parses quickly and strictly."""
    if notation == "time of day":
        text = "1970-01-01 " + text.where(text.str.match(TIME_OF_DAY)).str.replace(r"^(\d+:\d+\.)", r"0:\1", regex=True)
    elif notation != "ISO":
        text = text.str.replace(YEAR_LAST, r"\3-\2-\1 " if notation == "day first" else r"\3-\1-\2 ", regex=True)
        text = text.str.replace(r"^(\d\d-)", r"20\1", regex=True)
    text = text.where(text.str.match(r"\d{4}[-/.]\d\d?[-/.]\d", na=False))
    shift: np.ndarray | int = 0
    if text.str.endswith(("M", "m"), na=False).any():
        pm, am, twelve = (
            text.str.contains(pattern, case=False, na=False).to_numpy(int) for pattern in ("pm$", "am$", "[ T]12:")
        )
        text, shift = text.str.replace(r"(?i)\s*[ap]m$", "", regex=True), 43_200 * (pm - twelve * (am + pm))
    seconds = _epoch(pd.DatetimeIndex(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))) + shift
    if np.isnan(seconds).all():
        return seconds, None
    first = int(np.isfinite(seconds).argmax())
    zoned = text.str.contains(r":.*(?:Z|[-+]\d\d:?(?:\d\d)?)$", na=False).to_numpy(bool)
    return np.where(zoned == zoned[first], seconds, np.nan), pd.to_datetime(text.iloc[first], format="ISO8601").tzinfo


def _epoch(moments: pd.DatetimeIndex) -> np.ndarray:
    return np.where(moments.isna(), np.nan, moments.as_unit("us").asi8 / 1e6)

"""A file's own time (frame numbers, seconds or their fractions, timestamps), to and from seconds."""

import math
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_TIME
from pedcast.errors import UserError

TICKS = {"time": 1.0, "time_ms": 1e3, "time_us": 1e6, "time_ns": 1e9}  # in a second, by the role of the column


def role_by_size(size: float) -> str:
    """No recording lasts 3,000 years: a time that large counts from 1970 in a smaller unit."""
    return "time" if size <= MAX_TIME else "time_ms" if size < 1e14 else "time_us" if size < 1e17 else "time_ns"


def is_rate(fps: float) -> bool:
    return 1e-9 < fps < 1e12


def check_fps(fps: float | None) -> None:
    if fps is not None and not is_rate(fps):
        raise UserError(f"--fps is frame numbers per second and must be an ordinary number above zero, not {fps}.")


@dataclass(frozen=True)
class Clock:
    column: str = "time"  # or "frame"
    per_second: float = 1.0  # frame numbers, or ticks of the time column
    stamped: bool = False  # timestamps, held as seconds since 1970; those with no zone count as UTC
    zone: tzinfo | None = None

    def to_seconds(self, value: str | float) -> float:
        """The time in the track table of a moment that is written as the file writes it."""
        try:
            seconds = self._stamp_seconds(value) if self.stamped else float(value) / self.per_second
        except (ValueError, OverflowError):
            seconds = math.nan
        if not math.isfinite(seconds):
            stamp = f"an ISO timestamp such as 2024-05-01T12:30:00{'' if self.zone else ', with no zone'}"
            kind = stamp if self.stamped else f"the {self.column} as a number"
            raise UserError(f"{value!r:.60} is not a moment in the file's own time. Give {kind}.")
        return seconds

    def from_seconds(self, seconds: ArrayLike) -> np.ndarray | pd.DatetimeIndex:
        """The file's own time for seconds (N,): floats, or timestamps in the file's zone."""
        seconds = np.asarray(seconds, dtype=float)
        if not self.stamped:
            # Rounding returns frame 7 rather than 7.000000000000001.
            return np.round(seconds * self.per_second, 6)
        stamps = pd.to_datetime(np.round(np.atleast_1d(seconds) * 1e6).astype(np.int64), unit="us", utc=True)
        return stamps.tz_convert(self.zone)

    def for_json(self, seconds: ArrayLike) -> list[float] | list[str]:
        moments = self.from_seconds(seconds)
        return moments.tolist() if isinstance(moments, np.ndarray) else [moment.isoformat() for moment in moments]

    def _stamp_seconds(self, value: str | float) -> float:
        stamp = pd.to_datetime(str(value), format="ISO8601")
        if stamp.tzinfo is None:
            return float(stamp.tz_localize(self.zone or "UTC").timestamp())
        return float(stamp.timestamp()) if self.zone else math.nan

"""A file's own time (frame numbers, seconds or their fractions, timestamps), to and from seconds."""

import math
from dataclasses import dataclass
from datetime import tzinfo
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_TIME
from pedcast.data.timestamps import Notation, stamps
from pedcast.errors import UserError, option

TICKS = {"time": 1.0, "time_ms": 1e3, "time_us": 1e6, "time_ns": 1e9}  # in a second, by the role of the column


def role_by_size(size: float) -> str:
    """The key of TICKS for a time of this size. No recording lasts 3,000 years, so a larger one is in a finer unit."""
    return "time" if size <= MAX_TIME else "time_ms" if size < 1e14 else "time_us" if size < 1e17 else "time_ns"


def is_rate(fps: object) -> bool:
    """True for a usable frame rate: an ordinary number above zero."""
    return isinstance(fps, Real) and not isinstance(fps, bool) and 1e-9 < float(fps) < 1e12


def check_fps(fps: float | None) -> None:
    if fps is not None and not is_rate(fps):
        meaning = "is frame numbers per second and must be an ordinary number above zero"
        raise UserError(f"{option('fps')} {meaning}, not {fps!r:.40}.")


@dataclass(frozen=True)
class Clock:
    """How a file writes time. It converts between that and the seconds of the track table.

    Args:
        column: "time" or "frame", which is also the name of the time column in forecasts.
        per_second: Frame numbers, or ticks of the time column, in one second.
        stamped: True for timestamps, which the table holds as seconds since 1970 (UTC where they have no zone), and
            for times of day, which it holds as seconds since the first midnight.
        zone: The timestamps' time zone, if they have one.
        notation: How timestamps are written: "ISO", "day first", "month first" or "time of day".
        period: Seconds after which the file's clock starts again from zero, as at midnight; None if it does not.
        latest: With a period, the time in seconds up to which a moment is looked for.

    Example:
        >>> import pedcast
        >>> clock = pedcast.Clock("frame", per_second=25)
        >>> clock.to_seconds(50), clock.from_seconds([2.4]).tolist()
        (2.0, [60.0])
    """

    column: str = "time"
    per_second: float = 1.0
    stamped: bool = False
    zone: tzinfo | None = None
    notation: Notation = "ISO"
    period: float | None = None
    latest: float = 0.0

    def __post_init__(self) -> None:
        if self.column not in ("time", "frame"):
            raise UserError(f'A clock\'s column is "time" or "frame", not {self.column!r:.40}.')
        if not isinstance(self.per_second, Real) or not 0 < float(self.per_second) < math.inf:
            raise UserError(f"{option('per_second')} must be a number above zero, not {self.per_second!r:.40}.")

    def to_seconds(self, value: str | float) -> float:
        """Convert one moment from the file's own time.

        Args:
            value: A frame number, time or timestamp, as the file writes it.

        Returns:
            Its time in the track table, in seconds. On a clock that wraps, the last time that it showed this value.

        Example:
            >>> import pedcast
            >>> pedcast.Clock(stamped=True).to_seconds("1970-01-01T00:01:30")
            90.0
        """
        try:
            seconds = self._stamp_seconds(value) if self.stamped else float(value) / self.per_second
        except (ValueError, OverflowError, TypeError):
            seconds = math.nan
        if not math.isfinite(seconds):
            stamp = f"an ISO timestamp such as 2024-05-01T12:30:00{'' if self.zone else ', with no zone'}"
            stamp = "a time of day such as 12:30:00" if self.notation == "time of day" else stamp
            kind = stamp if self.stamped else f"the {self.column} as a number"
            raise UserError(f"{value!r:.60} is not a moment in the file's own time. Give {kind}.")
        return seconds + self.period * max((self.latest - seconds) // self.period, 0) if self.period else seconds

    def from_seconds(self, seconds: ArrayLike) -> np.ndarray | pd.DatetimeIndex:
        """Convert times to the file's own time.

        Args:
            seconds: (N,) times of the track table, in seconds.

        Returns:
            (N,) floats, timestamps in the file's zone, or times of day as text.

        Example:
            >>> import pedcast
            >>> pedcast.Clock(per_second=1000).from_seconds([0.4, 0.8]).tolist()
            [400.0, 800.0]
        """
        try:
            seconds = np.asarray(seconds, dtype=float)
        except (ValueError, TypeError) as error:
            raise UserError(f"Times are numbers of seconds, not {seconds!r:.60}.") from error
        if not self.stamped:
            # Rounding returns frame 7 rather than 7.000000000000001.
            ticks = np.round(seconds * self.per_second, 6)
            return np.round(ticks % round(self.period * self.per_second, 6), 6) if self.period else ticks
        moments = pd.to_datetime(np.round(np.atleast_1d(seconds) * 1e6).astype(np.int64), unit="us", utc=True)
        if self.notation != "time of day":
            return moments.tz_convert(self.zone)
        codes, distinct = moments.tz_convert(self.zone).factorize()
        return np.array([moment.isoformat("microseconds") for moment in distinct.timetz], object)[codes]

    def for_json(self, seconds: ArrayLike) -> list[float] | list[str]:
        """Convert times to the file's own time, as values that JSON can hold.

        Args:
            seconds: (N,) times of the track table, in seconds.

        Returns:
            N floats, or N timestamps as ISO text.

        Example:
            >>> import pedcast
            >>> pedcast.Clock(stamped=True).for_json([90])
            ['1970-01-01T00:01:30']
        """
        moments = self.from_seconds(seconds)
        return moments.tolist() if isinstance(moments, np.ndarray) else [moment.isoformat() for moment in moments]

    def _stamp_seconds(self, value: str | float) -> float:
        if self.notation != "ISO":
            seconds, zone, _ = stamps(pd.Series([str(value)], dtype=object), self.notation)
            return float(seconds[0]) if (zone is None) == (self.zone is None) else math.nan
        stamp = pd.to_datetime(str(value), format="ISO8601")
        if stamp.tzinfo is None:
            return float(stamp.tz_localize(self.zone or "UTC").timestamp())
        return float(stamp.timestamp()) if self.zone else math.nan

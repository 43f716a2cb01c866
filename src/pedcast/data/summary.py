"""`inspect`: what a recording holds, in figures."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pedcast.data.io.read import as_tracks
from pedcast.data.kinds import KINDS, PEDESTRIAN
from pedcast.data.motion import SPEED_INTERVAL, intervals, moves
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks, ids_by_kind, rows_of_kind


def inspect(tracks: Tracks | str | Path | pd.DataFrame) -> dict[str, Any]:
    """Summarise a recording, to check that it was understood.

    Args:
        tracks: The result of `read_tracks`, or a file or DataFrame that needs no reading options.

    Returns:
        A dict ready for JSON: `format`, `rows`, `duration_s`, `rate_hz`, `median_track_s`, `gaps`, `long_gaps` (those
        that split a track), `longest_gap_s`, `extent_m` (x and y) and `notes`. `people`, `median_speed` and
        `p95_speed` are of pedestrians alone, in m/s over 0.4 s. Each other kind in the file adds its count and speed,
        such as `cyclists` and `cyclist_median_speed`. A figure that the tracks are too short to give is None.

    Example:
        >>> import pedcast
        >>> summary = pedcast.inspect("walk.csv")
        >>> summary["rate_hz"], 1.0 < summary["median_speed"] < 1.6
        (10.0, True)
    """
    tracks = as_tracks(tracks)
    table, ids = tracks.table, ids_by_kind(tracks.table)
    time = table["time"].to_numpy()
    steps = intervals(table["id"].cat.codes.to_numpy(), time)
    gaps = steps[steps > min(1.5 * np.median(steps), MAX_GAP + 1e-6)] if len(steps) else steps
    seen = table.groupby("id", observed=True)["time"]
    people, (median_speed, p95_speed) = ids.pop("pedestrian", 0), _speeds(table, PEDESTRIAN)
    others: dict[str, float | None] = {}
    for kind, number in ids.items():
        others |= {f"{kind}s": number, f"{kind}_median_speed": _speeds(table, KINDS.index(kind))[0]}
    return {
        "format": tracks.format,
        "rows": len(table),
        "people": people,
        "duration_s": round(float(np.ptp(time)), 3),
        "rate_hz": round(float(1 / np.median(steps)), 3) if len(steps) else None,
        "median_track_s": round(float((seen.max() - seen.min()).median()), 3),
        "median_speed": median_speed,
        "p95_speed": p95_speed,
        **others,
        "gaps": len(gaps),
        "long_gaps": int((gaps > MAX_GAP + 1e-6).sum()),
        "longest_gap_s": round(float(gaps.max(initial=0)), 3),
        "extent_m": [round(float(np.ptp(table[axis].to_numpy())), 2) for axis in "xy"],
        "notes": list(tracks.notes),
    }


def _speeds(table: pd.DataFrame, kind: int) -> list[float | None]:
    """The median and the 95th percentile of one kind's speed, in m/s."""
    found = moves(rows_of_kind(table, kind), SPEED_INTERVAL)
    speed = found.speed[found.duration > SPEED_INTERVAL - 1e-4]
    return [round(float(np.quantile(speed, share)), 3) if len(speed) else None for share in (0.5, 0.95)]

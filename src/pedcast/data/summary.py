"""What a recording holds, in figures."""

from typing import Any

import numpy as np

from pedcast.data.motion import SPEED_INTERVAL, intervals, moves
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks


def inspect(tracks: Tracks) -> dict[str, Any]:
    """Ready for JSON. Speeds are m/s over steps of 0.4 s; a figure that the tracks are too short to give is None."""
    table = tracks.table
    time = table["time"].to_numpy()
    steps = intervals(table["id"].cat.codes.to_numpy(), time)
    distance, duration = moves(table, SPEED_INTERVAL)
    speed = distance[duration > SPEED_INTERVAL - 1e-4] / SPEED_INTERVAL
    gaps = steps[steps > min(1.5 * np.median(steps), MAX_GAP + 1e-6)] if len(steps) else steps
    seen = table.groupby("id", observed=True)["time"]
    return {
        "format": tracks.format,
        "rows": len(table),
        "people": seen.ngroups,
        "duration_s": round(float(np.ptp(time)), 3),
        "rate_hz": round(float(1 / np.median(steps)), 3) if len(steps) else None,
        "median_track_s": round(float((seen.max() - seen.min()).median()), 3),
        "median_speed": round(float(np.median(speed)), 3) if len(speed) else None,
        "p95_speed": round(float(np.quantile(speed, 0.95)), 3) if len(speed) else None,
        "gaps": len(gaps),
        "long_gaps": int((gaps > MAX_GAP + 1e-6).sum()),
        "longest_gap_s": round(float(gaps.max(initial=0)), 3),
        "extent_m": [round(float(np.ptp(table[axis].to_numpy())), 2) for axis in "xy"],
        "notes": list(tracks.notes),
    }

"""How well the counts in zones match what happened, against "as many as now"."""

import numpy as np
from shapely import box

from pedcast import TrackForecasts, read_zones, zone_counts
from pedcast.data.kinds import PEDESTRIAN
from pedcast.data.points import as_pairs
from pipelines.answers.recordings import Replay

# In metres. An entrance is where tracks begin.
ZONES = {
    "atc": {
        "west entrance": box(-42, -6, -32, 2),
        "south entrance": box(-18, -13, -8, -5),
        "east entrance": box(38, -28, 49, -15),
        "hall": box(-20, 0, -5, 10),
        "corridor's mouth": box(5, -8, 15, 2),
        "corridor": box(20, -22, 30, -10),
    },
    "sdd-gates_4": {
        "east entrance": box(55, 25, 70, 52),
        "south entrance": box(25, 0, 50, 12),
        "crossing": box(25, 25, 50, 45),
    },
    "sdd-hyang_7": {"crossing": box(20, 22, 32, 36)},
    "sdd-nexus_4": {
        "west entrance": box(0, 38, 10, 54),
        "east entrance": box(50, 36, 62, 50),
        "crossing": box(30, 34, 45, 50),
    },
    "pets09": {
        "south entrance": box(-15, -17, -5, -11),
        "east entrance": box(-1, -12, 6, -5),
        "crossing": box(-11, -10, -4, -4),
    },
}


def outcomes(replay: Replay, site: str) -> np.ndarray:
    """(5, times, zones) at the last step ahead: the true count, the count now, and the expected, low and high."""
    zones = read_zones(ZONES[site])
    true = zones.contains(as_pairs(replay.truth[replay.kind == PEDESTRIAN])).sum(0)
    table = zone_counts(TrackForecasts.join(replay.parts).of_targets((PEDESTRIAN,)), zones)
    table = table[table["step"] == replay.horizon]
    step = replay.step_at(table["at"].to_numpy()[:: len(zones)] / replay.tracks.clock.per_second)
    stated = table[["now", "expected", "low", "high"]].to_numpy().T.reshape(4, -1, len(zones))
    scored = step + replay.horizon < len(true)
    return np.concatenate([true[None, step[scored] + replay.horizon], stated[:, scored]])


def scores(site: str, figures: np.ndarray) -> list[dict[str, object]]:
    true, now, expected, low, high = figures
    columns = {
        "mean count": true.mean(0),
        "RMSE": np.sqrt(np.square(expected - true).mean(0)),
        "RMSE ratio": np.sqrt(np.square(expected - true).mean(0) / np.square(now - true).mean(0)),
        "MAE ratio": np.abs(expected - true).mean(0) / np.abs(now - true).mean(0),
        "bias": (expected - true).mean(0),
        "in 90% interval": ((low <= true) & (true <= high)).mean(0),
    }
    return [
        {"site": site, "zone": name} | {title: float(values[index]) for title, values in columns.items()}
        for index, name in enumerate(ZONES[site])
    ]

"""Scores by speed, track age, kind and period, so that an average cannot hide a group."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from pedcast.data.kinds import KINDS
from pedcast.errors import UserError, option
from pedcast.evaluation.metrics import LABELS, PER_WINDOW
from pedcast.protocol import Protocol
from pedcast.scenes.track_state import STANDING

GROUPINGS = ("speed", "age", "kind", "period")
SPEEDS = {"standing": STANDING, "slow": 0.8, "walking": 2.0, "fast": np.inf}  # each up to so many m/s
YOUNG = 1.0  # seconds
WARM_UP = 30.0  # seconds in which a site's regions are still being learnt, which make a period of their own
PERIODS = (30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 86_400, 7 * 86_400, 365 * 86_400)  # seconds
MAX_PERIODS = 12
Measured = Mapping[str, Tensor]


def parse_by(by: str | Sequence[str] | None) -> list[str]:
    """The names in "speed,age" or ["speed", "age"]."""
    given = [] if by is None else by if isinstance(by, list | tuple) else [by]
    names = [name.strip().lower() for text in given for name in str(text).split(",")]
    if unknown := [name for name in names if name not in GROUPINGS]:
        raise UserError(f"{option('by')} takes {', '.join(GROUPINGS)}, not {unknown[0]!r:.40}.")
    return list(dict.fromkeys(names))


class Breakdown:
    """Sorts scored people into groups. `duration` is the longest recording's, in seconds."""

    def __init__(self, by: Sequence[str], protocol: Protocol, duration: float) -> None:
        length = next((length for length in PERIODS if duration <= MAX_PERIODS * length), PERIODS[-1])
        starts = np.unique([0, WARM_UP, *np.arange(0, duration, length)])
        full, young = protocol.history_seconds, min(YOUNG, protocol.history_seconds)
        edges = {
            "speed": list(SPEEDS.values())[:-1],
            "age": [young - 1e-3, full - 1e-3],
            "kind": np.arange(1, len(KINDS)),
            "period": starts[1:] - 1e-3,
        }
        names = {
            "speed": list(SPEEDS),
            "age": [f"under {young:g} s", f"{young:g} to {full:g} s", f"{full:g} s or more"],
            "kind": list(KINDS),
            "period": [f"from {start:,.0f} s" for start in starts],
        }
        self.names, self._edges = {grouping: names[grouping] for grouping in by}, edges

    def condense(self, measured: Measured, start: float) -> dict[str, Tensor]:
        """One row for each person in each group, so that memory follows the people and not the windows.

        The metrics become means, and `count` says of how many windows. `start` is the recording's first time.
        """
        values = {name: measured[name] for name in ("speed", "age", "kind")} | {"period": measured["time"] - start}
        groups = {grouping: np.digitize(values[grouping].numpy(), self._edges[grouping]) for grouping in self.names}
        key = measured["person"].numpy().astype(np.int64)
        for grouping, group in groups.items():
            key = key * len(self.names[grouping]) + group
        _, first, row = np.unique(key, return_index=True, return_inverse=True)
        count, share = np.bincount(row), 1 / measured["num_scored"].numpy()
        windows = np.bincount(row, share)
        means: dict[str, np.ndarray] = {
            name: np.bincount(row, value.numpy() * share) / windows
            if name in PER_WINDOW
            else np.bincount(row, value.numpy()) / count
            for name, value in measured.items()
            if name == "time" or name not in LABELS
        }
        means |= {name: measured[name].numpy()[first] for name in ("recording", "person")}
        means |= {grouping: group[first] for grouping, group in groups.items()}
        means |= {"count": count, "num_scored": count / windows}
        return {name: torch.from_numpy(value).double() for name, value in means.items()}

    def parts(self, condensed: Measured, grouping: str) -> dict[str, Tensor]:
        """The mask of each group that has anyone, by its name."""
        masks = {name: condensed[grouping] == index for index, name in enumerate(self.names[grouping])}
        return {name: mask for name, mask in masks.items() if mask.any()}

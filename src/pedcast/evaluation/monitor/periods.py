"""What the monitor keeps of each period: a row for each person, with their path, tracking quality and errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pedcast.data.cleaning.noise import log_residuals
from pedcast.data.points import as_complex
from pedcast.data.resample import Samples

PERIOD = 60.0  # seconds, by default
PATH_POINTS = 32
MOVING = 0.4  # m/s
SHORTEST = 2.0  # seconds in view, below which a person says nothing of speeds or routes
SCORES = ("ade", "fde", "min_ade", "min_fde", "coverage_90", "linear_ade")
# NaN where a person does not show it. Noise, speed and path are of walkers only, so that the mix does not move them.
PERSON = np.dtype(
    [
        *[(name, "f8") for name in ("interval", "noise", "speed", "windows", *SCORES)],
        ("path", "c16", PATH_POINTS),  # metres, evenly spaced in time
        ("velocity", "c8", PATH_POINTS),  # m/s at those points
    ]
)


@dataclass(frozen=True)
class Period:
    start: float  # seconds
    end: float
    people: np.ndarray  # rows of PERSON


def describe_people(samples: Samples, scored: pd.DataFrame) -> np.ndarray:
    """A PERSON row for everyone in a period's samples. `scored` has `person` and the SCORES for each window."""
    ids, first, count = np.unique(samples.person, return_index=True, return_counts=True)
    people, row = np.zeros(len(ids), PERSON), np.arange(len(ids)).repeat(count)
    if not len(ids):
        return people
    time, z, age = samples.time, as_complex(samples.xy), np.arange(len(row)) - first[row]
    intervals = pd.Series(np.diff(time, prepend=0)).where(age > 0)
    people["interval"] = intervals.groupby(row).median()
    noise = np.exp(np.bincount(row, log_residuals(time, z, age)) / np.maximum(count - 2, 1))

    # All the tracks are laid end to end on one axis, so that one interpolation serves them all.
    duration = time[first + count - 1] - time[first]
    begins = np.cumsum(duration + 2) - duration
    axis = begins[row] + time - time[first][row]
    at = (begins + 0.5)[:, None] + np.maximum(duration - 1, 0)[:, None] * np.linspace(0, 1, PATH_POINTS)
    velocity = np.interp(at + 0.5, axis, z) - np.interp(at - 0.5, axis, z)
    walks = (duration >= SHORTEST) & (count > 2) & ((abs(velocity) > MOVING).mean(1) >= 0.5)
    people["path"], people["velocity"] = np.interp(at, axis, z), velocity
    people["speed"] = np.where(walks, np.quantile(abs(velocity), 0.75, axis=1), np.nan)
    people["noise"] = np.where(walks, noise, np.nan)

    scored = scored[scored["person"].isin(ids)]
    own = ids.searchsorted(scored["person"])
    people["windows"] = windows = np.bincount(own, minlength=len(ids))
    for name in SCORES:
        people[name] = np.bincount(own, scored[name], len(ids)) / np.where(windows, windows, np.nan)
    return people


def walkers(people: np.ndarray) -> np.ndarray:
    return people[np.isfinite(people["speed"])]


def people_of(periods: Sequence[Period]) -> np.ndarray:
    return np.concatenate([np.empty(0, PERSON), *(period.people for period in periods)])


def score_figures(scores: Any, windows: np.ndarray) -> dict[str, float]:
    """The means of the SCORES columns, whose rows each stand for so many `windows`, and the gain over a line."""
    if not windows.sum():
        return {}
    means = {name: float(np.nansum(scores[name] * windows) / windows.sum()) for name in SCORES}
    gain = {"gain": 1 - means["ade"] / means["linear_ade"]} if means["linear_ade"] > 1e-6 else {}
    return {"windows": int(windows.sum())} | means | gain


def figures(people: np.ndarray) -> dict[str, float]:
    """A period's scores and input statistics. One that nobody shows is left out."""
    moving = walkers(people)
    medians = {"frame_rate": 1 / people["interval"], "noise": moving["noise"], "speed": moving["speed"]}
    inputs = {name: float(np.nanmedian(values)) for name, values in medians.items() if np.isfinite(values).any()}
    return {"people": len(people), "walkers": len(moving)} | score_figures(people, people["windows"]) | inputs

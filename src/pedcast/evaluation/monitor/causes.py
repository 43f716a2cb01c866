"""The tests that tell what has changed between a site's usual people and its recent ones, as rows of PERSON.

Each needs a change that is both large enough to matter and too large for chance. The thresholds were chosen on training
and validation sites: see pipelines/monitoring.
"""

from dataclasses import dataclass

import numpy as np

from pedcast.evaluation.monitor.periods import score_figures, walkers
from pedcast.evaluation.monitor.routes import GROUP_SIZE, RouteMap

CAUSES = ("frame_rate", "noise", "camera", "route", "stale")  # an earlier one disturbs the tests for the later ones
MIN_PEOPLE = 6  # on each side of a comparison
MIN_WALKERS = 15  # to say anything of where people walk, since a dozen may be one party
Z = 3.5  # standard errors
RATE_FACTOR, SPEED_FACTOR, NOISE_FACTOR, ERROR_FACTOR = 1.15, 1.6, 1.5, 1.4
SHIFT_METRES, SHIFT_GAIN, SHIFT_Z = 0.5, 0.15, 2.2
ROUTE_SURPRISE = 6.0
ROUTE_SECONDS, ROUTE_WALKERS = 299.0, 40  # a bus or a lecture sends everyone one way for a few minutes
HARMLESS = 0.002  # metres added to all noise, so that a change in rounding is no alarm
MEAN_FACTOR, GAIN_FACTOR, LOW_COVERAGE = 1.3, 1.15, 0.75


@dataclass(frozen=True)
class Finding:
    cause: str
    strength: float  # the evidence, as a multiple of what raises an alarm
    message: str


def findings(usual: np.ndarray, recent: np.ndarray, seconds: float, routes: RouteMap | None) -> list[Finding]:
    """What each test finds, however weak, in `recent` people from so many `seconds`.

    `routes` is the map of the usual walkers, if there are enough.
    """
    moving = walkers(recent)
    places = _places(routes, moving, seconds) if routes and len(moving) >= MIN_WALKERS else []
    return [*_tracking(usual, recent), *places, *_forecasts(usual, recent)]


def _tracking(usual: np.ndarray, recent: np.ndarray) -> list[Finding]:
    rate, speed = (_change(usual[name], recent[name]) for name in ("interval", "speed"))
    noise = _change(usual["noise"] + HARMLESS, recent["noise"] + HARMLESS)
    before, now = (100 * (value - HARMLESS) for value in (noise.before, noise.now))
    return [
        Finding(
            "frame_rate",
            max(rate.rise(RATE_FACTOR), rate.fall(RATE_FACTOR)),
            f"The frame rate has changed: each person is seen {1 / rate.now:.3g} times a second, and was "
            f"{1 / rate.before:.3g}. Check the camera's settings, and whether the tracker drops frames.",
        ),
        Finding(
            "frame_rate",
            max(speed.rise(SPEED_FACTOR), speed.fall(SPEED_FACTOR)),
            f"People seem to walk at {speed.now:.2f} m/s, and used to at {speed.before:.2f}. If time comes from frame "
            "numbers, the frame rate has probably changed. Otherwise check the scale, or look for a jam.",
        ),
        Finding(
            "noise",
            noise.rise(NOISE_FACTOR),
            f"The tracker's noise has risen from {before:.1f} to {now:.1f} cm. Check the lens, "
            "the light, the camera's mount and the tracker's settings.",
        ),
    ]


def _places(routes: RouteMap, moving: np.ndarray, seconds: float) -> list[Finding]:
    shift, empty = routes.shift(moving), routes.emptiest_place(moving)
    moved = min(shift.metres / SHIFT_METRES, shift.gain / SHIFT_GAIN, shift.z / SHIFT_Z)
    # A camera that has moved empties places too, but they fill again when the paths are moved back.
    surprise = min(empty.surprise, routes.emptiest_place(shift.undone(moving)).surprise if moved > 0.7 else np.inf)
    return [
        Finding(
            "camera",
            moved,
            f"The camera has probably been moved: the paths lie {shift.metres:.1f} m from the usual ones, turned by "
            f"{abs(np.degrees(shift.turn)):.0f}°. Put it back, or calibrate it again.",
        ),
        Finding(
            "route",
            surprise / ROUTE_SURPRISE if seconds >= ROUTE_SECONDS and len(moving) >= ROUTE_WALKERS else 0,
            f"A route has probably been closed, or is hidden from the camera: {empty.share:.0%} of walkers pass near "
            f"({empty.place.real:.1f}, {empty.place.imag:.1f}) m, where {empty.usual_share:.0%} used to.",
        ),
    ]


def _forecasts(usual: np.ndarray, recent: np.ndarray) -> list[Finding]:
    """Only walkers are compared, since the share of people who stand changes through the day."""
    usual, recent = (people[people["windows"] > 0] for people in (walkers(usual), walkers(recent)))
    if min(len(usual), len(recent)) < MIN_PEOPLE:
        return []
    error = _change(usual["ade"], recent["ade"])
    against_line = _change(*(people["ade"] / np.maximum(people["linear_ade"], 1e-3) for people in (usual, recent)))
    before, now = (score_figures(people, people["windows"]) for people in (usual, recent))
    worse = error.rise(ERROR_FACTOR) if now["ade"] > MEAN_FACTOR * before["ade"] else 0
    missed = (before["coverage_90"] - now["coverage_90"]) / np.sqrt(GROUP_SIZE * 0.1 / len(recent))
    uncovered = min((0.9 - now["coverage_90"]) / (0.9 - LOW_COVERAGE), missed / Z)
    said = (
        f"The model has gone stale: its error on walkers is {now['ade']:.2f} m and was {before['ade']:.2f}, where a "
        f"straight line's is {now['linear_ade']:.2f} m and was {before['linear_ade']:.2f}. Its 90% region holds "
        f"{now['coverage_90']:.0%}. Fine-tune it on recent tracks, or roll back if it has just been promoted."
    )
    return [Finding("stale", max(worse, against_line.rise(GAIN_FACTOR), uncovered), said)]


@dataclass(frozen=True)
class _Change:
    """A positive figure's typical value before and now, and the change in standard errors."""

    before: float
    now: float
    z: float

    def rise(self, factor: float) -> float:
        return min(np.log(self.now / self.before) / np.log(factor), self.z / Z)

    def fall(self, factor: float) -> float:
        return _Change(self.now, self.before, -self.z).rise(factor)


def _change(usual: np.ndarray, recent: np.ndarray) -> _Change:
    """Compares the means of the logarithms, with each side's highest and lowest tenth drawn in."""
    sides = [np.log(values[values > 0]) for values in (usual, recent)]
    if min(map(len, sides)) < MIN_PEOPLE:
        return _Change(1, 1, 0)
    before, now = (side.clip(*np.sort(side)[[len(side) // 10, -1 - len(side) // 10]]) for side in sides)
    error = np.sqrt(GROUP_SIZE * (before.var() / len(before) + max(now.var(), before.var()) / len(now))) + 1e-6
    return _Change(np.exp(before.mean()), np.exp(now.mean()), (now.mean() - before.mean()) / error)

"""The example's robot in recorded crowds, planning on each forecaster in turn. The people do not react to it."""

from collections.abc import Callable

import numpy as np

from examples import robot_crossing as planner
from pedcast import TrackForecasts
from pedcast.data.kinds import PEDESTRIAN
from pedcast.data.points import as_complex, as_pairs
from pedcast.inference.futures import BODY_MARGIN
from pipelines.answers.recordings import Replay
from pipelines.answers.risk import contacts

ROUTE, SHORTEST, PATIENCE = 10.0, 6.0, 16.0  # seconds of a walk, metres between its ends, seconds to arrive
RiskByTime = Callable[[TrackForecasts, np.ndarray, np.ndarray], np.ndarray]


def forecast_risk(moment: TrackForecasts, plans: np.ndarray, times: np.ndarray) -> np.ndarray:
    return moment.forecast.collision_risk(plans, planner.RADIUS, times).by_time


def steady_risk(moment: TrackForecasts, plans: np.ndarray, times: np.ndarray) -> np.ndarray:
    """0 or 1, as if everyone were sure to keep their velocity."""
    forecast = moment.forecast
    steady = as_complex(forecast.position) + times[:, None] * as_complex(forecast.velocity)
    return contacts(as_complex(plans).T, steady, planner.RADIUS + BODY_MARGIN[forecast.kind]).any(2).cumsum(0).T > 0


def no_risk(moment: TrackForecasts, plans: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.zeros((len(plans), 1))


def crossings(replay: Replay, starts: int, robots: int) -> tuple[np.ndarray, np.ndarray]:
    """Each crossing's first step (C,), and its start and goal (2, C): the ends of a real walk, in either direction."""
    rng, span = np.random.default_rng(0), round(ROUTE / replay.step)
    walkers = replay.truth[replay.kind == PEDESTRIAN]
    ends = np.stack([walkers[:, :-span], walkers[:, span:]]).reshape(2, -1)
    ends = ends[:, np.abs(ends[0] - ends[1]) > SHORTEST]
    first = np.linspace(2 / replay.step, replay.truth.shape[1] - 1 - PATIENCE / replay.step, starts).astype(int)
    first = first.repeat(robots)
    ends = rng.permuted(ends[:, rng.integers(ends.shape[1], size=len(first))], axis=0)
    clear = ~(np.abs(replay.truth[:, first] - ends[0]) < 1.5 + BODY_MARGIN[replay.kind, None]).any(0)
    return first[clear], ends[:, clear]


def outcomes(replay: Replay, risk: RiskByTime, starts: int, robots: int) -> np.ndarray:
    """(3, crossings): how many people the robot touched, its seconds to the goal, and whether it got there in time."""
    (first, (position, goal)), patience = crossings(replay, starts, robots), round(PATIENCE / replay.step)
    times, reach = replay.step * np.arange(replay.horizon + 1), planner.RADIUS + BODY_MARGIN[replay.kind]
    touched, seconds = np.zeros((len(first), len(reach)), bool), np.zeros(len(first))
    for step in range(first.max() + patience):
        left = np.abs(goal - position)
        if not len(moving := np.flatnonzero((first <= step) & (step < first + patience) & (left > 0.01))):
            continue
        options = [planner.candidates(*as_pairs(np.array([position[one], goal[one]])), times) for one in moving]
        plans, durations = (np.stack(column) for column in zip(*options, strict=True))
        moment = replay.moments.get(step)
        by_time = (risk if moment else no_risk)(moment, plans.reshape(-1, len(times), 2), times)
        chosen = planner.cost(durations, by_time.reshape(*durations.shape, -1)).argmin(1)
        move = as_complex(plans[np.arange(len(moving)), chosen, :2]).T
        touched[moving] |= contacts(move, replay.truth[:, step : step + 2].T, reach)[0]
        arrives = np.abs(move[1] - goal[moving]) <= 0.01
        seconds[moving] += np.where(arrives, left[moving] / planner.SPEED, replay.step)
        position[moving] = move[1]
    left = np.abs(goal - position)
    return np.stack([touched.sum(1), seconds + left / planner.SPEED, left <= 0.01])


def scores(results: dict[str, np.ndarray], baseline: str) -> list[dict[str, object]]:
    base = results[baseline].sum(1)
    return [
        {"planning on": name, "crossings": len(seconds), "collisions": int(touched.sum())}
        | {"as a share": f"{touched.sum() / base[0]:.0%}", "mean seconds": seconds.mean()}
        | {"more time": f"{seconds.sum() / base[1] - 1:+.1%}", "late": int((arrived == 0).sum())}
        for name, (touched, seconds, arrived) in results.items()
    ]

"""How well the stated risk of a plan matches what happened, with real walkers' paths as the plans."""

import time

import numpy as np

from pedcast import Forecaster
from pedcast.data.kinds import PEDESTRIAN
from pedcast.data.points import as_complex, as_pairs
from pedcast.inference.futures import BODY_MARGIN
from pedcast.scenes.close_passes import shortest_offset
from pipelines.answers.recordings import Replay

WALKING = 0.5  # m/s, over the horizon


def contacts(plans: np.ndarray, paths: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Mask (T - 1, M, N) of the steps during which plans (T, M) and paths (T, N) come within a radius (N,)."""
    apart = plans[:, :, None] - paths[:, None]
    with np.errstate(invalid="ignore"):
        return np.abs(shortest_offset(apart[:-1], np.diff(apart, axis=0))) <= radius


def outcomes(replay: Replay, radius: float) -> dict[str, np.ndarray]:
    """For plans of each origin, (3, plans): the stated risk, constant velocity's verdict, and what happened."""
    times, found = replay.step * np.arange(replay.horizon + 1), []
    for moment in replay.scored_moments():
        truth = replay.true_paths(moment)
        walks = (np.abs(truth[-1] - truth[0]) > WALKING * times[-1]) & (moment.forecast.kind == PEDESTRIAN)
        found.append((moment.forecast, truth, np.flatnonzero(walks & np.isfinite(truth).all(0))))
    same, another = [], []
    for index, (forecast, truth, walkers) in enumerate(found):
        _, elsewhen, chosen = found[index - len(found) // 2]
        plans, reach = np.hstack([truth[:, walkers], elsewhen[:, chosen]]), radius + BODY_MARGIN[forecast.kind]
        steady = as_complex(forecast.position) + times[:, None] * as_complex(forecast.velocity)
        chance = forecast.collision_risk(as_pairs(plans.T), radius, times).by_person
        by_person = np.stack([chance, *(contacts(plans, paths, reach).any(0) for paths in (steady, truth))])
        by_person[:, np.arange(len(walkers)), walkers] = 0  # a walker is no risk to their own path
        anyone = 1 - (1 - by_person).prod(2)
        same.append(anyone[:, : len(walkers)])
        another.append(anyone[:, len(walkers) :])
    return {"another time": np.hstack(another), "the same time": np.hstack(same)}


def scores(stated: np.ndarray, steady: np.ndarray, happened: np.ndarray) -> dict[str, object]:
    def skill(chance: np.ndarray) -> float:
        return float(1 - np.mean((chance - happened) ** 2) / happened.var())

    row: dict[str, object] = {"plans": len(stated), "met": f"{happened.mean():.0%}", "skill": skill(stated)}
    row["constant velocity's"] = skill(steady)
    for fifth in range(5):
        inside = np.minimum(stated * 5 // 1, 4) == fifth
        row[f"{fifth / 5:g}–{(fifth + 1) / 5:g}"] = f"{(stated - happened)[inside].mean():+.2f}" if inside.any() else ""
    return row


def milliseconds(side: float, people: int = 50, plans: int = 1000) -> float:
    """The median processor time of one call, for plans that fan out from the middle of a square crowd."""
    rng, forecaster = np.random.default_rng(0), Forecaster.load()
    protocol, taken = forecaster.protocol, []
    past, ahead = (
        protocol.step * np.arange(*steps)[:, None] for steps in ((1 - protocol.observed, 1), (1, protocol.horizon + 1))
    )
    history = rng.uniform(-side / 2, side / 2, (people, 1, 2)) + rng.normal(0, 0.9, (people, 1, 2)) * past
    fan = as_pairs(rng.uniform(0, 1.5, plans) * np.exp(2j * np.pi * rng.random(plans)))[:, None] * ahead
    for _ in range(21):
        forecast, start = forecaster.predict(history), time.process_time()
        forecast.collision_probability(fan)
        taken.append(time.process_time() - start)
    return 1000 * float(np.median(taken))

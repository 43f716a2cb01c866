"""What a model costs to run."""

import statistics
import time

import numpy as np
import torch

from pedcast.data.resample import resample
from pedcast.evaluation.metrics import Scores
from pedcast.inference.forecaster import Forecaster
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import cut
from pedcast.tracks.simulate import simulated_samples

PEOPLE = 57  # the most that a window of the benchmark scores
REPEATS = 40


def busy_plaza(people: int = PEOPLE) -> tuple[np.ndarray, SiteMemory]:
    """Histories (people, 8, 2) from a simulated crowd, and the memory of the half minute before."""
    grid = resample(simulated_samples(seed=0, seconds=30, people=people * 5 // 4), 0)
    batch = cut(grid, int(grid.step.max())).batch
    history = (batch.position[:, None] + batch.history).numpy()
    return history[:people], SiteMemory().extend(grid)


def cost(forecaster: Forecaster, with_site: bool) -> Scores:
    """The number of weights, and the median time from positions to paths for PEOPLE on one thread."""
    history, site = busy_plaza()
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    try:
        for _ in range(REPEATS):
            started = time.perf_counter()
            forecaster.predict(history, site=site if with_site else None)
            times.append(time.perf_counter() - started)
    finally:
        torch.set_num_threads(threads)
    return {"parameters": forecaster.model.size, "latency_ms": round(1000 * statistics.median(times), 2)}

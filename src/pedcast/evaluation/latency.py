"""How long a model takes to forecast a busy scene."""

import statistics
import time

import numpy as np
import torch

from pedcast.data.resample import resample
from pedcast.inference.forecaster import Forecaster
from pedcast.protocol import Protocol
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import cut_windows
from pedcast.tracks.simulate import simulated_samples

PEOPLE = 57  # the most that a window of the benchmark scores
REPEATS = 40


def busy_plaza(people: int = PEOPLE, protocol: Protocol = Protocol()) -> tuple[np.ndarray, SiteMemory]:
    """Histories (people, observed, 2) from a simulated crowd, and the memory of the half minute before."""
    grid = resample(simulated_samples(seed=0, seconds=30, people=people * 5 // 4, step=protocol.step), 0, protocol.step)
    batch = cut_windows(grid, protocol, int(grid.step.max())).batch
    history = (batch.position[:, None] + batch.history).numpy()
    return history[:people], SiteMemory(protocol).extend(grid)


def latency_ms(forecaster: Forecaster, with_site: bool) -> float:
    """The median time from positions to paths, for PEOPLE on one thread."""
    history, site = busy_plaza(protocol=forecaster.protocol)
    threads, times = torch.get_num_threads(), []
    torch.set_num_threads(1)
    try:
        for _ in range(REPEATS):
            started = time.perf_counter()
            _ = forecaster.predict(history, site=site if with_site else None).paths
            times.append(time.perf_counter() - started)
    finally:
        torch.set_num_threads(threads)
    return round(1000 * statistics.median(times), 2)

"""Times on one thread, from a project that `dvc repro` has run in: python benchmarks/speed.py"""

import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from pedcast import Forecaster
from pedcast.evaluation.cost import busy_plaza
from pedcast.evaluation.metrics import both_rules, measure
from pedcast.models import model_class
from pedcast.pipeline.params import load_params
from pedcast.pipeline.train import recordings
from pedcast.scenes.splits import split_in_time
from pedcast.scenes.windows import join_windows, windows_of
from pedcast.tables import markdown
from pedcast.training.examples import Examples
from pedcast.training.loop import run_epoch
from pedcast.training.optimisers import make_optimisers

Work = dict[str, tuple[Callable[[], object], int]]  # what to time, and how many times


def pipeline_work() -> Work:
    params = load_params(Path("params.yaml"))
    samples = [recording.samples for recording in recordings(params, params.data.recordings, ())]

    def cut_all(*needs: str) -> list:
        return [windows_of(one, needs, params.checked_vision()) for one in samples]

    work: Work = {
        "windows and OVD graphs, all recordings": (partial(cut_all, "edges"), 3),
        "the same with site memory": (partial(cut_all, "edges", "recalled"), 1),
    }
    for name in ("social-stgcnn", "ov-sktgcnn"):
        job, needs = params.job(name, "zara1"), model_class(name).needs
        model, settings = model_class(name)(job.network, job.vision), replace(job.training, windows="standard")
        split = split_in_time(recordings(params, params.data.trained_on("zara1"), needs))
        examples = Examples(model, split, settings, torch.device("cpu"))
        work[f"one zara1 epoch, {name}"] = partial(run_epoch, model, examples, make_optimisers(model, settings), []), 7
    for name in ("social-stgcnn", "ov-sktgcnn", "ov-modes"):
        model = Forecaster.load(params.layout.model(name, "univ")).model
        univ = join_windows(
            [one.windows for one in recordings(params, params.data.splits["univ"], model.needs - {"recalled"})]
        )
        work[f"scoring univ, {name}"] = (lambda model=model, univ=univ: both_rules(measure(model, univ))), 3
    return work


def forecast_work() -> Work:
    forecaster, (history, site) = Forecaster.load(), busy_plaza()
    work: Work = {"predict, 57 people, with site memory": (partial(forecaster.predict, history, site), 200)}
    for people in (57, 1_000, 10_000):
        plazas = [history + 25.0 * np.array(divmod(tile, 14)) for tile in range(people // 57 + 1)]
        work[f"predict, {people:,} people"] = (
            partial(forecaster.predict, np.concatenate(plazas)[:people]),
            20_000 // people + 3,
        )
    return work


def median_time(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


if __name__ == "__main__":
    torch.set_num_threads(1)
    everything = pipeline_work() | forecast_work()
    print(markdown([{"work": name, "ms": 1000 * median_time(*work)} for name, work in everything.items()], digits=1))

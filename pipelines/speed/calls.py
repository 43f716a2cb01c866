"""Times one use of the Python API, in a process of its own: python calls.py NAME ARGUMENT...

It prints JSON: `seconds`, and where there is one, `baseline`, the same model run one window at a time.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from concourse import concourse, histories, recording

import pedcast
from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import TOLERANCE, resample
from pedcast.evaluation.metrics import measure
from pedcast.models import model_class
from pedcast.models.folder import SHIPPED
from pedcast.pipeline.params import load_params
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of
from pedcast.training.dataset import TrainingSet
from pedcast.training.steps import Steps

Result = dict[str, float]
UPDATES = 1000


def timed(call: Callable[[], object], budget: float = 1.5) -> float:
    """The median time of as many calls as fit in the budget, and at least one."""
    times: list[float] = []
    while sum(times) < budget:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def forecast(people: int, memory: int = 0) -> Result:
    forecaster, history = pedcast.Forecaster.load(), histories(people)
    site = pedcast.site_memory(pedcast.read_tracks(recording(people, memory, seed=1))) if memory else None
    return {"seconds": timed(lambda: forecaster.predict(history, site).paths)}


def export(path: str) -> Result:
    return {"seconds": timed(lambda: pedcast.export_onnx(None, path), 1e-9)}


def onnx(path: str, people: int) -> Result:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session, given = onnxruntime.InferenceSession(path, options), {"history": histories(people)}
    return {"seconds": timed(lambda: session.run(None, given))}


def pyfunc(path: str) -> Result:
    from pedcast.registry.pyfunc import save_pyfunc

    return {"seconds": timed(lambda: save_pyfunc(SHIPPED, Path(path)), 1e-9)}


def read(path: str) -> Result:
    return {"seconds": timed(lambda: resample(pedcast.read_tracks(path).samples(), 0, pedcast.Protocol().step))}


def plot(path: str) -> Result:
    tracks, forecaster = pedcast.read_tracks(path), pedcast.Forecaster.load()
    return {"seconds": timed(lambda: pedcast.plot(tracks, "plot.png", forecaster))}


def every_step(path: str) -> Result:
    tracks, forecaster = pedcast.read_tracks(path), pedcast.Forecaster.load()
    windows = windows_of(clean(tracks.samples()), (), forecaster.model.vision, forecaster.protocol)
    in_file = windows.time <= tracks.table["time"].max() + TOLERANCE
    batches = [window.batch for window in windows.where(in_file).chunks(1)]
    return {
        "seconds": timed(lambda: pedcast.predict(tracks, forecaster, every_step=True, site=False)),
        "baseline": timed(lambda: [forecaster.forecast(batch) for batch in batches]),
    }


def scoring(path: str) -> Result:
    model = pedcast.Forecaster.load().model
    windows = windows_of(pedcast.read_tracks(path).samples(), (), model.vision, model.protocol, "all")
    apart = list(windows.chunks(1))
    return {
        "seconds": timed(lambda: measure(model, windows)),
        "baseline": timed(lambda: [measure(model, window) for window in apart]),
    }


def epoch(path: str, name: str) -> Result:
    job = load_params(Path(__file__).parents[2] / "params.yaml").job(name, "all")
    samples, kind = pedcast.read_tracks(path).samples(), model_class(name)
    split = split_in_time(
        [Recording(windows_of(samples, kind.needs, job.vision, job.protocol), samples, samples.last_fifth())]
    )
    changes = job.training.augmentation.without_added_data()
    settings = replace(job.training, steps_per_epoch=None, augmentation=changes)
    one_window = round(len(split.train) / len(split.train.batch.sizes())) if kind.trains_on_people else 1
    result = {}
    for figure, size in (("seconds", settings.batch_size), ("baseline", one_window)):
        model = kind(job.network, job.vision, job.protocol)
        steps = Steps(model, TrainingSet(model, split, replace(settings, batch_size=size), torch.device("cpu")))
        result[figure] = timed(lambda steps=steps: steps.epoch([]), 3)
    return result


def stream(people: int, fps: float, hours: float) -> Result:
    """Updates after the stream has taken in `hours` of the crowd, at 2.5 frames a second."""
    live, times = pedcast.Stream(), []

    def frames(moments: np.ndarray) -> zip:
        rows = concourse(people, moments).to_numpy().reshape(len(moments), people, 4)
        return zip(moments, rows[..., 0].astype(int).tolist(), rows[..., 2:], strict=True)

    for part in np.array_split(np.arange(0, hours * 3600, 0.4), int(10 * hours) + 1):
        for frame in frames(part):
            live.add(*frame)
    for frame in frames(hours * 3600 + np.arange(1, UPDATES + 1) / fps):
        times.append(timed(lambda frame=frame: live.update(*frame), 1e-9))
    return {"seconds": statistics.median(times), "p99": float(np.quantile(times, 0.99))}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*map(json.loads, sys.argv[2:]))))

"""Small scenes, models and jobs that the tests share."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import torch

from pedcast.data.resample import Samples
from pedcast.inference.forecaster import Forecaster
from pedcast.models import model_class
from pedcast.models.saved import SavedModel
from pedcast.protocol import Protocol
from pedcast.scenes.batch import observe
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.overlap import Signatures
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of
from pedcast.tracks.simulate import simulate_crowd
from pedcast.training.job import Job
from pedcast.training.settings import Augmentation, Training

EVERYTHING = Augmentation(True, True, 0.3, 0.05, 0.5, 0.2, 0.3, 0.3, 0.1, replay=(-1.5,))


def crowd(seed=0, seconds=60, people=8, fps=2.5):
    frame, person, x, y = simulate_crowd(seed, seconds, people, fps).T
    return pd.DataFrame({"id": person.astype(int), "time": frame / fps, "x": x, "y": y})


def samples_of(table):
    return Samples.sorted(table["id"].to_numpy(), table["time"].to_numpy(float), table[["x", "y"]].to_numpy(float))


@cache
def split(seed=0, seconds=80, cut=None):
    samples = samples_of(crowd(seed, seconds))
    windows = windows_of(samples, ("edges", "site_memory"), OVDConfig(), Protocol())
    return split_in_time([Recording(windows, samples, cut or 0.7 * seconds)])


def walkers(*people):
    """Histories (people, 8, 2) of straight walks, each given as (x, y, step in x, step in y) at the last step."""
    state = np.array(people, float)
    return state[:, None, :2] + np.arange(-7, 1)[:, None] * state[:, None, 2:]


def batch_of(history):
    return observe(torch.tensor(history), torch.zeros(len(history), dtype=torch.long))


def untrained(name, **network):
    """A model whose random weights are large enough for every input to show in its output."""
    torch.manual_seed(0)
    kind = model_class(name)
    model = kind(kind.Network(**network), OVDConfig(), Protocol()).eval()
    if name == "ov-modes":
        model.decode.weight.data *= 5
    return Forecaster(SavedModel(model, {"model": name}, Signatures()))


def job(name="ov-sktgcnn", seed=0, **training):
    network = model_class(name).Network(**({"width": 32, "blocks": 1} if name == "ov-modes" else {}))
    settings = replace(Training(epochs=2, batch_size=32, learning_rate=0.01, validate_every=1), **training)
    return Job(name, "plaza", "all", seed, network, OVDConfig(), settings, Protocol())


def frames_of(table):
    """A table as the whole frames that a stream takes."""
    return [
        {"time": time, "detections": rows.drop(columns="time").to_dict("records")}
        for time, rows in table.groupby("time")
    ]


def two_routes(minutes, start=0, seed=0, fps=2.5, noise=0.03):
    """A walker every 3 s, for 12 s each: even ids go east along y = 0, and odd ones north along x = 6."""
    rng, own = np.random.default_rng([seed, start]), np.arange(0, 12, 1 / fps)
    ids = np.arange(20 * start, 20 * (start + minutes))[:, None]
    along, across = (
        own * rng.normal(1.3, 0.1, ids.shape) - 8,
        rng.normal(0, 0.4, ids.shape) + 0.3 * np.sin(own / 2 + ids),
    )
    x, y = np.where(ids % 2, [6 + across, along], [along, across]) + rng.normal(0, noise, (2, len(ids), len(own)))
    columns = {"id": ids.repeat(len(own)), "time": (np.round(3 * ids * fps) / fps + own).round(3), "x": x, "y": y}
    return pd.DataFrame({name: column.ravel() for name, column in columns.items()})

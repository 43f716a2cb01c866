"""The fetch stage: a dataset's pinned and simulated recordings into data/raw."""

import os

import numpy as np

from pedcast.errors import UserError
from pedcast.files import atomic
from pedcast.pipeline.params import Params
from pedcast.project import root
from pedcast.tracks.simulate import simulate_crowd
from pedcast.tracks.sources.fetch import fetch_files, fetch_originals


def fetch(params: Params) -> None:
    data, target = params.data, params.layout.folder("raw")
    target.mkdir(parents=True, exist_ok=True)
    for name, recording in data.recordings.items():
        if crowd := recording.simulate:
            if not (fps := (recording.reading or data.reading).fps):
                raise UserError(f"The simulated recording {name} needs reading.fps.")
            with atomic(target / data.file(name)) as scratch:
                rows = simulate_crowd(crowd.seed, crowd.seconds, crowd.people, fps)
                np.savetxt(scratch, rows, fmt="%d\t%d\t%.3f\t%.3f", header="frame\tid\tx\ty", comments="")
    pins = {data.file(name): recording.sha256 for name, recording in data.recordings.items() if recording.sha256}
    mirror = os.environ.get("PEDCAST_MIRROR", params.mirror)
    if pins:
        fetch_files(pins, target, data.sources, root() / mirror / params.dataset if mirror else None)


def originals(params: Params) -> None:
    fetch_originals(params.data.sources, params.layout.folder("originals"))

"""The fetch stage: a dataset's pinned, simulated and own recordings into data/raw."""

import filecmp
import os
import shutil
from pathlib import Path

import numpy as np

from pedcast.data.download.fetch import fetch_files, fetch_originals
from pedcast.errors import UserError
from pedcast.pipeline.params import Params
from pedcast.tracks.simulate import simulate_crowd
from pedcast.utils.files import SCRATCH, atomic
from pedcast.utils.project import root


def fetch(params: Params) -> None:
    data, target = params.data, params.layout.folder("raw")
    target.mkdir(parents=True, exist_ok=True)
    _discard_scratch(target)
    # Git ignores the user's own files, so the temporary copy that an experiment runs in does not have them.
    if (own := root() / params.layout.folder("own")).is_dir():
        shutil.copytree(own, target, copy_function=_copy_if_changed, dirs_exist_ok=True)
    for name, recording in data.recordings.items():
        if recording.walls and (in_project := root() / recording.walls).is_file():
            _copy_if_changed(str(in_project), str(target / data.copied_walls(name)))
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
    _discard_scratch(target := params.layout.folder("originals"))
    fetch_originals(params.data.sources, target)


def _discard_scratch(folder: Path) -> None:
    """Remove what a killed fetch left. DVC empties the other stages' folders, but not this one."""
    for leftover in folder.rglob(f"{SCRATCH}*"):
        leftover.unlink(missing_ok=True)


def _copy_if_changed(source: str, target: str) -> None:
    if not (Path(target).exists() and filecmp.cmp(source, target, shallow=False)):
        with atomic(Path(target)) as scratch:
            shutil.copyfile(source, scratch)

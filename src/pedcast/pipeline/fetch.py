"""The fetch stage: a dataset's pinned, simulated and own recordings into data/raw."""

import filecmp
import logging
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from pedcast.data.download.fetch import Pin, fetch_files, fetch_originals
from pedcast.errors import UserError
from pedcast.pipeline.own_files import files_in, own_folder, unused_files
from pedcast.pipeline.params import Params
from pedcast.tracks.simulate import simulate_crowd
from pedcast.utils.files import SCRATCH, atomic
from pedcast.utils.project import root

log = logging.getLogger(__name__)


def fetch(params: Params) -> None:
    """Copy the user's own files, simulate the simulated recordings, and fetch the pinned files."""
    data, target = params.data, params.layout.folder("raw")
    target.mkdir(parents=True, exist_ok=True)
    _discard_scratch(target)
    if (own := own_folder(params.layout)).is_dir():
        shutil.copytree(own, target, copy_function=_copy_if_changed, dirs_exist_ok=True)
    _check_own_files(params)
    for name, recording in data.recordings.items():
        if recording.walls and (in_project := root() / recording.walls).is_file():
            _copy_if_changed(str(in_project), str(target / data.copied_walls(name)))
        if crowd := recording.simulate:
            if not (fps := data.reading_of(name).fps):
                raise UserError(f"The simulated recording {name} needs reading.fps.")
            rows = simulate_crowd(crowd.seed, crowd.seconds, crowd.people, fps)
            # Opened as bytes, since in text mode Windows writes CRLF.
            with atomic(target / data.file(name)) as scratch, scratch.open("wb") as file:
                np.savetxt(file, rows, fmt="%d\t%d\t%.3f\t%.3f", header="frame\tid\tx\ty", comments="")
    mirror = os.environ.get("PEDCAST_MIRROR", params.mirror)
    if pins := _pins(params):
        fetch_files(pins, target, data.sources, root() / mirror if mirror else None)


def originals(params: Params) -> None:
    """Download the dataset's whole Zenodo record into data/originals."""
    _discard_scratch(target := params.layout.folder("originals"))
    fetch_originals(params.data.sources, target)


def _check_own_files(params: Params) -> None:
    """Point out the user's files that nothing uses, and drop the copies of those that they have taken away."""
    data, layout = params.data, params.layout
    named = data.named_files()
    if unused := unused_files(layout, named):
        shown = ", ".join(map(str, unused[:10])) + f" and {len(unused) - 10} more" * (len(unused) > 10)
        log.warning(
            f"Nothing uses {shown}. To train on a file, put it in {layout.folder('own')}, and name it or match it with "
            f"a pattern under datasets.{params.dataset}.recordings."
        )
    for pattern in {recording.pattern for recording in data.recordings.values() if recording.pattern}:
        for file in set(files_in(layout.folder("raw"), pattern)) - named:
            (layout.folder("raw") / file).unlink()  # so that DVC sees the change
            log.warning(f"{file} is no longer in {layout.folder('own')}, so it is left out.")


def _pins(params: Params) -> dict[str, Pin]:
    """Each pinned file by its name in the raw folder, with its path in the mirror filled in."""
    data = params.data
    recordings = [(data.file(name), pin) for name, recording in data.recordings.items() if (pin := recording.pin())]
    pins: dict[str, Pin] = {}
    for file, pin in [*recordings, *data.files.items()]:
        kept = pins.setdefault(file, replace(pin, mirror_path=pin.mirror_path or f"{params.dataset}/{file}"))
        if kept.sha256.lower() != pin.sha256.lower():
            raise UserError(f"{file} is pinned with two different hashes. Give each file a name of its own.")
    return pins


def _discard_scratch(folder: Path) -> None:
    """Remove what a killed fetch left. DVC empties the other stages' folders, but not this one."""
    for leftover in folder.rglob(f"{SCRATCH}*"):
        leftover.unlink(missing_ok=True)


def _copy_if_changed(source: str, target: str) -> None:
    if not (Path(target).exists() and filecmp.cmp(source, target, shallow=False)):
        with atomic(Path(target)) as scratch:
            shutil.copyfile(source, scratch)

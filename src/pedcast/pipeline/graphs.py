"""The graphs stage: each recording's windows, OVD graph and site memory, computed once for all the splits."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.cleaning.notes import cleaning_notes
from pedcast.data.kinds import KINDS
from pedcast.data.resample import Samples
from pedcast.data.wall_exits import with_exits
from pedcast.data.walls import Walls
from pedcast.pipeline.params import Params
from pedcast.scenes.splits import Recording
from pedcast.scenes.storage import save_recording
from pedcast.scenes.windows import windows_of
from pedcast.utils.files import damaged, read_json

log = logging.getLogger(__name__)


def graphs(params: Params) -> None:
    folder, vision = params.layout.folder("tracks"), params.checked_vision()
    try:
        tracks = pd.read_parquet(folder / "tracks.parquet")
    except (ValueError, OSError) as error:
        raise damaged(folder / "tracks.parquet", error) from error
    cuts, segments = read_json(folder / "validation_from.json"), read_json(folder / "walls.json")
    for name, table in tracks.groupby("recording", observed=True):
        person, ids = pd.factorize(table["id"])
        kind = pd.Index(KINDS).get_indexer(table.get("kind", pd.Series())).astype(np.int8)
        samples = trusted = Samples(person, table["time"].to_numpy(), table[["x", "y"]].to_numpy(), kind)
        if name in segments:
            samples = trusted = replace(samples, walls=with_exits(Walls(np.array(segments[name])), samples))
        if params.data.clean:
            trusted = clean(samples, params.data.max_gap)
            for note in cleaning_notes(samples, trusted, ids):
                log.warning(f"{name}: {note}")
        every = site.every if (site := params.data.site(str(name))) else 1
        windows = windows_of(trusted, ("edges", "site_memory"), vision, params.protocol, every=every)
        recording = Recording(windows, samples, cuts[name], params.data.recordings[str(name)].site, every)
        save_recording(recording, params.layout.recording(str(name)))

"""The Edinburgh Informatics Forum's tracks: a line `TRACK.R1=[[x y frame];[x y frame];...];` for each person."""

import re

import numpy as np
import pandas as pd

from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.data.io.source import Source

OPENING = re.compile(r"% Total number of trajectories|(Properties|TRACK)\.R\d+ ?=")
TRACK = re.compile(r"\s*TRACK\.R(\d{1,9}) ?=(.*)")
FPS, SCALE = 9.0, 0.0247  # the camera's usual rate, and metres per pixel on the floor


def load(source: Source) -> RawTable:
    """A row `id x y frame` for each point. The "Properties" lines hold colour histograms, and are left out."""
    tracks, lines = [np.empty((0, 4))], [np.empty(0, int)]
    for number, line in source.lines():
        if line.lstrip().startswith(("%", "Properties")):
            continue
        found = TRACK.match(line)
        points = re.findall(r"\[([^][]*)\]", found[2]) if found else []
        try:
            values = np.array([point.split() for point in points], float).reshape(len(points), 3)
        except ValueError:
            found = None
        if not found or not line.rstrip("; \t").endswith("]]"):
            raise source.error("not a whole track such as TRACK.R1=[[x y frame];...]. Correct or remove it.", number)
        tracks.append(np.c_[np.full(len(values), int(found[1])), values])
        lines.append(np.full(len(values), number))
    return from_frame(source, pd.DataFrame(np.concatenate(tracks)), np.concatenate(lines))


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    person, x, y, frame = (raw.cells[index] for index in range(4))
    origin = "Edinburgh's convention"
    return RawTracks(person, frame, x, y, ("TRACK lines",), fps=(FPS, origin), unit=("px", origin), scale=SCALE)

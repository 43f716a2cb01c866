"""A small simulated recording to try the commands on."""

from pathlib import Path

import numpy as np

from pedcast.errors import UserError
from pedcast.tracks.simulate import simulate_crowd
from pedcast.utils.files import atomic

FPS = 10
SCALE = 0.02  # metres per pixel of the MOT form
BOX = (24, 40)  # pixels


def write_sample(path: Path, seconds: float = 120, seed: int = 0, mot: bool = False) -> None:
    """A CSV of id, time, x and y in seconds and metres, or a tracker's MOT file at FPS and SCALE."""
    if path.exists():
        raise UserError(f"{path} exists, and would be overwritten. Choose another name.")
    frame, person, x, y = simulate_crowd(seed, seconds, fps=FPS).T
    with atomic(path) as scratch:
        if mot:
            left, top = (x + 2) / SCALE - BOX[0] / 2, (y + 2) / SCALE - BOX[1]
            rows = np.column_stack([frame + 1, person, left, top])
            np.savetxt(scratch, rows, fmt=f"%d,%d,%.1f,%.1f,{BOX[0]},{BOX[1]},0.9,-1,-1,-1")
        else:
            rows = np.column_stack([person, frame / FPS, x, y])
            np.savetxt(scratch, rows, fmt="%d,%.1f,%.3f,%.3f", header="id,time,x,y", comments="")

"""Stanford Drone annotations: `id xmin ymin xmax ymax frame lost occluded generated "label"`."""

import numpy as np

from pedcast.data.io.class_names import Classes
from pedcast.data.io.raw_table import RawTable, first_numbers, mostly, numeric
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions


def fits(raw: RawTable) -> bool:
    if raw.width != 10 or raw.names:
        return False
    return mostly(np.isin(first_numbers(raw, (6, 7, 8)), (0, 1))) and mostly(np.isnan(first_numbers(raw, (9,))))


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    left, top, right, bottom, lost = numeric(raw, 1, 2, 3, 4, 6)
    origin = "SDD's convention"
    return RawTracks(
        raw.cells[0],
        raw.cells[5],
        # Seen from above, a person stands at the centre of their box.
        (left + right) / 2,
        (top + bottom) / 2,
        ("centres of the boxes",),
        fps=(30.0, origin),
        unit=("px", origin),
        skip={"marked lost": lost.to_numpy() == 1},
        classes=Classes(raw.cells[9], "the labels"),
        boxes=np.stack([left, top, right, bottom], 1),
    )

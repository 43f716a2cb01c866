"""The tables of the research benchmarks: ETH obsmat, Stanford Drone, TrajNet, TrajNet++ and PeTrack."""

import re

import numpy as np

from pedcast.data.io.column_names import meaning
from pedcast.data.io.formats.table import stated_fps
from pedcast.data.io.numbers import numbers
from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions, mostly, numeric, sample


def is_obsmat(raw: RawTable) -> bool:
    return (
        raw.width == 8 and not raw.names and mostly(sample(raw, (3, 6)) == 0) and mostly(sample(raw, (0, 1)) % 1 == 0)
    )


def obsmat(raw: RawTable, _: ReadOptions) -> RawTracks:
    frame, person, x, y = (raw.cells[index] for index in (0, 1, 2, 4))
    said = "obsmat's convention"
    return RawTracks(person, frame, x, y, ("columns frame, id, x, _, y",), samples=(2.5, said), unit=("m", said))


def is_sdd(raw: RawTable) -> bool:
    if raw.width != 10 or raw.names:
        return False
    return mostly(np.isin(sample(raw, (6, 7, 8)), (0, 1))) and mostly(np.isnan(sample(raw, (9,))))


def sdd(raw: RawTable, _: ReadOptions) -> RawTracks:
    left, top, right, bottom, lost = numeric(raw, 1, 2, 3, 4, 6)
    walking = raw.cells[9].astype("string").str.strip().str.lower().isin(["pedestrian"]).to_numpy(bool)
    said = "SDD's convention"
    return RawTracks(
        raw.cells[0],
        raw.cells[5],
        # Seen from above, a person stands at the centre of their box.
        (left + right) / 2,
        (top + bottom) / 2,
        ("centres of the boxes",),
        fps=(30.0, said),
        unit=("px", said),
        skip={"not labelled Pedestrian": ~walking, "marked lost": lost.to_numpy() == 1},
    )


def is_trajnet(raw: RawTable) -> bool:
    """The challenge's own files, where a person has 8 positions and then 12 question marks."""
    if raw.width != 4 or raw.names:
        return False
    head = raw.cells.iloc[:5000].astype("string")
    return head[2][head[1].isin([head[1].iloc[0]])].isin(["?"]).tolist() == [False] * 8 + [True] * 12


def trajnet(raw: RawTable, _: ReadOptions) -> RawTracks:
    frame, person, x, y = (raw.cells[index] for index in range(4))
    hidden = x.astype("string").isin(["?"]).to_numpy(bool)
    notes, said = ("columns frame, id, x, y",), "TrajNet's convention"
    return RawTracks(person, frame, x, y, notes, samples=(2.5, said), skip={"left to forecast (?)": hidden})


def is_trajnetpp(raw: RawTable) -> bool:
    return {"track.f", "track.p", "track.x", "track.y"} <= set(raw.names)


def trajnetpp(raw: RawTable, _: ReadOptions) -> RawTracks:
    if not is_trajnetpp(raw):
        raise raw.source.error('no "track" lines with f, p, x and y, so this is not TrajNet++. Leave --format out.')
    cells = raw.cells.set_axis(raw.names, axis=1)
    # A scene's "fps" counts samples, not frame numbers.
    rates = np.unique(numbers(cells["scene.fps"].dropna())) if "scene.fps" in cells else np.empty(0)
    if len(rates := rates[np.isfinite(rates) & (rates > 0)]) > 1:
        raise raw.source.error("its scenes have different rates, so it holds several recordings. Split the file.")
    samples = (float(rates[0]), "stated in the file") if len(rates) else (2.5, "TrajNet's convention")
    rows = cells[cells.filter(like="track.").notna().any(axis=1)]
    predicted = rows.filter(items=["track.prediction_number"]).notna().any(axis=1).to_numpy()
    person, frame, x, y = (rows[f"track.{key}"] for key in "pfxy")
    return RawTracks(person, frame, x, y, ("track lines",), samples=samples, skip={"holding predictions": predicted})


def is_petrack(raw: RawTable) -> bool:
    roles = [meaning(name)[0] for name in raw.names[:4]]
    return roles == ["id", "frame", "x", "y"] and bool(re.search(r"^#.*(framerate|petrack)", raw.preamble, re.I | re.M))


def petrack(raw: RawTable, _: ReadOptions) -> RawTracks:
    person, frame, x, y = (raw.cells[index] for index in range(4))
    found = re.search(r"(?:\bx\s*[/\[(]|\bcoordinates? \(?in )(m|cm|mm)\b", raw.preamble, re.IGNORECASE)
    unit = (found[1].lower(), "stated in the file") if found else None
    return RawTracks(person, frame, x, y, ("columns id, frame, x, y",), fps=stated_fps(raw), unit=unit)

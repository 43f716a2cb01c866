"""The tables of the research benchmarks: ETH obsmat, Stanford Drone, TrajNet, TrajNet++ and PeTrack."""

import re

import numpy as np

from pedcast.data.io.cells import numbers
from pedcast.data.io.column_names import meaning
from pedcast.data.io.formats.plain import stated_fps
from pedcast.data.io.formats.raw import Options, Raw, mostly, numeric, sample
from pedcast.data.io.raw_table import RawTable


def is_obsmat(sheet: RawTable) -> bool:
    return (
        sheet.width == 8
        and not sheet.names
        and mostly(sample(sheet, (3, 6)) == 0)
        and mostly(sample(sheet, (0, 1)) % 1 == 0)
    )


def obsmat(sheet: RawTable, _: Options) -> Raw:
    frame, person, x, y = (sheet.cells[index] for index in (0, 1, 2, 4))
    said = "obsmat's convention"
    return Raw(person, frame, x, y, ("columns frame, id, x, _, y",), samples=(2.5, said), unit=("m", said))


def is_sdd(sheet: RawTable) -> bool:
    if sheet.width != 10 or sheet.names:
        return False
    return mostly(np.isin(sample(sheet, (6, 7, 8)), (0, 1))) and mostly(np.isnan(sample(sheet, (9,))))


def sdd(sheet: RawTable, _: Options) -> Raw:
    left, top, right, bottom, lost = numeric(sheet, 1, 2, 3, 4, 6)
    walking = sheet.cells[9].astype("string").str.strip().str.lower().isin(["pedestrian"]).to_numpy(bool)
    said = "SDD's convention"
    return Raw(
        sheet.cells[0],
        sheet.cells[5],
        # Seen from above, a person stands at the centre of their box.
        (left + right) / 2,
        (top + bottom) / 2,
        ("centres of the boxes",),
        fps=(30.0, said),
        unit=("px", said),
        skip={"not labelled Pedestrian": ~walking, "marked lost": lost.to_numpy() == 1},
    )


def is_trajnet(sheet: RawTable) -> bool:
    """The challenge's own files, where a person has 8 positions and then 12 question marks."""
    if sheet.width != 4 or sheet.names:
        return False
    head = sheet.cells.iloc[:5000].astype("string")
    return head[2][head[1].isin([head[1].iloc[0]])].isin(["?"]).tolist() == [False] * 8 + [True] * 12


def trajnet(sheet: RawTable, _: Options) -> Raw:
    frame, person, x, y = (sheet.cells[index] for index in range(4))
    hidden = x.astype("string").isin(["?"]).to_numpy(bool)
    notes, said = ("columns frame, id, x, y",), "TrajNet's convention"
    return Raw(person, frame, x, y, notes, samples=(2.5, said), skip={"left to forecast (?)": hidden})


def is_trajnetpp(sheet: RawTable) -> bool:
    return {"track.f", "track.p", "track.x", "track.y"} <= set(sheet.names)


def trajnetpp(sheet: RawTable, _: Options) -> Raw:
    if not is_trajnetpp(sheet):
        raise sheet.source.error('no "track" lines with f, p, x and y, so this is not TrajNet++. Leave --format out.')
    cells = sheet.cells.set_axis(sheet.names, axis=1)
    # A scene's "fps" counts samples, not frame numbers.
    rates = np.unique(numbers(cells["scene.fps"].dropna())) if "scene.fps" in cells else np.empty(0)
    if len(rates := rates[np.isfinite(rates) & (rates > 0)]) > 1:
        raise sheet.source.error("its scenes have different rates, so it holds several recordings. Split the file.")
    samples = (float(rates[0]), "stated in the file") if len(rates) else (2.5, "TrajNet's convention")
    rows = cells[cells.filter(like="track.").notna().any(axis=1)]
    predicted = rows.filter(items=["track.prediction_number"]).notna().any(axis=1).to_numpy()
    person, frame, x, y = (rows[f"track.{key}"] for key in "pfxy")
    return Raw(person, frame, x, y, ("track lines",), samples=samples, skip={"holding predictions": predicted})


def is_petrack(sheet: RawTable) -> bool:
    roles = [meaning(name)[0] for name in sheet.names[:4]]
    return roles == ["id", "frame", "x", "y"] and bool(
        re.search(r"^#.*(framerate|petrack)", sheet.preamble, re.I | re.M)
    )


def petrack(sheet: RawTable, _: Options) -> Raw:
    person, frame, x, y = (sheet.cells[index] for index in range(4))
    found = re.search(r"(?:\bx\s*[/\[(]|\bcoordinates? \(?in )(m|cm|mm)\b", sheet.preamble, re.IGNORECASE)
    unit = (found[1].lower(), "stated in the file") if found else None
    return Raw(person, frame, x, y, ("columns id, frame, x, y",), fps=stated_fps(sheet), unit=unit)

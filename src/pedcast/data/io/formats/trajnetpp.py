"""TrajNet++: JSON lines that each hold a "scene" or a "track"."""

import numpy as np

from pedcast.data.io.numbers import numbers
from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions
from pedcast.errors import option


def fits(raw: RawTable) -> bool:
    return {"track.f", "track.p", "track.x", "track.y"} <= set(raw.names)


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    if not fits(raw):
        cause = 'no "track" lines with f, p, x and y, so this is not TrajNet++.'
        raise raw.source.error(f"{cause} Leave out {option('format')}.")
    cells = raw.cells.set_axis(raw.names, axis=1)
    # A scene's "fps" counts samples, not frame numbers.
    rates = np.unique(numbers(cells["scene.fps"].dropna())) if "scene.fps" in cells else np.empty(0)
    if len(rates := rates[np.isfinite(rates) & (rates > 0)]) > 1:
        raise raw.source.error("its scenes have different rates, so it holds several recordings. Split the file.")
    samples = (float(rates[0]), "stated in the file") if len(rates) else (2.5, "TrajNet's convention")
    rows = cells[cells.filter(like="track.").notna().any(axis=1)]
    predicted = rows.filter(items=["track.prediction_number"]).notna().any(axis=1).to_numpy()
    person, frame, x, y = (rows[f"track.{key}"] for key in "pfxy")
    return RawTracks(person, frame, x, y, ("track lines",), row_rate=samples, skip={"holding predictions": predicted})

"""The TrajNet challenge: `frame id x y`, with `? ?` for the positions to forecast."""

from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions


def fits(raw: RawTable) -> bool:
    """The challenge's own files, where a person has 8 positions and then 12 question marks."""
    if raw.width != 4 or raw.names:
        return False
    head = raw.cells.iloc[:5000].astype("string")
    return head[2][head[1].isin([head[1].iloc[0]])].isin(["?"]).tolist() == [False] * 8 + [True] * 12


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    frame, person, x, y = (raw.cells[index] for index in range(4))
    hidden = x.astype("string").isin(["?"]).to_numpy(bool)
    notes, origin = ("columns frame, id, x, y",), "TrajNet's convention"
    return RawTracks(person, frame, x, y, notes, row_rate=(2.5, origin), skip={"left to forecast (?)": hidden})

"""PeTrack, as in the Jülich experiments: comments with the rate and unit, then `id frame x y z`."""

import re

from pedcast.data.io.column_names import meaning
from pedcast.data.io.formats.table import stated_fps
from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions


def fits(raw: RawTable) -> bool:
    roles = [meaning(name)[0] for name in raw.names[:4]]
    return roles == ["id", "frame", "x", "y"] and bool(re.search(r"^#.*(framerate|petrack)", raw.preamble, re.I | re.M))


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    person, frame, x, y = (raw.cells[index] for index in range(4))
    found = re.search(r"(?:\bx\s*[/\[(]|\bcoordinates? \(?in )(m|cm|mm)\b", raw.preamble, re.IGNORECASE)
    unit = (found[1].lower(), "stated in the file") if found else None
    return RawTracks(person, frame, x, y, ("columns id, frame, x, y",), fps=stated_fps(raw), unit=unit)

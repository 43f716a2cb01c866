"""ETH's obsmat: `frame id x z y vx vz vy`, with a person's rows 0.4 s apart."""

from pedcast.data.io.raw_table import RawTable, first_numbers, mostly
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions


def fits(raw: RawTable) -> bool:
    return (
        raw.width == 8
        and not raw.names
        and mostly(first_numbers(raw, (3, 6)) == 0)
        and mostly(first_numbers(raw, (0, 1)) % 1 == 0)
    )


def read(raw: RawTable, _: ReadOptions) -> RawTracks:
    frame, person, x, y = (raw.cells[index] for index in (0, 1, 2, 4))
    origin = "obsmat's convention"
    return RawTracks(person, frame, x, y, ("columns frame, id, x, _, y",), row_rate=(2.5, origin), unit=("m", origin))

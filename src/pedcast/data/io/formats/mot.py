"""MOTChallenge: `frame,id,left,top,width,height,confidence`, then `X,Y,Z` or `class,visibility`."""

import configparser
import math
import re

from pedcast.data.clock import is_rate
from pedcast.data.io.raw_table import RawTable
from pedcast.data.io.raw_tracks import RawTracks, ReadOptions, mostly, numeric, sample
from pedcast.data.io.source import Source

HEADER = ("frame", "id$", "left$", "top$", "(^|_)w(idth)?$", "(^|_)h(eight)?$")


def is_mot(raw: RawTable) -> bool:
    if raw.names:
        return raw.width >= 6 and all(map(re.search, HEADER, map(str.lower, raw.names)))
    return 6 <= raw.width <= 11 and mostly(sample(raw, (0, 1)) % 1 == 0) and mostly(sample(raw, (4, 5)).min(0) >= 3)


def mot(raw: RawTable, options: ReadOptions) -> RawTracks:
    left, top, width, height, *more = numeric(raw, *range(2, min(raw.width, 10)))
    more = [column for column in more if column.notna().any()]
    # Ground truth has a flag of 0 or 1 where a tracker writes its confidence.
    flagged = bool(more) and more[0].dropna().isin([0, 1]).all() and (more[0] == 1).any()
    skip = {"flagged to ignore": more[0].to_numpy() == 0} if flagged else {}
    notes: tuple[str, ...] = ()
    if flagged and len(more) == 3 and not (more[1] < 1).any() and mostly(more[2].between(0, 1).to_numpy()):
        skip["of another class than pedestrian"] = more[1].to_numpy() > 1
    elif len(more) > 1 and not (more[1] % 1).any() and (kinds := more[1][more[1] >= 0].nunique()) > 1:
        notes = (f"column 8 holds {kinds} classes, all read as pedestrians",)
    if (
        len(more) == 4
        and (more[1] % 1).any()
        and (more[2] % 1).any()
        and not (options.transform and options.transform.unit == "px")
    ):
        unknown = (more[1] == -1) & (more[2] == -1)
        x, y, used, unit = more[1].mask(unknown), more[2].mask(unknown), "world X and Y", "m"
    else:
        # Seen from the side, a person touches the ground at the bottom of their box.
        x, y, used, unit = left + width / 2, top + height, "feet (bottom centre of each box)", "px"
    fps = None if options.fps else _sequence_fps(raw.source)
    return RawTracks(
        raw.cells[1], raw.cells[0], x, y, (used, *notes), fps=fps, unit=(unit, "MOT's convention"), skip=skip
    )


def _sequence_fps(source: Source) -> tuple[float, str] | None:
    """The rate in the seqinfo.ini that MOTChallenge keeps beside a sequence's gt and det folders."""
    folders = source.path.absolute().parents[:2] if source.path else ()
    for path in (folder / "seqinfo.ini" for folder in folders):
        if path.is_file():
            info = configparser.ConfigParser(inline_comment_prefixes=("#", ";"))
            try:
                info.read(path, encoding="utf-8-sig")
                fps = float(info.get("Sequence", "frameRate").strip("\"'"))
            except (configparser.Error, ValueError):
                fps = math.nan
            if not is_rate(fps):
                raise source.error(f"{path} gives no frameRate under [Sequence]. Correct it, or give --fps.")
            return fps, "from seqinfo.ini"
    return None

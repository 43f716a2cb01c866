"""Which column is which: from the `columns` option, from the header, or from the data where it leaves no doubt."""

from dataclasses import dataclass

import numpy as np

from pedcast.data.clock import TICKS
from pedcast.data.ground_transform import DEGREES, UNITS
from pedcast.data.io.boxes import LAYOUTS, corners
from pedcast.data.io.column_names import CENTRE, ON_GROUND, meaning, words
from pedcast.data.io.raw_table import RawTable, first_numbers, mostly
from pedcast.data.io.raw_tracks import ReadOptions
from pedcast.errors import UserError, option

TIMES = ("frame", *TICKS)
BOX_ROLES = tuple(dict.fromkeys(role for layout in LAYOUTS for role in layout))
ROLES = ("id", *TIMES, "x", "y", "kind", *BOX_ROLES)
SYNONYMS = {"class": "kind", "w": "width", "h": "height", "cx": "center_x", "cy": "center_y"}
SMALLEST_IMAGE = 240  # pixels high
Candidates = dict[str | None, list[int]]  # columns by the role that their name suggests


@dataclass(frozen=True)
class Columns:
    chosen: dict[str, int]  # id and one of TIMES; x and y unless the position is a box's feet; kind if it is certain
    box: dict[str, int]  # one of boxes.LAYOUTS, or nothing
    given: frozenset[str]  # the roles that the user named
    others: Candidates  # the columns that are neither used nor ignored

    @property
    def clock(self) -> str:
        return next(role for role in self.chosen if role in TIMES)


def find_columns(raw: RawTable, options: ReadOptions) -> Columns:
    given, ignored = _parse_columns_option(raw, options.columns) if options.columns is not None else ({}, set())
    found: Candidates = {}
    for index, name in enumerate(raw.names):
        if index not in ignored and index not in given.values():
            found.setdefault(meaning(name)[0], []).append(index)
    chosen = {role: index for role, index in given.items() if role not in BOX_ROLES}
    if not raw.names and not given:
        chosen = _from_data(raw)
    time = "frame" if "frame" in found and (options.fps is not None or "time" not in found) else "time"
    time = "date" if not found.keys() & {"frame", "time"} and "date" in found else time
    for role, meant in (("id", ("id",)), (time, TIMES)):
        if not chosen.keys() & set(meant):
            chosen[role.replace("date", "time")] = _column_for_role(raw, role, found)
    # With a unit of length, x and y are on the ground, and a width and height beside them are a body's.
    on_ground = options.transform is not None and options.transform.unit != "px"
    box = {} if on_ground and "x" in found and not given.keys() & set(BOX_ROLES) else _box_columns(raw, given, found)
    if not box or "x" in given or (not given.keys() & set(BOX_ROLES) and _has_own_position(raw, found, box)):
        chosen |= {axis: _column_for_role(raw, axis, found) for axis in "xy" if axis not in chosen}
    if raw.names and "time" in chosen and (role := f"time_{meaning(raw.names[chosen['time']])[1]}") in TICKS:
        chosen[role] = chosen.pop("time")
    used = {*chosen.values(), *box.values()}
    others = {role: rest for role, indices in found.items() if (rest := [i for i in indices if i not in used])}
    return Columns(chosen, box, frozenset(given), others)


def _usage() -> str:
    return (
        f"Give {option('columns')} by position, as in frame,id,_,x,y (_ skips a column), or by name, as in "
        "id=track,time=ts,x=e,y=n. The time is one of frame, time (seconds or timestamps), time_ms, time_us and "
        "time_ns. A box is left,top,right,bottom, or left,top,width,height, or center_x,center_y,width,height."
    )


def _box_columns(raw: RawTable, given: dict[str, int], found: Candidates) -> dict[str, int]:
    """The columns of a box, if the table has one."""
    named = {role: indices[0] for role, indices in found.items() if role and len(indices) == 1}
    if {"x0", "y0", "left", "top"} <= named.keys() and "right" not in named:
        named |= {"right": named["left"], "bottom": named["top"]}
    if {"x0", "y0"} <= named.keys():
        named |= {"left": named["x0"], "top": named["y0"]}
    if {"x", "y", "right", "bottom"} <= named.keys() and "left" not in named and "x" not in given:
        named |= {"left": named["x"], "top": named["y"]}
    wanted = given.keys() & set(BOX_ROLES)
    if not {"left", "center_x"} & (named.keys() | wanted) and _is_box_point(raw, named | given, bool(wanted)):
        x, y = (named | given)["x"], (named | given)["y"]
        centre = bool(raw.names and CENTRE.match("".join(words(raw.names[x]))))
        named |= {"center_x": x, "center_y": y} if centre else {"left": x, "top": y}
    for layout in LAYOUTS:
        if wanted <= set(layout) <= (columns := named | given).keys():
            return {role: columns[role] for role in layout}
    if wanted:
        raise raw.source.error(f"{option('columns')} gives only a part of a box. {_usage()}")
    return {}


def _is_box_point(raw: RawTable, named: dict[str, int], wanted: bool) -> bool:
    """True if x and y are a box's corner or centre, and not a place with a body's or the image's size."""
    if not raw.names or not {"x", "y", "width", "height"} <= named.keys():
        return False
    names = [raw.names[named[role]] for role in ("x", "width", "height")]
    if wanted or ON_GROUND.search(names[0].lower()) or any(meaning(name)[1] in UNITS for name in names):
        return wanted
    values = first_numbers(raw, [named[role] for role in ("x", "y", "width", "height")])
    size = values[2:, :1]
    if (values[2:] == size).all() and (values[:2] <= size).all() and size[0, 0] > size[1, 0] >= SMALLEST_IMAGE:
        return False
    return not {"z", "length"} & named.keys() and (mostly(values[2:].min(0) >= 3) or mostly(abs(values).max(0) <= 1))


def _has_own_position(raw: RawTable, found: Candidates, box: dict[str, int]) -> bool:
    """True if x and y beside a box say more than it does: they are not its centre or corner, nor unfilled."""
    if "x" not in found or "y" not in found or found["x"][0] in box.values():
        return False
    point = first_numbers(raw, [found["x"][0], found["y"][0]]).T
    boxes = corners(RawTable(raw.source, raw.cells.iloc[: len(point)]), box)
    repeats = (boxes[:, :2], (boxes[:, :2] + boxes[:, 2:]) / 2, -1)
    return not any(mostly((abs(point - other) <= np.where(np.ndim(other), 1, 0)).all(1)) for other in repeats)


def _column_for_role(raw: RawTable, role: str, found: Candidates) -> int:
    candidates = found.get(role, [])
    # "x" beside "x_est" is plainly the one, but "id" beside "track_id" may be the number of the row.
    exact = [index for index in candidates if role != "id" and raw.names[index].lower() == role]
    if len(exact or candidates) == 1:
        return (exact or candidates)[0]
    names = [raw.names[index] for index in candidates]
    if len(set(names)) > 1:
        cure = f"Say which, as in {option('columns', f'{role}={names[-1]}')}."
        raise raw.source.error(f"the {role} could be {' or '.join(map(repr, names))}. {cure}")
    if role in ("x", "y") and "degrees" in found:
        raise raw.source.error(f"positions are {DEGREES}")
    missing = f"no column for {role.replace('time', 'time or frame')}"
    cause = f"several columns are called {names[0]!r}" if names else missing
    raise raw.source.error(f"{cause} among {_header_names(raw)}. {_usage()}")


def _parse_columns_option(raw: RawTable, spec: str) -> tuple[dict[str, int], set[int]]:
    """The columns that the option names, by role; and those that it says to ignore."""
    items = [item.strip() for item in spec.split(",")]
    by_name = all("=" in item for item in items)
    roles = [(item.partition("=")[0].strip() if by_name else item).lower() for item in items]
    roles = [SYNONYMS.get(role, role) for role in roles]
    if not by_name and {"x", "y", "width"} <= set(roles) and not {"left", "center_x"} & set(roles):
        roles = [{"x": "left", "y": "top"}.get(role, role) for role in roles]
    used = ["time" if role in TIMES else role for role in roles if role != "_"]
    written = option("columns", spec[:99])
    if unknown := [role for role in roles if role not in (*ROLES, "_")]:
        raise UserError(f"{written}: {unknown[0]!r:.40} is not one of {', '.join(ROLES)}. {_usage()}")
    whole = any({"id", "time", *position} <= set(used) for position in ("xy", *LAYOUTS))
    if len(set(used)) < len(used) or not (by_name or whole):
        raise UserError(f"{written} must give the id, the time, and x and y or a box, once each. {_usage()}")
    if not by_name and len(roles) > raw.width:
        raise raw.source.error(f"{written} lists {len(roles)} columns, but there are {raw.width}. {_usage()}")
    indices = [_column_called(raw, item.partition("=")[2].strip()) for item in items] if by_name else range(len(items))
    if len(set(indices)) < len(indices):
        raise UserError(f"{written} uses one column twice. {_usage()}")
    pairs = list(zip(roles, indices, strict=True))
    return {role: index for role, index in pairs if role != "_"}, {index for role, index in pairs if role == "_"}


def _column_called(raw: RawTable, name: str) -> int:
    if not raw.names:
        raise raw.source.error(f"there is no header, so no column is called {name!r:.60}. {_usage()}")
    found = [index for index, other in enumerate(raw.names) if other == name]
    found = found or [index for index, other in enumerate(raw.names) if other.strip().lower() == name.lower()]
    if len(found) != 1:
        cause = "several columns are" if found else "no column is"
        raise raw.source.error(f"{cause} called {name!r:.60} among {_header_names(raw)}. {_usage()}")
    return found[0]


def _header_names(raw: RawTable) -> str:
    return ", ".join(repr(name[:40]) for name in raw.names[:30])


def _from_data(raw: RawTable) -> dict[str, int]:
    """The columns of `frame id x y` or `id frame x y`, which a height or a class may follow."""
    if 4 <= raw.width <= 6:
        values = first_numbers(raw, range(raw.width), 50_000).T
        values = values[np.isfinite(values[:, :4]).all(1)]
        extra = values[:, 4:][:, np.isfinite(values[:, 4:]).any(0)]
        # A fifth column may be a height, but one that varies as much as the fourth may be the real y.
        if len(values) >= 8 and extra.shape[1] <= 1 and (frame := frame_column(values)) is not None:
            chosen = {"frame": frame, "id": 1 - frame, "x": 2, "y": 3}
            if raw.width > 4 and _may_be_classes(values[:, 4]):
                return chosen | {"kind": 4}
            if (np.nanstd(extra, 0) <= 0.3 * values[:, 2:4].std(0).min()).all():
                return chosen
    if len(raw.cells) <= 8 and raw.width >= 20:
        cure = "Turn it back, so that each position has its own line."
        raise raw.source.error(f"{len(raw.cells)} lines of {raw.width:,} cells: the table seems transposed. {cure}")
    cause = f"there is no header, and the data does not show which of its {raw.width} columns is which."
    raise raw.source.error(f"{cause} {_usage()}")


def _may_be_classes(values: np.ndarray) -> bool:
    """True for words, and for a few small whole numbers. Heights are fractions of metres, or over 100 cm."""
    distinct = np.unique(values[np.isfinite(values)])
    return not len(distinct) or (1 < len(distinct) <= 20 and not (distinct % 1).any() and distinct.max() < 100)


def frame_column(values: np.ndarray) -> int | None:
    """Which of the first two columns of (rows, 4) is the frame: only the right one joins x and y into smooth paths."""
    values = values[np.isfinite(values[:, :4]).all(1)]
    if len(values) < 8 or (values[:, :2] % 1).any():
        return None
    readings = [_roughness(values[:, 1 - frame], values[:, frame], values[:, 2:4]) for frame in (0, 1)]
    for frame, (roughness, regular) in enumerate(readings):
        if regular and 2.5 * roughness < readings[1 - frame][0]:
            return frame
    return None


def _roughness(person: np.ndarray, frame: np.ndarray, xy: np.ndarray) -> tuple[float, bool]:
    """How far the paths jump and swerve under one reading, and whether its frames come at a steady step."""
    order = np.lexsort((frame, person))
    same = np.diff(person[order]) == 0
    steps = np.diff(frame[order])[same]
    regular = 2 * len(steps) >= len(order) and np.mean(steps == np.median(steps)) >= 0.7
    if not (same[1:] & same[:-1]).any():
        # With no paths at all the points are separate people, whose order means nothing.
        order, same = np.random.default_rng(0).permutation(order), np.ones_like(same)
    jump = np.linalg.norm(np.diff(xy[order], axis=0), axis=1)[same]
    swerve = np.linalg.norm(np.diff(xy[order], 2, axis=0), axis=1)[same[1:] & same[:-1]]
    return float(jump.mean() + 2 * swerve.mean()), bool(regular)

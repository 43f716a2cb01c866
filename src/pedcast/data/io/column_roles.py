"""Which column is which: from --columns, from the header, or from the data where it leaves no doubt."""

import numpy as np

from pedcast.data.clock import TICKS
from pedcast.data.ground_transform import DEGREES
from pedcast.data.io.column_names import meaning
from pedcast.data.io.numbers import numbers
from pedcast.data.io.raw_table import RawTable
from pedcast.errors import UserError

TIMES = ("frame", *TICKS)
ROLES = ("id", *TIMES, "x", "y")
USAGE = (
    "Give --columns by position, as in frame,id,_,x,y (_ skips a column), or by name, as in id=track,time=ts,x=e,y=n. "
    "The time is one of frame, time (seconds or timestamps), time_ms, time_us and time_ns."
)


def choose(raw: RawTable, spec: str | None, prefer_frames: bool) -> tuple[dict[str, int], set[int]]:
    """The column for id, x, y and one of TIMES; and the columns that the user asked to ignore."""
    chosen, ignored = _given(raw, spec) if spec is not None else ({}, set())
    if not raw.names:
        return chosen or _from_data(raw), ignored
    found: dict[str | None, list[int]] = {}
    for index, name in enumerate(raw.names):
        if index not in ignored and index not in chosen.values():
            found.setdefault(meaning(name)[0], []).append(index)
    time = "frame" if "frame" in found and (prefer_frames or "time" not in found) else "time"
    for role in ("id", time, "x", "y"):
        if not chosen.keys() & (TIMES if role == time else {role}):
            chosen[role] = _named(raw, role, found)
    if "time" in chosen and (role := f"time_{meaning(raw.names[chosen['time']])[1]}") in TICKS:
        chosen[role] = chosen.pop("time")
    return chosen, ignored


def _named(raw: RawTable, role: str, found: dict[str | None, list[int]]) -> int:
    candidates = found.get(role, [])
    # "x" beside "x_est" is plainly the one, but "id" beside "track_id" may be the number of the row.
    exact = [index for index in candidates if role != "id" and raw.names[index].lower() == role]
    if len(exact or candidates) == 1:
        return (exact or candidates)[0]
    names = [raw.names[index] for index in candidates]
    if len(set(names)) > 1:
        raise raw.source.error(
            f"the {role} could be {' or '.join(map(repr, names))}. Say which, as in --columns {role}={names[-1]}."
        )
    if role in ("x", "y") and "degrees" in found:
        raise raw.source.error(f"positions are {DEGREES}")
    cause = (
        f"several columns are called {names[0]!r}"
        if names
        else f"no column for {role.replace('time', 'time or frame')}"
    )
    raise raw.source.error(f"{cause} among {_listed(raw)}. {USAGE}")


def _given(raw: RawTable, spec: str) -> tuple[dict[str, int], set[int]]:
    items = [item.strip() for item in spec.split(",")]
    by_name = all("=" in item for item in items)
    roles = [(item.partition("=")[0].strip() if by_name else item).lower() for item in items]
    used = ["time" if role in TIMES else role for role in roles if role != "_"]
    if unknown := [role for role in roles if role not in (*ROLES, "_")]:
        raise UserError(f"--columns {spec:.99}: {unknown[0]!r:.40} is not one of {', '.join(ROLES)}. {USAGE}")
    if len(set(used)) < len(used) or (not by_name and len(used) < 4):
        raise UserError(f"--columns {spec:.99} must give the id, the time, x and y once each. {USAGE}")
    if not by_name and len(roles) > raw.width:
        raise raw.source.error(f"--columns lists {len(roles)} columns, but there are {raw.width}. {USAGE}")
    indices = [_find(raw, item.partition("=")[2].strip()) for item in items] if by_name else range(len(items))
    if len(set(indices)) < len(indices):
        raise UserError(f"--columns {spec:.99} uses one column twice. {USAGE}")
    pairs = list(zip(roles, indices, strict=True))
    return {role: index for role, index in pairs if role != "_"}, {index for role, index in pairs if role == "_"}


def _find(raw: RawTable, name: str) -> int:
    if not raw.names:
        raise raw.source.error(f"there is no header, so no column is called {name!r:.60}. {USAGE}")
    found = [index for index, other in enumerate(raw.names) if other == name]
    found = found or [index for index, other in enumerate(raw.names) if other.strip().lower() == name.lower()]
    if len(found) != 1:
        cause = "several columns are" if found else "no column is"
        raise raw.source.error(f"{cause} called {name!r:.60} among {_listed(raw)}. {USAGE}")
    return found[0]


def _listed(raw: RawTable) -> str:
    return ", ".join(repr(name[:40]) for name in raw.names[:30])


def _from_data(raw: RawTable) -> dict[str, int]:
    """Tell `frame id x y` from `id frame x y`: only the right one joins the points into smooth paths."""
    if raw.width >= 4:
        values = np.stack([numbers(raw.cells[index].iloc[:50_000]) for index in range(min(raw.width, 6))], 1)
        values = values[np.isfinite(values[:, :4]).all(1)]
        extra = values[:, 4:][:, np.isfinite(values[:, 4:]).any(0)]
        # A fifth column may be a height, but one that varies as much as the fourth may be the real y.
        plain = len(values) >= 8 and extra.shape[1] <= 1 and raw.width <= 6
        if plain and (np.nanstd(extra, 0) <= 0.3 * values[:, 2:4].std(0).min()).all() and not (values[:, :2] % 1).any():
            readings = [_roughness(values[:, 1 - frame], values[:, frame], values[:, 2:4]) for frame in (0, 1)]
            for frame, (roughness, regular) in enumerate(readings):
                if regular and 2.5 * roughness < readings[1 - frame][0]:
                    return {"frame": frame, "id": 1 - frame, "x": 2, "y": 3}
    raise raw.source.error(
        f"there is no header, and the data does not show which of its {raw.width} columns is which. {USAGE}"
    )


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

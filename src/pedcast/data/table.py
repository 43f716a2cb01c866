"""The track table: its schema, and the way back to the time, coordinates and lines of the file that it came from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pandera.pandas as pa
from numpy.typing import ArrayLike

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.kinds import KINDS, PEDESTRIAN
from pedcast.data.resample import Samples
from pedcast.data.walls import Walls
from pedcast.errors import UserError


def _in_order(table: pd.DataFrame) -> bool:
    person, time = np.diff(table["id"].cat.codes.to_numpy()), np.diff(table["time"].to_numpy())
    return bool(((person > 0) | ((person == 0) & (time > 0))).all())


_FINITE = pa.Check(lambda column: bool(np.isfinite(column.to_numpy()).all()), name="finite")
_KNOWN = pa.Check(lambda column: tuple(column.cat.categories) == KINDS, name="one of the kinds")

SCHEMA = pa.DataFrameSchema(
    {
        "id": pa.Column("category"),  # text; whole numbers come first, in numeric order
        "time": pa.Column("float64", _FINITE),  # seconds
        "x": pa.Column("float64", _FINITE),  # metres
        "y": pa.Column("float64", _FINITE),
        "kind": pa.Column("category", _KNOWN),
    },
    checks=[
        pa.Check(lambda table: len(table) > 0, name="not empty"),
        pa.Check(_in_order, name="sorted by id then time, with one row for each"),
    ],
    strict=True,
    ordered=True,
    name="tracks",
)


@dataclass(frozen=True, eq=False)
class Tracks:
    """One recording in seconds and metres, and how it was read. `read_tracks` makes it.

    Args:
        table: One row for each id and time, sorted by both: `id` (categorical text), `time` (seconds), `x` and `y`
            (metres), and `kind` (categorical: pedestrian, cyclist, vehicle, robot or other, by the row's class).
        name: The file's name, as messages give it.
        format: The format that it was read as, such as "table" or "mot".
        notes: How it was read, which rows were dropped, and what looks odd.
        clock: Converts between seconds and the file's own time.
        transform: Converts between metres and the file's own coordinates.
        lines: (rows,) the line of the file that each row came from, counted from 1. If None, the row's own number.
        line_word: What the source calls a line: "line" in text, and "row" elsewhere.
        boxes: (rows, 4) left, top, right and bottom in pixels, or None if the file has no boxes.
        walls: The walkable area in metres, or None.

    Example:
        >>> import pedcast
        >>> tracks = pedcast.read_tracks("walk.csv")
        >>> list(tracks.table.columns), tracks.format
        (['id', 'time', 'x', 'y', 'kind'], 'table')
    """

    table: pd.DataFrame
    name: str = "DataFrame"
    format: str = "dataframe"
    notes: tuple[str, ...] = ()
    clock: Clock = Clock()  # noqa: RUF009 (frozen)
    transform: GroundTransform = GroundTransform()  # noqa: RUF009
    lines: np.ndarray | None = None
    line_word: str = "row"
    boxes: np.ndarray | None = None
    walls: Walls | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.table, pd.DataFrame) or getattr(self.table.get("id"), "dtype", None) != "category":
            raise UserError("This is not a checked track table. Make tracks from a DataFrame with read_tracks(table).")

    @property
    def end(self) -> str | float:
        """The last time, as the file writes it."""
        return self.clock.for_json([self.table["time"].max()])[0]

    def samples(self) -> Samples:
        """The table as arrays.

        Returns:
            Each row's person (their place in `table["id"].cat.categories`), time in seconds, position in metres
            and kind.

        Example:
            >>> import pedcast
            >>> pedcast.read_tracks("walk.csv").samples().xy.shape[1]
            2
        """
        table = self.table
        person, xy = table["id"].cat.codes.to_numpy(np.int64), table[["x", "y"]].to_numpy()
        return Samples(person, table["time"].to_numpy(), xy, kind_codes(table), walls=self.walls)

    def where(self, rows: ArrayLike) -> str:
        """Say where some rows of the table stand in the file.

        Args:
            rows: Positions in the table, or a (rows,) mask.

        Returns:
            Text such as "line 12", or "rows 3, 7, 8, 9, 12 and 40 more".

        Example:
            >>> import pedcast
            >>> pedcast.read_tracks("walk.csv").where([0])
            'line 2'
        """
        lines = np.arange(1, len(self.table) + 1) if self.lines is None else self.lines
        try:
            return list_lines(lines[np.asarray(rows)], self.line_word)
        except IndexError as error:
            raise UserError(f"{rows!r:.60} is not a mask or positions in a table of {len(lines):,} rows.") from error

    def describe(self) -> str:
        """Say what was read and how.

        Returns:
            Two lines: the size of the recording, and the notes.

        Example:
            >>> import pedcast
            >>> print(pedcast.read_tracks("walk.csv").describe().splitlines()[1])
            columns id=id, time=time, x=x, y=y; time in seconds; positions in m (the default)
        """
        ids, time = ids_by_kind(self.table), self.table["time"]
        people = ids.pop("pedestrian", 0)
        size = [count(len(self.table), "row"), f"{people:,} {'person' if people == 1 else 'people'}"]
        size += [count(number, kind) for kind, number in ids.items()] + [f"{time.max() - time.min():,.1f} s"]
        return f"Read {self.name} as {self.format}: {', '.join(size)}.\n{'; '.join(self.notes)}"


def kind_codes(table: pd.DataFrame) -> np.ndarray:
    """(rows,) each row's index in KINDS. A table with no `kind` column is all pedestrians."""
    return table["kind"].cat.codes.to_numpy() if "kind" in table else np.full(len(table), PEDESTRIAN, np.int8)


def usual_kinds(table: pd.DataFrame) -> np.ndarray:
    """(rows,) the kind that most rows of each row's id have. It looks ahead, so it is for summaries, not forecasts."""
    person, kind = table["id"].cat.codes.to_numpy(), kind_codes(table)
    if not np.diff(kind)[np.diff(person) == 0].any():
        return kind
    votes = np.bincount(person.astype(np.int64) * len(KINDS) + kind, minlength=(int(person.max()) + 1) * len(KINDS))
    return votes.reshape(-1, len(KINDS)).argmax(1)[person]


def ids_by_kind(table: pd.DataFrame) -> dict[str, int]:
    """The number of ids of each kind that the table has."""
    first_rows = np.diff(table["id"].cat.codes.to_numpy(), prepend=-1) != 0
    return {KINDS[kind]: int(ids) for kind, ids in enumerate(np.bincount(usual_kinds(table)[first_rows])) if ids}


def rows_of_kind(table: pd.DataFrame, kind: int) -> pd.DataFrame:
    """The rows of the ids that are usually of this kind."""
    chosen = usual_kinds(table) == kind
    return table if chosen.all() else table[chosen]


def count(number: int, noun: str) -> str:
    """A number with its noun, such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_lines(numbers: ArrayLike, word: str) -> str:
    """Such as "lines 3, 7, 8, 9, 12 and 40 more"."""
    numbers = np.unique(numbers)
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{word}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"

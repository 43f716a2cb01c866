"""The one track table: its schema, and the way back to the time and coordinates of the file that it came from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pandera.pandas as pa

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.resample import Samples
from pedcast.data.walls import Walls


def _in_order(table: pd.DataFrame) -> bool:
    person, time = np.diff(table["id"].cat.codes.to_numpy()), np.diff(table["time"].to_numpy())
    return bool(((person > 0) | ((person == 0) & (time > 0))).all())


_FINITE = pa.Check(lambda column: bool(np.isfinite(column.to_numpy()).all()), name="finite")

SCHEMA = pa.DataFrameSchema(
    {
        "id": pa.Column("category"),  # text; whole numbers come first, in numeric order
        "time": pa.Column("float64", _FINITE),  # seconds
        "x": pa.Column("float64", _FINITE),  # metres
        "y": pa.Column("float64", _FINITE),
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
    """One recording: a table that fits SCHEMA, and how it was read."""

    table: pd.DataFrame
    name: str = "DataFrame"
    format: str = "dataframe"
    notes: tuple[str, ...] = ()
    clock: Clock = Clock()  # noqa: RUF009 (frozen)
    transform: GroundTransform = GroundTransform()  # noqa: RUF009
    walls: Walls | None = None

    @property
    def end(self) -> str | float:
        """The last time, as the file writes it."""
        return self.clock.for_json([self.table["time"].max()])[0]

    def samples(self) -> Samples:
        """The table as arrays. A person's number is their place in `table["id"].cat.categories`."""
        table = self.table
        return Samples(
            table["id"].cat.codes.to_numpy(np.int64),
            table["time"].to_numpy(),
            table[["x", "y"]].to_numpy(),
            walls=self.walls,
        )

    def describe(self) -> str:
        """Two lines that say what was read and how."""
        people, time = self.table["id"].nunique(), self.table["time"]
        size = f"{count(len(self.table), 'row')}, {people:,} {'person' if people == 1 else 'people'}"
        return f"Read {self.name} as {self.format}: {size}, {time.max() - time.min():,.1f} s.\n{'; '.join(self.notes)}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

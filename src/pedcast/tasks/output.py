"""Forecasts in the user's own ids, time and coordinates: as a table, as JSON, and as files."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from pydantic_core import to_json

from pedcast.errors import UserError
from pedcast.files import atomic
from pedcast.forecast import Forecast, Region
from pedcast.protocol import HORIZON, PATHS, STEP
from pedcast.tracks.clock import Clock
from pedcast.tracks.plane import Plane

PERCENTS = (50, 90)
ELLIPSE = ("major", "minor", "angle")
KINDS = (".csv", ".parquet", ".json")
PICTURES = (".png", ".pdf", ".svg", ".gif")
DECIMALS = 4
log = logging.getLogger(__name__)
FORMULA = re.compile(r"(?!-?\d+(\.\d+)?$)\s*[=+\-@]")


def column_names(time: str, paths: int = PATHS) -> list[str]:
    regions = [f"r{percent}_{name}" for percent in PERCENTS for name in ELLIPSE]
    others = [f"{name}_{rank + 1}" for rank in range(paths) for name in "xyp"]
    return ["id", "at", "step", time, "x", "y", *regions, *others]


@dataclass(frozen=True)
class Forecasts:
    """A row for each person and forecast time. `forecast` is in metres; `table` and `records` are as the file was."""

    ids: np.ndarray  # (N,) text
    seconds: np.ndarray  # (N,) the forecast times
    forecast: Forecast
    clock: Clock
    plane: Plane
    source: str | None = None  # the file that the tracks came from, which is never overwritten

    def __len__(self) -> int:
        return len(self.ids)

    def table(self, paths: int = PATHS) -> pd.DataFrame:
        """A row for each step ahead: the best position, its regions, and the likeliest `paths` with probabilities."""
        best, regions, likely, chance = self._in_file_units(paths)
        chance = np.broadcast_to(chance[:, :, None, None], (*likely.shape[:3], 1))
        others = np.concatenate([likely, chance], axis=-1).swapaxes(1, 2).reshape(len(self), HORIZON, 3 * paths)
        numbers = np.concatenate([best, *regions, others], axis=-1)
        names, step = column_names(self.clock.column, paths), np.tile(np.arange(1, HORIZON + 1), len(self))
        at = self.seconds.repeat(HORIZON)
        labels = (
            pd.array(self.ids.repeat(HORIZON), dtype="str"),
            self.clock.from_seconds(at),
            step,
            self.clock.from_seconds(at + step * STEP),
        )
        figures = pd.DataFrame(numbers.reshape(len(at), numbers.shape[-1]), columns=names[4:])
        return pd.concat([pd.DataFrame(dict(zip(names, labels, strict=False))), figures], axis=1)

    def records(self, paths: int = PATHS) -> list[dict[str, Any]]:
        """The same for JSON, a record for each person and forecast time."""
        best, regions, likely, chance = self._in_file_units(paths)
        moments, index = np.unique(self.seconds, return_inverse=True)
        times = [self.clock.for_json(at + STEP * np.arange(HORIZON + 1)) for at in moments]
        columns = {"id": self.ids.tolist(), "at": [times[i][0] for i in index]}
        columns[f"{self.clock.column}s"] = [times[i][1:] for i in index]
        columns |= {"best": best.tolist(), "paths": likely.tolist(), "probabilities": chance.tolist()}
        columns |= {f"region_{percent}": region.tolist() for percent, region in zip(PERCENTS, regions, strict=True)}
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def write(self, path: str | Path, paths: int = PATHS) -> None:
        """To a .csv, .parquet or .json file, whole or not at all."""
        write_file([self], Path(path), paths)

    def _in_file_units(self, paths: int) -> tuple[np.ndarray, list[np.ndarray], np.ndarray, np.ndarray]:
        """Best paths, each level's (N, HORIZON, 3) ellipses, and the likeliest paths with their probabilities."""
        if not 0 <= paths <= PATHS:
            raise UserError(f"--paths must be from 0 to {PATHS}, not {paths}.")
        forecast, convert = self.forecast, self.plane.from_metres
        order = np.argsort(-forecast.probabilities, axis=1, kind="stable")[:, :paths]
        rows = np.arange(len(self))[:, None]
        regions = [_ellipses(forecast.region(percent / 100), self.plane).round(DECIMALS) for percent in PERCENTS]
        best, likely = convert(forecast.best).round(DECIMALS), convert(forecast.paths[rows, order]).round(DECIMALS)
        return best, regions, likely, forecast.probabilities[rows, order].astype(float).round(6)


def _ellipses(region: Region, plane: Plane) -> np.ndarray:
    """Semi-axes and the angle in degrees. A homography is taken to be linear across each ellipse."""
    if plane.homography is None:
        return np.dstack([region.semi_axes / plane.scale, np.degrees(region.angle)])
    centre, reach = region.centre[..., None, :], 1e-3
    near = centre + reach * (region.outline([0, np.pi / 2]) - centre)
    x, y = np.moveaxis((plane.from_metres(near) - plane.from_metres(centre)) / reach, -1, 0)
    return _ellipses(Region.from_shape(region.centre, (x * x).sum(-1), (x * y).sum(-1), (y * y).sum(-1)), Plane())


def check_output(path: Path, kinds: tuple[str, ...], *inputs: str | Path | None) -> None:
    if path.suffix.lower() not in kinds:
        raise UserError(f"{path} must end in {', '.join(kinds)}.")
    if path.exists() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
        raise UserError(f"{path} is an input, and would be overwritten. Choose another name.")


def write_file(parts: Iterable[Forecasts], path: Path, paths: int = PATHS) -> None:
    parts = iter(parts)
    first = next(parts)
    check_output(path, KINDS, first.source)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_stream(chain([first], parts), file, path.suffix.lower(), paths)


def write_stream(parts: Iterable[Forecasts], file: BinaryIO, kind: str, paths: int = PATHS) -> None:
    """Part by part, so that forecasting every step of a long file takes little memory."""
    if kind == ".json":
        file.write(b"[")
        for index, record in enumerate(record for part in parts for record in part.records(paths)):
            file.write(b",\n" * bool(index) + to_json(record, inf_nan_mode="null"))
        file.write(b"]\n")
        return
    tables = _tables(parts, paths, for_spreadsheet=kind == ".csv")
    first = next(tables)
    with (pyarrow.csv.CSVWriter if kind == ".csv" else pyarrow.parquet.ParquetWriter)(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _tables(parts: Iterable[Forecasts], paths: int, for_spreadsheet: bool) -> Iterator[pa.Table]:
    for part in parts:
        if np.isnan(part.plane.from_metres(part.forecast.best)).any():
            log.warning("Some forecasts pass behind the camera, where there is no pixel. Their cells are empty.")
        if for_spreadsheet:  # which would run an id such as =1+1 as a formula
            part = replace(part, ids=np.array(["'" * bool(FORMULA.match(label)) + label for label in part.ids], object))
        yield pa.Table.from_pandas(part.table(paths), preserve_index=False)

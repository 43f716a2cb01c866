"""Forecasts in the user's own ids, time and coordinates: as a table and as JSON."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import to_json

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.errors import UserError, option
from pedcast.inference.forecast import Forecast, Region
from pedcast.inference.writers import write_file
from pedcast.protocol import Protocol

PERCENTS = (50, 90)
ELLIPSE = ("major", "minor", "angle")
DECIMALS = 4


def column_names(time: str, paths: int) -> list[str]:
    regions = [f"r{percent}_{name}" for percent in PERCENTS for name in ELLIPSE]
    others = [f"{name}_{rank + 1}" for rank in range(paths) for name in "xyp"]
    return ["id", "at", "step", time, "x", "y", *regions, *others]


@dataclass(frozen=True)
class TrackForecasts:
    """A row for each person and forecast time. `forecast` is in metres; `table` and `records` are as the file was."""

    ids: np.ndarray  # (N,) text
    seconds: np.ndarray  # (N,) the forecast times
    forecast: Forecast
    protocol: Protocol
    clock: Clock
    transform: GroundTransform
    source: str | None = None  # the file that the tracks came from, which is never overwritten

    def __len__(self) -> int:
        return len(self.ids)

    def table(self, paths: int | None = None) -> pd.DataFrame:
        """A row for each step ahead: the best position, its regions, and the likeliest `paths` with probabilities."""
        best, regions, likely, chance = self._in_file_units(paths)
        paths, horizon = chance.shape[1], self.protocol.horizon
        chance = np.broadcast_to(chance[:, :, None, None], (*likely.shape[:3], 1))
        others = np.concatenate([likely, chance], axis=-1).swapaxes(1, 2).reshape(len(self), horizon, 3 * paths)
        numbers = np.concatenate([best, *regions, others], axis=-1)
        names, step = column_names(self.clock.column, paths), np.tile(np.arange(1, horizon + 1), len(self))
        at = self.seconds.repeat(horizon)
        labels = (
            pd.array(self.ids.repeat(horizon), dtype="str"),
            self.clock.from_seconds(at),
            step,
            self.clock.from_seconds(at + step * self.protocol.step),
        )
        figures = pd.DataFrame(numbers.reshape(len(at), numbers.shape[-1]), columns=names[4:])
        return pd.concat([pd.DataFrame(dict(zip(names, labels, strict=False))), figures], axis=1)

    def records(self, paths: int | None = None) -> list[dict[str, Any]]:
        """The same for JSON, a record for each person and forecast time."""
        return list(self._records(paths))

    def json_records(self, paths: int | None = None) -> Iterator[bytes]:
        """Each record as JSON text, with null for NaN."""
        return (to_json(record, inf_nan_mode="null") for record in self._records(paths))

    def write(self, path: str | Path, paths: int | None = None) -> None:
        """To a .csv, .parquet or .json file, whole or not at all."""
        write_file([self], Path(path), paths)

    def _records(self, paths: int | None) -> Iterator[dict[str, Any]]:
        # One at a time: each is 300 lists, and many alive together keep the garbage collector busier than the model.
        best, regions, likely, chance = self._in_file_units(paths)
        times = {
            at: self.clock.for_json(at + self.protocol.step * np.arange(self.protocol.horizon + 1))
            for at in np.unique(self.seconds)
        }
        figures = {"best": best, "paths": likely, "probabilities": chance}
        figures |= {f"region_{percent}": region for percent, region in zip(PERCENTS, regions, strict=True)}
        for row, (label, at) in enumerate(zip(self.ids.tolist(), self.seconds, strict=True)):
            record = {"id": label, "at": times[at][0], f"{self.clock.column}s": times[at][1:]}
            yield record | {name: values[row].tolist() for name, values in figures.items()}

    def _in_file_units(self, paths: int | None) -> tuple[np.ndarray, list[np.ndarray], np.ndarray, np.ndarray]:
        """Best paths, each level's (N, horizon, 3) ellipses, and the likeliest paths with their probabilities."""
        if paths is not None and not 0 <= paths <= self.protocol.paths:
            raise UserError(f"{option('paths')} must be from 0 to {self.protocol.paths}, not {paths}.")
        forecast, convert = self.forecast, self.transform.from_metres
        order = np.argsort(-forecast.probabilities, axis=1, kind="stable")[:, :paths]
        rows = np.arange(len(self))[:, None]
        regions = [_ellipses(forecast.region(percent / 100), self.transform).round(DECIMALS) for percent in PERCENTS]
        best, likely = convert(forecast.best).round(DECIMALS), convert(forecast.paths[rows, order]).round(DECIMALS)
        return best, regions, likely, forecast.probabilities[rows, order].astype(float).round(6)


def _ellipses(region: Region, transform: GroundTransform) -> np.ndarray:
    """Semi-axes and the angle in degrees. A homography is taken to be linear across each ellipse."""
    if transform.homography is None:
        return np.dstack([region.semi_axes / transform.scale, np.degrees(region.angle)])
    centre, reach = region.centre[..., None, :], 1e-3
    near = centre + reach * (region.outline([0, np.pi / 2]) - centre)
    x, y = np.moveaxis((transform.from_metres(near) - transform.from_metres(centre)) / reach, -1, 0)
    return _ellipses(
        Region.from_shape(region.centre, (x * x).sum(-1), (x * y).sum(-1), (y * y).sum(-1)), GroundTransform()
    )

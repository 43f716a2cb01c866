"""Forecasts in the user's own ids, time and coordinates: as a table and as JSON."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson
import pandas as pd
from numpy.typing import ArrayLike

from pedcast.data.clock import Clock
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.ids import id_label
from pedcast.data.kinds import KINDS
from pedcast.errors import UserError, option
from pedcast.inference.arrivals import ArrivalLog
from pedcast.inference.collision_risk import Risk
from pedcast.inference.forecast import Forecast, Region
from pedcast.inference.writers import TABLES, as_text, check_output, write_json_list, write_tables
from pedcast.protocol import Protocol
from pedcast.scenes.windows import Windows
from pedcast.utils.files import atomic

PERCENTS = (50, 90)
ELLIPSE = ("major", "minor", "angle")
DECIMALS = 4
ROWS = ("ids", "kinds", "seconds", "unseen")
log = logging.getLogger(__name__)


def column_names(time: str, paths: int) -> list[str]:
    regions = [f"r{percent}_{name}" for percent in PERCENTS for name in ELLIPSE]
    others = [f"{name}_{rank + 1}" for rank in range(paths) for name in "xyp"]
    return ["id", "at", "step", time, "x", "y", *regions, *others, "unseen", "kind", "in_view"]


@dataclass(frozen=True)
class TrackForecasts:
    """What `predict` and `Stream` give: N forecasts, one for each person and forecast time.

    `forecast` is in metres. `table`, `records` and `write` use the time and the coordinates that the tracks had.

    Attributes:
        ids: (N,) each person's id, as text.
        kinds: (N,) their kinds, such as "pedestrian".
        seconds: (N,) the forecast times, in seconds.
        unseen: (N,) seconds from each person's last trusted sample to the forecast time.
        forecast: The paths and regions, in metres.
        protocol: The model's step length and horizon.
        clock: Converts seconds to the tracks' own time.
        transform: Converts metres to the tracks' own coordinates.
        end: The latest forecast time in seconds, even if nobody was in view then.
        arrivals: Who has come into view lately, which `zone_counts` uses.
        notes: How the tracks were read, and what was set aside or is in doubt.
        source: The file that the tracks came from, which is never overwritten.
        targets: The kinds that were asked for, as indices.
        others: The forecasts of the other road users who were present, or None. Risk and near misses count them.

    Example:
        >>> from pedcast import predict
        >>> forecasts = predict("walk.csv")
        >>> len(forecasts.table()) == 12 * len(forecasts)
        True
        >>> forecasts.records(paths=1)[0]["kind"]
        'pedestrian'
        >>> forecasts.write("forecasts.parquet")
    """

    ids: np.ndarray
    kinds: np.ndarray
    seconds: np.ndarray
    unseen: np.ndarray
    forecast: Forecast
    protocol: Protocol
    clock: Clock
    transform: GroundTransform
    end: float
    arrivals: ArrivalLog
    notes: tuple[str, ...] = ()
    source: str | None = None
    targets: tuple[int, ...] = tuple(range(len(KINDS)))
    others: "TrackForecasts | None" = None

    @staticmethod
    def of(
        windows: Windows,
        ids: np.ndarray,
        forecast: Forecast,
        clock: Clock,
        transform: GroundTransform,
        end: float,
        arrivals: ArrivalLog,
        notes: Sequence[str],
        source: str | None = None,
    ) -> "TrackForecasts":
        """The forecast for some windows of cleaned tracks. The other arguments are the attributes of the same names."""
        kinds = np.array(KINDS, object)[windows.batch.kind.numpy()]
        seconds, unseen = windows.time.numpy(), windows.batch.context["unseen"].numpy().astype(float).round(3)
        return TrackForecasts(
            ids,
            kinds,
            seconds,
            unseen,
            forecast,
            windows.protocol,
            clock,
            transform,
            end,
            arrivals,
            tuple(notes),
            source,
        )

    @staticmethod
    def join(parts: "Sequence[TrackForecasts]") -> "TrackForecasts":
        """All the rows of `parts`, which come from one recording or stream, in order."""
        rows: dict[str, Any] = {name: np.concatenate([getattr(part, name) for part in parts]) for name in ROWS}
        notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
        others = [part.others for part in parts if part.others]
        rows["others"] = TrackForecasts.join(others) if others else None
        return replace(parts[-1], forecast=Forecast.join([part.forecast for part in parts]), notes=notes, **rows)

    def take(self, rows: np.ndarray) -> "TrackForecasts":
        """Some of the forecasts, by their `rows` or a mask, without the `others`."""
        taken: dict[str, Any] = {name: getattr(self, name)[rows] for name in ROWS}
        return replace(self, forecast=self.forecast.take(rows), others=None, **taken)

    def of_targets(self, targets: tuple[int, ...]) -> "TrackForecasts":
        """The forecasts of these kinds, with all the rest as their `others`."""
        if (chosen := np.isin(self.forecast.kind, targets)).all():
            return replace(self, targets=targets)
        own, others = self.take(chosen), self.take(~chosen)
        return replace(own, forecast=replace(own.forecast, others=others.forecast), targets=targets, others=others)

    def with_others(self) -> "TrackForecasts":
        """The forecasts of everyone who was present: these, and then the `others`."""
        own = replace(self, forecast=replace(self.forecast, others=None), others=None) if self.others else self
        return TrackForecasts.join([own, self.others]) if self.others else self

    def collision_risk(
        self, plan: ArrayLike, radius: float = 0.5, times: ArrayLike | None = None, ignore: Iterable[object] = ()
    ) -> Risk:
        """The chance that anyone present, of any kind, comes within a radius of a planned path.

        Args:
            plan: (horizon, 2) or (plans, horizon, 2) in the tracks' own coordinates.
            radius: In metres, as for `Forecast.collision_probability`.
            times: Seconds after the forecast time, as for `Forecast.collision_probability`.
            ignore: Ids that are no risk, such as the robot's own.

        Returns:
            The risk. Its people are those in `with_others().ids`.

        Example:
            >>> from pedcast import predict
            >>> predict("walk.csv").collision_risk([[-50, 0], [-45, 0]], times=[0, 4]).overall
            0.0
        """
        everyone = self._at_one_time().with_others()
        risk = everyone.forecast.collision_risk(self.transform.to_metres(plan), radius, times)
        ignored = {id_label(one) for one in ([ignore] if isinstance(ignore, str | int) else ignore)}
        risk.first_contact[..., [label in ignored for label in everyone.ids], :] = 0
        return risk

    def occupancy(self, bounds: ArrayLike, cell: float) -> np.ndarray:
        """The grids of `Forecast.occupancy`, for `bounds` and a `cell` in the tracks' own coordinates."""
        return self._at_one_time().forecast.occupancy(bounds, cell, self.transform)

    def _at_one_time(self) -> "TrackForecasts":
        if len(self) and np.ptp(self.seconds) > 0:
            raise UserError(f"These forecasts are from several times. Ask this of one, without {option('every_step')}.")
        return self

    def __len__(self) -> int:
        return len(self.ids)

    def table(self, paths: int | None = None) -> pd.DataFrame:
        """The forecasts as a table.

        Args:
            paths: How many paths to include, chosen as in `Forecast.few_paths`. By default all.

        Returns:
            A row for each forecast and step ahead: the best position, its regions, and the paths with probabilities.
        """
        best, regions, likely, chance, _ = self._in_file_units(paths)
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
        figures = pd.DataFrame(numbers.reshape(len(at), numbers.shape[-1]), columns=names[4:-3])
        figures["unseen"], figures["kind"] = self.unseen.repeat(horizon), pd.array(self.kinds.repeat(horizon), "str")
        figures["in_view"] = self._in_view().ravel()
        return pd.concat([pd.DataFrame(dict(zip(names, labels, strict=False))), figures], axis=1)

    def records(self, paths: int | None = None) -> list[dict[str, Any]]:
        """The forecasts as plain lists and numbers.

        Args:
            paths: How many paths to include, chosen as in `Forecast.few_paths`. By default all.

        Returns:
            A record for each forecast, with the keys that the JSON output has.
        """
        return [
            {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in record.items()}
            for record in self.array_records(paths)
        ]

    def json_records(self, paths: int | None = None) -> Iterator[bytes]:
        """The records as JSON text, with null for NaN.

        Args:
            paths: How many paths to include, chosen as in `Forecast.few_paths`. By default all.

        Returns:
            One record at a time, in UTF-8.
        """
        return (orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY) for record in self.array_records(paths))

    def write(self, path: str | Path, paths: int | None = None) -> None:
        """Write the forecasts to a file, whole or not at all.

        Args:
            path: A .csv or .parquet file for the table, or a .json file for the records.
            paths: How many paths to include, chosen as in `Forecast.few_paths`. By default all.
        """
        write_file([self], path, paths)

    def array_records(self, paths: int | None = None) -> Iterator[dict[str, Any]]:
        """The `records` with so many `paths`, but with NumPy arrays, which are far quicker to write than lists."""
        best, regions, likely, chance, scenes = self._in_file_units(paths)
        times = {
            at: self.clock.for_json(at + self.protocol.step * np.arange(self.protocol.horizon + 1))
            for at in np.unique(self.seconds)
        }
        figures = {"best": best, "paths": likely, "probabilities": chance}
        figures |= {f"region_{percent}": region for percent, region in zip(PERCENTS, regions, strict=True)}
        figures |= {"scenes": scenes, "in_view": self._in_view()}
        figures = {name: np.ascontiguousarray(values) for name, values in figures.items()}
        about = [
            {"unseen": unseen, "kind": kind} for unseen, kind in zip(self.unseen.tolist(), self.kinds, strict=True)
        ]
        for row, (label, at) in enumerate(zip(self.ids.tolist(), self.seconds, strict=True)):
            record = {"id": label, "at": times[at][0], f"{self.clock.column}s": times[at][1:]}
            yield record | {name: values[row] for name, values in figures.items()} | about[row]

    def _in_view(self) -> np.ndarray:
        return self.forecast.in_view.astype(float).round(DECIMALS)

    def _in_file_units(
        self, paths: int | None
    ) -> tuple[np.ndarray, list[np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
        """Best paths, each level's (N, horizon, 3) ellipses, and the chosen paths, their probabilities and scenes."""
        forecast, convert = self.forecast, self.transform.from_metres
        chosen, scenes, chance = forecast.few_paths_in_scenes(self.protocol.paths if paths is None else paths)
        regions = [_ellipses(forecast.region(percent / 100), self.transform).round(DECIMALS) for percent in PERCENTS]
        best, likely = convert(forecast.best).round(DECIMALS), convert(chosen).round(DECIMALS)
        return best, regions, likely, chance.astype(float).round(6), scenes


def check_forecasts(forecasts: object) -> None:
    if not isinstance(forecasts, TrackForecasts):
        raise UserError(f"Give the forecasts from a Stream or from predict, not a {type(forecasts).__name__}.")


def write_file(parts: Iterable[TrackForecasts], path: str | Path, paths: int | None) -> None:
    parts = iter(parts)
    first = next(parts)
    path = check_output(path, TABLES, first.source)
    with atomic(path) as scratch, scratch.open("wb") as file:
        write_parts(chain([first], parts), file, path.suffix.lower(), paths)


def write_parts(parts: Iterable[TrackForecasts], file: BinaryIO, suffix: str, paths: int | None) -> None:
    """Part by part, so that forecasting every step of a long file takes little memory."""
    if suffix == ".json":
        write_json_list((record for part in parts for record in part.json_records(paths)), file)
    else:
        write_tables(_tables(parts, paths, for_spreadsheet=suffix == ".csv"), file, suffix)


def _tables(parts: Iterable[TrackForecasts], paths: int | None, for_spreadsheet: bool) -> Iterator[pd.DataFrame]:
    warned = False
    for part in parts:
        if not warned and (warned := np.isnan(part.transform.from_metres(part.forecast.best)).any()):
            log.warning("Some forecasts pass behind the camera, where there is no pixel. Their cells are empty.")
        if for_spreadsheet:
            part = replace(part, ids=np.array([as_text(label) for label in part.ids], object))
        yield part.table(paths)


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

"""Answering a request that holds a whole table, by the code that reads and forecasts a file."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandera.config import config_context

from pedcast.analysis.zone_counts import check_zones_fit
from pedcast.data.io.read import read_tracks
from pedcast.data.resample import longest_gap
from pedcast.data.table import Tracks
from pedcast.errors import UserError, option
from pedcast.inference.predict import forecast_parts, predict_in_parts
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.serving.answers import LoadedModel, answer_json, check_crowd, inline_walls, inline_zones, results
from pedcast.serving.limits import MAX_IN_VIEW
from pedcast.serving.schemas import TableRequest

READING = ("fps", "unit", "scale", "homography", "format", "columns", "kinds")
NAME = "the table"


def forecast_table(model: LoadedModel, request: TableRequest) -> tuple[bytes, int]:
    """The answer, and how many people it forecasts."""
    tracks = _read(request)
    if len(tracks.table["id"].cat.categories) > MAX_IN_VIEW:
        check_crowd(_most_at_once(tracks, longest_gap(request.max_gap)))
    if zones := inline_zones(request.zones, tracks.transform):
        check_zones_fit(zones, tracks.table[["x", "y"]].to_numpy())
    options: dict[str, Any] = {name: getattr(request, name) for name in ("at", "calibrate", "targets", "max_gap")}
    # That nobody is in view is an answer to a question, though with nothing else asked it is a mistake.
    parts = forecast_parts if zones or request.plan or request.conflicts else predict_in_parts
    options |= {"site": request.site_memory, "every_step": False}
    forecasts = TrackForecasts.join(list(parts(tracks, model.forecaster, **options)))
    return answer_json(model, results(forecasts, request, zones), forecasts.notes), len(forecasts)


def _read(request: TableRequest) -> Tracks:
    frame, walls = _frame(request.tracks), inline_walls(request.walls)
    try:
        # Pandera checks the reader's result and not the user's input, and would take a sixth of a request's time.
        with config_context(validation_enabled=False):
            tracks = read_tracks(frame, walls=walls, **{name: getattr(request, name) for name in READING})
    except UserError as error:
        raise UserError(str(error).replace("DataFrame", NAME.capitalize(), 1)) from None
    return replace(tracks, name=NAME)


def _frame(table: dict[str, Any] | list[dict[str, Any]]) -> pd.DataFrame:
    try:
        if isinstance(table, list):
            if len({key for row in table for key in row}) > 100:  # keys that differ from row to row fill a square
                raise ValueError("its rows have more than 100 different keys")
            return pd.DataFrame(table)
        if "data" in table and table.keys() <= {"columns", "data", "index"}:
            if len({len(row) for row in table["data"]}) > 1:
                raise ValueError("its rows differ in length")
            return pd.DataFrame(table["data"], columns=table.get("columns"))
        if not all(isinstance(column, list) for column in table.values()):
            raise ValueError("a column is not a list")
        return pd.DataFrame(table)
    except (ValueError, TypeError, OverflowError) as error:
        cure = 'Give lists of one length, as in {"id": […], "time": […], "x": […], "y": […]}.'
        raise UserError(f"{option('tracks')} is not a table: {error}. {cure}") from None


def _most_at_once(tracks: Tracks, gap: float) -> int:
    """The most ids within one stretch of `gap` seconds."""
    table = tracks.table
    return int(table["id"].groupby(np.floor(table["time"] / gap)).nunique().max())

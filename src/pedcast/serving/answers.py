"""Writing an answer, the same way for a table and for a live site."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import shapely

from pedcast.data.walls_reader import parse_area
from pedcast.errors import UserError, option
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.track_forecasts import TrackForecasts
from pedcast.serving.limits import MAX_IN_VIEW, Refusal
from pedcast.serving.schemas import Geometry, Questions


@dataclass(frozen=True)
class LoadedModel:
    forecaster: Forecaster
    version: str  # what answers call it


def answer_json(
    model: LoadedModel, forecasts: TrackForecasts | None, notes: Sequence[str], asked: Questions, **more: Any
) -> bytes:
    records = [] if forecasts is None else list(forecasts.array_records(asked.paths))
    notes = [note.encode(errors="replace").decode() for note in notes]  # they quote the user's text
    answer = {"model": model.version, "forecasts": records, "notes": notes, **more}
    return orjson.dumps(answer, option=orjson.OPT_SERIALIZE_NUMPY)


def as_text(geometry: Geometry) -> str:
    return geometry if isinstance(geometry, str) else orjson.dumps(geometry).decode()


def inline_walls(walls: Geometry) -> shapely.Geometry | None:
    """A request's walls. Text is never taken for a file's name."""
    try:
        return parse_area(as_text(walls)) if walls else None
    except (UserError, orjson.JSONEncodeError) as error:
        raise UserError(f"{option('walls')}: {error}") from None


def check_crowd(people: int) -> None:
    if people > MAX_IN_VIEW:
        cure = "Check the ids and the unit of time, or use pedcast predict."
        raise Refusal(f"{people:,} people are in view at once, and the server's limit is {MAX_IN_VIEW:,}. {cure}", 413)

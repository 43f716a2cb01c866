"""Writing an answer, the same way for a table and for a live site."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import shapely

from pedcast.analysis.near_misses import near_misses
from pedcast.analysis.tables import json_rows
from pedcast.analysis.zone_counts import zone_counts
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.walls_reader import parse_area
from pedcast.data.zones_reader import Zones, read_zones
from pedcast.errors import UserError, option
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.track_forecasts import DECIMALS, TrackForecasts
from pedcast.serving.limits import MAX_IN_VIEW, MAX_PLAN_POINTS, MAX_PLANS, MAX_ZONES, Refusal
from pedcast.serving.schemas import Geometry, Questions


@dataclass(frozen=True)
class LoadedModel:
    forecaster: Forecaster
    version: str  # what answers call it


def results(forecasts: TrackForecasts, asked: Questions, zones: Zones | None) -> dict[str, orjson.Fragment]:
    """The forecasts, and the answers to whatever else was asked, each as JSON text."""
    found: dict[str, Any] = {"forecasts": list(forecasts.array_records(asked.paths))}
    if asked.plan is not None:
        found["risk"] = _risk(forecasts, asked.plan, asked)
    if zones:
        found["zones"] = json_rows(zone_counts(forecasts, zones, asked.level))
    if asked.conflicts:
        found["conflicts"] = json_rows(near_misses(forecasts))
    return {name: orjson.Fragment(orjson.dumps(one, option=orjson.OPT_SERIALIZE_NUMPY)) for name, one in found.items()}


def answer_json(model: LoadedModel, found: Mapping[str, Any], notes: Sequence[str], **more: Any) -> bytes:
    return orjson.dumps({"model": model.version, **found, "notes": notes, **more})


def _risk(forecasts: TrackForecasts, plan: list[Any], asked: Questions) -> dict[str, Any]:
    several = bool(plan and plan[0] and isinstance(plan[0][0], list))
    plans = plan if several else [plan]
    if len(plans) > MAX_PLANS or sum(map(len, plans)) > MAX_PLAN_POINTS:
        limits = f"{MAX_PLANS:,} paths and {MAX_PLAN_POINTS:,} points in all"
        raise Refusal(f"{option('plan')} takes up to {limits}. Send fewer at a time.", 413)
    risk = forecasts.collision_risk(plan, asked.radius, asked.times, asked.ignore)
    figures = {name: getattr(risk, name) for name in ("overall", "times", "by_time", "by_person")}
    rounded = {name: np.asarray(value, float).round(DECIMALS).tolist() for name, value in figures.items()}
    return rounded | {"ids": forecasts.with_others().ids.tolist()}


def inline_zones(given: dict[str, Any] | None, transform: GroundTransform) -> Zones | None:
    zones = None if given is None else read_zones(given, transform)
    if zones and len(zones) > MAX_ZONES:
        raise Refusal(f"There are {len(zones):,} {option('zones')}, and the server's limit is {MAX_ZONES}.", 413)
    return zones


def inline_walls(walls: Geometry) -> shapely.Geometry | None:
    """A request's walls. Text is never taken for a file's name."""
    try:
        return parse_area(walls if isinstance(walls, str) else orjson.dumps(walls).decode()) if walls else None
    except (UserError, orjson.JSONEncodeError) as error:
        raise UserError(f"{option('walls')}: {error}") from None


def check_crowd(people: int) -> None:
    if people > MAX_IN_VIEW:
        cure = "Check the ids and the unit of time, or use pedcast predict."
        raise Refusal(f"{people:,} people are in view at once, and the server's limit is {MAX_IN_VIEW:,}. {cure}", 413)

"""The shapes of requests and answers, which also make the OpenAPI page. No field of a request names a file."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import from_json

from pedcast.data.limits import MAX_GAP
from pedcast.errors import UserError, option

Geometry = str | dict[str, Any] | None
GeoZones = Annotated[dict[str, Any] | None, Field(description="GeoJSON polygons with a name, to count people in.")]
WALK: Any = {"id": ["a"] * 4, "time": [0.0, 0.4, 0.8, 1.2], "x": [0.0, 0.5, 1.0, 1.5], "y": [0.0] * 4}
FRAME: Any = {"time": 0.0, "detections": [{"id": "a", "x": 0.0, "y": 0.0}, {"id": "b", "x": 4.0, "y": 1.0}]}


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Settings(Body):
    """How to read the tracks, and what is known of the place."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"unit": "m"}]})

    fps: Annotated[float | None, Field(description="Frame numbers per second.")] = None
    unit: Annotated[str | None, Field(description="m (the default), cm, mm or ft.")] = None
    scale: Annotated[float | None, Field(description="Metres per pixel.")] = None
    homography: Annotated[list[list[float]] | None, Field(description="3 rows of 3, from pixels to metres.")] = None
    columns: Annotated[str | None, Field(description="Such as id=track,time_ms=ts.")] = None
    kinds: Annotated[str | dict[str, str] | None, Field(description="Such as 0=pedestrian,2=vehicle.")] = None
    targets: Annotated[str | list[str], Field(description="The kinds that are forecast.")] = "pedestrian"
    max_gap: Annotated[float, Field(description="Seconds for which someone occluded is still forecast.")] = MAX_GAP
    walls: Annotated[Geometry, Field(description="The walkable area as WKT or GeoJSON.")] = None
    zones: GeoZones = None
    site_memory: Annotated[bool, Field(description="Use the earlier tracks as site memory.")] = True
    calibrate: Annotated[bool, Field(description="Correct the regions by earlier forecasts' errors.")] = True


class Questions(Body):
    """What the answer holds."""

    paths: Annotated[int | None, Field(description="So many paths for each person; by default all.")] = None
    plan: Annotated[
        list[list[float]] | list[list[list[float]]] | None,
        Field(description="A planned path's [x, y] at each step ahead, or a list of such paths, to get its risk."),
    ] = None
    times: Annotated[list[float] | None, Field(description="Or at these seconds after the forecast time.")] = None
    radius: Annotated[float, Field(description="Metres from the plan within which someone is a collision.")] = 0.5
    ignore: Annotated[list[str | int], Field(description="Ids that are no risk, such as the robot's own.")] = []
    zones: GeoZones = None
    level: Annotated[float, Field(description="The chance that a zone's count is from low to high.")] = 0.9
    conflicts: Annotated[bool, Field(description="Also list the pairs that are heading for a near miss.")] = False


class TableRequest(Settings, Questions):
    """A table of tracks. MLflow's `dataframe_split` or `dataframe_records`, with `params`, is taken too."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"tracks": WALK, "paths": 3}]})

    tracks: Annotated[
        dict[str, Any] | list[dict[str, Any]], Field(description="A list for each column, or a list of rows.")
    ]
    format: Annotated[str | None, Field(description="Such as table or mot; by default the content decides.")] = None
    at: Annotated[str | float | None, Field(description="The forecast time; by default the table's end.")] = None

    @model_validator(mode="before")
    @classmethod
    def _from_mlflow(cls, given: Any) -> Any:
        for key in ("dataframe_split", "dataframe_records"):
            if isinstance(given, dict) and key in given and isinstance(params := given.get("params", {}), dict):
                others = {name: value for name, value in given.items() if name not in (key, "params")}
                return params | {"tracks": given[key]} | others
        return given


class FramesRequest(Questions):
    """A site's newest frames."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"frames": [FRAME], "paths": 3}]})

    frames: Annotated[list[Any], Field(description="Whole frames or lone detections, as `pedcast stream` takes them.")]
    forecast: Annotated[bool, Field(description="False only adds the frames, which is far quicker.")] = True
    max_age: Annotated[
        float | None,
        Field(ge=0, le=2, description="A busy server may repeat a forecast younger than this; by default a step."),
    ] = None


class Answer(BaseModel):
    """Forecasts in the tracks' own time and coordinates."""

    model: Annotated[str, Field(description="The version that answered.")]
    forecasts: Annotated[list[dict[str, Any]], Field(description="The records of `pedcast predict --json`.")]
    notes: Annotated[list[str], Field(description="How the tracks were read, and what was set aside or is in doubt.")]
    age: Annotated[float | None, Field(description="At a site: seconds from the forecast to the newest frame.")] = None
    risk: Annotated[dict[str, Any] | None, Field(description="For a plan: overall, by_time and by_person.")] = None
    zones: Annotated[list[dict[str, Any]] | None, Field(description="The rows of `pedcast zones`.")] = None
    conflicts: Annotated[list[dict[str, Any]] | None, Field(description="The rows of `pedcast conflicts`.")] = None


class Error(BaseModel):
    """The cause and the cure."""

    error: str


SomeBody = TypeVar("SomeBody", bound=Body)


def parse(shape: type[SomeBody], body: bytes) -> SomeBody:
    """A request's body as one of the shapes above, or a UserError that names the first wrong field."""
    try:
        return shape.model_validate(from_json(body))  # it takes the NaN that Python's json module writes
    except ValidationError as errors:
        error = errors.errors(include_input=False)[0]
        if not error["loc"]:
            raise UserError("The body must be a JSON object. /docs has examples.") from None
        name = str(error["loc"][0])[:40]
        if name not in shape.model_fields:
            raise UserError(f"{option(name)} is not taken here. Use {', '.join(shape.model_fields)}.") from None
        raise UserError(f"{option(name)}: {error['msg']}. It takes: {shape.model_fields[name].description}") from None
    except ValueError as error:
        raise UserError(f"The body is not JSON in UTF-8: {error}.") from None

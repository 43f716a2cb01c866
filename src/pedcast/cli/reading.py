"""The options that say how to read a file of tracks, declared once for all the commands that take one."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from pedcast.cli.common import say

if TYPE_CHECKING:
    from pedcast.data.table import Tracks

Fps = Annotated[float | None, Option(help="Frame numbers per second.")]
Unit = Annotated[str | None, Option(help="m (the default), cm, mm or ft.")]
Scale = Annotated[float | None, Option(help="Metres per pixel.")]
Homography = Annotated[Path | None, Option(help="A 3x3 matrix from pixels to metres, as text.")]
WallsFile = Annotated[Path | None, Option(help="The walkable area as WKT or GeoJSON, or a ROS map's YAML.")]


@dataclass(frozen=True)
class Reader:
    """The reading options that a command was given. Call it to read a file with them."""

    fps: Fps = None
    unit: Unit = None
    scale: Scale = None
    homography: Homography = None
    format: Annotated[str | None, Option(help="Such as table, mot or sdd; by default the content decides.")] = None
    columns: Annotated[
        str | None, Option(help="Such as frame,id,_,x,y, frame,id,left,top,right,bottom or id=track,time_ms=ts.")
    ] = None
    kinds: Annotated[
        str | None, Option(help="The file's classes, such as 0=pedestrian,2=vehicle; or one kind for all rows.")
    ] = None
    walls: WallsFile = None

    def __call__(self, file: Path) -> "Tracks":
        from pedcast.data.io.read import read_tracks

        tracks = read_tracks(file, **asdict(self))
        say(tracks.describe())
        return tracks


def reads_tracks(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the Reader's options in place of the command's first parameter, which then gets the Reader."""

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        command(Reader(**{field.name: options.pop(field.name) for field in fields(Reader)}), **options)

    _, *parameters = inspect.signature(command).parameters.values()
    parameters += inspect.signature(Reader).parameters.values()
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper

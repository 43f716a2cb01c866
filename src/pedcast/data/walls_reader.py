"""Reading walls from WKT, GeoJSON, a ROS map or a shapely geometry, and checking that they fit the tracks."""

import logging
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import shapely

from pedcast.data.ground_transform import GroundTransform, check_transform
from pedcast.data.limits import MAX_COORDINATE
from pedcast.data.points import as_complex
from pedcast.data.wall_exits import with_exits
from pedcast.data.walls import Walls
from pedcast.errors import UserError

if TYPE_CHECKING:  # the table brings pandas, which a forecast from arrays does not need
    from pedcast.data.table import Tracks

WallsLike: TypeAlias = Walls | shapely.Geometry | str | Path | None  # whatever a `walls` argument takes

MAX_WALL_BYTES = 2**24
MAX_SEGMENTS = 100_000
THICKNESS = 0.02  # metres, of a wall that is given as a line
CHECKED_POSITIONS = 300
SMALLEST = 1.0  # metres across a walkable area
FAR = 8.0  # metres; a wall further than this from everyone has no effect
log = logging.getLogger(__name__)


def read_walls(source: WallsLike, transform: GroundTransform | None = None) -> Walls:
    """Read a site's walls.

    Args:
        source: The walkable area as a shapely geometry, or a file of it in WKT or GeoJSON. Polygons are walkable,
            their holes are obstacles, and lines are thin walls. Or the YAML file of a ROS map.
        transform: `Tracks.transform`, if the area is in the coordinates of tracks that are not in metres. A ROS map
            is always in metres.

    Returns:
        The walls in metres.

    Example:
        >>> from pathlib import Path
        >>> from pedcast import read_walls
        >>> _ = Path("room.wkt").write_text("POLYGON ((0 0, 10 0, 10 4, 0 4, 0 0))")
        >>> read_walls("room.wkt").length.tolist()
        [10.0, 4.0, 10.0, 4.0]
    """
    check_transform(transform)
    if isinstance(source, Walls):
        return source
    if isinstance(source, shapely.Geometry):
        name = "The walls"
    elif isinstance(source, str | Path):
        name = str(source)[:200]
    else:
        raise UserError(f"Walls are given as a file's path or a shapely geometry, not as a {type(source).__name__}.")
    try:
        if isinstance(source, str | Path):
            text = _text(path := Path(source).expanduser())
            if path.suffix.lower() in (".yaml", ".yml"):
                from pedcast.data.ros_map import read_ros_map

                return _outlines(read_ros_map(path, text), walkable=False)
            source = parse_area(text)
        if transform is not None and _is_in_metres(source, transform):
            log.warning(f"{name}: taken as metres, since in {transform.unit} it would be under {SMALLEST:g} m across.")
            transform = None
        return _from_geometry(source, transform)
    except UserError as error:
        raise UserError(f"{name}: {error}") from error


def obstacle_walls(obstacles: shapely.Geometry) -> Walls:
    """The walls of polygons, in metres, that stand in open ground."""
    return _outlines(obstacles, walkable=False)


def attach_walls(tracks: "Tracks", source: WallsLike) -> "Tracks":
    """The tracks with these walls, which are in the tracks' own coordinates. None leaves them as they are."""
    if source is None:
        return tracks
    walls = read_walls(source, tracks.transform)
    notes = check_fit(walls, tracks.table[["x", "y"]].to_numpy())
    walls, said = with_exits(walls, tracks.samples()), f"walls with {len(walls.segments):,} edges"
    if walls.open_from is not None:
        metres = (walls.length / walls.pieces).repeat(walls.pieces)[np.isfinite(walls.open_from)].sum()
        said += f", of which {metres:.0f} m become exits, since people leave the view there"
    return replace(tracks, walls=walls, notes=(*tracks.notes, said, *notes))


def check_fit(walls: Walls, xy: np.ndarray) -> list[str]:
    """Notes on how badly the walls fit tracked positions (N, 2) in metres. Those that plainly do not are refused."""
    xy = xy[np.linspace(0, len(xy) - 1, min(len(xy), CHECKED_POSITIONS)).astype(int)]
    outside = 1 - walls.walkable(xy).mean()
    spans = f"the walls span {_span(walls.segments.reshape(-1, 2))}, and the tracks {_span(xy)}"
    cure = "Give the walkable area, not the obstacles, in the unit and axes of the tracks."
    if outside > 0.5:
        raise UserError(f"{outside:.0%} of the positions lie outside the walkable area: {spans}. {cure}")
    if outside > 0.1:
        return [f"{outside:.0%} of the positions lie outside the walkable area, so the walls may not fit: {spans}"]
    if not len(walls.near(as_complex(xy), FAR)[0]):
        return [f"nobody comes within {FAR:g} m of a wall, so the walls may not fit: {spans}"]
    return []


def _is_in_metres(geometry: shapely.Geometry, transform: GroundTransform) -> bool:
    """True for an area that is too small to walk in if it has the tracks' unit. Floor plans often come in metres."""
    left, bottom, right, top = geometry.bounds
    across = max(right - left, top - bottom)
    return transform.homography is None and geometry.area > 0 and across * transform.scale < SMALLEST <= across


def _span(xy: np.ndarray) -> str:
    (left, bottom), (right, top) = xy.min(0), xy.max(0)
    return f"x {left:.1f} to {right:.1f} m and y {bottom:.1f} to {top:.1f} m"


def _text(path: Path) -> str:
    try:
        if path.exists() and not path.is_file():
            raise UserError("a folder or a pipe, not a file. Give the path of one walls file.")
        if path.stat().st_size > MAX_WALL_BYTES:
            raise UserError(f"more than {MAX_WALL_BYTES // 2**20} MB, which is the limit for walls. Simplify them.")
        return path.read_text(encoding="utf-8-sig").strip()
    except OSError as error:
        raise UserError(f"cannot be opened ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError("not UTF-8 text. Give WKT, GeoJSON, or for a map's image its ROS YAML file.") from error


def parse_area(text: str) -> shapely.Geometry:
    """The geometry in WKT or GeoJSON text. This opens no file, so it suits text from a request."""
    try:
        with np.errstate(invalid="ignore"):  # NaN is refused later, in words
            return shapely.from_geojson(text) if text.lstrip().startswith("{") else shapely.from_wkt(text)
    except (shapely.errors.ShapelyError, NotImplementedError) as error:
        example = "POLYGON ((0 0, 10 0, 10 4, 0 4, 0 0))"
        raise UserError(f"not WKT or GeoJSON ({str(error)[:200].strip()}). An area looks like {example}.") from error


@lru_cache(maxsize=8)  # a caller may give the same walls with every frame
def _from_geometry(geometry: shapely.Geometry, transform: GroundTransform | None) -> Walls:
    corners = shapely.get_coordinates(geometry)
    if len(corners) > MAX_SEGMENTS:
        raise UserError(f"more than {MAX_SEGMENTS:,} corners, which is the limit. Simplify the outline.")
    if not (np.abs(corners) <= MAX_COORDINATE).all():
        raise UserError(f"a corner is not a number, or lies beyond {MAX_COORDINATE:g}. Correct it.")
    if transform is not None:
        if transform.off_ground(corners).any():
            raise UserError("a corner lies beyond the camera's horizon. Outline only the ground.")
        geometry = shapely.transform(geometry, transform.to_metres)
    parts = shapely.get_parts(geometry)
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
        parts = shapely.get_parts(parts)
    parts = parts[~shapely.is_empty(parts)]
    lines, areas = (parts[shapely.get_dimensions(parts) == dimensions] for dimensions in (1, 2))
    if not (valid := shapely.is_valid(areas)).all():
        raise UserError(f"the outline is not a valid polygon: {shapely.is_valid_reason(areas[~valid][0])}. Redraw it.")
    if shapely.STRtree(areas).query(areas, "contains_properly").size:
        raise UserError("one polygon lies inside another. Polygons are walkable, so make an obstacle a hole in one.")
    thin = shapely.union_all(shapely.buffer(lines, THICKNESS / 2, cap_style="square", join_style="mitre"))
    if not len(areas):
        return _outlines(thin, walkable=False)
    area = shapely.union_all(areas)
    return _outlines(area.difference(thin) if len(lines) else area, walkable=True)


@lru_cache(maxsize=8)
def _outlines(polygons: shapely.Geometry, walkable: bool) -> Walls:
    """The edges of polygons that are the walkable area, or else the obstacles."""
    if polygons.is_empty:
        raise UserError("there is no polygon, line or occupied cell in it, so it gives no walls.")
    oriented = shapely.orient_polygons(polygons.simplify(1e-6), exterior_cw=not walkable)
    corners, ring = shapely.get_coordinates(shapely.get_rings(shapely.get_parts(oriented)), return_index=True)
    segments = np.stack([corners[:-1], corners[1:]], axis=1)[(ring[:-1] == ring[1:]) & np.diff(corners, axis=0).any(1)]
    if len(segments) > MAX_SEGMENTS:
        raise UserError(f"more than {MAX_SEGMENTS:,} edges, which is the limit. Crop it to the tracked area.")
    return Walls(segments)

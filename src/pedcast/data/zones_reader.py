"""Reading named zones from GeoJSON or from shapely polygons."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from pedcast.data.ground_transform import GroundTransform, check_transform
from pedcast.data.limits import MAX_COORDINATE
from pedcast.data.points import checked_points
from pedcast.errors import UserError

MAX_ZONE_BYTES = 2**24
MAX_ZONES = 1000
MAX_NAME = 200  # characters
EXAMPLE = (
    'A zone looks like {"type": "Feature", "properties": {"name": "gate"}, "geometry": {"type": "Polygon", '
    '"coordinates": [[[0, 0], [4, 0], [4, 2], [0, 2], [0, 0]]]}}.'
)


@dataclass(frozen=True)
class Zones:
    """Named areas of a site, which may overlap. `read_zones` makes them.

    Args:
        names: Each zone's name, as the user wrote it.
        polygons: Each zone's shapely Polygon or MultiPolygon, in metres.

    Example:
        >>> import shapely
        >>> from pedcast import read_zones
        >>> read_zones({"gate": shapely.box(0, 0, 4, 2)}).contains([[1, 1], [5, 1]]).tolist()
        [[True], [False]]
    """

    names: tuple[str, ...]
    polygons: tuple[shapely.Geometry, ...]

    def __len__(self) -> int:
        return len(self.names)

    def contains(self, xy: ArrayLike) -> np.ndarray:
        """Find which zones some points are in.

        Args:
            xy: (..., 2) in metres. NaN is in none.

        Returns:
            (..., zones) True where a point is inside or on the edge.
        """
        points = checked_points(xy)
        (x, y), inside = points.reshape(-1, 2).T.copy(), np.zeros((len(self), points.size // 2), bool)
        for mask, polygon in zip(inside, self.polygons, strict=True):
            left, bottom, right, top = polygon.bounds
            mask[:] = (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
            if polygon.area < (1 - 1e-9) * (right - left) * (top - bottom):  # an upright rectangle needs no more
                mask[mask] = shapely.intersects_xy(polygon, x[mask], y[mask])
        return inside.T.reshape(*points.shape[:-1], len(self))


ZonesLike: TypeAlias = Zones | Mapping[str, Any] | str | Path  # whatever a `zones` argument takes


def read_zones(source: ZonesLike, transform: GroundTransform | None = None) -> Zones:
    """Read a site's zones.

    Args:
        source: A GeoJSON file whose features are polygons with a `name` among their properties, or the same as a dict.
            Or a dict from names to shapely polygons. Features that share a name are one zone.
        transform: `Tracks.transform`, if the zones are in the coordinates of tracks that are not in metres.

    Returns:
        The zones in metres, in the order given.

    Example:
        >>> import shapely
        >>> from pedcast import GroundTransform, read_zones
        >>> zones = read_zones({"gate": shapely.box(0, 0, 400, 200)}, GroundTransform("cm"))
        >>> zones.names, zones.polygons[0].area
        (('gate',), 8.0)
    """
    check_transform(transform)
    if isinstance(source, Zones):
        return source
    if not isinstance(source, str | Path | Mapping):
        raise UserError(f"Zones are given as a GeoJSON file's path or a dict, not as a {type(source).__name__}.")
    try:
        parts: dict[str, list[shapely.Geometry]] = {}
        for name, geometry in _features(source if isinstance(source, Mapping) else _load(Path(source).expanduser())):
            try:
                parts.setdefault(name, []).append(_polygon(geometry, transform))
            except UserError as error:
                raise UserError(f"zone {name!r:.60} {error}") from error
    except UserError as error:
        raise UserError(f"{'The zones' if isinstance(source, Mapping) else str(source)[:200]}: {error}") from error
    polygons = tuple(shapely.union_all(some) for some in parts.values())
    shapely.prepare(polygons)
    return Zones(tuple(parts), polygons)


def _load(path: Path) -> Any:
    try:
        if path.exists() and not path.is_file():
            raise UserError("a folder or a pipe, not a file. Give the path of one GeoJSON file.")
        if path.stat().st_size > MAX_ZONE_BYTES:
            raise UserError(f"more than {MAX_ZONE_BYTES // 2**20} MB, which is the limit for zones. Simplify them.")
        return json.loads(path.read_bytes())
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"cannot be opened ({error.strerror}). Check the path.") from error
    except UnicodeDecodeError as error:
        raise UserError("not UTF-8 text. Save it as GeoJSON in UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"not GeoJSON ({error!s:.200}). {EXAMPLE}") from error


def _features(content: Any) -> list[tuple[str, Any]]:
    """Each feature's name and geometry."""
    if isinstance(content, Mapping) and not isinstance(content.get("type"), str):
        features = [{"properties": {"name": name}, "geometry": geometry} for name, geometry in content.items()]
    elif isinstance(content, Mapping):
        features = content.get("features", [content])
    else:
        features = content
    if not isinstance(features, list | tuple) or not features:
        raise UserError(f"there are no features in it. {EXAMPLE}")
    if len(features) > MAX_ZONES:
        raise UserError(f"more than {MAX_ZONES:,} features, which is the limit. For a fine grid, use occupancy.")
    return [(_name(feature, number), feature.get("geometry")) for number, feature in enumerate(features, 1)]


def _name(feature: Any, number: int) -> str:
    properties = feature.get("properties") if isinstance(feature, Mapping) else None
    named = {str(key).lower(): value for key, value in properties.items()} if isinstance(properties, Mapping) else {}
    name = named.get("name")
    if isinstance(name, bool) or not isinstance(name, str | int | float) or not str(name).strip():
        raise UserError(f"feature {number} has no name among its properties. {EXAMPLE}")
    if len(name := str(name)) > MAX_NAME or any(ord(c) < 32 or 0xD800 <= ord(c) < 0xE000 for c in name):
        raise UserError(f"feature {number}'s name is not one line of up to {MAX_NAME} characters. Rename it.")
    return name


def _polygon(given: Any, transform: GroundTransform | None) -> shapely.Geometry:
    try:
        with np.errstate(invalid="ignore"):  # NaN is refused below, in words
            polygon = shapely.force_2d(given if isinstance(given, shapely.Geometry) else shapely.geometry.shape(given))
    except (shapely.errors.ShapelyError, ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise UserError(f"has no geometry that can be read. {EXAMPLE}") from error
    if polygon.geom_type not in ("Polygon", "MultiPolygon") or polygon.is_empty:
        raise UserError(f"is {'empty' if polygon.is_empty else 'a ' + polygon.geom_type}. Draw it as a polygon.")
    corners = shapely.get_coordinates(polygon)
    if not (np.abs(corners) <= MAX_COORDINATE).all():
        raise UserError(f"has a corner that is not a number, or lies beyond {MAX_COORDINATE:g}. Correct it.")
    if transform is not None:
        if transform.off_ground(corners).any():
            raise UserError("has a corner beyond the camera's horizon. Outline only the ground.")
        polygon = shapely.transform(polygon, transform.to_metres)
    if not polygon.is_valid:
        raise UserError(f"is not a valid polygon: {shapely.is_valid_reason(polygon)}. Redraw it.")
    return polygon

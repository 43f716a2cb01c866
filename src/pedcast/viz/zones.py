"""Zones' outlines and names, for a picture or a video."""

from dataclasses import dataclass

import numpy as np
import shapely
from matplotlib.axes import Axes

from pedcast.data.zones_reader import Zones
from pedcast.viz.scene import HALO, Canvas

ZONE_INK, ZONE_TEXT = "#F2B600", "#8A6500"


@dataclass(frozen=True)
class ZoneOutline:
    """One zone in the canvas's coordinates."""

    name: str
    line: np.ndarray  # (points, 2), with NaN between its rings and where it is behind the camera
    label_at: np.ndarray  # (2,), NaN if none of it is in view


def zone_outlines(zones: Zones | None, canvas: Canvas) -> list[ZoneOutline]:
    if zones is None:
        return []
    outlines = []
    for name, polygon in zip(zones.names, zones.polygons, strict=True):
        # In short pieces, so that an edge that runs behind the camera is drawn as far as it is seen.
        rings = shapely.get_rings(shapely.get_parts(polygon.segmentize(polygon.length / 400)))
        line = canvas(np.concatenate([[*ring.coords, (np.nan, np.nan)] for ring in rings]))
        places = np.vstack([canvas(shapely.get_coordinates(polygon.representative_point())), line])
        if canvas.image is not None:  # the first place in view: inside the zone, or else on its edge
            places = places[(abs(places / canvas.image.shape[1::-1] - 0.5) < 0.45).all(axis=1)]
        outlines.append(ZoneOutline(f"{name:.30}", line, places[0] if len(places) else np.full(2, np.nan)))
    return outlines


def draw_zones(axes: Axes, outlines: list[ZoneOutline]) -> None:
    for zone in outlines:
        axes.plot(*zone.line.T, color=ZONE_INK, linewidth=1.8, zorder=2)
        x, y = zone.label_at
        axes.annotate(zone.name, (x, y), ha="center", color=ZONE_TEXT, path_effects=HALO, parse_math=False, zorder=2)

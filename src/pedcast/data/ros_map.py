"""The obstacles in a ROS occupancy map: an image, and a YAML file that places it."""

import io
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

import contourpy
import numpy as np
import shapely
import shapely.affinity
import yaml
from PIL import Image
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from pedcast.errors import UserError

MAX_PIXELS = 80_000_000
DETAIL = 0.1  # metres by which an outline may be simplified
NARROWEST = 0.3  # metres; nobody passes through a smaller gap, so a scanned wall's holes are closed
SPECK = 0.15  # metres; a smaller obstacle is taken for a sensor's noise


class MapFile(BaseModel, frozen=True):
    """The keys of map_server's YAML file that say where the occupied cells are."""

    image: str
    resolution: float = Field(gt=0, le=10)  # metres in a pixel
    origin: tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # x, y and yaw of the image's lower left corner
    negate: bool = False
    occupied_thresh: float = Field(0.65, ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"


def read_ros_map(path: Path, text: str) -> shapely.Geometry:
    """The occupied cells as polygons in metres. Unknown cells and the image's edge are not walls."""
    try:
        settings = MapFile.model_validate(yaml.safe_load(text))
        return _obstacles(settings, (path.parent / settings.image).read_bytes())
    except yaml.YAMLError as error:
        raise UserError(f"not valid YAML ({error}).") from error
    except ValidationError as error:
        faults = "; ".join(" ".join([*map(str, fault["loc"]), fault["msg"].lower()]) for fault in error.errors())
        raise UserError(f"not a ROS map ({faults}). It needs image, resolution and origin: [x, y, yaw].") from error
    except (OSError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a whole PGM, PNG or JPEG image of an ordinary size"
        raise UserError(f"its image {settings.image} cannot be read: {cause}.") from error


@lru_cache(maxsize=2)
def _obstacles(settings: MapFile, content: bytes) -> shapely.Geometry:
    occupied = np.pad(_occupied(settings, Image.open(io.BytesIO(content)))[::-1], 1)
    x, y = ((np.arange(size) - 0.5) * settings.resolution for size in occupied.shape[::-1])
    # A level just under a half joins cells that touch only at a corner.
    contours: Any = contourpy.contour_generator(x, y, occupied, fill_type="OuterOffset").filled(0.49, 2)
    outlines = (np.split(xy, starts[1:-1]) for xy, starts in zip(*contours, strict=True))
    parts = shapely.simplify([shapely.Polygon(shell, holes) for shell, *holes in outlines], settings.resolution / 2)
    grown = shapely.union_all(shapely.buffer(parts, NARROWEST / 2, join_style="mitre", mitre_limit=2))
    parts = shapely.get_parts(grown.buffer(-NARROWEST / 2, join_style="mitre", mitre_limit=2))
    obstacles = shapely.MultiPolygon(list(parts[2 * shapely.minimum_bounding_radius(parts) >= SPECK])).simplify(DETAIL)
    left, bottom, yaw = settings.origin
    return shapely.affinity.translate(shapely.affinity.rotate(obstacles, yaw, (0, 0), use_radians=True), left, bottom)


def _occupied(settings: MapFile, image: Image.Image) -> np.ndarray:
    """Mask (rows, columns) by map_server's rules. A transparent cell is unknown."""
    if image.width * image.height > MAX_PIXELS:
        raise UserError(f"its image has over {MAX_PIXELS:,} pixels, which is the limit. Crop it to the tracked area.")
    if image.mode.startswith("I"):  # 16 bits, which Pillow would clip and not scale
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    shade, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")), -1, 0)
    if settings.mode == "raw":
        return (shade > 100 * settings.occupied_thresh) & (shade <= 100)
    return ((shade if settings.negate else 255 - shade) > 255 * settings.occupied_thresh) & (alpha > 127)

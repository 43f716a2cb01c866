"""Made-up obstacles for a recording that has no map, so that real people are also seen among walls."""

import numpy as np
import shapely

from pedcast.data.points import as_complex, as_pairs
from pedcast.data.resample import Samples
from pedcast.tracks.synthetic.floor_plans import rectangle

TRIES = 0.25  # obstacles that are tried for each square metre, up to MOST_TRIES
MOST_TRIES = 600
MARGIN = 5.0  # metres beyond the tracks
BEYOND = 3.0  # metres that stay free where a track starts or ends, since the person came from somewhere


def scatter_obstacles(samples: Samples, rng: np.random.Generator) -> shapely.Geometry:
    """Boxes, from posts to long walls, at random places where nobody went."""
    points = as_complex(samples.xy)
    first = np.flatnonzero(np.diff(samples.person, prepend=-1))
    last = np.append(first[1:], len(points)) - 1
    ends, middles = points[np.append(first, last)], np.tile(points[(first + last) // 2], 2)
    beyond = ends + np.linspace(0, BEYOND, 8)[:, None] * np.exp(1j * np.angle(ends - middles))
    visited = shapely.points(as_pairs(np.unique((np.append(points, beyond) * 4).round()) / 4))
    low, high = samples.xy.min(0) - MARGIN, samples.xy.max(0) + MARGIN
    count = int(min(TRIES * np.prod(high - low), MOST_TRIES) * rng.uniform(0.2, 1))
    centres, turns = as_complex(rng.uniform(low, high, (count, 2))), np.exp(1j * np.pi * rng.random(count))
    sizes = np.exp(rng.uniform(np.log(0.2), np.log([12, 3]), (count, 2)))
    boxes = np.array([rectangle(*place, *size) for *place, size in zip(centres, turns, sizes, strict=True)])
    touched = shapely.STRtree(visited).query(shapely.buffer(boxes, 0.2, join_style="mitre"), "intersects")[0]
    return shapely.union_all(np.delete(boxes, touched))

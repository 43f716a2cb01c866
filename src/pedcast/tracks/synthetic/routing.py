"""Walking routes through a floor plan: shortest paths on its visibility graph, widened at corners and rounded."""

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.csgraph import shortest_path

from pedcast.data.points import as_pairs

SPACING = 0.25  # metres between the points of a route
CLEARANCE = 0.3  # metres that a shortest path keeps from the walls
WIDEST_TURN = 4.0  # metres from a corner


class Router:
    """Finds routes in one walkable area. Points are complex numbers x + iy."""

    def __init__(self, area: shapely.Polygon) -> None:
        self.area = area.buffer(-0.9 * CLEARANCE, join_style="mitre")
        shapely.prepare(self.area)
        inner = shapely.get_parts(area.buffer(-CLEARANCE, join_style="mitre"))
        corners, outwards = [], []
        for ring in shapely.get_rings([shapely.geometry.polygon.orient(part) for part in inner]):
            points = shapely.get_coordinates(ring)[:-1] @ [1, 1j]
            before, after = (unit(side) for side in (points - np.roll(points, 1), np.roll(points, -1) - points))
            juts = (after / before).imag < 0  # only a corner that juts into the area can lie on a shortest path
            corners.append(points[juts])
            outwards.append(unit(before - after)[juts])
        self.corners, self.outward = np.concatenate(corners), np.concatenate(outwards)
        probes = self.corners[:, None] + self.outward[:, None] * np.arange(0, WIDEST_TURN, 0.1)
        free = np.logical_and.accumulate(shapely.contains_xy(self.area, probes.real, probes.imag), axis=1)
        self.room = 0.1 * free.sum(1)
        self.graph = self._distances(self.corners, self.corners)

    def waypoints(self, start: complex, end: complex, width: float) -> np.ndarray:
        """The start, the turning points and the end. `width` is 0 to hug the corners, and 1 to take all the room."""
        nodes = np.append(self.corners, [start, end])
        graph = np.pad(self.graph, (0, 2))
        graph[-2:] = self._distances(nodes[-2:], nodes)
        previous = shortest_path(graph, directed=False, indices=len(nodes) - 1, return_predecessors=True)[1]
        turns, node = [], previous[-2]
        while 0 <= node < len(self.corners):
            turns.append(node)
            node = previous[node]
        for share in (width, width / 2, width / 4, 0):  # a wide turn may run into another wall
            points = np.concatenate([[start], (self.corners + share * self.room * self.outward)[turns], [end]])
            if self.area.covers(shapely.LineString(as_pairs(points))):
                break
        return points

    def _distances(self, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """The distance between each pair who can see each other, and zero for the others."""
        pairs = np.stack(np.broadcast_arrays(starts[:, None], ends), axis=-1)
        return abs(starts[:, None] - ends) * self.area.covers(shapely.linestrings(as_pairs(pairs)))


def rounded_route(waypoints: np.ndarray, rounding: float) -> np.ndarray:
    """Points SPACING apart through the waypoints, with the turns smoothed over about `rounding` metres."""
    points = _evenly_spaced(waypoints)
    margin = int(4 * rounding / SPACING) + 1
    points = gaussian_filter1d(np.pad(points, margin, "reflect", reflect_type="odd"), rounding / SPACING)
    return _evenly_spaced(points[margin:-margin])


def _evenly_spaced(points: np.ndarray) -> np.ndarray:
    along = np.append(0, abs(np.diff(points)).cumsum())
    return np.interp(np.arange(0, along[-1], SPACING), along, points)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (abs(vectors) + 1e-9)

"""Comparing where people walk with where they used to: a shift of all the paths, and a place that has emptied."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.special import gammaln

from pedcast.evaluation.monitor.periods import MOVING, PATH_POINTS

GROUP_SIZE = 2.0  # people come in groups, so this many count as one piece of evidence
CELL, BLUR, MAX_CELLS = 0.25, 0.5, 256  # metres, metres, and cells along a side of the map of paths
DIRECTIONS = 4  # of walking, not telling one way along a line from the other
FLOOR = 0.1  # of a usual place's density, which is what an untrodden place gets
MAX_FITTED = 150  # walkers
SEARCH = np.array(list(product(range(-2, 3), range(-2, 3), range(-1, 2))))  # steps in x, y and turning
REFINE = SEARCH[abs(SEARCH).max(1) < 2]
PLACE = 1.5  # metres along the side of a square whose passers-by are counted
BUSY = 0.15  # the share of walkers that makes a place part of a route
EMPTY = 0.1  # the most that is left of that share when the route is closed
ENDS = 1.0  # metres of a path that make no route, since where a tracker picks people up varies
SIDE = 2**14  # such places along each side of the world


@dataclass(frozen=True)
class Shift:
    """The rigid motion that best puts recent paths back on the usual ones."""

    centre: complex
    move: complex  # metres
    turn: float  # radians about the centre
    metres: float  # that the paths have moved, as a root mean square
    gain: float  # in the mean log-likelihood of a point
    z: float  # the gain in standard errors

    def undone(self, walkers: np.ndarray) -> np.ndarray:
        walkers = walkers.copy()
        walkers["path"] = (walkers["path"] - self.centre) * np.exp(1j * self.turn) + self.centre + self.move
        return walkers


@dataclass(frozen=True)
class EmptyPlace:
    place: complex  # metres
    usual_share: float  # of the walkers, who pass there
    share: float
    surprise: float  # minus the logarithm of the chance of so few


class RouteMap:
    """Where some `walkers`, as rows of PERSON, usually go."""

    def __init__(self, walkers: np.ndarray) -> None:
        self.walkers = len(walkers)
        moving = abs(walkers["velocity"]) > MOVING
        points, velocity = walkers["path"][moving], walkers["velocity"][moving]
        self.centre = complex(np.median(points.real), np.median(points.imag))
        reach = np.quantile(abs(np.stack([(points - self.centre).real, (points - self.centre).imag])), 0.99, axis=1) + 3
        self._cell = max(CELL, 2 * reach.max() / MAX_CELLS)
        self._half = np.ceil(reach / self._cell).astype(int)
        shape = (DIRECTIONS, *(2 * self._half + 1))
        cells = self._cells(points - self.centre, _direction(velocity))
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float32)
        blur = max(BLUR / self._cell, 1)
        density = gaussian_filter(counts, (0.5, blur, blur), mode=("wrap", "constant", "constant"), truncate=3).ravel()
        self._log_density = np.log(density + FLOOR * np.median(density[cells]))
        self._places, self._passed = np.unique(self._passes(walkers, ENDS), return_counts=True)

    def shift(self, walkers: np.ndarray) -> Shift:
        walkers = walkers[:: -(-len(walkers) // MAX_FITTED)]
        points, velocity = (walkers["path"][:, ::3] - self.centre).astype(np.complex64), walkers["velocity"][:, ::3]
        weight, direction = (abs(velocity) > MOVING).astype(np.float32), _direction(velocity)
        weight /= np.maximum(weight.sum(1, keepdims=True), 1)
        radius = max(np.sqrt(np.median(abs(points) ** 2)), 1)  # so that a step of turning moves as far as one in x

        def moved(motions: np.ndarray) -> np.ndarray:
            x, y, arc = motions.T[..., None, None].astype(np.float32)
            return points * np.exp(1j * arc / np.float32(radius)) + (x + 1j * y)

        def likelihoods(motions: np.ndarray) -> np.ndarray:
            return (self._log_density[self._cells(moved(motions), direction)] * weight).sum(2)

        best = np.zeros(3)
        for steps in (0.8 * SEARCH, 0.6 * REFINE, 0.4 * REFINE, 0.2 * REFINE):
            best = best + steps[likelihoods(best + steps).sum(1).argmax()]
        gains = np.subtract(*likelihoods(np.stack([best, np.zeros(3)])))
        error = (gains.std() + 1e-6) * np.sqrt(GROUP_SIZE * (1 / len(gains) + 1 / self.walkers))
        metres = np.sqrt((abs(moved(best[None])[0] - points) ** 2 * weight).sum(1).mean())
        return Shift(self.centre, complex(*best[:2]), best[2] / radius, metres, gains.mean(), gains.mean() / error)

    def emptiest_place(self, walkers: np.ndarray) -> EmptyPlace:
        """The usual place whose lack of passers-by, as a share of all the walkers, is least likely to be chance."""
        places = self._passes(walkers)
        passed = np.bincount(
            self._places.searchsorted(places[np.isin(places, self._places)]), minlength=len(self._places)
        )
        usual, share = self._passed / self.walkers, passed / len(walkers)
        # Fisher's exact test, by its largest term.
        counts = (np.array(count) / GROUP_SIZE for count in (self._passed, self.walkers, passed, len(walkers)))
        before, all_before, now, all_now = counts
        surprise = (
            _log_ways(all_before + all_now, before + now) - _log_ways(all_before, before) - _log_ways(all_now, now)
        )
        surprise *= (share <= usual * EMPTY) & (usual >= BUSY)
        row = surprise.argmax()
        x, y = (np.array(divmod(self._places[row], SIDE)) - SIDE // 2) * PLACE / 2
        return EmptyPlace(self.centre + complex(x, y), usual[row], share[row], surprise[row])

    def _cells(self, points: np.ndarray, direction: np.ndarray) -> np.ndarray:
        """Indices into the flat map, for points from the centre. Those beyond it fall on its edge."""
        x, y = (
            (part / self._cell + float(half + 0.5)).clip(0, 2 * half).astype(np.intp)
            for part, half in zip((points.real, points.imag), self._half.tolist(), strict=True)
        )
        return (direction * (2 * self._half[0] + 1) + x) * (2 * self._half[1] + 1) + y

    def _passes(self, walkers: np.ndarray, ends: float = 0.0) -> np.ndarray:
        """The numbers of the places that each walker passed, each once, leaving out `ends` metres at either end.

        Places overlap by half, along x and along y.
        """
        path = walkers["path"] - self.centre
        inner = np.minimum(abs(path - path[:, :1]), abs(path - path[:, -1:])) >= ends
        path = np.where(inner, path, path[:, PATH_POINTS // 2, None])
        between = np.where(inner[:, 1:] & inner[:, :-1], (path[:, 1:] + path[:, :-1]) / 2, path[:, 1:])
        path = np.hstack([path, between]) / (PLACE / 2)
        x, y = (np.floor(part + SIDE // 2).clip(0, SIDE - 2).astype(np.int32) for part in (path.real, path.imag))
        places = np.sort(np.hstack([x * SIDE + y + corner for corner in (0, 1, SIDE, SIDE + 1)]), axis=1)
        return places[np.diff(places, prepend=-1) != 0]


def _direction(velocity: np.ndarray) -> np.ndarray:
    return np.round(np.angle(velocity) * DIRECTIONS / np.pi).astype(np.intp) % DIRECTIONS


def _log_ways(total: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    return gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1)

"""A forecast as callers get it: NumPy arrays in their own coordinates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from pedcast.data.ground_transform import GroundTransform, check_transform
from pedcast.data.points import as_complex, as_pairs, checked_points
from pedcast.data.walls import Walls
from pedcast.errors import UserError, option
from pedcast.inference.collision_risk import RISK_SAMPLES, Risk, check_distance, collision_risk
from pedcast.inference.few_paths import covering_paths
from pedcast.inference.futures import (
    BODY_MARGIN,
    Futures,
    at_times,
    checked_times,
    median_path,
    sample_levels,
    sample_offsets,
)
from pedcast.inference.occupancy import GRID_PEOPLE, GRID_SAMPLES, occupancy
from pedcast.models.base import Model, Prediction
from pedcast.models.postprocessing import finish_paths, points
from pedcast.models.postprocessing.wall_sliding import slide_along_walls
from pedcast.models.region_sizes import no_corrections, radii_at_levels, region_radii, within_reach
from pedcast.scenes.batch import Batch

PathMaker = Callable[[bool], np.ndarray]  # gives the paths (people, paths, horizon, 2), fitted into scenes or not


@dataclass(frozen=True)
class Region:
    """An ellipse for each person and step ahead.

    Args:
        centre: (people, horizon, 2) in metres.
        semi_axes: (people, horizon, 2) in metres, the longer first.
        angle: (people, horizon) radians from the x axis to the longer axis, towards y.

    Example:
        >>> import numpy as np
        >>> from pedcast import Region
        >>> region = Region(np.zeros((1, 1, 2)), np.array([[[2.0, 1.0]]]), np.zeros((1, 1)))
        >>> region.contains([[[1.5, 0.0]]]).item(), region.contains([[[0.0, 1.5]]]).item()
        (True, False)
    """

    centre: np.ndarray
    semi_axes: np.ndarray
    angle: np.ndarray

    @staticmethod
    def from_shape(centre: np.ndarray, xx: np.ndarray, xy: np.ndarray, yy: np.ndarray) -> "Region":
        """The ellipse whose matrix, like a covariance, has the squared semi-axes for eigenvalues."""
        middle, reach = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        squares = np.stack([middle + reach, np.maximum(middle - reach, 1e-18)], axis=-1)
        return Region(centre, np.sqrt(squares), np.arctan2(2 * xy, xx - yy) / 2)

    @property
    def area(self) -> np.ndarray:
        """(people, horizon) in square metres."""
        return np.pi * self.semi_axes.prod(axis=-1)

    def outline(self, turn: ArrayLike) -> np.ndarray:
        """Points (people, horizon, len(turn), 2) on the edge, `turn` radians round from the end of the longer axis."""
        if (turn := np.asarray(turn)).dtype.kind not in "iuf" or turn.ndim > 1:
            raise UserError(f"{option('turn')} must be a list of angles in radians.")
        major, minor = self.semi_axes[..., :1], self.semi_axes[..., 1:]
        edge = (major * np.cos(turn) + 1j * minor * np.sin(turn)) * np.exp(1j * self.angle)[..., None]
        return self.centre[..., None, :] + np.stack([edge.real, edge.imag], axis=-1)

    def contains(self, points: ArrayLike) -> np.ndarray:
        """Which of the points (people, horizon, 2) lie in their ellipse."""
        xy = checked_points(points)
        try:
            offset = xy - self.centre
        except ValueError:
            raise UserError(f"Points of shape {xy.shape} do not fit regions of shape {self.centre.shape}.") from None
        own = offset @ np.array([1, 1j]) * np.exp(-1j * self.angle)
        return np.hypot(own.real / self.semi_axes[..., 0], own.imag / self.semi_axes[..., 1]) <= 1


@dataclass(frozen=True)
class Forecast:
    """Everyone's future, in metres in the coordinates that their history had.

    Args:
        probabilities: (people, paths) the chance that each of `paths` is the closest to the truth.
        best: (people, horizon, 2) the single forecast.
        spread: (people, horizon, 3) the xx, xy and yy that shape each region; see `region`.
        radii: (99, horizon) the regions' sizes at each percent, in units of the spread.
        in_view: (people, horizon) the chance of not having left the view; ones if the model does not estimate it.
        log_scales: (people, levels, horizon + 1) logarithms of the site's corrections to those sizes.
        make_paths: Gives `paths` and `independent_paths` on first use, which saves that work if nobody asks for them.
        position: (people, 2) where each is at the forecast time.
        velocity: (people, 2) in metres per second, over their last step.
        kind: (people,) each one's kind, as an index into pedestrian, cyclist, vehicle, robot and other.
        step: Seconds between two positions.
        walls: The site's walls, if it has any.
        others: The road users who were present but are no targets. Risk and occupancy count them too.

    Example:
        >>> import numpy as np
        >>> from pedcast import Forecaster
        >>> forecast = Forecaster.load("constant-velocity").predict([np.arange(8)[:, None] * [0.5, 0.0]])
        >>> forecast.best[0, -1].tolist(), forecast.region(0.9).area.shape
        ([9.5, 0.0], (1, 12))
    """

    probabilities: np.ndarray
    best: np.ndarray
    spread: np.ndarray = field(repr=False)
    radii: Tensor = field(repr=False)
    in_view: np.ndarray = field(repr=False)
    log_scales: np.ndarray = field(repr=False)
    make_paths: PathMaker = field(repr=False)
    position: np.ndarray = field(repr=False)
    velocity: np.ndarray = field(repr=False)
    kind: np.ndarray = field(repr=False)
    step: float
    walls: Walls | None = field(default=None, repr=False)
    others: "Forecast | None" = field(default=None, repr=False)
    # The fields that have a row for each person.
    ARRAYS: ClassVar = ("probabilities", "best", "spread", "in_view", "log_scales", "position", "velocity", "kind")

    @staticmethod
    def of(model: Model, batch: Batch, prediction: Prediction) -> "Forecast":
        """A `prediction` from the `model`'s `predict_best`, put back at the positions in its `batch`."""
        batch = replace(batch, edges=None, context={})  # the paths need none of these, which are large
        paths = prediction.paths, prediction.probabilities
        make_paths = partial(_finished_paths, batch, *paths, model.scene_clearance, model.protocol.step)
        best = _at_positions(prediction.best[:, None], batch)[:, 0]
        in_view = np.ones(best.shape[:2], np.float32) if prediction.in_view is None else prediction.in_view.numpy()
        probabilities, spread = prediction.probabilities.numpy(), prediction.spread.numpy()
        log_scales = no_corrections(len(best), model.protocol.horizon)
        step = model.protocol.step
        now = batch.position.numpy(), batch.history[:, -2].numpy() / -step, batch.kind.numpy()
        return Forecast(
            probabilities, best, spread, model.radii, in_view, log_scales, make_paths, *now, step, batch.walls
        )

    @staticmethod
    def join(parts: "list[Forecast]") -> "Forecast":
        """One forecast of all the parts' people, in order."""
        joined: dict[str, Any] = {name: np.concatenate([vars(p)[name] for p in parts]) for name in Forecast.ARRAYS}
        others = [part.others for part in parts if part.others]
        joined["others"] = Forecast.join(others) if others else None
        return replace(parts[0], **joined, make_paths=partial(_joined_paths, [part.make_paths for part in parts]))

    def corrected(self, log_scales: np.ndarray, batch: Batch) -> "Forecast":
        """The forecast of a `batch`, with a site's `log_scales` on its regions."""
        return replace(self, log_scales=within_reach(log_scales, self.spread, batch, self.radii, self.step))

    def take(self, rows: Sequence[int] | np.ndarray) -> "Forecast":
        """The forecast of some of the people, without the `others`.

        Args:
            rows: Their rows, or a mask (people,).
        """
        try:
            rows = np.arange(len(self))[rows].reshape(-1)
        except IndexError:
            raise UserError(f"{rows!r:.60} is not a mask or rows of a forecast of {len(self):,} people.") from None
        taken: dict[str, Any] = {name: vars(self)[name][rows] for name in Forecast.ARRAYS}
        return replace(self, **taken, others=None, make_paths=partial(_taken_paths, self.make_paths, rows))

    def __len__(self) -> int:
        return len(self.best)

    @cached_property
    def paths(self) -> np.ndarray:
        """(people, paths, horizon, 2) alternative futures, not in the order of their probabilities.

        For a model with a `scene_clearance`, everyone's k-th paths keep clear of each other.
        """
        return self.make_paths(True)

    @property
    def scenes(self) -> np.ndarray:
        """(paths, people, horizon, 2) the same paths by scene: `scenes[k]` is one future for everyone together."""
        return self.paths.swapaxes(0, 1)

    @cached_property
    def independent_paths(self) -> np.ndarray:
        """(people, paths, horizon, 2) `paths` before they were eased apart, in which a conflict still shows."""
        return self.make_paths(False)

    def few_paths(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The paths that best cover all of each person's, likeliest first.

        Args:
            count: How many, from 0 to all of them.

        Returns:
            The paths (people, count, horizon, 2) in metres, and their probabilities (people, count). Each has the
            probability of all the paths that it is nearest to, so they sum to one.

        Example:
            >>> import numpy as np
            >>> from pedcast import Forecaster
            >>> paths, probabilities = Forecaster.load().predict([np.arange(8)[:, None] * [0.5, 0.0]]).few_paths(3)
            >>> paths.shape, round(float(probabilities.sum()), 3)
            ((1, 3, 12, 2), 1.0)
        """
        paths, _, probabilities = self.few_paths_in_scenes(count)
        return paths, probabilities

    def few_paths_in_scenes(self, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The `count` paths of `few_paths`, the scene (people, count) that each is from, and their probabilities."""
        total = self.probabilities.shape[1]
        if not isinstance(count, Integral) or not 0 <= count <= total:
            raise UserError(f"{option('paths')} must be from 0 to {total}, not {count!r:.40}.")
        if count == 0:
            return self.best[:, None][:, :0], np.empty((len(self), 0), int), self.probabilities[:, :0]
        scenes, probabilities = covering_paths(self.paths, self.probabilities, int(count))
        return self.paths[np.arange(len(self))[:, None], scenes], scenes, probabilities

    def region(self, level: float = 0.9, whole_path: bool = False) -> Region:
        """The ellipse round the best path that holds the true position with this probability, at each step.

        Args:
            level: A probability from 0.01 to 0.99.
            whole_path: Make the ellipses so large that they hold the truth at all steps at once with that probability.
        """
        if not isinstance(level, Real) or not 0.01 <= level <= 0.99:
            raise UserError(f"A region's level is a probability from 0.01 to 0.99, not {level!r}.")
        shape = self.spread * region_radii(self.radii, self.log_scales, level, whole_path)[..., None] ** 2
        return Region.from_shape(self.best, *np.moveaxis(shape, -1, 0))

    def positions(self, times: ArrayLike) -> np.ndarray:
        """The best paths at any times, in straight lines between the steps.

        Args:
            times: (times,) seconds after the forecast time, from 0 to the horizon.

        Returns:
            (people, times, 2) in metres.

        Example:
            >>> import numpy as np
            >>> from pedcast import Forecaster
            >>> forecast = Forecaster.load("constant-velocity").predict([np.arange(8)[:, None] * [0.4, 0.0]])
            >>> forecast.positions([0.1, 0.25, 3.0])[0, :, 0].round(2).tolist()
            [2.9, 3.05, 5.8]
        """
        steps = self.step * np.arange(self.best.shape[1] + 1)
        path = np.concatenate([self.position[None], self.best.swapaxes(0, 1)])
        return at_times(path, steps, checked_times(times, steps[-1])).swapaxes(0, 1)

    def collision_probability(
        self, plan: ArrayLike, radius: float = 0.5, times: ArrayLike | None = None
    ) -> float | np.ndarray:
        """The chance that anyone comes within a radius of a planned path, between steps too.

        Args:
            plan: (horizon, 2) metres: where you will be at each step ahead. Or many plans, (plans, horizon, 2).
            radius: Metres from the plan to a pedestrian's centre. A cyclist adds 0.5 m to it, and a vehicle 1.5 m.
            times: The seconds after the forecast time of the plan's points, if they are not the model's steps. Without
                them, the plan is taken to be moving now as it does between its first two points.

        Returns:
            One probability, or one for each plan.

        Example:
            >>> import numpy as np
            >>> from pedcast import Forecaster
            >>> forecast = Forecaster.load().predict([np.arange(-7, 1)[:, None] * [0.5, 0.0]])
            >>> head_on, aside = (np.linspace([2, y], [-3, y], 12) for y in (0, 20))
            >>> (forecast.collision_probability([head_on, aside]) > 0.5).tolist()
            [True, False]
        """
        return self._risk(plan, radius, times, by_time=False).overall

    def collision_risk(self, plan: ArrayLike, radius: float = 0.5, times: ArrayLike | None = None) -> Risk:
        """The `collision_probability` of a `plan`, with the same `radius` and `times`, by person and by time.

        Returns:
            The risk. Its people are this forecast's, and then the `others`.
        """
        return self._risk(plan, radius, times, by_time=True)

    def _risk(self, plan: ArrayLike, radius: float, times: ArrayLike | None, by_time: bool) -> Risk:
        check_distance("radius", radius)
        everyone = self.with_others()
        return collision_risk(everyone.futures(RISK_SAMPLES), plan, radius + BODY_MARGIN[everyone.kind], times, by_time)

    def occupancy(self, bounds: ArrayLike, cell: float = 0.25, transform: GroundTransform | None = None) -> np.ndarray:
        """The chance that anyone's centre is in each cell of a grid, at each step.

        Args:
            bounds: The lowest x and y, and then the highest x and y, in metres.
            cell: The side of a cell, in metres.
            transform: To give `bounds` and `cell` in the tracks' own coordinates instead, such as pixels.

        Returns:
            (horizon, rows, columns). Row 0 is at the lowest y, and column 0 at the lowest x.

        Example:
            >>> import numpy as np
            >>> from pedcast import Forecaster
            >>> forecast = Forecaster.load().predict([np.arange(-7, 1)[:, None] * [0.5, 0.0]])
            >>> forecast.occupancy((-2, -3, 8, 3), cell=0.25).shape
            (12, 24, 40)
        """
        check_transform(transform)
        parts = (futures for _, futures in self.with_others().futures_in_parts(GRID_SAMPLES, GRID_PEOPLE))
        return occupancy(parts, self.best.shape[1], bounds, cell, transform or GroundTransform())

    def with_others(self) -> "Forecast":
        """The forecast of everyone who was present: these people, and then the `others`."""
        return Forecast.join([replace(self, others=None), self.others]) if self.others else self

    def futures(self, count: int, rows: slice | np.ndarray = slice(None), eased: bool = True) -> Futures:
        """`count` sampled futures for each of these `rows`, round the best paths.

        If not `eased`, they lie round the independent paths' median: the best paths avoid each other, hiding conflicts.
        """
        position, chance = as_complex(self.position[rows]), self.probabilities[rows]
        paths = as_complex(self.independent_paths[rows]) - position[:, None, None]
        centre = as_complex(self.best[rows]) - position[:, None] if eased else median_path(paths, chance)
        radii = radii_at_levels(self.radii, self.log_scales[rows], sample_levels(count))
        offsets = sample_offsets(paths, chance, centre, self.spread[rows], radii)
        if self.walls is not None and len(position):
            kept = slide_along_walls(
                self.walls, np.ascontiguousarray(offsets.transpose(1, 2, 0) + position[:, None, None])
            )
            offsets[:] = (kept - position[:, None, None]).transpose(2, 0, 1)
        in_view = np.vstack([np.ones(len(position), np.float32), self.in_view[rows].T])
        return Futures(position, offsets, in_view, self.step)

    def futures_in_parts(self, count: int, people: int) -> Iterator[tuple[slice, Futures]]:
        """The rows and the futures of so many `people` at a time, which bounds the memory."""
        for first in range(0, len(self), people):
            yield slice(first, first + people), self.futures(count, slice(first, first + people))


def _at_positions(paths: Tensor, batch: Batch) -> np.ndarray:
    # Complex numbers add as pairs, which is quicker than broadcasting over an axis of size two.
    return as_pairs(points(paths) + points(batch.position)[:, None, None])


def _finished_paths(
    batch: Batch, paths: Tensor, probabilities: Tensor, clearance: float, step: float, in_scenes: bool
) -> np.ndarray:
    return _at_positions(finish_paths(batch, paths, probabilities, clearance * in_scenes, step), batch)


def _joined_paths(parts: list[PathMaker], in_scenes: bool) -> np.ndarray:
    return np.concatenate([part(in_scenes) for part in parts])


def _taken_paths(whole: PathMaker, rows: Sequence[int] | np.ndarray, in_scenes: bool) -> np.ndarray:
    return whole(in_scenes)[rows]

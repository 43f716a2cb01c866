"""A forecast as callers get it: NumPy arrays in their own coordinates."""

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from pedcast.errors import UserError
from pedcast.models.base import Prediction, radius_at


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
        major, minor = self.semi_axes[..., :1], self.semi_axes[..., 1:]
        edge = (major * np.cos(turn) + 1j * minor * np.sin(turn)) * np.exp(1j * self.angle)[..., None]
        return self.centre[..., None, :] + np.stack([edge.real, edge.imag], axis=-1)

    def contains(self, points: ArrayLike) -> np.ndarray:
        """Which of the points (people, horizon, 2) lie in their ellipse."""
        own = (np.asarray(points) - self.centre) @ np.array([1, 1j]) * np.exp(-1j * self.angle)
        return np.hypot(own.real / self.semi_axes[..., 0], own.imag / self.semi_axes[..., 1]) <= 1


@dataclass(frozen=True)
class Forecast:
    """Everyone's future, in metres in the coordinates that their history had.

    Args:
        paths: (people, paths, horizon, 2) alternative futures, in no particular order.
        probabilities: (people, paths) the chance that each is the closest to the truth.
        best: (people, horizon, 2) the single forecast.
        spread: (people, horizon, 3) the xx, xy and yy that shape each region; see `region`.
        radii: (99, horizon) the regions' sizes at each percent, in units of the spread.
        in_view: (people, horizon) the chance of not having left the view; ones if the model does not estimate it.

    Example:
        >>> import numpy as np
        >>> from pedcast import Forecaster
        >>> forecast = Forecaster.load("constant-velocity").predict([np.arange(8)[:, None] * [0.5, 0.0]])
        >>> forecast.best[0, -1].tolist(), forecast.region(0.9).area.shape
        ([9.5, 0.0], (1, 12))
    """

    paths: np.ndarray
    probabilities: np.ndarray
    best: np.ndarray
    spread: np.ndarray = field(repr=False)
    radii: Tensor = field(repr=False)
    in_view: np.ndarray = field(repr=False)
    ARRAYS: ClassVar = ("paths", "probabilities", "best", "spread", "in_view")  # the fields with a row for each person

    @staticmethod
    def at(position: Tensor, prediction: Prediction, radii: Tensor) -> "Forecast":
        """A prediction put back at the positions (people, 2) that it is measured from."""
        # Complex numbers add as pairs, which is quicker than broadcasting over an axis of size two.
        origin = position.numpy().view(np.complex128)
        paths, best = (x.contiguous().numpy().view(np.complex64) for x in (prediction.paths, prediction.best))
        paths, best = (paths + origin[:, None, None]).view(np.float64), (best + origin[:, None]).view(np.float64)
        in_view = np.ones(best.shape[:2], np.float32) if prediction.in_view is None else prediction.in_view.numpy()
        return Forecast(paths, prediction.probabilities.numpy(), best, prediction.spread.numpy(), radii, in_view)

    @staticmethod
    def join(parts: "list[Forecast]") -> "Forecast":
        """One forecast of all the parts' people, in order."""
        joined: dict[str, Any] = {name: np.concatenate([vars(p)[name] for p in parts]) for name in Forecast.ARRAYS}
        return replace(parts[0], **joined)

    def __len__(self) -> int:
        return len(self.best)

    def region(self, level: float = 0.9) -> Region:
        """The ellipse round the best path that holds the true position with this probability, at each step.

        Args:
            level: A probability from 0.01 to 0.99.
        """
        if not isinstance(level, Real) or not 0.01 <= level <= 0.99:
            raise UserError(f"A region's level is a probability from 0.01 to 0.99, not {level!r}.")
        shape = self.spread * radius_at(self.radii, level).double().numpy()[:, None] ** 2
        return Region.from_shape(self.best, *np.moveaxis(shape, -1, 0))

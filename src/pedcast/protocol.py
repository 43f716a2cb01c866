"""The shape of the forecasting task: how long a step is, and how many are observed and forecast."""

from dataclasses import dataclass
from numbers import Integral, Real

from pedcast.errors import UserError
from pedcast.utils.settings import Settings

RANGES = {"step": (0.02, 2.0), "observed": (2, 99), "horizon": (2, 99), "paths": (1, 100)}


@dataclass(frozen=True)
class Protocol(Settings):
    """The task that a model is trained for. It is set in params.yaml, and saved with the model.

    Args:
        step: Seconds between two positions, from 0.02 to 2.
        observed: Positions that a model sees, from 2 to 99. The last is at the forecast time.
        horizon: Positions that it forecasts, from 2 to 99.
        paths: Alternative paths for each person, from 1 to 100.

    Example:
        >>> from pedcast import Protocol
        >>> print(Protocol(step=0.2, horizon=25))
        8 observed and 25 forecast steps of 0.2 s, with 20 paths
    """

    step: float = 0.4
    observed: int = 8
    horizon: int = 12
    paths: int = 20

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            value, whole = getattr(self, name), name != "step"
            is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
            if not is_number or not low <= value <= high:
                raise UserError(f"{name} must be a {'whole ' * whole}number from {low} to {high}, not {value!r}")
            object.__setattr__(self, name, int(value) if whole else float(value))  # for JSON

    def __str__(self) -> str:
        return f"{self.observed} observed and {self.horizon} forecast steps of {self.step:g} s, with {self.paths} paths"

    @property
    def history_seconds(self) -> float:
        """From the first observed position to the forecast time."""
        return (self.observed - 1) * self.step

    @property
    def horizon_seconds(self) -> float:
        """From the forecast time to the last forecast position."""
        return self.horizon * self.step

    @property
    def window_seconds(self) -> float:
        """How long a person must be in view to be scored."""
        return self.history_seconds + self.horizon_seconds

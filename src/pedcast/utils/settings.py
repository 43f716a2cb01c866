"""The base of every block of settings in params.yaml."""

from numbers import Real
from typing import ClassVar

from pedcast.errors import UserError

DEVICES = r"^(auto|cpu|cuda(:\d+)?)$"


class Settings:
    """The base of a block of params.yaml, such as a model's `Network`. A key that the block lacks is refused.

    Subclasses are frozen dataclasses, and need no pydantic to run.

    Example:
        >>> from dataclasses import dataclass
        >>> from pedcast import Settings
        >>> @dataclass(frozen=True)
        ... class Network(Settings):
        ...     width: int = 64
        ...
        ...     def __post_init__(self):
        ...         self.require(positive="width")
        >>> Network(width=0)
        Traceback (most recent call last):
        pedcast.errors.UserError: width must be above 0, not 0
    """

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    def require(self, *, positive: str = "", not_negative: str = "", shares: str = "") -> None:
        """Check the ranges of some fields, named with spaces between them. A field that is None passes.

        Args:
            positive: Those that must be above 0.
            not_negative: Those that must be 0 or more.
            shares: Those that must be from 0 to 1.
        """
        for names, rule, holds in (
            (positive, "above 0", lambda value: value > 0),
            (not_negative, "0 or more", lambda value: value >= 0),
            (shares, "between 0 and 1", lambda value: 0 <= value <= 1),
        ):
            for name in names.split():
                if (value := getattr(self, name)) is not None and not (isinstance(value, Real) and holds(value)):
                    raise UserError(f"{name} must be {rule}, not {value!r}")

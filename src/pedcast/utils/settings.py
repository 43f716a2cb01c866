"""The base of every block of settings in params.yaml."""

from typing import ClassVar

DEVICES = r"^(auto|cpu|cuda(:\d+)?)$"


class Settings:
    """Subclasses are frozen dataclasses. They need no pydantic to run, and tell it to refuse unknown keys."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "allow_inf_nan": False}

    def require(self, *, positive: str = "", not_negative: str = "", shares: str = "") -> None:
        """Check the ranges of the fields named, with spaces between the names. A field that is None passes."""
        for names, rule, holds in (
            (positive, "above 0", lambda value: value > 0),
            (not_negative, "0 or more", lambda value: value >= 0),
            (shares, "between 0 and 1", lambda value: 0 <= value <= 1),
        ):
            for name in names.split():
                if (value := getattr(self, name)) is not None and not holds(value):
                    raise ValueError(f"{name} must be {rule}, not {value}")

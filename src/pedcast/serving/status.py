"""What a worker tells the server with each answer."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class SiteStatus:
    name: str
    model: str = ""
    people: int = 0  # in its last forecast
    fault: str | None = None  # why its last frames were refused, or it could not be loaded or saved
    figures: dict[str, float] = field(default_factory=dict)  # the monitor's, over the last period or two
    alarms: dict[str, str] = field(default_factory=dict)  # a message by its cause
    periods: list[dict[str, Any]] = field(default_factory=list)  # those that have ended since the last status


@dataclass(frozen=True)
class Reply:
    body: bytes
    people: int = 0  # who were forecast
    status: int = 200
    repeated: bool = False  # it holds an earlier frame's forecast
    site: SiteStatus | None = None

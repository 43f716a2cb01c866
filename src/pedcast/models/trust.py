"""Whether the user allows a stored model's own code to run."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

code_is_trusted: ContextVar[bool] = ContextVar("code_is_trusted", default=False)


@contextmanager
def trusting_code(allowed: bool = True) -> Iterator[None]:
    """Within the block, models from outside pedcast load. `allowed=False` leaves things as they are."""
    token = code_is_trusted.set(allowed or code_is_trusted.get())
    try:
        yield
    finally:
        code_is_trusted.reset(token)

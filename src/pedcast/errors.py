"""The error that a user can act on, and how its message names an option in the interface that they used."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal

Interface = Literal["python", "cli", "yaml", "json"]
_interface: ContextVar[Interface] = ContextVar("interface", default="python")


class UserError(ValueError):
    """A mistake in what the user gave. The message names the cause and the cure, and is shown with no traceback.

    Example:
        >>> import pedcast
        >>> try:
        ...     pedcast.read_tracks("missing.csv")
        ... except pedcast.UserError as error:
        ...     print(error)
        missing.csv: cannot be opened (No such file or directory). Check the path.
    """


def option(name: str, value: object = None) -> str:
    """An option as the user would write it: `--unit mm` on the command line, and `unit='mm'` in Python."""
    interface = _interface.get()
    if interface == "cli":
        return f"--{name.replace('_', '-')}" + ("" if value is None else f" {value}")
    if value is None:
        return f'"{name}"' if interface == "json" else f"`{name}`"
    if interface == "json":
        return f'"{name}": "{value}"' if isinstance(value, str) else f'"{name}": {value}'
    return f"`{name}: {value}`" if interface == "yaml" else f"{name}={value!r}"


def check_type(name: str, value: object, wanted: Any, description: str) -> None:
    """Refuse an argument that is no instance of `wanted`. `description` finishes the sentence "It must be ..."."""
    if not isinstance(value, wanted):
        given = f"{value!r:.40}" if isinstance(value, str | int | float | None) else f"a {type(value).__name__}"
        raise UserError(f"{option(name)} must be {description}, not {given}.")


@contextmanager
def speaking_to(interface: Interface) -> Iterator[None]:
    """Within the block, `option` spells names for this interface."""
    token = _interface.set(interface)
    try:
        yield
    finally:
        _interface.reset(token)

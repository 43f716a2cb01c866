"""The error that a user can act on."""


class UserError(ValueError):
    """A mistake in what the user gave. The message names the cause and the cure, and is shown with no traceback."""

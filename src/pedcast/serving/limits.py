"""The most that the server takes, and the error that carries an HTTP status. docs/serving.md states the limits."""

from pedcast.errors import UserError

MAX_BODY = 8 * 2**20  # bytes of a table, or of a site's settings
MAX_FRAMES_BODY = 2**20  # bytes of a site's frames, which other sites may have to wait for
MAX_FRAMES = 1000  # in one request
MAX_IN_VIEW = 2000  # people at once; their answer is 8 MB
MAX_PLAN_POINTS = 20_000  # over all the plans of one request
MAX_PLANS = 1000
MAX_ZONES = 100
MAX_SITES = 64  # by default
MAX_QUEUED = 256  # requests under way in the whole server
MAX_QUEUED_EACH = 16  # for one site, or for tables
BODY_SECONDS = 20  # for a body to arrive


class Refusal(UserError):
    """A request that is answered with this status and message. Any other UserError gets 400."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[type, tuple[str, int]]:
        return Refusal, (str(self), self.status)  # it travels between processes

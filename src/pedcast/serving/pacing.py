"""When a worker has more frames than it can forecast, which answers get a new forecast and which repeat the last."""

import math
import time

from pedcast.data.resample import TOLERANCE

MEMORY = 1.0  # seconds over which the rate of requests is taken
CONTENDED = 5.0  # seconds for which a worker counts as shared after one site has had to wait for another
FULL = 0.5  # the share of a worker's time beyond which queues make answers late


class Pacer:
    """Every frame gets a new forecast, unless sites are waiting for each other and there is not the time for all."""

    def __init__(self) -> None:
        self._rate = self._cost = 0.0  # requests a second, and the seconds that a new forecast takes
        self._asked = self._waited = self._free_since = -math.inf

    def request(self, waited: bool) -> None:
        """Count a request, which may have `waited` for another site's."""
        now = time.monotonic()
        self._rate = self._rate * math.exp((self._asked - now) / MEMORY) + 1 / MEMORY
        self._asked, self._waited = now, now if waited else self._waited

    def may_repeat(self, age: float, max_age: float) -> bool:
        """True if the present request should get its site's last forecast, which is `age` seconds old."""
        if not 0 <= age < max_age - TOLERANCE or self._asked - self._waited > CONTENDED:
            return False
        # Renewing one early in a quiet moment spreads the sites out, so that they do not all fall due together.
        early = age > max_age / 2 - TOLERANCE and self._asked - self._free_since > 2 * self._cost
        return self._rate * self._cost > FULL and not early

    def forecast_made(self) -> None:
        self._free_since = time.monotonic()
        # One slow request, such as a site's first with minutes of frames, must not count for much.
        seconds = min(self._free_since - self._asked, 2 * self._cost + 0.01)
        self._cost += 0.1 * (seconds - self._cost)

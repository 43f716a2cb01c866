"""HTTP downloads that retry a busy server, as its Retry-After asks, and give up at once on an unreachable one."""

import sys
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from time import sleep
from urllib.parse import urlsplit

import requests
from tqdm import tqdm
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from pedcast.data.download.checksums import SourceError

CONNECT_TIMEOUT = 3.05  # seconds; just over TCP's retransmission window
LONGEST_WAIT = 120  # seconds; Zenodo's rate limit resets each minute
RETRIED_STATUSES = {408, 429, 500, 502, 503, 504}
# Zenodo has blocked the default agent. Uncompressed, a body has the length that the progress bar is told.
HEADERS = {"User-Agent": f"pedcast/{version('pedcast')}", "Accept-Encoding": "identity"}


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)


@dataclass(frozen=True)
class Downloader:
    """Saves URLs to files, and remembers the hosts that are not worth asking again."""

    timeout: float
    retries: int
    given_up: dict[str, str] = field(default_factory=dict)  # host -> why

    def save(self, url: str, label: str, path: Path) -> None:
        """Download `url` to `path`, with `label` on the progress bar. Raises SourceError once it gives up."""
        # urllib3's retries miss a connection that is cut in the body, and pooch's ignore Retry-After.
        host = urlsplit(url).netloc
        for attempt in range(self.retries + 1):
            if host in self.given_up:
                break
            try:
                return self._stream(url, label, path)
            except requests.RequestException as error:
                problem, wait = self._diagnose(error, host, attempt)
            if attempt < self.retries and host not in self.given_up:
                say(f"{label}: {problem}; trying again in {wait:.0f} s")
                sleep(wait)
        raise SourceError(self.given_up.get(host) or f"{problem} (attempts: {self.retries + 1})")

    def _diagnose(self, error: requests.RequestException, host: str, attempt: int) -> tuple[str, float]:
        """What went wrong and the seconds to wait. Gives up on the file, or the host, where waiting would not help."""
        wait: float = min(2**attempt, LONGEST_WAIT)
        if (response := error.response) is not None:
            problem = f"HTTP {response.status_code} {response.reason}"
            if response.status_code not in RETRIED_STATUSES:
                raise SourceError(problem)
            with suppress(InvalidHeader):
                wait = Retry().get_retry_after(response.raw) or wait
            if wait > LONGEST_WAIT:
                self.given_up[host] = f"{problem}, and {host} asks for a wait of over {LONGEST_WAIT} s"
            return problem, wait
        if isinstance(error, requests.exceptions.ChunkedEncodingError):
            return "the connection was cut", wait
        cause = error.args[0]
        no_connection = isinstance(cause, MaxRetryError)
        problem = f"{host} cannot be reached ({cause.reason})" if no_connection else f"{host} fell silent ({cause})"
        # A host that drops out between attempts was there a moment ago, and may be back.
        if (no_connection and attempt == 0) or attempt == self.retries:
            self.given_up[host] = problem
        return problem, wait

    def _stream(self, url: str, label: str, path: Path) -> None:
        timeout = (min(CONNECT_TIMEOUT, self.timeout), self.timeout)
        with requests.get(url, headers=HEADERS, timeout=timeout, stream=True) as response:
            response.raise_for_status()
            size = response.raw.length_remaining
            with path.open("wb") as file, tqdm(desc=label, total=size, unit="B", unit_scale=True, leave=False) as bar:
                for chunk in response.iter_content(1 << 16):
                    bar.update(file.write(chunk))

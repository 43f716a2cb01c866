"""Keeping a stream's site file up to date, so that a restart loses nothing."""

import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pedcast.inference.streaming.stream import Stream

SAVE_EVERY = 30.0  # seconds, which is the most that a kill or a power cut loses
log = logging.getLogger(__name__)


@contextmanager
def keeping_site(stream: Stream, path: Path | None) -> Iterator[Callable[[], None]]:
    """Yields a function to call between frames, which saves the site when that is due.

    It is also saved at the start, which shows a wrong path at once, and at the end of the input, on Ctrl-C and on
    SIGTERM. After an error it is not, since the error may be a wrong unit.
    """
    if path is None:
        yield lambda: None
        return
    stream.site.save(path)
    saved = time.monotonic()

    def save_if_due() -> None:
        nonlocal saved
        if time.monotonic() - saved >= SAVE_EVERY:
            saved = time.monotonic()
            try:
                stream.site.save(path)
            except OSError as error:
                log.warning(f"{path} could not be saved, and is left as it was: {error}")

    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield save_if_due
    except (KeyboardInterrupt, SystemExit, BrokenPipeError):
        stream.site.save(path)
        raise
    else:
        stream.site.save(path)
    finally:
        signal.signal(signal.SIGTERM, before)

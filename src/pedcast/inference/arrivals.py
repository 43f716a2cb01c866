"""A log of where recent arrivals walked in their first steps, from which zone counts expect those not yet in view.

The log is brought up to times that are fixed from the first sample, so a file and a stream learn the same. It counts
time as the seconds for which the site has been watched, so it outlasts a restart.
"""

from dataclasses import dataclass, replace

import numpy as np

from pedcast.data.resample import LATE, TOLERANCE, CleanSamples, longest_gap, resample
from pedcast.protocol import Protocol

MOST_POSITIONS = 8000  # that count at any time, unless the last BURST seconds hold more
BURST = 8.0  # seconds
LEARN_EVERY = 0.8  # seconds; under the time between two of calibration's trials, for which a stream keeps its samples


@dataclass(frozen=True)
class Arrivals:
    """The first positions of the latest tracks to begin at a site. They tell how many more will come into a zone.

    Args:
        time: (rows,) for how many seconds the site had been watched when each became known, in rising order.
        age: (rows,) how many steps their track had before them, which is less than the horizon.
        kind: (rows,) their track's kind, as an index.
        xy: (rows, 2) in metres.
        watched: Seconds for which the site has been watched.

    Example:
        >>> from pedcast import learn_site
        >>> int(learn_site("walk.csv").arrivals.age.max())
        11
    """

    time: np.ndarray
    age: np.ndarray
    kind: np.ndarray
    xy: np.ndarray
    watched: float

    def counts_from(self, watched: np.ndarray) -> np.ndarray:
        """The time after which the rows count, at each of the times `watched`."""
        before = self.time.searchsorted(watched, side="right") - MOST_POSITIONS
        return np.minimum(np.append(0, self.time)[np.maximum(before, 0)], np.maximum(watched - BURST, 0))

    def latest(self) -> "Arrivals":
        """The rows that still count, and the one before them, which tells when they began."""
        rows = slice(max(self.time.searchsorted(self.counts_from(np.array(self.watched)), side="right") - 1, 0), None)
        return Arrivals(self.time[rows], self.age[rows], self.kind[rows], self.xy[rows], self.watched)


@dataclass(frozen=True)
class ArrivalLog:
    """The arrivals so far, on the clock of one recording or stream. `predict` and `Stream` keep it.

    Args:
        protocol: The model's step length and horizon.
        gap: Seconds; a longer one starts a new track.
        known: The arrivals.
        before: Seconds for which the site was watched on earlier clocks.
        since: This clock's time in seconds from which a new track is an arrival, and was not there at the start.

    Example:
        >>> from pedcast import predict
        >>> float(predict("walk.csv").arrivals.since)
        2.0
    """

    protocol: Protocol
    gap: float
    known: Arrivals
    before: float
    since: float = np.inf

    @staticmethod
    def start(protocol: Protocol, max_gap: float, earlier: Arrivals | None = None) -> "ArrivalLog":
        """A log for a new clock, which goes on from `earlier` arrivals."""
        known = earlier or Arrivals(np.empty(0), np.empty(0, np.int8), np.empty(0, np.int8), np.empty((0, 2)), 0.0)
        return ArrivalLog(protocol, longest_gap(max_gap), known, known.watched)

    def watched_at(self, seconds: np.ndarray) -> np.ndarray:
        """The seconds of watching that no late frame can change, at each of this clock's times."""
        periods = np.floor((seconds - LATE - 3 * TOLERANCE - self.since) / LEARN_EVERY)
        return self.before + LEARN_EVERY * np.maximum(periods, 0)

    def is_due(self, until: float) -> bool:
        """True if there may be more to learn by the time `until`."""
        return self.since == np.inf or bool(self.watched_at(np.array(until)) > self.known.watched)

    def learn(self, samples: CleanSamples, until: float) -> "ArrivalLog":
        """The log at the time `until`. `samples` must reach back `samples_needed` seconds before the last call."""
        log = self if self.since < np.inf else replace(self, since=samples.time.min(initial=np.inf) + self.gap)
        if (watched := float(log.watched_at(np.array(until)))) <= log.known.watched:
            return log
        grid = resample(log._young(samples), log.since, log.protocol.step)
        age = np.arange(len(grid.step)) - grid.track.searchsorted(grid.track)
        time = log.before + grid.ready - log.since - TOLERANCE
        new = np.flatnonzero((age < log.protocol.horizon) & (time > log.known.watched) & (time <= watched))
        new, old = new[time[new].argsort(kind="stable")], log.known.latest()
        pairs = (old.time, time), (old.age, age.astype(np.int8)), (old.kind, grid.kind), (old.xy, grid.xy)
        time, age, kind, xy = (np.concatenate([kept, column[new]]) for kept, column in pairs)
        return replace(log, known=Arrivals(time, age, kind, xy, watched))

    def _young(self, samples: CleanSamples) -> CleanSamples:
        """The samples that the first steps of the arrivals' tracks rest on."""
        begins = samples.fresh | (np.diff(samples.person, prepend=-1) != 0)
        begins |= np.diff(samples.time, prepend=-np.inf) > self.gap + TOLERANCE
        start, span = samples.time[begins][begins.cumsum() - 1], self.protocol.horizon_seconds + self.gap
        earliest = self.since + max(self.known.watched - self.before - span, 0)
        return samples.take((start > earliest + TOLERANCE) & (samples.time <= start + span + TOLERANCE))

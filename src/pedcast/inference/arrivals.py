"""Who has come into view lately, and where they went. No forecast of those in view can tell of the next ones.

An arrival counts once its first horizon has passed, at times that are fixed from the first sample, so a file and a
stream learn the same. Its time is the number of seconds for which the site had been watched, so it outlasts a restart.
"""

from dataclasses import dataclass, replace

import numpy as np

from pedcast.data.points import as_complex
from pedcast.data.resample import LATE, TOLERANCE, CleanSamples, longest_gap
from pedcast.protocol import Protocol

MOST_ARRIVALS = 1000  # that count at any time
LEARN_EVERY = 0.8  # seconds; under the time between two of calibration's trials, for which a stream keeps its samples


@dataclass(frozen=True)
class Arrivals:
    """The latest tracks to begin at a site, oldest first. They tell how many more will come into a zone.

    Args:
        time: (arrivals,) for how many seconds the site had been watched when each came.
        kind: (arrivals,) each one's kind, as an index.
        paths: (arrivals, horizon, 2) metres: where each was in the middle of their first steps; NaN once they had left.
        watched: Seconds for which the site has been watched.

    Example:
        >>> from pedcast import predict
        >>> predict("walk.csv").arrivals.known.paths.shape[1:]
        (12, 2)
    """

    time: np.ndarray
    kind: np.ndarray
    paths: np.ndarray
    watched: float

    def latest(self) -> "Arrivals":
        rows = slice(-MOST_ARRIVALS - 1, None)  # the one before those that count tells when they began
        return Arrivals(self.time[rows], self.kind[rows], self.paths[rows], self.watched)


@dataclass(frozen=True)
class ArrivalLog:
    """The arrivals so far, on the clock of one recording or stream."""

    protocol: Protocol
    gap: float  # seconds; a longer one starts a new track
    known: Arrivals
    before: float  # seconds watched on earlier clocks
    since: float = np.inf  # this clock's time from which tracks are arrivals, and were not there at the start

    @staticmethod
    def start(protocol: Protocol, max_gap: float, earlier: Arrivals | None = None) -> "ArrivalLog":
        """A log for a new clock, which goes on from `earlier` arrivals."""
        known = earlier or Arrivals(np.empty(0), np.empty(0, np.int8), np.empty((0, protocol.horizon, 2)), 0.0)
        return ArrivalLog(protocol, longest_gap(max_gap), known, known.watched)

    def watched_at(self, seconds: np.ndarray) -> np.ndarray:
        """For how many seconds of watching the arrivals are known, at each of this clock's times."""
        ripe = seconds - self.protocol.horizon_seconds - self.gap - LATE - 2 * TOLERANCE
        return self.before + LEARN_EVERY * np.maximum(np.floor((ripe - self.since) / LEARN_EVERY), 0)

    def is_due(self, until: float) -> bool:
        """True if there may be more to learn by the time `until`."""
        return self.since == np.inf or bool(self.watched_at(np.array(until)) > self.known.watched)

    def learn(self, samples: CleanSamples, until: float) -> "ArrivalLog":
        """The log at the time `until`. `samples` must reach back `samples_needed` seconds before the last call."""
        log = self if self.since < np.inf else replace(self, since=samples.time.min(initial=np.inf) + self.gap)
        if (watched := float(log.watched_at(np.array(until)))) <= log.known.watched:
            return log
        old, new = log.known.latest(), log._arrivals(samples, watched)
        columns = (np.concatenate([vars(old)[name], vars(new)[name]]) for name in ("time", "kind", "paths"))
        return replace(log, known=Arrivals(next(columns), next(columns), next(columns), watched))

    def _arrivals(self, samples: CleanSamples, watched: float) -> Arrivals:
        """The tracks that began after what is known, and up to `watched` seconds."""
        begins = samples.fresh | (np.diff(samples.person, prepend=-1) != 0)
        begins |= np.diff(samples.time, prepend=-np.inf) > self.gap + TOLERANCE
        first, track = np.flatnonzero(begins), begins.cumsum() - 1
        time = self.before + samples.time[first] - self.since - TOLERANCE
        new = np.flatnonzero((time > self.known.watched) & (time <= watched))
        new = new[time[new].argsort(kind="stable")]
        if not len(new):
            return Arrivals(time[new], samples.kind[new], self.known.paths[:0], watched)
        # All tracks' first seconds are laid end to end on one axis, so that one interpolation serves them all.
        start, span = samples.time[first][track], self.protocol.horizon_seconds + self.gap
        rows = np.flatnonzero(samples.trusted <= start + span + TOLERANCE)
        axis = track[rows] * (span + 1) + (samples.time - start)[rows]
        wanted = (new * (span + 1))[:, None] + self.protocol.step * (np.arange(self.protocol.horizon) + 0.5)
        points = np.interp(wanted, axis, as_complex(samples.xy[rows]))
        stays = np.append(track[rows], -1)[axis.searchsorted(wanted - TOLERANCE)] == new[:, None]
        paths = np.where(stays[..., None], np.stack([points.real, points.imag], axis=-1), np.nan)
        return Arrivals(time[new], samples.kind[first[new]], paths, watched)

"""Monitoring a live stream, by the code that monitors a file."""

from collections import deque
from collections.abc import Callable
from typing import Any

from pedcast.data.resample import LATE, TOLERANCE, CleanSamples
from pedcast.evaluation.monitor.alarms import Watch
from pedcast.evaluation.monitor.live_scores import LiveScores
from pedcast.evaluation.monitor.periods import PERIOD, figures
from pedcast.inference.streaming.stream import Stream

SCORE_EVERY = 2.0  # seconds; the stream's samples and site memory reach back far enough for this


class StreamMonitor:
    """Makes itself the stream's observer, and goes on from `watch`."""

    def __init__(self, stream: Stream, watch: Watch) -> None:
        self.stream, self.watch = stream, watch
        self.inputs: dict[str, float] = {}  # the last period's figures
        self._ended: deque[dict[str, Any]] = deque()
        self.restart()
        stream.observer = self

    def restart(self) -> None:
        self._scores = LiveScores(self.stream.state, self.stream.targets, PERIOD)

    def observe(self, samples: Callable[[], CleanSamples], now: float) -> None:
        settled = now - LATE - 2 * TOLERANCE  # no late frame can change what came before
        if settled - self._scores.taken_until >= SCORE_EVERY:
            for period in self._scores.add(samples(), settled):
                self.watch, self.inputs = self.watch.after(period), figures(period.people)
                self._ended.append(self.inputs | {"alarm": next(iter(self.watch.alarms), None)})

    def figures(self) -> dict[str, float]:
        """The last period's input statistics, and the scores since it began."""
        return self.inputs | self._scores.figures()

    def take_periods(self) -> list[dict[str, Any]]:
        """The figures and the alarm of each period that has ended since the last call."""
        return [self._ended.popleft() for _ in range(len(self._ended))]

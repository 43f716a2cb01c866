"""Raising and clearing a site's alarms, by comparing its latest periods with a baseline that it learns."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import torch

from pedcast.errors import UserError
from pedcast.evaluation.monitor.causes import CAUSES, Finding, findings
from pedcast.evaluation.monitor.periods import PERSON, Period, people_of, walkers
from pedcast.evaluation.monitor.routes import RouteMap
from pedcast.scenes.storage import load_tensors, save_tensors

LEARN_SECONDS, LEARN_PEOPLE = 180.0, 20  # that a baseline needs before anything is compared with it
FROZEN_AFTER = 86_400.0  # seconds of learning, after which the baseline stays as it is, so that a slow drift shows
MAX_BASELINE = 1500  # people, who are a fair sample of all that were seen
SPANS = (180.0, 300.0, 600.0, np.inf)  # the latest seconds that are compared: a short span is quick, a long one sure
RECENT_SECONDS, RECENT_WALKERS = 600.0, 100  # a quiet site's recent periods reach further back, to hold so many
MAX_RECENT = 120  # periods
MAX_COMPARED = 1500  # people of one period
CLEARED = 0.5  # the strength below which an alarm ends
BASELINE_FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    """What is usual at a site."""

    people: np.ndarray = field(default_factory=lambda: np.empty(0, PERSON))
    seen: int = 0  # people that it is a sample of
    seconds: float = 0.0

    @property
    def is_ready(self) -> bool:
        return self.seconds >= LEARN_SECONDS - 1e-3 and self.seen >= LEARN_PEOPLE

    def adding(self, period: Period) -> "Baseline":
        people, seen = np.concatenate([self.people, period.people]), self.seen + len(period.people)
        if len(people) > MAX_BASELINE:
            rng = np.random.default_rng(seen)
            new = rng.hypergeometric(len(period.people), self.seen, MAX_BASELINE)
            parts = (self.people, MAX_BASELINE - new), (period.people, new)
            people = np.concatenate([part[rng.permutation(len(part))[:count]] for part, count in parts])
        return Baseline(people, seen, self.seconds + period.end - period.start)

    def save(self, path: Path) -> None:
        about = {"baseline_format": BASELINE_FORMAT, "seen": self.seen, "seconds": self.seconds}
        save_tensors({"people": torch.tensor(self.people.view(np.uint8))}, path, json.dumps(about))

    @staticmethod
    def load(path: Path) -> "Baseline":
        try:
            tensors, note = load_tensors(path)
            if (about := json.loads(note))["baseline_format"] == BASELINE_FORMAT:
                return Baseline(tensors["people"].numpy().view(PERSON).copy(), about["seen"], about["seconds"])
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged. Restore it, or delete it to learn what is usual again.") from error
        raise UserError(f"{path} is from a later pedcast. Upgrade pedcast.")


@dataclass(frozen=True)
class Watch:
    """A site's baseline, its recent periods and its alarms. A period joins the baseline once it has passed in peace."""

    baseline: Baseline = field(default_factory=Baseline)
    recent: tuple[Period, ...] = ()
    alarms: dict[str, str] = field(default_factory=dict)  # a message by its cause
    suspect: int = 0  # how many of the oldest recent periods were there during an alarm

    def after(self, period: Period) -> "Watch":
        """The watch once this period has been judged."""
        period = replace(period, people=period.people[:: -(-len(period.people) // MAX_COMPARED)])
        if not self.baseline.is_ready:
            return replace(self, baseline=self.baseline.adding(period))
        watch = replace(self, recent=(*self.recent, period))
        while watch._has_too_many():
            learns = not watch.suspect and watch.baseline.seconds < FROZEN_AFTER
            baseline = watch.baseline.adding(watch.recent[0]) if learns else watch.baseline
            watch = Watch(baseline, watch.recent[1:], watch.alarms, max(watch.suspect - 1, 0))
        alarms = _alarms(watch.findings(), self.alarms)
        return replace(watch, alarms=alarms, suspect=len(watch.recent) if alarms else watch.suspect)

    def findings(self) -> dict[str, Finding]:
        """The strongest finding for each cause, over the SPANS."""
        usual = self.baseline.people
        routes = RouteMap(moving) if len(moving := walkers(usual)) >= LEARN_PEOPLE else None
        seconds = np.cumsum([period.end - period.start for period in self.recent[::-1]])
        counts = np.unique(np.minimum(seconds.searchsorted(np.subtract(SPANS, 1e-3)) + 1, len(seconds)))
        spans = [(people_of(self.recent[-count:]), seconds[count - 1]) for count in counts]
        found = [one for span in spans for one in findings(usual, *span, routes)]
        return {one.cause: one for one in sorted(found, key=lambda one: one.strength)}

    def _has_too_many(self) -> bool:
        rest = self.recent[1:]
        wanted = min(RECENT_WALKERS, len(walkers(self.baseline.people)))
        long_enough = sum(period.end - period.start for period in rest) >= RECENT_SECONDS - 1e-3
        return len(rest) >= MAX_RECENT or (long_enough and sum(len(walkers(one.people)) for one in rest) >= wanted)


def _alarms(found: dict[str, Finding], before: dict[str, str]) -> dict[str, str]:
    """The alarm for the first of the CAUSES that has enough evidence, since it may explain the others."""
    for cause in CAUSES:
        if cause in found and found[cause].strength >= (CLEARED if cause in before else 1):
            return {cause: found[cause].message}
    return {}

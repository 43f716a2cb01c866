"""The promotion gate: whether a candidate has been shown to be better than the champion.

Both models forecast the same people, so each difference has a paired 95% interval. All windows count, and neither
model has site memory.
"""

from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from pedcast.data.resample import Samples
from pedcast.evaluation.intervals import groups, margin
from pedcast.evaluation.metrics import ERRORS, measure
from pedcast.models.saved import SavedModel
from pedcast.registry.gate_rules import GateRules
from pedcast.scenes.windows import Windows
from pedcast.utils.markdown import markdown

COVERAGE, COVERAGE_TARGET = "coverage_90", 0.9
COVERAGE_TOLERANCE = 0.05  # coverage this near its target is no loss, however near the champion's is
LEGEND = """\
Errors are in metres, over all validation windows and without site memory. The candidate's data has {people} people; the
champion's is what it was promoted on. A change is clear if it exceeds its margin, which is half its 95% interval."""


@dataclass(frozen=True)
class ValidationSet:
    """One version's validation data."""

    windows: Windows
    samples: list[Samples]
    hash: str


@dataclass(frozen=True)
class Check:
    """One metric of both models on one validation set."""

    data: str  # the set's hash
    metric: str
    candidate: float
    champion: float
    change: float  # the candidate's less the champion's
    margin: float | None  # half the width of the change's 95% interval
    needs: str  # "gain" or "no loss"
    passed: bool

    def __str__(self) -> str:
        interval = "" if self.margin is None else f" ± {self.margin:.4f}"
        scores = f"{self.metric} {self.candidate:.4f} against the champion's {self.champion:.4f}"
        return f"{scores} ({self.change:+.4f}{interval}) on all windows of validation data {self.data}"


@dataclass(frozen=True)
class Verdict:
    """What the gate found. With no checks, the two were not compared."""

    checks: list[Check] = field(default_factory=list)  # the first is of the promotion metric
    people: int = 0
    objections: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return not self.objections

    def __str__(self) -> str:
        """The whole comparison, as Markdown."""
        parts = [f"It {'passes' if self.passed else 'does not pass'} the gate."]
        parts += ["\n".join(f"- {line}" for line in lines)] if (lines := self.objections + self.notes) else []
        if self.checks:
            own = self.checks[0].data
            rows = [
                vars(check)
                | {"data": "candidate's" if check.data == own else "champion's"}
                | {"passed": "yes" if check.passed else "NO"}
                for check in self.checks
            ]
            parts += [markdown(rows, digits=4), LEGEND.format(people=self.people)]
        return "\n\n".join(parts)

    def summary(self) -> dict[str, Any]:
        """The figures that go into the record of a promotion."""
        if not self.checks:
            return {}
        main = self.checks[0]
        scores = {"score": main.candidate, "replaced_score": main.champion, "margin": main.margin}
        return {"metric": main.metric, **scores, "people": self.people, "data": main.data}


def compare(
    candidate: SavedModel, champion: SavedModel, new: ValidationSet, old: ValidationSet, rules: GateRules
) -> Verdict:
    """Compare two models of one protocol on the candidate's validation data, and on what the champion won on."""
    objections, notes = [], []
    for who, saved in (("candidate", candidate), ("champion", champion)):
        if seen := saved.trained_on.count_in(new.samples):
            objections.append(f"The {who} trained on {seen:,} of the validation samples, so the comparison is unfair.")
    pair = _Pair(candidate, champion, new)
    if pair.people < rules.min_people:
        objections.append(
            f"The validation data has {pair.people} people, and the gate needs {rules.min_people}. Record for longer."
        )
    gain = pair.gain(rules.metric)
    if not gain.passed:
        objections.append(f"It is no better{' beyond chance' * (gain.change < 0)}: {gain}.")
    others = [*(pair.no_loss(metric) for metric in ERRORS if metric != rules.metric), pair.coverage()]
    objections += [f"It is clearly worse: {check}." for check in others if not check.passed]
    earlier = []
    if old.hash != new.hash:
        # Coverage is left out here, since the champion's regions were sized on this very data.
        earlier = list(map(_Pair(candidate, champion, old).no_loss, ERRORS))
        lost = (check for check in earlier if not check.passed)
        objections += [f"It is clearly worse on what the champion was promoted on: {check}." for check in lost]
        if seen := candidate.trained_on.count_in(old.samples):
            notes.append(f"The candidate trained on {seen:,} samples of data {old.hash}, which flatters it there.")
    return Verdict([gain, *others, *earlier], pair.people, objections, notes)


class _Pair:
    """Both models' metrics for each scored row of one validation set."""

    def __init__(self, candidate: SavedModel, champion: SavedModel, data: ValidationSet) -> None:
        self.data = data.hash
        self.measured: list[dict[str, Tensor]] = [measure(one.model, data.windows) for one in (candidate, champion)]
        labels = self.measured[0]
        self.group = groups(labels, candidate.model.protocol)
        self.people = len(set(zip(labels["recording"].tolist(), labels["person"].tolist(), strict=True)))

    def gain(self, metric: str) -> Check:
        """A check that the candidate's metric is lower by more than its margin."""
        ours, theirs, interval = self._means(metric)
        passed = interval is not None and ours - theirs < -interval
        return Check(self.data, metric, ours, theirs, ours - theirs, interval, "gain", passed)

    def no_loss(self, metric: str) -> Check:
        """A check that the candidate's metric is not higher by more than its margin."""
        ours, theirs, interval = self._means(metric)
        passed = interval is None or ours - theirs <= interval
        return Check(self.data, metric, ours, theirs, ours - theirs, interval, "no loss", passed)

    def coverage(self) -> Check:
        """A check that the candidate's coverage is not clearly further from its target, in either direction."""
        ours, theirs, interval = self._means(COVERAGE)
        our_gap, their_gap = abs(ours - COVERAGE_TARGET), abs(theirs - COVERAGE_TARGET)
        passed = interval is None or our_gap <= max(COVERAGE_TOLERANCE, their_gap + interval)
        return Check(self.data, COVERAGE, ours, theirs, ours - theirs, interval, "no loss", passed)

    def _means(self, metric: str) -> tuple[float, float, float | None]:
        """The candidate's mean, the champion's, and the margin of their difference."""
        ours, theirs = (measured[metric].numpy() for measured in self.measured)
        return float(ours.mean()), float(theirs.mean()), margin(ours - theirs, self.group)

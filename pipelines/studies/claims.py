"""Each claim's verdict, by one rule: a difference counts when it is over twice its standard error from the seeds."""

import math
from collections.abc import Sequence
from statistics import fmean

from pipelines.studies.results import PAPER_METRICS, Result, Studies, ablation

HOLDS, FAILS, UNCLEAR = "**holds**", "**does not hold**", "**not shown**"
PAPER_ERRORS = (0.36, 0.58)
PAPER_GAINS = (0.18, 0.23)  # over Social-STGCNN
BEST_SETTINGS = (
    ("kan", "bottleneck-kan", "The bottleneck layer is the best KAN"),
    ("radius", 2, "r = 2 m is best"),
    ("sigma", 30, "σ = 30° is best"),
    ("overlap", 60, "An overlap of 60° is best"),
    ("graph-layers", 1, "One SKT-GCNN layer is best"),
    ("txp-layers", 5, "Five TXP-CNN layers are best"),
)


def seed_noise(studies: Studies) -> list[float]:
    """The standard deviation of one seed's average ADE, and FDE, pooled over the ablation's variants."""
    variants = ablation(studies).values()
    return [math.sqrt(fmean((one.spread(metric)["std"] or 0) ** 2 for one in variants)) for metric in PAPER_METRICS]


def is_lower(ours: Result, theirs: Result, noise: Sequence[float]) -> str:
    """Whether ours has the lower errors: it holds if one is clearly lower and neither clearly higher."""
    gaps = []
    for metric, deviation in zip(PAPER_METRICS, noise, strict=True):
        error = deviation * math.sqrt(sum(1 / len(one.spread(metric)["values"]) for one in (ours, theirs)))
        gap = ours.mean(metric) - theirs.mean(metric)
        gaps.append(math.copysign(1, gap) * (abs(gap) > 2 * error))
    return FAILS if max(gaps) > 0 else HOLDS if min(gaps) < 0 else UNCLEAR


def reaches(ours: Result, targets: Sequence[float], noise: Sequence[float]) -> str:
    """It holds if both errors are at or below their targets, and fails if either is clearly above."""
    over = [ours.mean(metric) - target for metric, target in zip(PAPER_METRICS, targets, strict=True)]
    seeds = len(ours.spread(PAPER_METRICS[0])["values"])
    if any(gap > 2 * deviation / math.sqrt(seeds) for gap, deviation in zip(over, noise, strict=True)):
        return FAILS
    return HOLDS if max(over) <= 0 else UNCLEAR


def is_best(results: Sequence[Result], value: object, noise: Sequence[float]) -> tuple[str, str]:
    """What was measured and the verdict: the setting must beat every other, and fails if any beats it."""
    (claimed,) = (one for one in results if one.value == value)
    others = [one for one in results if one is not claimed]
    verdicts = {is_lower(claimed, other, noise) for other in others}
    beaten = any(is_lower(other, claimed, noise) == HOLDS for other in others)
    rival = min(others, key=lambda one: sum(map(one.mean, PAPER_METRICS)))
    measured = f"{claimed.pair()}; the best other, {rival.label}: {rival.pair()}"
    return measured, FAILS if beaten else HOLDS if verdicts == {HOLDS} else UNCLEAR


def claim_of_accuracy(studies: Studies) -> dict[str, str]:
    (published,) = studies["published"]
    verdict = reaches(published, PAPER_ERRORS, seed_noise(studies))
    return _row("ADE / FDE of 0.36 / 0.58", f"{published.pair()} by its own recipe", verdict)


def claim_of_size(studies: Studies) -> dict[str, str]:
    parts = ablation(studies)
    added = round(parts["both"].mean("parameters") - parts["neither"].mean("parameters"))
    measured = f"{added}, but we chose this reading of the layer because it fits"
    return _row("The bottleneck layer adds 0.6K parameters", measured, HOLDS if round(added, -2) == 600 else FAILS)


def comparisons(studies: Studies) -> list[dict[str, str]]:
    noise, parts, rows = seed_noise(studies), ablation(studies), []
    (published,), (baseline,) = studies["published"], studies["published-baseline"]
    for ours, theirs, how in (
        (published, baseline, "each by its own recipe"),
        (parts["both"], parts["neither"], "both on one schedule"),
    ):
        gains = [1 - ours.mean(metric) / theirs.mean(metric) for metric in PAPER_METRICS]
        targets = [(1 - gain) * theirs.mean(metric) for gain, metric in zip(PAPER_GAINS, PAPER_METRICS, strict=True)]
        verdict = reaches(ours, targets, [math.sqrt(2) * deviation for deviation in noise])
        measured = f"{gains[0]:.0%} and {gains[1]:.0%}: {ours.pair()} against {theirs.pair()}"
        rows.append((f"18% and 23% better than Social-STGCNN, {how}", measured, verdict))
    for name in ("OVD alone", "K-TCN alone"):
        measured = f"{parts[name].pair()} against {parts['neither'].pair()}"
        rows.append((f"{name} helps", measured, is_lower(parts[name], parts["neither"], noise)))
    rows += [(claim, *is_best(studies[study], value, noise)) for study, value, claim in BEST_SETTINGS]
    return [_row(*row) for row in rows]


def _row(claim: str, measured: str, verdict: str) -> dict[str, str]:
    return {"claim": claim, "measured": measured, "verdict": verdict}

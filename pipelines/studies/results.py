"""A sweep's summary as variants that can be compared."""

from dataclasses import dataclass
from typing import Any

from pedcast.errors import UserError
from pedcast.sweep.grid import format_value

PAPER_METRICS = ("min_ade_stepwise", "min_fde_stepwise")  # the only figures that may stand beside the paper's


@dataclass(frozen=True)
class Result:
    entry: dict[str, Any]  # one of the summary's
    part: str = "test"  # or "validation": the scores that it gives

    @property
    def value(self) -> Any:
        """The setting that the study varies."""
        return next(iter(self.entry["settings"].values()), None)

    @property
    def label(self) -> str:
        return format_value(self.value)

    def spread(self, metric: str, split: str = "average", row: str = "") -> dict[str, Any]:
        return self.entry["rows"][row or self.entry["model"]][self.part][split][metric]

    def mean(self, metric: str) -> float:
        return self.spread(metric)["mean"]

    def pair(self, metrics: tuple[str, str] = PAPER_METRICS, split: str = "average", row: str = "") -> str:
        """ADE / FDE, each with its standard deviation over the seeds if there are several."""
        spreads = (self.spread(metric, split, row) for metric in metrics)
        return " / ".join(f"{one['mean']:.3f}" + (f" ± {one['std']:.3f}" if one["std"] else "") for one in spreads)

    def on_validation(self) -> "Result":
        return Result(self.entry, "validation")

    def key(self, split: str) -> str:
        return next(job["key"] for job in self.entry["jobs"] if job["split"] == split)


Studies = dict[str, list[Result]]


def by_study(summary: list[dict[str, Any]], part: str = "test") -> Studies:
    studies: Studies = {}
    for entry in summary:
        if not entry["rows"]:
            raise UserError(f"The study {entry['study']} is unfinished. Run its sweep again.")
        studies.setdefault(entry["study"], []).append(Result(entry, part))
    return studies


def ablation(studies: Studies) -> dict[str, Result]:
    """The on/off ablation by name."""
    (neither, k_tcn), (ovd, both) = studies["without-ovd"], studies["with-ovd"]
    return {"neither": neither, "K-TCN alone": k_tcn, "OVD alone": ovd, "both": both}

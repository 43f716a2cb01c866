"""What each score is called in MLflow. The few headline metrics have plain names, and the rest go under verbose/.

Where the UI lists metrics in alphabetical order, that prefix comes last.
"""

from collections.abc import Mapping

ERRORS = ("min_ade", "min_fde", "ade", "fde")
TEST_HEADLINE = (*ERRORS, "min_ade_px", "min_fde_px", "coverage_90", "collision_rate", "latency_ms")
PREFIXES = {"test": "", "validation": "val_", "start": "start_val_"}  # by the part of a scores file
VERBOSE = "verbose/"
STEP_ERROR = "error_step_"

Point = tuple[str, float, int]  # a metric's name, value and step


def metric_points(scores: Mapping[str, float], part: str = "test", site: bool = False) -> list[Point]:
    """One row of a scores file as MLflow metrics. The errors by forecast step become one curve."""
    prefix = PREFIXES[part] + "site_" * site
    headline = ERRORS if prefix else TEST_HEADLINE
    if part != "test":  # a validation score is always over all windows; older files hold that as *_all
        scores = {name: scores.get(f"{name}_all", value) for name, value in scores.items() if not name.endswith("_all")}
    return [
        (f"{VERBOSE}{prefix}error_by_step", value, int(name.removeprefix(STEP_ERROR)))
        if name.startswith(STEP_ERROR)
        else (VERBOSE * (name not in headline) + prefix + name, value, 0)
        for name, value in scores.items()
    ]


def validation_scores(metrics: Mapping[str, float]) -> dict[str, float]:
    """A run's validation errors over all windows. Runs from before version 0.3.0 hold those as val_*_all."""
    names = (f"val_{name}" for name in ERRORS)
    return {name: metrics.get(f"{name}_all", metrics[name]) for name in names if name in metrics}

"""Measures the shipped model's risk, zone counts and near misses, and the example's robot, at real sites.

Run from the project's folder, once the sites are fetched: python -m pipelines.answers.report
"""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from pedcast.utils.files import write_text
from pedcast.utils.markdown import markdown
from pipelines.answers import conflicts, risk, robot, zones
from pipelines.answers.recordings import Replay, replay

REPORT = Path("data/reports/answers.md")
SITES = {
    "atc": [f"atc-1024-{hour}" for hour in (9, 10, 19, 20)],
    "sdd-mixed": ["sdd-gates_4", "sdd-hyang_7", "sdd-nexus_4"],
    "pets09": ["pets09"],
}
SECONDS = 1200.0  # from the start of each recording
# Each recording's number of times at which robots set out, and of robots each time.
CROSSINGS = {
    "atc-1024-19": (8, 30),
    "sdd-gates_4": (3, 30),
    "sdd-hyang_7": (1, 60),
    "sdd-nexus_4": (2, 40),
    "pets09": (6, 30),
}


def replays(*names: str) -> list[Replay]:
    return [replay(name, SECONDS, None) for name in names]


def risk_section() -> list[str]:
    rows = []
    for radius in (0.5, 1.0):
        found = {site: [risk.outcomes(one, radius) for one in replays(*names)] for site, names in SITES.items()}
        for origin in found["atc"][0]:
            by_site = {site: np.hstack([one[origin] for one in parts]) for site, parts in found.items()}
            row = {"radius": f"{radius:g} m", "plans from": origin} | risk.scores(*np.hstack(list(by_site.values())))
            rows.append(row | {site: risk.scores(*figures)["skill"] for site, figures in by_site.items()})
    times = ", ".join(f"{risk.milliseconds(side):.1f} ms in a square of {side} m" for side in (30, 20, 14, 10))
    return [
        "## Risk of a plan",
        "The plans are real walkers' paths. One from another time meets people who do not make way for it.\n"
        "One from the same time avoided the others, and they avoided it. `met` is how many came within the radius of\n"
        "someone who was in view. `skill` is the Brier skill against that base rate, over all sites, and for each at\n"
        "the right. Under each fifth of the range is the stated risk less the real rate.",
        markdown(rows, digits=2),
        f"1,000 plans among 50 people take {times}, on one core.",
    ]


def zones_section() -> list[str]:
    rows = []
    for site in zones.ZONES:
        figures = [zones.outcomes(one, site) for one in replays(*SITES.get(site, [site]))]
        rows += zones.scores(site, np.concatenate(figures, axis=1))
    return [
        "## Counts in zones",
        'At the last step ahead. A ratio is the error as a share of that of "as many as now", so lower is better.',
        markdown([*rows, {"site": "mean"} | pd.DataFrame(rows).mean(numeric_only=True).to_dict()], digits=2),
    ]


def conflicts_section() -> list[str]:
    sites = {"hamburg (test)": ["hamburg"], "sdd-mixed": SITES["sdd-mixed"]}
    tables = {site: pd.concat(map(conflicts.outcomes, replays(*names))) for site, names in sites.items()}
    rows = [
        {"site": site, "pairs": pairs} | conflicts.scores(some)
        for site, table in tables.items()
        for pairs, some in (("all", table), ("with a cyclist or vehicle", table[table["traffic"]]))
    ]
    return [
        "## Near misses",
        "Each pair counts at each scored time. It is real if the true paths met the same rule within the horizon.\n"
        "Constant velocity warns when straight lines do. The threshold is then set to find as many as it found.",
        markdown(rows),
        "The share of hamburg's warnings that came true, by their stated probability:",
        markdown([conflicts.came_true(tables["hamburg (test)"])]),
    ]


def robot_section() -> list[str]:
    planners = {
        "nothing": (None, robot.no_risk),
        "constant velocity": (None, robot.steady_risk),
        "constant-velocity, calibrated": ("constant-velocity", robot.forecast_risk),
        "ov-modes": (None, robot.forecast_risk),
    }
    results = {
        title: np.hstack([robot.outcomes(replay(name, SECONDS, model), ask, *n) for name, n in CROSSINGS.items()])
        for title, (model, ask) in planners.items()
    }
    return [
        "## A robot that crosses a crowd",
        "The same planner on each forecast, against plain constant velocity. It drives between the ends of a real\n"
        "10 s walk and ignores walls, and nobody makes way for it. A late one had not arrived in 16 s, and is given\n"
        "the time of a straight line for the rest.",
        markdown(robot.scores(results, "constant velocity"), digits=2),
    ]


def main() -> None:
    logging.disable(logging.WARNING)
    text = [
        "# Questions put to the shipped model's forecasts",
        f"From `python -m pipelines.answers.report`, on the first {SECONDS / 60:g} minutes of each recording.\n"
        "The settings were chosen on these validate sites and train sites. The test site, hamburg, chose nothing.",
    ]
    write_text(
        REPORT, "\n\n".join([*text, *risk_section(), *zones_section(), *conflicts_section(), *robot_section()]) + "\n"
    )


if __name__ == "__main__":
    main()

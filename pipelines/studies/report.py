"""The page that sets the paper's claims beside our measurements, with the tables and figures behind it.

Run from the project's folder: python -m pipelines.studies.report GRID.json READINGS.json FOLDER
"""

import sys
from pathlib import Path

from pedcast.errors import UserError
from pedcast.evaluation.latency import latency_ms
from pedcast.inference.forecaster import Forecaster
from pedcast.pipeline.params import Params, load_params
from pedcast.pipeline.train import recordings
from pedcast.scenes.windows import join_windows
from pedcast.sweep.results import job_folder
from pedcast.utils.files import read_json, write_text
from pedcast.utils.markdown import markdown
from pipelines.studies.claims import BEST_SETTINGS, claim_of_accuracy, claim_of_size, comparisons, seed_noise
from pipelines.studies.figures import draw_boxes, draw_factors, draw_scenes
from pipelines.studies.results import Result, ablation, by_study

PER_PATH, SINGLE = ("min_ade", "min_fde"), ("ade", "fde")
PAGE = """\
# OV-SKTGCNN's claims, measured

ADE / FDE in metres: best of 20 with the published sampling, averaged over the test splits, ± the standard deviation
over seeds. One seed's average varies by {noise[0]:.3f} / {noise[1]:.3f} (pooled over the ablation), and a difference
counts when it is over twice its standard error. **Not shown** means that it is within that, so we cannot confirm it.
These test figures chose nothing. [docs/studies.md](../../../docs/studies.md) has the method and what was cut down.

{claims}

## The same comparisons on validation data

The validation parts come from the scenes that were trained on, so they do not show how a model generalises.
But one seed varies by only {validation_noise[0]:.3f} / {validation_noise[1]:.3f} there, so they can tell
smaller differences apart.

{validation}

## As published, beside our defaults

{recipes}

## Readings of the paper, on validation data

{readings}

## OVD and K-TCN, on and off

Latency is from positions to paths, for 57 people on one thread.

{modules}

![Box plots over the seeds](seeds.png)

## The six KAN layers

{layers}

## One factor at a time

![Each factor's errors](factors.png)

{factors}

## Scenes

From the {shown} test recording, by the models as published. The scenes are picked by how people really walked, whatever
the models made of them. The models saw everyone in view.

![Forecast densities in typical scenes](scenes.png)

## ov-modes without its parts

On a shortened schedule, with one seed.

{ov_modes}
"""


def write_report(params: Params, grid: Path, readings: Path, folder: Path) -> None:
    studies, validation = (by_study(read_json(grid), part) for part in ("test", "validation"))
    noise, shown = seed_noise(studies), studies["published"][0].entry["jobs"][-1]["split"]

    def load(result: Result) -> Forecaster:
        return Forecaster.load(job_folder(params.dataset, result.key(shown)))

    def with_cost(name: str, result: Result) -> dict[str, object]:
        return {
            "variant": name,
            "ADE / FDE": result.pair(),
            "parameters": (loaded := load(result)).model.size,
            "latency_ms": latency_ms(loaded, with_site=False),
        }

    splits = [job["split"] for job in studies["published"][0].entry["jobs"]]
    recipes = [
        {"model": one.entry["model"], "recipe": study.partition("-")[0]}
        | {split: one.pair(split=split) for split in (*splits, "average")}
        for study in ("published-baseline", "published", "default-baseline", "default")
        for one in studies[study]
    ]
    tried = [
        {"factor": study, "value": one.label, "ADE / FDE": one.on_validation().pair()}
        for study, results in by_study(read_json(readings)).items()
        for one in results
    ]
    factors = [
        {"factor": study, "value": one.label, "ADE / FDE": one.pair(), "on validation": one.on_validation().pair()}
        for study, _, _ in BEST_SETTINGS[1:]
        for one in studies[study]
    ]
    (whole, no_ovd), (no_neighbours,) = studies["ov-modes"], studies["ov-modes-alone"]
    parts = [
        {"variant": name, "best of 20": one.pair(PER_PATH, row=row), "single": one.pair(SINGLE, row=row)}
        | {"best of 20 on validation": one.on_validation().pair(PER_PATH, row=row)}
        for name, one, row in (
            ("whole, with site memory", whole, "ov-modes+site"),
            ("without site memory", whole, ""),
            ("that, without OVD features", no_ovd, ""),
            ("that, without neighbours", no_neighbours, ""),
        )
    ]
    tables = {
        "claims": [claim_of_accuracy(studies), *comparisons(studies), claim_of_size(studies)],
        "validation": comparisons(validation),
        "recipes": recipes,
        "readings": tried,
        "modules": [with_cost(name, one) for name, one in ablation(studies).items()],
        "layers": [with_cost(one.label, one) for one in studies["kan"]],
        "factors": factors,
        "ov_modes": parts,
    }
    text = PAGE.format(
        noise=noise,
        validation_noise=seed_noise(validation),
        shown=shown,
        **{name: markdown(rows, digits=2) for name, rows in tables.items()},
    )
    write_text(folder / "claims.md", text)
    draw_factors(studies, noise, folder / "factors.png")
    draw_boxes(ablation(studies), folder / "seeds.png")
    windows = join_windows([recording.windows for recording in recordings(params, params.data.splits[shown], ())])
    models = [load(studies[study][0]) for study in ("published-baseline", "published")]
    draw_scenes(models, windows.under("standard"), folder / "scenes.png")


if __name__ == "__main__":
    try:
        write_report(load_params(Path("params.yaml")), *map(Path, sys.argv[1:]))
    except UserError as error:
        sys.exit(f"Error: {error}")

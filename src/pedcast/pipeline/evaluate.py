"""The evaluate stage: one trained model's scores on its validation part and its test recordings, and a figure."""

from pathlib import Path

from pedcast.errors import UserError
from pedcast.evaluation.latency import latency_ms
from pedcast.evaluation.metrics import Scoring, score_rows
from pedcast.evaluation.site_scores import score_site
from pedcast.inference.forecaster import Forecaster
from pedcast.models.folder import LATENCY, SCORES, SITE_SCORES, fingerprint
from pedcast.pipeline.params import Dataset, Params
from pedcast.pipeline.train import recording, recordings
from pedcast.scenes.splits import validation_part
from pedcast.scenes.windows import Rule, join_windows
from pedcast.utils.files import write_json
from pedcast.viz.example_forecasts import draw_examples


def scoring(data: Dataset, split: str) -> dict[str, Scoring]:
    """How the split's validation and test parts are scored. Validation takes all windows, as training does."""
    parts: list[tuple[str, Rule, list[str]]] = [
        ("validation", "all", data.trained_on(split)),
        ("test", data.windows, data.splits[split]),
    ]
    return {
        part: Scoring(rule, tuple(filter(None, (data.recordings[name].pixel for name in names))))
        for part, rule, names in parts
    }


def evaluate(params: Params, name: str, split: str) -> Path:
    """Score a trained model on a split, and return the folder that its scores are written to."""
    job = params.job(name, split)
    # Naming an outside class in the parameters allows its code to run.
    forecaster = Forecaster.load(params.layout.model(name, split), trust_code=bool(job.outside_class))
    model, folder = forecaster.model, params.layout.scores(name, split)
    if model.protocol != params.protocol:
        raise UserError(f"{name} was trained for {model.protocol}, but the protocol has changed. Run dvc repro.")
    one_by_one = (recording(params, one, model.needs) for one in params.data.trained_on(split))
    parts = {"validation": validation_part(one_by_one)}
    if tested := params.data.splits[split]:
        parts["test"] = join_windows([one.windows for one in recordings(params, tested, model.needs)])
    rules = scoring(params.data, split)
    scores = {part: score_rows(name, model, windows, rules[part]) for part, windows in parts.items()}
    for rows in scores.values():
        for values in rows.values():
            values["parameters"] = model.size
    write_json(folder / LATENCY, {row: latency_ms(forecaster, with_site=row != name) for row in scores["validation"]})
    if sites := params.data.held_out_sites():
        by_site = {site: score_site(name, model, recordings(params, own, model.needs)) for site, own in sites.items()}
        write_json(folder / SITE_SCORES, by_site)
    part, windows = parts.popitem()
    draw_examples(forecaster, windows, f"{name} on {params.dataset}, {split}: {part} windows", folder / "forecasts.png")
    write_json(folder / SCORES, {"model": fingerprint(params.layout.model(name, split))} | scores)
    return folder

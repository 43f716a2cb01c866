"""The evaluate stage: one trained model's scores on its validation part and its test recordings, and a figure."""

from pathlib import Path

from pedcast.evaluation.latency import cost
from pedcast.evaluation.metrics import Scoring, score_rows
from pedcast.inference.forecaster import Forecaster
from pedcast.models.folder import SCORES, fingerprint
from pedcast.pipeline.params import Dataset, Params
from pedcast.pipeline.train import recordings
from pedcast.scenes.splits import validation_part
from pedcast.scenes.storage import load_recording
from pedcast.scenes.windows import join_windows
from pedcast.utils.files import write_json
from pedcast.viz.example_forecasts import draw_examples


def scoring(data: Dataset, split: str) -> dict[str, Scoring]:
    """How the split's validation and test parts are scored."""
    return {
        part: Scoring(data.windows, tuple(filter(None, (data.recordings[name].pixel for name in names))))
        for part, names in (("validation", data.trained_on(split)), ("test", data.splits[split]))
    }


def evaluate(params: Params, name: str, split: str) -> Path:
    params.job(name, split)
    forecaster, folder = Forecaster.load(params.layout.model(name, split)), params.layout.scores(name, split)
    model = forecaster.model
    one_by_one = (load_recording(params.layout.recording(one), model.needs) for one in params.data.trained_on(split))
    parts = {"validation": validation_part(one_by_one)}
    if tested := params.data.splits[split]:
        parts["test"] = join_windows([recording.windows for recording in recordings(params, tested, model.needs)])
    rules = scoring(params.data, split)
    scores = {part: score_rows(name, model, windows, rules[part]) for part, windows in parts.items()}
    for row in scores["validation"]:
        costs = cost(forecaster, with_site=row != name)
        for rows in scores.values():
            rows[row] |= costs
    part, windows = parts.popitem()
    draw_examples(forecaster, windows, f"{name} on {params.dataset}, {split}: {part} windows", folder / "forecasts.png")
    write_json(folder / SCORES, {"model": fingerprint(params.layout.model(name, split))} | scores)
    return folder

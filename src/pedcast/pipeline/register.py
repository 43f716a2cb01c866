"""The register stage: log the models on disk to MLflow, register them as versions, and choose any first champion.

A model that was fine-tuned from `start` is also put to the gate, and the outcome is written as a report.
"""

import sys

from pedcast.errors import UserError
from pedcast.evaluation.leaderboard import leaderboard
from pedcast.models.folder import fingerprint, scores_are_current
from pedcast.pipeline.gate_report import write_gate_report
from pedcast.pipeline.params import Params
from pedcast.pipeline.report import read_scores
from pedcast.registry.promotion_history import champion_of
from pedcast.registry.runs import dvc_experiment, log_average, log_folder
from pedcast.registry.store import Store, open_store
from pedcast.registry.versions import register_version, registered_model

Pair = tuple[str, str]  # a model and a split


def register(params: Params) -> str:
    """Log and register the trained models, and say what was done. Under `dvc exp run` it registers nothing."""
    layout = params.layout
    pairs = [(model, split) for model in params.run.models for split in params.run.splits]
    trained = [pair for pair in pairs if fingerprint(layout.model(*pair))]
    if not trained:
        raise UserError(f"{layout.folder('models')} has no trained model. Run dvc repro or dvc pull first.")
    scores = {p: layout.scores(*p) for p in trained if scores_are_current(layout.model(*p), layout.scores(*p))}
    done = f"{len(trained)} of {len(pairs)} models are trained"
    with open_store() as store:
        runs = {pair: log_folder(store, layout.model(*pair), scores.get(pair)) for pair in trained}
        _log_averages(store, params, set(scores))
        if name := dvc_experiment():
            return f"{done} and logged. To make versions of them: dvc exp apply {name} && pedcast register"
        versions = {pair: register_version(store, layout.model(*pair), run) for pair, run in runs.items()}
        for name, latest in {name: number for name, number, _ in versions.values()}.items():
            _ensure_champion(store, params, name, latest)
        for (model, split), (name, number, _) in versions.items():
            if params.models[model].start:
                report = layout.folder("reports") / f"gate-{model}-{split}.md"
                print(write_gate_report(store, name, number, params.gate_rules, report), file=sys.stderr)
    return f"{done} and registered; {sum(new for *_, new in versions.values())} of the versions are new."


def _log_averages(store: Store, params: Params, scored: set[Pair]) -> None:
    layout = params.layout
    tested = [split for split in params.run.splits if params.data.splits[split]]
    if not tested or (dvc_experiment() and set(tested) != set(params.data.test_splits)):
        return  # a trial on some of the splits must not stand among the averages
    figures = sorted(layout.folder("reports").glob("*.png"))
    for model in params.run.models:
        if all((model, split) in scored for split in tested):
            for row, splits in leaderboard(read_scores(layout, [model], tested)).items():
                log_average(store, row, splits["average"], [layout.model(model, split) for split in tested], figures)


def _ensure_champion(store: Store, params: Params, name: str, latest: str) -> None:
    if champion_of(registered_model(store, name)) is None:
        from pedcast.registry.promotion import set_first_champion  # it imports torch, which an idle run does not need

        if event := set_first_champion(store, name, latest, params.gate_rules):
            print(f"{name}: version {event['version']} is the champion, with {event['reason']}.", file=sys.stderr)

"""The register stage: bring MLflow in line with what is on disk."""

import sys

from pedcast.errors import UserError
from pedcast.evaluation.leaderboard import leaderboard
from pedcast.models.folder import fingerprint, scores_are_current
from pedcast.pipeline.params import Params
from pedcast.pipeline.report import read_scores
from pedcast.registry.runs import log_folder, log_summary
from pedcast.registry.store import open_store
from pedcast.registry.versions import champion, register_version


def register(params: Params) -> str:
    layout, names, made = params.layout, set(), 0
    pairs = [(model, split) for model in params.run.models for split in params.run.splits]
    trained = [pair for pair in pairs if fingerprint(layout.model(*pair))]
    if not trained:
        raise UserError(f"{layout.folder('models')} has no trained model. Run dvc repro or dvc pull first.")
    scored = [pair for pair in trained if scores_are_current(layout.model(*pair), layout.scores(*pair))]
    with open_store() as store:
        for pair in trained:
            run = log_folder(store, layout.model(*pair), layout.scores(*pair) if pair in scored else None)
            name, _, new = register_version(store, layout.model(*pair), run)
            names.add(name)
            made += new
        tested = [split for split in params.run.splits if params.data.splits[split]]
        figures = sorted(layout.folder("reports").glob("*.png"))
        for model in params.run.models:
            if tested and all((model, split) in scored for split in tested):
                for row, splits in leaderboard(read_scores(layout, [model], tested)).items():
                    log_summary(store, row, splits["average"], [layout.model(model, s) for s in tested], figures)
        for name in sorted(names):
            if champion(store, name) is None:
                from pedcast.registry.promotion import (
                    set_first_champion,  # it needs torch, which an idle run should not load
                )

                if event := set_first_champion(store, name, params.promotion.metric):
                    print(
                        f"{name}: version {event['version']} is the champion, with {event['reason']}.", file=sys.stderr
                    )
    return f"{len(trained)} of {len(pairs)} models are trained and registered; {made} of the versions are new."

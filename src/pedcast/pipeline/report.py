"""The report stage: every model's scores as the leaderboard, its page and its plots."""

from collections.abc import Sequence

from pedcast.errors import UserError
from pedcast.evaluation.leaderboard import Evaluated, leaderboard, page
from pedcast.models.folder import LATENCY, SCORES, SITE_SCORES, scores_are_current
from pedcast.pipeline.params import Params
from pedcast.utils.files import read_json, write_json, write_text
from pedcast.utils.project import Layout

HEADLINE = ("min_ade", "min_fde", "ade", "fde", "min_ade_px", "min_fde_px")
BY_SPLIT = ("min_ade", "min_fde")


def read_scores(layout: Layout, models: Sequence[str], splits: Sequence[str]) -> Evaluated:
    pairs = [(model, split) for model in models for split in splits]
    for pair in pairs:
        if not scores_are_current(layout.model(*pair), layout.scores(*pair)):
            raise UserError(f"{layout.model(*pair)} has no up-to-date scores. Run pedcast evaluate {' '.join(pair)}.")
    return {pair: read_json(layout.scores(*pair) / SCORES) for pair in pairs}


def _site_sections(params: Params) -> str:
    """The tables of each validate and test site, from the first split's models; nothing for a dataset without sites."""
    from pedcast.evaluation.site_scores import site_tables

    if not (held_out := params.data.held_out_sites()):
        return ""
    files = [read_json(params.layout.scores(model, params.run.splits[0]) / SITE_SCORES) for model in params.run.models]
    sites = {site: {row: scores for file in files for row, scores in file[site].items()} for site in held_out}
    return "\n" + site_tables(sites, {site: params.data.sites[site].role for site in sites}, params.protocol.paths)


def report(params: Params, beside: Params | None = None) -> dict[str, dict[str, float]]:
    """Write the reports and return the headline averages: on test recordings, or with none, on validation.

    `beside` is another pipeline on the same data, whose models join the tables.
    """
    from pedcast.viz.charts import by_horizon, draw_latency, draw_leaderboard

    layout, folder, protocol = params.layout, params.layout.folder("reports"), params.protocol
    evaluated = read_scores(layout, params.run.models, params.run.splits)
    if beside:
        if (beside.dataset, beside.data) != (params.dataset, params.data):
            raise UserError(f"The models to set beside these are from another dataset than {params.dataset}.")
        if beside.protocol != params.protocol:
            raise UserError(f"The models to set beside these have another protocol: {beside.protocol}.")
        evaluated = {**read_scores(beside.layout, beside.run.models, params.run.splits), **evaluated}
    board, validation = leaderboard(evaluated), leaderboard(evaluated, "validation")
    title = f"Leaderboard: {params.dataset}{' (a simulated crowd)' * params.simulated}"
    shown, prefix = (board, "") if board else (validation, "val_")
    headline = {
        row: {prefix + name: splits["average"][name] for name in HEADLINE if name in splits["average"]}
        for row, splits in shown.items()
    }
    by_split = {
        row: {split: {name: splits[split][name] for name in BY_SPLIT} for split in splits if split != "average"}
        for row, splits in board.items()
    }
    # DVC sets each metric beside the same one of other experiments, so a mean of fewer splits must not take its name.
    complete = not board or set(params.data.test_splits) <= set(params.run.splits)
    write_json(folder / "leaderboard.json", board)
    write_json(folder / "leaderboard-averages.json", headline if complete else {})
    write_json(folder / "leaderboard-splits.json", by_split)
    text = page(title, board, validation, params.data.windows, protocol)
    write_text(folder / "leaderboard.md", text + _site_sections(params))
    write_json(folder / "horizon.json", by_horizon(shown, protocol))
    draw_leaderboard(shown, protocol, title + " on validation" * (not board), folder / "leaderboard.png")
    if beside:
        scored = [
            one.layout.scores(model, params.run.splits[0]) for one in (beside, params) for model in one.run.models
        ]
        latency = {row: value for place in scored for row, value in read_json(place / LATENCY).items()}
        draw_latency(shown, latency, protocol, title, folder / "latency.png")
    return headline

"""The commands for MLflow: the UI, the table of runs, and registered models."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pedcast.cli.common import AsJson, TrustCode, say, show
from pedcast.errors import UserError
from pedcast.registry.gate_rules import GateRules

app = Typer()
models = Typer(help="List, promote and export registered models.", no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, Argument(help="A registered model, such as ethucy-all.")]
Note = Annotated[str, Option(help="Your own reason, which is kept with the record.")]


@app.command()
def ui(
    port: Annotated[int, Option(min=1, max=65535)] = 5000,
    dataset: Annotated[str | None, Option(help="Whose runs to open; by default that of the newest run.")] = None,
) -> None:
    """Open the MLflow UI on this project's runs."""
    from pedcast.registry.ui import serve_ui

    serve_ui(port, dataset)


@app.command()
def runs(
    dataset: str | None = None,
    model: str | None = None,
    split: Annotated[str | None, Option(help="Such as eth, or average for the summary runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the runs, newest first, with the parameters in which runs of one model differ."""
    from pedcast.registry.listing import list_runs
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        rows = list_runs(store, dataset, model, split)
    unused = {key for key in ("dvc_experiment", "parameters") if not any(row[key] for row in rows)}
    table = [
        row | {"run": row["run"][:8], "parameters": " ".join(map("=".join, row["parameters"].items()))} for row in rows
    ]
    _show_scores([{key: value for key, value in row.items() if key not in unused} for row in table], as_json, rows)


@models.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the registered models and their champions."""
    from pedcast.registry.listing import list_models
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        _show_scores(list_models(store), as_json)


@models.command("show")
def show_(name: Name, as_json: AsJson = False) -> None:
    """Show a model's versions and promotions."""
    from pedcast.registry.listing import show_model
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        model = show_model(store, name)
    _show_scores([row | {"champion": "yes" * row["champion"]} for row in model["versions"]], as_json, model)
    if not as_json:
        print("", *(f"{event['time']} {event['user']}: {_sentence(event)}" for event in model["history"]), sep="\n")
    for tag in model["unreadable_tags"]:
        say(f"The tag {tag} has been edited and is no longer a record, so it is left out. You can delete it.")


@models.command()
def promote(
    name: Name,
    version: Annotated[str, Argument(help="A version's number, or latest.")],
    metric: Annotated[str | None, Option(help="By default promotion.metric in params.yaml, or min_ade.")] = None,
    force: Annotated[bool, Option("--force", help="Even if it does not pass the gate.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the comparison, and change nothing.")] = False,
    note: Note = "",
    trust_code: TrustCode = False,
    as_json: AsJson = False,
) -> None:
    """Make a version the champion, if it is clearly better."""
    from pedcast.pipeline.params import project_gate_rules
    from pedcast.registry import promotion
    from pedcast.registry.store import open_store

    rules = project_gate_rules(metric)
    with open_store(create=False, lock=not dry_run) as store:
        if not dry_run:
            _show_event(name, promotion.promote(store, name, version, rules, force, note), as_json)
            return
        verdict = promotion.check_gate(store, name, version, rules)
    print(json.dumps({"passed": verdict.passed} | asdict(verdict), indent=2) if as_json else verdict)


@models.command()
def rollback(name: Name, note: Note = "", trust_code: TrustCode = False, as_json: AsJson = False) -> None:
    """Go back to the champion before."""
    from pedcast.pipeline.params import project_gate_rules
    from pedcast.registry import promotion
    from pedcast.registry.store import open_store

    try:
        rules = project_gate_rules()  # for the outside classes that it allows
    except UserError:  # a mistake in params.yaml must not hold up a rollback
        rules = GateRules()
    with open_store(create=False) as store:
        _show_event(name, promotion.rollback(store, name, rules, note), as_json)


@models.command()
def export(
    reference: Annotated[str, Argument(metavar="REF", help="ov-modes (shipped), a folder, or models:/NAME@champion.")],
    output: Annotated[Path, Option("--output", "-o")] = Path("ov-modes.onnx"),
) -> None:
    """Write a model as ONNX."""
    from pedcast import Forecaster, export_onnx

    export_onnx(Forecaster.load(reference), output)
    say(f"Wrote {output}")


@models.command()
def ship(folder: Annotated[Path, Argument()] = Path("data/models/sites/ov-modes/all")) -> None:
    """Copy a trained model into the package."""
    from pedcast.pipeline.ship import ship_model

    say(f"Wrote {ship_model(folder)}")


def _show_scores(rows: list[dict[str, Any]], as_json: bool, whole: Any = None) -> None:
    show(rows, as_json, whole)
    if rows and not as_json:
        say("Errors are in metres. A val_ score is over all windows of the validation data, without site memory.")


def _show_event(name: str, event: dict[str, Any], as_json: bool) -> None:
    print(json.dumps(event, indent=2) if as_json else f"{name}: {_sentence(event)}")


def _sentence(event: dict[str, Any]) -> str:
    replaced = f" in place of version {event['replaced']}" if event["replaced"] else ""
    note = f" ({event['note']})" if "note" in event else ""
    return f"version {event['version']} became the champion{replaced}: {event['reason']}{note}"

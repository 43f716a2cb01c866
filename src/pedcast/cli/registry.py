"""Runs and registered models."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pedcast.cli.common import AsJson, say, show

app = Typer()
models = Typer(help="List, promote and export registered models.", no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, Argument(help="A registered model, such as ethucy-all.")]
Note = Annotated[str, Option(help="Your own reason, which is kept with the record.")]


@app.command()
def ui(port: Annotated[int, Option(min=1, max=65535)] = 5000) -> None:
    """Open the MLflow UI on this project's runs."""
    from pedcast.registry.ui import serve_ui

    serve_ui(port)


@app.command()
def runs(
    dataset: str | None = None,
    model: str | None = None,
    split: Annotated[str | None, Option(help="Such as eth, or average for the summary runs.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the runs, newest first."""
    from pedcast.registry.runs import list_runs
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        rows = list_runs(store, dataset, model, split)
    show([row | {"run": row["run"][:8]} for row in rows], as_json, rows)


@models.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the registered models and their champions."""
    from pedcast.registry.store import open_store
    from pedcast.registry.versions import list_models

    with open_store(create=False) as store:
        show(list_models(store), as_json)


@models.command("show")
def show_(name: Name, as_json: AsJson = False) -> None:
    """Show a model's versions and promotions."""
    from pedcast.registry.store import open_store
    from pedcast.registry.versions import show_model

    with open_store(create=False) as store:
        model = show_model(store, name)
    show([row | {"champion": "yes" * row["champion"]} for row in model["versions"]], as_json, model)
    if not as_json:
        print("", *(f"{event['time']} {event['user']}: {_told(event)}" for event in model["history"]), sep="\n")


@models.command()
def promote(
    name: Name,
    version: Annotated[str, Argument(help="A version's number, or latest.")],
    metric: Annotated[str | None, Option(help="By default promotion.metric in params.yaml, or min_ade.")] = None,
    force: Annotated[bool, Option("--force", help="Even if it is no better, or the comparison is unfair.")] = False,
    note: Note = "",
) -> None:
    """Make a version the champion, if it is better."""
    from pedcast.pipeline.params import promotion_metric
    from pedcast.registry import promotion
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        print(f"{name}: {_told(promotion.promote(store, name, version, promotion_metric(metric), force, note))}")


@models.command()
def rollback(name: Name, note: Note = "") -> None:
    """Go back to the champion before."""
    from pedcast.registry import promotion
    from pedcast.registry.store import open_store

    with open_store(create=False) as store:
        print(f"{name}: {_told(promotion.rollback(store, name, note))}")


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
def ship(folder: Annotated[Path, Argument()] = Path("data/models/ethucy/ov-modes/all")) -> None:
    """Copy a trained model into the package."""
    from pedcast.pipeline.ship import ship_model

    say(f"Wrote {ship_model(folder)}")


def _told(event: dict[str, Any]) -> str:
    replaced = f" in place of version {event['replaced']}" if event["replaced"] else ""
    note = f" ({event['note']})" if "note" in event else ""
    return f"version {event['version']} became the champion{replaced}: {event['reason']}{note}"

"""The stages that `dvc repro` runs."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pedcast.cli.common import PARAMS, AsJson, ParamsFile, say, show

if TYPE_CHECKING:
    from pedcast.pipeline.params import Params

app = Typer()
Model = Annotated[str, Argument(help="A model in params.yaml, such as ov-modes.")]
Split = Annotated[str, Argument(help="A split of the dataset, such as zara1 or all.")]


def _load(path: Path) -> "Params":
    from pedcast.pipeline.params import load_params

    return load_params(path)


@app.command(hidden=True)
def check(params: ParamsFile = PARAMS) -> None:
    """Stage: check the parameters, and write the hashes of the code that the other stages depend on."""
    from pedcast.pipeline import train as stage
    from pedcast.pipeline.stage_inputs import write_stage_inputs

    stage.check(loaded := _load(params))
    write_stage_inputs(loaded)


@app.command(hidden=True)
def hash_code(output: Path, modules: list[str]) -> None:
    """Write the hashes of all the code that these modules import, for a stage that runs a script to depend on."""
    from pedcast.pipeline.stage_inputs import write_code_hashes

    write_code_hashes(output, modules)


@app.command()
def fetch(
    originals: Annotated[bool, Option("--originals", help="Download the whole Zenodo record instead.")] = False,
    params: ParamsFile = PARAMS,
) -> None:
    """Stage: fetch the dataset's files."""
    from pedcast.pipeline import fetch as stage

    (stage.originals if originals else stage.fetch)(_load(params))


@app.command()
def validate(params: ParamsFile = PARAMS) -> None:
    """Stage: check the files into one track table."""
    from pedcast.pipeline import validate as stage

    stage.validate(_load(params))


@app.command()
def graphs(params: ParamsFile = PARAMS) -> None:
    """Stage: compute windows, graphs and site memory."""
    from pedcast.pipeline import graphs as stage

    stage.graphs(_load(params))


@app.command()
def train(model: Model, split: Split, params: ParamsFile = PARAMS) -> None:
    """Stage: train one model on one split."""
    from pedcast.pipeline import train as stage
    from pedcast.pipeline.starting_model import starting_model
    from pedcast.registry.live_log import LiveLog

    parent = starting_model(loaded := _load(params), model, split)
    say(f"Wrote {stage.train(loaded, model, split, LiveLog(), parent)}")


@app.command()
def evaluate(model: Model, split: Split, params: ParamsFile = PARAMS) -> None:
    """Stage: score one trained model."""
    from pedcast.pipeline import evaluate as stage

    say(f"Wrote {stage.evaluate(_load(params), model, split)}")


@app.command()
def report(
    params: ParamsFile = PARAMS,
    beside: Annotated[Path | None, Option(help="Another parameters file, whose models join the tables.")] = None,
    as_json: AsJson = False,
) -> None:
    """Stage: write the leaderboard and its plots."""
    from pedcast.pipeline import report as stage

    averages = stage.report(_load(params), _load(beside) if beside else None)
    show([{"model": row} | scores for row, scores in averages.items()], as_json, averages)


@app.command()
def register(params: ParamsFile = PARAMS) -> None:
    """Stage: log the trained models and their scores to MLflow, and register them."""
    from pedcast.pipeline import register as stage

    say(stage.register(_load(params)))

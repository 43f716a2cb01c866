"""Commands that put a question to the forecast: counts in zones, near misses and occupancy."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

import pedcast
from pedcast.analysis.defaults import DISTANCE, LEVEL, MIN_PROBABILITY
from pedcast.cli.common import AsJson, TrustCode, say
from pedcast.cli.reading import Reader, reads_tracks
from pedcast.cli.tracks import (
    At,
    Calibrate,
    Distance,
    EveryStep,
    File,
    Level,
    MaxGap,
    MinProbability,
    Model,
    SiteFile,
    TableOutput,
    UseSite,
    site_option,
)
from pedcast.data.kinds import KINDS
from pedcast.data.limits import MAX_GAP
from pedcast.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

app = Typer()


@app.command()
@reads_tracks
def zones(
    read: Reader,
    file: File,
    zones: Annotated[Path, Option(help="GeoJSON polygons with a name, in the tracks' coordinates.")],
    output: TableOutput = None,
    model: Model = None,
    trust_code: TrustCode = False,
    at: At = None,
    every_step: EveryStep = False,
    level: Level = LEVEL,
    site: UseSite = True,
    site_file: SiteFile = None,
    calibrate: Calibrate = True,
    targets: Annotated[str, Option(help="The kinds to count, such as pedestrian,cyclist.")] = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    as_json: AsJson = False,
) -> None:
    """Forecast how many will be in each zone."""
    _check_table_output(output, as_json, file, zones, read.homography, read.walls)
    options: dict[str, Any] = {"site": site_option(site, site_file), "calibrate": calibrate}
    options |= {"targets": targets, "max_gap": max_gap, "at": at, "every_step": every_step}
    _write(pedcast.zones(read(file), zones, model, level=level, **options), output, as_json)


@app.command()
@reads_tracks
def conflicts(
    read: Reader,
    file: File,
    output: TableOutput = None,
    model: Model = None,
    trust_code: TrustCode = False,
    at: At = None,
    every_step: EveryStep = False,
    distance: Distance = DISTANCE,
    min_probability: MinProbability = MIN_PROBABILITY,
    site: UseSite = True,
    site_file: SiteFile = None,
    calibrate: Calibrate = True,
    targets: Annotated[str, Option(help="Keep the pairs with at least one of these kinds.")] = ",".join(KINDS),
    max_gap: MaxGap = MAX_GAP,
    as_json: AsJson = False,
) -> None:
    """Forecast near misses between road users of any kinds."""
    _check_table_output(output, as_json, file, read.homography, read.walls)
    options: dict[str, Any] = {"site": site_option(site, site_file), "calibrate": calibrate}
    options |= {"targets": targets, "max_gap": max_gap, "at": at, "every_step": every_step}
    table = pedcast.conflicts(read(file), model, distance=distance, min_probability=min_probability, **options)
    _write(table, output, as_json)
    if table.empty:
        when = "." if every_step else f" from {at or 'the last time'}. Give --every-step for all times before it."
        say(f"No near miss is forecast{when}")


@app.command()
@reads_tracks
def occupancy(
    read: Reader,
    file: File,
    output: Annotated[
        Path, Option("--output", "-o", help="A .png, .pdf or .svg picture, or an .npz file of the arrays.")
    ] = Path("occupancy.png"),
    model: Model = None,
    trust_code: TrustCode = False,
    at: At = None,
    bounds: Annotated[
        str | None, Option(help="xmin,ymin,xmax,ymax in the file's coordinates; by default round everyone.")
    ] = None,
    cell: Annotated[float | None, Option(help="A cell's side in the file's coordinates; by default 0.25 m.")] = None,
    site: UseSite = True,
    site_file: SiteFile = None,
    calibrate: Calibrate = True,
    max_gap: MaxGap = MAX_GAP,
) -> None:
    """Draw or save the chance that anyone is in each cell of a grid."""
    from pedcast.analysis.occupancy_grid import save_occupancy
    from pedcast.inference.writers import check_output
    from pedcast.viz.occupancy import STILLS

    check_output(output, (*STILLS, ".npz"), file, read.homography, read.walls)
    try:
        corners = None if bounds is None else [float(number) for number in bounds.split(",")]
    except ValueError as error:
        raise UserError(f"--bounds is four numbers, xmin,ymin,xmax,ymax, not {bounds!r:.60}.") from error
    options: dict[str, Any] = {"site": site_option(site, site_file), "calibrate": calibrate, "max_gap": max_gap}
    forecasts = pedcast.predict(read(file), model, at=at, targets=KINDS, **options)
    (save_occupancy if output.suffix.lower() == ".npz" else pedcast.plot_occupancy)(forecasts, output, corners, cell)
    say(f"Wrote {output}")


def _check_table_output(output: Path | None, as_json: bool, *inputs: Path | None) -> None:
    from pedcast.inference.writers import TABLES, check_output

    if output:
        check_output(output, (".json",) if as_json else TABLES, *inputs)


def _write(table: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    from pedcast.analysis.tables import write_table
    from pedcast.utils.files import atomic

    if output is None:
        write_table(table, sys.stdout.buffer, ".json" if as_json else ".csv")
        return
    with atomic(output) as scratch, scratch.open("wb") as file:
        write_table(table, file, output.suffix.lower())
    say(f"Wrote {output}")

"""Commands on a user's own tracks."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

import pedcast
from pedcast.analysis.defaults import DISTANCE, LEVEL, MIN_PROBABILITY
from pedcast.cli.common import AsJson, TrustCode, muted, say, show
from pedcast.cli.reading import Fps, Homography, Reader, Scale, Unit, WallsFile, reads_tracks
from pedcast.data.limits import MAX_GAP
from pedcast.errors import UserError

app = Typer()
REFERENCE = "A model's folder, models:/NAME@champion, or a name such as kalman; by default the shipped ov-modes."
File = Annotated[Path, Argument(help="A file of tracks.")]
Files = Annotated[list[Path], Argument(help="Files of tracks, one recording each.")]
Model = Annotated[str | None, Option("--model", "-m", help=REFERENCE)]
At = Annotated[str | None, Option(help="The forecast time, as the file writes it.")]
UseSite = Annotated[bool, Option("--site/--no-site", help="Use the earlier tracks as site memory.")]
Calibrate = Annotated[
    bool, Option("--calibrate/--no-calibrate", help="Correct the regions by the errors of earlier forecasts here.")
]
SiteFile = Annotated[Path | None, Option(help="A .site file from pedcast learn: what was learnt before these tracks.")]
Targets = Annotated[str, Option(help="The kinds to forecast, such as pedestrian,cyclist,vehicle; others are context.")]
MaxGap = Annotated[float, Option(help="Seconds for which someone who is occluded is still forecast.")]
Paths = Annotated[int | None, Option(min=0, help="Write this many paths, chosen to cover the rest; by default all.")]
TableOutput = Annotated[Path | None, Option("--output", "-o", help=".csv, .parquet or .json; by default printed.")]
EveryStep = Annotated[bool, Option("--every-step", help="Also at each step before that time.")]
Level = Annotated[float, Option(help="The probability that a zone's count is from low to high.")]
Distance = Annotated[float, Option(help="Metres of a near miss; a cyclist adds 0.5 to it, and a vehicle 1.5.")]
MinProbability = Annotated[float, Option(help="Leave out near misses that are less likely.")]


@app.command()
def sample(
    file: Annotated[Path, Argument(help="The file to write.")],
    seconds: Annotated[float, Option(min=1, max=3600)] = 120,
    seed: Annotated[int, Option(min=0)] = 0,
    mot: Annotated[bool, Option("--mot", help="As a tracker's MOT file: 10 fps, 0.02 m a pixel.")] = False,
) -> None:
    """Write a simulated crowd to try the commands on."""
    from pedcast.tracks.sample import write_sample

    write_sample(file, seconds, seed, mot)
    say(f"Wrote a simulated crowd to {file}")


@app.command()
@reads_tracks
def inspect(read: Reader, file: File, as_json: AsJson = False) -> None:
    """Show what is understood of a file."""
    summary = pedcast.inspect(read(file))
    show([{"figure": name, "value": value} for name, value in summary.items() if name != "notes"], as_json, summary)


@app.command()
@reads_tracks
def predict(
    read: Reader,
    file: File,
    output: TableOutput = None,
    picture: Annotated[Path | None, Option("--plot", help="Also draw the forecast, to a .png or .gif.")] = None,
    model: Model = None,
    trust_code: TrustCode = False,
    at: At = None,
    every_step: EveryStep = False,
    site: UseSite = True,
    site_file: SiteFile = None,
    calibrate: Calibrate = True,
    paths: Paths = None,
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    as_json: AsJson = False,
) -> None:
    """Forecast everyone in view at the end of a file."""
    from pedcast.inference.predict import predict_in_parts
    from pedcast.inference.track_forecasts import write_file, write_parts
    from pedcast.inference.writers import PICTURES, TABLES, check_output

    for path, suffixes in ((output, (".json",) if as_json else TABLES), (picture, PICTURES)):
        if path:
            check_output(path, suffixes, file, read.homography, read.walls)
    tracks, forecaster = read(file), pedcast.Forecaster.load(model)
    options: dict[str, Any] = {"site": site_option(site, site_file), "calibrate": calibrate}
    options |= {"targets": targets, "max_gap": max_gap}
    parts = predict_in_parts(tracks, forecaster, at=at, every_step=every_step, **options)
    if output:
        write_file(parts, output, paths)
        say(f"Wrote {output}")
    else:
        write_parts(parts, sys.stdout.buffer, ".json" if as_json else ".csv", paths)
    if picture:
        with muted("pedcast.data.cleaning"):  # the forecast has said what was set aside
            pedcast.plot(tracks, picture, forecaster, at=at or tracks.end, **options)  # its own default is another time
        say(f"Wrote {picture}")


@app.command()
@reads_tracks
def score(
    read: Reader,
    files: Files,
    model: Annotated[list[str] | None, Option("--model", "-m", help=f"{REFERENCE} May be repeated.")] = None,
    trust_code: TrustCode = False,
    jitter: Annotated[float, Option(min=0, max=1, help="Metres of noise to add to what the models see.")] = 0.0,
    faults: Annotated[
        bool, Option("--faults", help="Add a tracker's faults: jitter, wild points, occlusions and id swaps.")
    ] = False,
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    calibrate: Calibrate = True,
    by: Annotated[list[str] | None, Option(help="Break the figures down by speed, age, kind or period.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score models on your site, beside constant velocity and a straight line."""
    options: dict[str, Any] = {"jitter": jitter, "faults": faults, "targets": targets, "max_gap": max_gap}
    scores = pedcast.score([read(file) for file in files], model or ["ov-modes"], calibrate=calibrate, by=by, **options)
    rows = [
        {"model": row} | _score_row(one) | {"forecast": f"{one['forecast_share']:.1%}"} for row, one in scores.items()
    ]
    show(rows, as_json, scores)
    for split, groups in {} if as_json else next(iter(scores.values())).get("by", {}).items():
        print()
        rows = [
            {split: name, "model": row} | _score_row(one["by"][split][name])
            for name in groups
            for row, one in scores.items()
        ]
        show(rows, as_json)
    say("Metres, with 95% intervals. ade_change is the difference from constant velocity on the same people.")
    say("forecast is the share of the people present who got one.")


@app.command()
@reads_tracks
def plot(
    read: Reader,
    file: File,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help=".png, .pdf, .svg, .gif or .mp4; by default forecast.png, or .mp4 for --video."),
    ] = None,
    model: Model = None,
    trust_code: TrustCode = False,
    at: Annotated[str | None, Option(help="As the file writes it; by default the busiest moment.")] = None,
    site: UseSite = True,
    site_file: SiteFile = None,
    calibrate: Calibrate = True,
    seconds: Annotated[
        float | None, Option(help="A clip's length, up to --at; by default 10, or a whole video.")
    ] = None,
    person: Annotated[str | None, Option(help="Draw this id's field of view and OVD edges.")] = None,
    image: Annotated[Path | None, Option(help="The scene's image, to draw over.")] = None,
    video: Annotated[Path | None, Option(help="Or the video that the tracks came from.")] = None,
    video_start: Annotated[
        str | None, Option(help="The time of its first frame, as the file writes it; by default 0, or 1 for MOT.")
    ] = None,
    image_scale: Annotated[
        float | None, Option(help="Their metres per pixel, if the tracks are not in their pixels.")
    ] = None,
    image_homography: Annotated[Path | None, Option(help="Or their matrix from pixels to metres.")] = None,
    zones: Annotated[Path | None, Option(help="Named areas to outline, as GeoJSON.")] = None,
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
) -> None:
    """Draw forecasts, as a picture, an animation or on a video."""
    scene: dict[str, Any] = {"image": image, "image_scale": image_scale, "image_homography": image_homography}
    scene |= {"video": video, "video_start": video_start, "zones": zones}
    output = output or Path("forecast.mp4" if video else "forecast.png")
    tracks, forecaster = read(file), pedcast.Forecaster.load(model)
    options: dict[str, Any] = {"site": site_option(site, site_file), "calibrate": calibrate}
    options |= {"targets": targets, "max_gap": max_gap}
    pedcast.plot(tracks, output, forecaster, at=at, seconds=seconds, person=person, **scene, **options)
    say(f"Wrote {output}")


@app.command()
@reads_tracks
def finetune(
    read: Reader,
    files: Files,
    dataset: Annotated[str | None, Option(help="Your site's name; by default the file's or folder's.")] = None,
    model: Model = None,
    trust_code: TrustCode = False,
    steps: Annotated[int | None, Option(help="Training steps; by default from the amount of data.")] = None,
    seed: int = 0,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    as_json: AsJson = False,
) -> None:
    """Fine-tune on your files, and register the result."""
    first = files[0].resolve()
    # A MOTChallenge sequence keeps its tracks in gt/gt.txt, which names no site.
    names = [first.stem] * (len(files) == 1) + [folder.name for folder in first.parents]
    named = next(name for name in names if name not in ("gt", "train"))
    dataset = dataset or re.sub(r"[^A-Za-z0-9_.]+", "-", named).strip("-_.")
    tuned = pedcast.finetune(
        [read(file) for file in files],
        dataset,
        model,
        steps=steps,
        seed=seed,
        device=device,
        targets=targets,
        max_gap=max_gap,
    )
    rows = [
        {"model": f"{row} {when}"}
        | {name: scores[f"{name}_all"] for name in ("tracks", "min_ade", "min_fde", "ade", "fde")}
        for when, part in (("at the start", tuned.start), ("fine-tuned", tuned.validation))
        for row, scores in part.items()
    ]
    show(rows, as_json, vars(tuned) | {"folder": str(tuned.folder)})
    say(f"These scores are on the last fifth of each file. Registered as {tuned.name} version {tuned.version}.")
    if tuned.improved:
        say(f"To make it the champion: pedcast models promote {tuned.name} {tuned.version}")
    else:
        say("It has not been shown to beat the starting model. More tracks, or newer ones, may help.")


@app.command()
@reads_tracks
def learn(
    read: Reader,
    files: Files,
    output: Annotated[Path, Option("--output", "-o", help="The .site file to write.")],
    site_file: SiteFile = None,
    model: Model = None,
    trust_code: TrustCode = False,
    max_gap: MaxGap = MAX_GAP,
) -> None:
    """Save a site's memory and calibration, for --site-file."""
    from pedcast.inference.site import check_site_path

    check_site_path(output)
    if output.exists() and not (site_file and site_file.exists() and output.samefile(site_file)):
        raise UserError(f"{output} exists, and would be lost. Give --site-file {output} to add to it, or another name.")
    earlier = pedcast.Site.load(site_file) if site_file else None
    pedcast.learn_site([read(file) for file in files], model, site=earlier, max_gap=max_gap).save(output)
    say(f"Wrote {output}")


@app.command()
def stream(
    model: Model = None,
    trust_code: TrustCode = False,
    every: Annotated[
        float | None, Option(min=0, help="Seconds between forecasts; by default a step, and 0 answers every frame.")
    ] = None,
    site: UseSite = True,
    site_file: Annotated[
        Path | None, Option(help="A .site file to start from, if it exists, and to keep what is learnt in.")
    ] = None,
    calibrate: Calibrate = True,
    paths: Paths = None,
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    fps: Fps = None,
    unit: Unit = None,
    scale: Scale = None,
    homography: Homography = None,
    columns: Annotated[str | None, Option(help="Keys by name, such as id=track,time_ms=ts.")] = None,
    kinds: Annotated[str | None, Option(help="The tracker's classes, such as 0=pedestrian,2=vehicle.")] = None,
    walls: WallsFile = None,
    zones: Annotated[Path | None, Option(help="Add the counts in these GeoJSON zones to each line.")] = None,
    level: Level = LEVEL,
    conflicts: Annotated[bool, Option("--conflicts", help="Add the near misses to each line.")] = False,
    distance: Distance = DISTANCE,
    min_probability: MinProbability = MIN_PROBABILITY,
) -> None:
    """Forecast live: JSON lines in, JSON lines out."""
    from pedcast.analysis.stream_answers import conflicts_question, zones_question
    from pedcast.data.ground_transform import ground_transform
    from pedcast.inference.streaming.json_lines import bounded_lines, forecast_lines
    from pedcast.inference.streaming.site_saving import keeping_site

    forecaster, transform = pedcast.Forecaster.load(model), ground_transform(unit, scale, homography)
    is_new = site and site_file is not None and not site_file.exists()
    options: dict[str, Any] = {"site": is_new or site_option(site, site_file), "calibrate": calibrate, "walls": walls}
    live = pedcast.Stream(forecaster, transform=transform, kinds=kinds, targets=targets, max_gap=max_gap, **options)
    questions = {"zones": zones_question(live, zones, level)} if zones else {}
    questions |= {"conflicts": conflicts_question(distance, min_probability)} if conflicts else {}
    with keeping_site(live, site_file) as save_if_due:
        for line in forecast_lines(live, bounded_lines(sys.stdin.buffer), fps, every, paths, columns, questions):
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
            save_if_due()


def site_option(use_site: bool, file: Path | None) -> "bool | pedcast.Site":
    """What --no-site and --site-file ask for."""
    if file and not use_site:
        raise UserError("--site-file gives a site memory, and --no-site asks for none. Give only one.")
    return pedcast.Site.load(file) if file else use_site


def _score_row(values: dict[str, Any]) -> dict[str, Any]:
    errors = {name: _with_margin(values, name) for name in ("min_ade", "min_fde", "ade", "fde", "ade_change")}
    counts = {"people": values["people"], "windows": values["tracks"]}
    return counts | errors | {"in 90% region": f"{values['coverage_90']:.0%}"}


def _with_margin(values: dict[str, float | None], name: str) -> str:
    margin = values[f"{name}_margin"]
    return f"{values[name]:.3f}" + ("" if margin is None else f" ± {margin:.3f}")

"""The command that watches a site's files, or asks a server, and exits with a code that a scheduler can act on."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option, Typer

import pedcast
from pedcast.cli.common import AsJson, TrustCode, say, show
from pedcast.cli.reading import Reader, reads_tracks
from pedcast.cli.serve import TokenFile, ToMlflow, read_token
from pedcast.cli.tracks import MaxGap, Model, SiteFile, Targets, UseSite, site_option
from pedcast.data.limits import MAX_GAP
from pedcast.errors import UserError

if TYPE_CHECKING:
    from pedcast.evaluation.monitor.recordings import MonitorReport

app = Typer()
ALARM = 3  # the exit code; 1 is an error, and 2 a wrong option
SHOWN = {"people": "d", "ade": ".3f", "gain": ".0%", "coverage_90": ".0%", "frame_rate": ".3g", "noise": ".3f"}
SHOWN |= {"speed": ".2f"}


@app.command()
@reads_tracks
def monitor(
    read: Reader,
    files: Annotated[list[Path] | None, Argument(help="One site's files of tracks, in the order of time.")] = None,
    baseline: Annotated[
        list[Path] | None, Option(help="An earlier file that shows what is usual; by default the files' start.")
    ] = None,
    url: Annotated[str | None, Option(help="Or the address of a pedcast serve, to ask for its alarms.")] = None,
    token_file: TokenFile = None,
    model: Model = None,
    trust_code: TrustCode = False,
    period: Annotated[float, Option(help="Seconds in a period.")] = 60.0,
    name: Annotated[str | None, Option(help="The site's name in MLflow; by default the last file's.")] = None,
    mlflow: ToMlflow = True,
    site: UseSite = True,
    site_file: SiteFile = None,
    targets: Targets = "pedestrian",
    max_gap: MaxGap = MAX_GAP,
    as_json: AsJson = False,
) -> None:
    """Score a site period by period; exit with 3 on an alarm."""
    if url and not (files or baseline):
        alarms = _ask_server(url, read_token(token_file), as_json)
    elif files and not url:
        forecaster, earlier = pedcast.Forecaster.load(model), [read(file) for file in baseline or []] or None
        options: dict[str, Any] = {"site": site_option(site, site_file), "targets": targets, "max_gap": max_gap}
        report = pedcast.monitor([read(file) for file in files], forecaster, baseline=earlier, period=period, **options)
        rows = [{"start": row["start"]} | _cells(row) | {"alarm": row["alarm"] or ""} for row in report.periods]
        show(rows, as_json, asdict(report))
        alarms = [f"{alarm['file']}, by {alarm['at']}: {alarm['message']}" for alarm in report.alarms]
        if mlflow:
            _log(
                report, name or files[-1].stem, model if model and model.startswith("models:/") else forecaster.version
            )
    else:
        raise UserError("Give a site's files of tracks, or a server's --url, and not both.")
    say("\n".join(f"Alarm: {alarm}" for alarm in alarms) or "No alarm.")
    if alarms:
        raise Exit(ALARM)


def _cells(figures: dict[str, Any]) -> dict[str, str]:
    return {name: format(figures[name], style) if name in figures else "" for name, style in SHOWN.items()}


def _log(report: "MonitorReport", site: str, model: str) -> None:
    """A store that fails must not hide an alarm, or pass for one."""
    from pedcast.registry.monitor_log import EXPERIMENT, log_periods
    from pedcast.registry.store import open_store

    try:
        with open_store(timeout=30) as store:
            log_periods(store, site, model, report.periods)
        say(f"Logged to MLflow as {site}, in the experiment {EXPERIMENT}.")
    except (UserError, OSError) as error:
        say(f"The periods were not logged. {error}")


def _ask_server(url: str, token: str | None, as_json: bool) -> list[str]:
    """Show a server's sites, and give its alarms and faults."""
    import requests

    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        health = requests.get(f"{url.rstrip('/')}/health", headers=headers, timeout=30).json()
        status, sites = health["status"], health.get("sites")
    except (ValueError, OSError, LookupError, TypeError) as error:  # its text may hold the token
        raise UserError(f"No pedcast server answers at {url} ({type(error).__name__}). Check the address.") from None
    if sites is None:
        raise UserError("The server needs its token. Give --token-file, or set PEDCAST_TOKEN.")
    rows = [
        {"site": name} | _cells(one["figures"]) | {"alarm": ", ".join(one["alarms"])} for name, one in sites.items()
    ]
    show(rows, as_json, health)
    said = [
        f"{name}: {text}" for name, one in sites.items() for text in (one["fault"], *one["alarms"].values()) if text
    ]
    problems = [health["model_problem"], health["mlflow_problem"], "A worker has stopped." * (status == "down")]
    return said + [problem for problem in problems if problem]

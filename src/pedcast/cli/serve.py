"""The command that runs the HTTP server."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from pedcast.cli.common import TrustCode
from pedcast.cli.tracks import Model
from pedcast.serving.access import TOKEN_VARIABLE
from pedcast.serving.limits import MAX_SITES
from pedcast.utils.project import root

app = Typer()
ToMlflow = Annotated[bool, Option("--mlflow/--no-mlflow", help="Log each period's figures to MLflow.")]
TokenFile = Annotated[Path | None, Option(help=f"A file that holds the server's token; or set {TOKEN_VARIABLE}.")]


def read_token(file: Path | None) -> str | None:
    """No option takes the token itself, since every user of a machine can see a command line."""
    return file.read_text("utf-8-sig", "replace").strip() if file else os.environ.get(TOKEN_VARIABLE) or None


@app.command()
def serve(
    model: Model = None,
    trust_code: TrustCode = False,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token_file: TokenFile = None,
    sites: Annotated[Path | None, Option(help="The folder that keeps the live sites; by default sites/.")] = None,
    max_sites: Annotated[int, Option(min=0)] = MAX_SITES,
    workers: Annotated[int, Option(min=1, max=256, help="Processes for the live sites; each can fill a core.")] = 2,
    mlflow: ToMlflow = True,
) -> None:
    """Answer forecasts over HTTP, and follow a champion."""
    from pedcast.serving import server
    from pedcast.serving.service import Service

    folder = (sites or root() / "sites").resolve()
    server.serve(Service(model, folder, workers, max_sites, mlflow), host, port, read_token(token_file))

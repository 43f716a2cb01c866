"""The `pedcast` command."""

import errno
import logging
import os
import sys
from pathlib import Path

import typer

from pedcast.cli import registry, stages, sweep, tracks
from pedcast.cli.common import say
from pedcast.errors import UserError, speaking_to

app = typer.Typer(
    help="Forecast where pedestrians will walk.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (tracks.app, stages.app, sweep.app, registry.app):
    app.add_typer(group)
app.add_typer(registry.models, name="models")

CURES = {
    (errno.ENOSPC, errno.EDQUOT, errno.EFBIG): "Free some space, here and in the temporary folder, and run it again.",
    (errno.EACCES, errno.EROFS): "Check the permissions there, or work in a folder that you may write to.",
}


def _run_local_source() -> None:
    """A DVC stage runs the source beside it, which for a queued experiment is a snapshot and not what is installed."""
    local = Path("src/pedcast/cli/app.py")
    if "DVC_ROOT" in os.environ and local.is_file() and not local.samefile(__file__):
        environment = os.environ | {"PYTHONPATH": str(Path("src").resolve())}
        os.execve(sys.executable, [sys.executable, "-m", "pedcast", *sys.argv[1:]], environment)


def main() -> None:
    _run_local_source()
    log = logging.getLogger("pedcast")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        with speaking_to("cli"):
            app()
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        say(f"Error: {error}")
        for codes, cure in CURES.items():
            # By its words, since libraries pass the system's error on inside their own.
            if any(os.strerror(code) in str(error) for code in codes):
                say(cure)
        sys.exit(getattr(error, "exit_code", 1))

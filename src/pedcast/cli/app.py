"""The `pedcast` command."""

import errno
import logging
import os
import sys
from importlib import import_module
from pathlib import Path

import typer

from pedcast.cli import analysis, camera, monitor, registry, serve, stages, sweep, tracks
from pedcast.cli.common import say
from pedcast.errors import UserError, speaking_to

app = typer.Typer(
    help="Forecast where pedestrians will walk.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (tracks.app, analysis.app, camera.app, serve.app, monitor.app, stages.app, sweep.app, registry.app):
    app.add_typer(group)
app.add_typer(registry.models, name="models")

CURES = {
    (errno.ENOSPC, errno.EDQUOT, errno.EFBIG): "Free some space, here and in the temporary folder, and run it again.",
    (errno.EACCES, errno.EROFS): "Check the permissions there, or work in a folder that you may write to.",
}


def _run_from_source(source: Path) -> None:
    """Run the command with the copy of pedcast in the folder `source`, in place of the one that is loaded."""
    sys.path.insert(0, str(source))
    for name in [name for name in sys.modules if name.partition(".")[0] == "pedcast"]:
        del sys.modules[name]
    import_module("pedcast.cli.app").main()


def main() -> None:
    """Run the command, and show a user's mistake or a system error as a message with no traceback."""
    # A DVC stage runs the source beside it, which for a queued experiment is a snapshot and not what is installed.
    local = Path("src/pedcast/cli/app.py")
    if "DVC_ROOT" in os.environ and local.is_file() and not local.samefile(__file__):
        _run_from_source(Path("src").resolve())
        return
    log = logging.getLogger("pedcast")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    try:
        with speaking_to("cli"):
            app()
    except BrokenPipeError:  # the reader, such as head, has closed the pipe
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        say(f"Error: {error}")
        for codes, cure in CURES.items():
            # Matched by the message's text, since libraries pass the system's error on inside their own.
            if any(os.strerror(code) in str(error) for code in codes):
                say(cure)
        sys.exit(getattr(error, "exit_code", 1))

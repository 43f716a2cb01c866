"""Options and printing that the commands share."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from pedcast.models.trust import trusting_code
from pedcast.utils.markdown import markdown


def _allow_code(context: Context, allowed: bool) -> bool:
    context.with_resource(trusting_code(allowed))
    return allowed


# A command only has to declare this: the callback allows it for every model that the command loads.
TrustCode = Annotated[
    bool, Option("--trust-code", callback=_allow_code, help="Let a model from outside pedcast run its stored code.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ParamsFile = Annotated[Path, Option("--params", help="The parameters file.")]
PARAMS = Path("params.yaml")


def say(message: object) -> None:
    """Print a message to standard error."""
    print(message, file=sys.stderr)


@contextmanager
def muted(logger: str) -> Iterator[None]:
    """Leave out the warnings of one part of pedcast."""
    log = logging.getLogger(logger)
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(logging.NOTSET)


def show(rows: Sequence[Mapping[str, Any]], as_json: bool, whole: Any = None) -> None:
    """Print the rows as a table, or as JSON `whole`, which by default is the rows."""
    if as_json:
        print(json.dumps(rows if whole is None else whole, indent=2))
    elif rows:
        print(markdown(rows))
    else:
        say("There are none.")

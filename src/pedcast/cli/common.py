"""Options and printing that the commands share."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pedcast.utils.markdown import markdown

AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
ParamsFile = Annotated[Path, Option("--params", help="The parameters file.")]
PARAMS = Path("params.yaml")


def say(message: object) -> None:
    print(message, file=sys.stderr)


def show(rows: Sequence[Mapping[str, Any]], as_json: bool, whole: Any = None) -> None:
    """Print the rows as a table, or as JSON `whole`, which by default is the rows."""
    if as_json:
        print(json.dumps(rows if whole is None else whole, indent=2))
    elif rows:
        print(markdown(rows))
    else:
        say("There are none.")

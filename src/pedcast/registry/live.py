"""Logging a model as it trains. MLflow is imported at the first report, and its failure never costs the training."""

import sys
from pathlib import Path

from pedcast.errors import UserError


class LiveLog:
    def __init__(self) -> None:
        self.failed = False

    def __call__(self, folder: Path) -> None:
        from pedcast.registry.runs import log_folder
        from pedcast.registry.store import open_store

        if self.failed:
            return
        try:
            with open_store() as store:
                log_folder(store, folder)
        except (UserError, OSError) as error:
            self.failed = True
            print(f"\n{error}\nTraining goes on, and is logged when it is registered.", file=sys.stderr)

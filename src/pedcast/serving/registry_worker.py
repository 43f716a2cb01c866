"""All of the server's dealings with MLflow, in a process of their own so that no answer waits for them."""

from pathlib import Path
from typing import Any

from pedcast.errors import UserError
from pedcast.registry.polling import ResolvedVersion, resolve_version


class RegistryWorker:
    def __init__(self) -> None:
        self._runs: dict[str, tuple[str, Any]] = {}  # each site's model, and its run

    def resolve(self, reference: str) -> ResolvedVersion:
        return resolve_version(reference)

    def download(self, version: ResolvedVersion, scratch: Path) -> Path:
        from pedcast.registry.versions import download

        return download(version.reference, scratch)

    def log(self, site: str, model: str, periods: list[dict[str, Any]]) -> bool:
        """Log some of a site's periods. False if another command has the store, which is no fault."""
        from pedcast.registry.monitor_log import log_periods
        from pedcast.registry.store import StoreBusy, open_store

        last_model, run = self._runs.get(site, (model, None))
        try:
            with open_store(timeout=0) as store:
                self._runs[site] = model, log_periods(store, site, model, periods, run if model == last_model else None)
        except StoreBusy:
            return False
        except OSError as error:
            raise UserError(str(error)) from error
        return True

    def close(self) -> None:
        """It holds nothing open."""

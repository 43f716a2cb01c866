"""Which model answers: loading it into every worker, and following an alias such as @champion."""

import asyncio
import logging
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import mkdtemp

from pedcast.errors import UserError
from pedcast.registry.polling import ResolvedVersion
from pedcast.serving.workers import Worker

POLL_EVERY = 1.0  # seconds
RETRY_AFTER = 10.0  # seconds before a version that did not load is tried again; its files may have been restored
log = logging.getLogger(__name__)


class ServedModel:
    """The model that `reference` means. The first of the `workers` tries each new one. Downloads go in `scratch`."""

    def __init__(self, reference: str | None, workers: Sequence[Worker], registry: Worker, scratch: Path) -> None:
        self.reference, self.workers, self.registry, self.scratch = reference, workers, registry, scratch
        self.registered = reference is not None and reference.startswith("models:/")
        self.follows = reference if self.registered and "@" in str(reference) else None
        self.version = ""  # what answers call it
        self.problem: str | None = None  # why it may not be the version that the alias points to
        self.changing = asyncio.Lock()
        self._source = reference  # what the workers load
        self._resolved: ResolvedVersion | None = None
        self._download: Path | None = None
        self._failed: tuple[ResolvedVersion | None, str, float] = None, "", 0.0  # a version, why and when

    async def load(self) -> None:
        if self.registered:
            await self._load_version(await self.registry.call("resolve", self.reference))
        else:
            await self._load(self.reference, None)

    async def load_into(self, worker: Worker) -> None:
        """Give the present model to a worker that has been started again. The caller holds `changing`."""
        version = self.version if self.registered else None
        await worker.call("prepare", self._source, version, False)
        await worker.call("switch")

    async def follow(self) -> None:
        while self.follows:
            await asyncio.sleep(POLL_EVERY)
            try:
                problem = await self._change_to(await self.registry.call("resolve", self.follows))
            except UserError as error:
                problem = f"{self.follows} cannot be looked up: {error}"
            if problem and problem != self.problem:
                log.warning(f"{problem} {self.version} goes on serving.")
            self.problem = problem

    async def _change_to(self, wanted: ResolvedVersion) -> str | None:
        """Serve this version, or say why not."""
        failed, why, when = self._failed
        if wanted == self._resolved:
            return None
        if wanted == failed and time.monotonic() - when < RETRY_AFTER:
            return why
        try:
            await self._load_version(wanted)
        except (UserError, OSError) as error:
            self._failed = wanted, f"{wanted.reference} cannot be served: {error}", time.monotonic()
            return self._failed[1]
        log.info(f"Now serving {self.version}.")
        return None

    async def _load_version(self, wanted: ResolvedVersion) -> None:
        self.scratch.mkdir(mode=0o700, exist_ok=True)  # a system may clear its temporary folder while this runs
        unused: Path | None = Path(mkdtemp(dir=self.scratch))
        try:
            await self._load(str(await self.registry.call("download", wanted, unused)), wanted.reference)
            self._resolved, self._download, unused = wanted, unused, self._download
        finally:
            if unused:
                shutil.rmtree(unused, ignore_errors=True)

    async def _load(self, source: str | None, version: str | None) -> None:
        """No worker changes until all have loaded it. Each then does so between two requests."""
        async with self.changing:
            for number, worker in enumerate(self.workers):
                name = await worker.call("prepare", source, version, number == 0)
            await asyncio.gather(*(worker.call("switch") for worker in self.workers))
            self._source, self.version = source, name

"""Sharing the work out: which worker has which site, how much may wait, and keeping the workers running."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pedcast.errors import UserError
from pedcast.serving.champion import ServedModel
from pedcast.serving.limits import MAX_QUEUED, MAX_QUEUED_EACH, Refusal
from pedcast.serving.period_log import PeriodLog
from pedcast.serving.site_files import check_name, stored_names
from pedcast.serving.status import Reply, SiteStatus
from pedcast.serving.workers import Worker

TICK = 0.25  # seconds between looks at each worker, in which it saves at most one site
RESTART_PAUSE = 5.0  # seconds before a worker that could not be started is tried again
LOGGING_SECONDS = 5.0  # that MLflow gets for the last periods when the server stops
SAVING_SECONDS = 60.0  # that a worker gets to save its sites when the server stops
log = logging.getLogger(__name__)


class Service:
    """A worker for tables, so that a large one holds up no site; `workers` for the sites; and one for MLflow."""

    def __init__(self, model: str | None, folder: Path, workers: int, max_sites: int, mlflow: bool) -> None:
        self.folder, self.max_sites = folder, max_sites
        self.tables, *self.site_workers = self.forecasters = [
            Worker("pedcast.serving.forecast_worker:ForecastWorker", folder) for _ in range(1 + workers)
        ]
        self.registry = Worker("pedcast.serving.registry_worker:RegistryWorker")
        self._scratch = TemporaryDirectory(prefix="pedcast-serve-", ignore_cleanup_errors=True)
        self.model = ServedModel(model, self.forecasters, self.registry, Path(self._scratch.name))
        self.periods = PeriodLog(self.registry, mlflow)
        self.statuses: dict[str, SiteStatus] = {}
        self.queued: Counter[str] = Counter()  # by site, with "" for tables
        self._homes: dict[str, Worker] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        tasks: list[asyncio.Task] = []
        try:
            for worker in (self.registry, *self.forecasters):
                await worker.start()
            await self.model.load()
            for name in stored_names(self.folder):
                try:
                    with self.place_in_queue(name):
                        await self.at_site(name, "describe", create=True)
                except UserError as error:
                    log.warning(error)
            jobs = [
                self.model.follow(),
                self.periods.keep_sending(),
                *map(self._look_after, (self.registry, *self.forecasters)),
            ]
            tasks = [asyncio.create_task(job) for job in jobs]
            yield
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(self._stop_registry(), *(one.stop(SAVING_SECONDS) for one in self.forecasters))
            self._scratch.cleanup()

    @contextmanager
    def place_in_queue(self, site: str) -> Iterator[None]:
        """Count a request while its body arrives and until it is answered, or refuse it at once."""
        if self.queued[site] >= MAX_QUEUED_EACH or self.queued.total() >= MAX_QUEUED:
            limits = f"{MAX_QUEUED_EACH} for one site or for tables, and {MAX_QUEUED} in all"
            raise Refusal(f"Too many requests are waiting: the limits are {limits}. Try again shortly.", 429)
        self.queued[site] += 1
        try:
            yield
        finally:
            self.queued -= Counter([site])
            if not (self.queued[site] or site in self.statuses):  # it was deleted, or never came to be
                self._homes.pop(site, None)

    async def at_site(self, name: str, method: str, *arguments: Any, create: bool = False) -> Reply:
        """Call a method of the worker that has the site. The caller holds a place in its queue."""
        worker = self._home(name, create)
        try:
            reply = await worker.call(method, name, *arguments)
        except Refusal as error:
            if error.status == 409:  # its files cannot be used
                self.statuses[name] = SiteStatus(name, fault=str(error))
            raise
        self._note(reply.site)
        return reply

    async def add_frames(self, name: str, body: bytes) -> Reply:
        worker = self._home(name, create=True)
        waits = any(other != name and self._homes.get(other) is worker for other in self.queued)
        return await self.at_site(name, "frames", body, waits)

    async def delete(self, name: str) -> None:
        await self._home(name, create=False).call("delete", name)
        self.statuses.pop(name, None)

    def health(self) -> dict[str, Any]:
        shown = ("fault", "alarms", "figures")
        sites = {name: {key: vars(one)[key] for key in shown} for name, one in sorted(self.statuses.items())}
        troubled = (
            self.model.problem or self.periods.problem or any(one.fault or one.alarms for one in self.statuses.values())
        )
        status = "down" if not all(one.alive for one in self.forecasters) else "degraded" if troubled else "ok"
        model = {"model": self.model.version, "follows": self.model.follows, "model_problem": self.model.problem}
        return {"status": status, **model, "mlflow_problem": self.periods.problem, "sites": sites}

    def _home(self, name: str, create: bool) -> Worker:
        if name in self._homes:
            return self._homes[name]
        check_name(name)
        if not create:
            raise Refusal(f"There is no site called {name}. Its settings or its first frames make one.", 404)
        if len(self._homes) >= self.max_sites:
            cure = "Delete one, or start the server with a larger --max-sites."
            raise Refusal(f"There is no room for {name}: the limit is {self.max_sites} sites. {cure}", 409)
        if twin := next((other for other in self._homes if other.lower() == name.lower()), None):
            raise Refusal(f"There is a site called {twin}, and on some disks {name} would share its files.", 409)
        shares = Counter(self._homes.values())
        return self._homes.setdefault(name, min(self.site_workers, key=shares.__getitem__))

    def _note(self, status: SiteStatus | None) -> None:
        if status:
            old = self.statuses.get(status.name)
            for cause in status.alarms.keys() - (old.alarms.keys() if old else set()):
                log.warning(f"Alarm at {status.name}: {status.alarms[cause]}")
            self.statuses[status.name] = status
            self.periods.add(status)

    async def _stop_registry(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self.periods.send(), LOGGING_SECONDS)
        await self.registry.stop(1)

    async def _look_after(self, worker: Worker) -> None:
        """Have it save its sites, and start it again if it has died. Its sites then load from their files."""
        while True:
            await asyncio.sleep(TICK)
            try:
                if not worker.alive:
                    await self._start_again(worker)
                elif worker in self.site_workers:
                    self._note(await worker.call("save_due"))
            except (UserError, OSError) as error:
                log.warning(error)

    async def _start_again(self, worker: Worker) -> None:
        log.warning("A worker process has stopped, and is started again.")
        async with self.model.changing:
            try:
                await worker.start()
                if worker is not self.registry:
                    await self.model.load_into(worker)
            except (UserError, OSError):
                await worker.stop(1)
                await asyncio.sleep(RESTART_PAUSE)
                raise

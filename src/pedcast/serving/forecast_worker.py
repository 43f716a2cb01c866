"""What a forecasting process holds: the model, and its share of the live sites."""

import gc
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson
import torch
from filelock import BaseFileLock, FileLock, Timeout

from pedcast.errors import UserError, speaking_to
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.streaming.site_saving import SAVE_EVERY
from pedcast.serving.answers import LoadedModel
from pedcast.serving.limits import Refusal
from pedcast.serving.live_site import LiveSite
from pedcast.serving.pacing import Pacer
from pedcast.serving.schemas import WALK, FramesRequest, Settings, TableRequest, parse
from pedcast.serving.site_files import SiteFiles
from pedcast.serving.status import Reply, SiteStatus
from pedcast.serving.tables import forecast_table


class ForecastWorker:
    """`folder` holds the sites' files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.model: LoadedModel | None = None
        self.sites: dict[str, LiveSite] = {}
        self._locks: dict[str, BaseFileLock] = {}
        self._pacer = Pacer()
        gc.freeze()  # a full collection of torch's and pandas' objects would hold up a frame for a tenth of a second
        gc.set_threshold(20_000)  # a request leaves few cycles

    def prepare(self, source: str | None, version: str | None, try_it: bool) -> str:
        """Load a model for `switch` to put in use, and give its version. `try_it` also checks that it forecasts."""
        with speaking_to("cli"):
            forecaster = Forecaster.load(source)
        if self.model and forecaster.protocol != (protocol := self.model.forecaster.protocol):
            cause = f"It has another protocol ({forecaster.protocol}) than clients and sites rely on ({protocol})."
            raise UserError(f"{cause} Restart the server to change to it.")
        self._next = LoadedModel(forecaster, version or forecaster.version)
        if try_it:
            walk = np.arange(forecaster.protocol.observed)[:, None] * [forecaster.protocol.step, 0]
            if not np.isfinite(forecaster.predict([walk]).paths).all():
                raise UserError("Its forecast of a straight walk is not finite.")
            forecast_table(self._next, TableRequest(tracks=WALK))  # which also spares the first request the imports
        return self._next.version

    def switch(self) -> None:
        self.model = self._next
        for site in self.sites.values():
            site.use_model(self.model)

    @torch.inference_mode()
    def table(self, body: bytes) -> Reply:
        return Reply(*forecast_table(self._loaded(), parse(TableRequest, body)))

    @torch.inference_mode()
    def frames(self, name: str, body: bytes, waited: bool) -> Reply:
        self._pacer.request(waited)
        request = parse(FramesRequest, body)
        site = self._site(name)
        try:
            return replace(site.answer(request, self._pacer), site=site.status())
        except UserError as error:
            return Reply(orjson.dumps({"error": str(error)}), 0, getattr(error, "status", 400), site=site.status())

    def configure(self, name: str, body: bytes) -> Reply:
        """Give a site its settings. If they are new, its stream starts again from what has been learnt."""
        settings, old = parse(Settings, body), self.sites.get(name)
        if not old or old.fault or old.settings != settings:
            if old:
                old.close()
            new = self._open(name, settings)
            if old and not old.fault:
                new.monitor.watch = old.monitor.watch
        return self.describe(name)

    def describe(self, name: str) -> Reply:
        site = self._site(name)
        status, memory = site.status(), site.stream.state.memory
        about: dict = {"model": site.model.version, "settings": site.settings.model_dump(exclude_defaults=True)}
        about |= {"remembered": len(memory or ()), "people": status.people, "fault": status.fault}
        about["learning_baseline"] = not site.monitor.watch.baseline.is_ready
        return Reply(orjson.dumps(about | {"figures": status.figures, "alarms": status.alarms}), site=status)

    def relearn(self, name: str) -> Reply:
        self._site(name).forget_baseline()
        return self.describe(name)

    def delete(self, name: str) -> None:
        files = self._locked_files(name)
        if site := self.sites.pop(name, None):
            site.wait()
        files.delete()
        self._unlock(name)

    def save_due(self) -> SiteStatus | None:
        """Save the site that has waited longest, if it is due."""
        site = min(self.sites.values(), key=lambda site: site.changed_at, default=None)
        if site is None or time.monotonic() - site.changed_at < SAVE_EVERY:
            return None
        site.save()
        return site.status()

    def close(self) -> None:
        for site in self.sites.values():
            site.close()

    def _loaded(self) -> LoadedModel:
        if self.model is None:
            raise Refusal("A worker process is being started again. Try again in a second.", 503)
        return self.model

    def _site(self, name: str) -> LiveSite:
        return self.sites.get(name) or self._open(name, None)

    def _open(self, name: str, settings: Settings | None) -> LiveSite:
        try:
            self.sites[name] = LiveSite(name, self._locked_files(name), self._loaded(), settings)
        except OSError as error:
            raise Refusal(f"The site {name} cannot be kept in {self.folder}: {error}", 507) from None
        finally:
            if name not in self.sites:
                self._unlock(name)
        return self.sites[name]

    def _unlock(self, name: str) -> None:
        if lock := self._locks.pop(name, None):
            with suppress(OSError):  # Windows removes it on release, and not before
                Path(lock.lock_file).unlink()
            lock.release()

    def _locked_files(self, name: str) -> SiteFiles:
        """A site's files, which no other server may then write."""
        files = SiteFiles.of(self.folder, name)
        if name not in self._locks:
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                (lock := FileLock(files.lock)).acquire(timeout=0)
            except Timeout:
                cure = "Stop it, or give this one another --sites folder."
                raise Refusal(f"Another server has the site {name} in {self.folder}. {cure}", 409) from None
            self._locks[name] = lock
        return files

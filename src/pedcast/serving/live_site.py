"""One named site: its stream, and keeping what it has learnt on the disk."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pedcast.data.ground_transform import ground_transform
from pedcast.errors import UserError, option
from pedcast.evaluation.monitor.alarms import Baseline, Watch
from pedcast.evaluation.monitor.stream_monitor import StreamMonitor
from pedcast.inference.site import Site
from pedcast.inference.streaming.checks import FatalStreamError
from pedcast.inference.streaming.feed import Feed
from pedcast.inference.streaming.stream import Stream
from pedcast.serving.answers import LoadedModel, answer_json, check_crowd, inline_walls, inline_zones, results
from pedcast.serving.limits import MAX_FRAMES, MAX_IN_VIEW, Refusal
from pedcast.serving.pacing import Pacer
from pedcast.serving.schemas import FramesRequest, Questions, Settings, parse
from pedcast.serving.site_files import SiteFiles
from pedcast.serving.status import Reply, SiteStatus
from pedcast.utils.files import write_text

log = logging.getLogger(__name__)
_writer = ThreadPoolExecutor(1)  # so that no frame waits for the disk


@dataclass(frozen=True)
class LastAnswer:
    time: float  # seconds
    asked: dict[str, Any]
    results: dict[str, Any]


class LiveSite:
    """A site as its files hold it, with `settings` in place of the stored ones if they are given.

    A file that cannot be used raises a Refusal that names it, so nothing is ever written over it.
    """

    def __init__(self, name: str, files: SiteFiles, model: LoadedModel, settings: Settings | None = None) -> None:
        self.name, self.files, self.model = name, files, model
        try:
            learnt = Site.load(files.learnt) if files.learnt.exists() else None
            model.forecaster.check_site(learnt)
            self._saved_baseline = Baseline.load(files.baseline) if files.baseline.exists() else Baseline()
            if settings is None:
                self._start(_stored_settings(files.settings), learnt)
        except (UserError, OSError) as error:
            cure = f"Its files in {files.learnt.parent} are left as they are. DELETE /sites/{name} starts afresh."
            raise Refusal(f"The site {name} cannot be loaded: {error} {cure}", 409) from None
        if settings is not None:
            self._start(settings, learnt)
            write_text(files.settings, settings.model_dump_json(indent=2, exclude_defaults=True) + "\n")
        self.people, self.changed_at = 0, float("inf")  # when the oldest frame that is not saved came
        self.fault: str | None = None
        self._last: LastAnswer | None = None
        self._saving: Future | None = None
        self._unsaved: str | None = None  # why the last save failed

    def _start(self, settings: Settings, learnt: Site | None) -> None:
        self.stream = Stream(
            self.model.forecaster,
            site=settings.site_memory and (learnt or True),
            calibrate=settings.calibrate,
            transform=ground_transform(settings.unit, settings.scale, settings.homography),
            kinds=settings.kinds,
            targets=settings.targets,
            max_gap=settings.max_gap,
            walls=inline_walls(settings.walls),
        )
        self.zones = inline_zones(settings.zones, self.stream.transform)
        self.monitor = StreamMonitor(self.stream, Watch(self._saved_baseline))
        self.settings, self.feed = settings, Feed(self.stream, settings.fps, None, settings.columns, answers=False)

    def use_model(self, model: LoadedModel) -> None:
        self.model, self._last = model, None
        self.stream.use_model(model.forecaster)

    def answer(self, request: FramesRequest, pacer: Pacer) -> Reply:
        """Take the frames, and forecast from the newest unless the `pacer` says that there is no time."""
        if len(request.frames) > MAX_FRAMES:
            cure = 'Send fewer, or gather the detections of one time in {"time": …, "detections": […]}.'
            raise Refusal(f"{option('frames')} has more than {MAX_FRAMES:,} entries, which is the limit. {cure}", 413)
        zones = inline_zones(request.zones, self.stream.transform) or self.zones
        self._add(request.frames)
        if not request.forecast:
            return Reply(answer_json(self.model, {"forecasts": []}, self.stream.take_notes()))
        asked = {name: getattr(request, name) for name in Questions.model_fields}
        max_age = self.stream.protocol.step if request.max_age is None else request.max_age
        # A plan's times count from the newest frame, so its risk needs a forecast from then.
        if (last := self._last) and last.asked == asked and request.plan is None:
            age = self.stream.now - last.time
            if age > 0 and pacer.may_repeat(age, max_age):
                body = answer_json(self.model, last.results, self.stream.take_notes(), age=round(age, 3))
                return Reply(body, repeated=True)
        forecasts = self.stream.forecast()
        try:
            self._last = LastAnswer(self.stream.now, asked, results(forecasts, request, zones))
        except UserError:  # a wrong question; the frames are kept, and the next answer has their notes
            self.stream.note(*forecasts.notes)
            raise
        self.people = len(forecasts)
        pacer.forecast_made()
        return Reply(answer_json(self.model, self._last.results, forecasts.notes, age=0.0), self.people)

    def _add(self, frames: list[Any]) -> None:
        try:
            for number, frame in enumerate(frames, 1):
                self.feed.push(frame, f"entry {number}")
            self.feed.flush()
        except FatalStreamError as error:
            self.fault = f"{error} PUT /sites/{self.name} gives the site's settings, and starts its stream again."
            raise UserError(self.fault) from None
        if (tracked := self.stream.tracked) > MAX_IN_VIEW:
            self.stream.restart()
            check_crowd(tracked)
        if frames:
            self.fault, self.changed_at = None, min(self.changed_at, time.monotonic())

    def status(self) -> SiteStatus:
        monitored = self.monitor.figures(), self.monitor.watch.alarms, self.monitor.take_periods()
        return SiteStatus(self.name, self.model.version, self.people, self.fault or self._unsaved, *monitored)

    def forget_baseline(self) -> None:
        """Clear the alarms, and take what comes from now on for usual."""
        self.wait()
        self.files.baseline.unlink(missing_ok=True)
        self.monitor.watch = Watch()

    def save(self) -> None:
        """Begin to write what has been learnt. After a fault it is not, since that may be a wrong unit."""
        if self._saving and not self._saving.done():
            return
        if self.changed_at < float("inf") and not self.fault:
            self._saving = _writer.submit(self._write, self._snapshot())
        self.changed_at = float("inf")

    def wait(self) -> None:
        """Wait for a save that is under way."""
        if self._saving:
            self._saving.result()

    def close(self) -> None:
        self.wait()
        self.save()
        self.wait()

    def _snapshot(self) -> Callable[[], None]:
        """A function that writes the site as it is now."""
        # Without a memory of its own, the site must not write over one that it had before.
        learnt = self.stream.site if self.settings.site_memory else None
        baseline = self.monitor.watch.baseline

        def write() -> None:
            if learnt:
                learnt.save(self.files.learnt)
            if baseline.seen and baseline is not self._saved_baseline:
                baseline.save(self.files.baseline)
                self._saved_baseline = baseline

        return write

    def _write(self, write: Callable[[], None]) -> None:
        try:
            write()
            self._unsaved = None
        except (OSError, UserError) as error:
            self._unsaved = f"The site {self.name} could not be saved, and its files are as they were: {error}"
            self.changed_at = min(self.changed_at, time.monotonic())
            log.warning(self._unsaved)


def _stored_settings(path: Path) -> Settings:
    try:
        return parse(Settings, path.read_bytes()) if path.exists() else Settings()
    except UserError as error:
        raise UserError(f"{path} is damaged. {error}") from None

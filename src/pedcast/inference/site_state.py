"""What a forecaster has learnt of one site so far. A file, a picture, a score and a stream all go through it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from pedcast.data.resample import TOLERANCE, CleanSamples, Grid, longest_gap, resample
from pedcast.data.table import Tracks
from pedcast.errors import UserError, check_type
from pedcast.inference.calibration import Calibrator, samples_needed
from pedcast.inference.forecast import Forecast
from pedcast.inference.forecast_time import stretches
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.site import Site
from pedcast.inference.site_memory import remember
from pedcast.inference.targets import Targets, parse_targets
from pedcast.models.base import Prediction
from pedcast.scenes.batch import Batch
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import Windows

SiteOption = bool | Site | SiteMemory


@dataclass(frozen=True)
class Revision:
    """A change that late samples have made to the past."""

    before: CleanSamples  # what had been learnt from
    since: float  # the earliest late time


class SiteState:
    """Learns a site's memory and calibration from its cleaned samples in the order of time, and forecasts its windows.

    `site` is True to learn a site memory, False for none, a `Site` to go on from, or a memory to use as it is.
    """

    def __init__(self, forecaster: Forecaster, site: SiteOption, targets: Targets, calibrate: bool = True) -> None:
        check_type("site", site, SiteOption | np.bool_ | None, "True, False, a Site or a site_memory")
        check_type("calibrate", calibrate, int | np.bool_, "True or False")
        self.forecaster, self.protocol, self.targets = forecaster, forecaster.protocol, parse_targets(targets)
        self.earlier = site if isinstance(site, Site) else Site(self.protocol)
        forecaster.check_site(site if isinstance(site, SiteMemory) else self.earlier)
        self.learns, self._may_learn = False, not isinstance(site, SiteMemory) and bool(site)
        self.memory = site if isinstance(site, SiteMemory) else self.earlier.memory
        self._calibrate = calibrate
        self.use_model(forecaster)
        self.learnt_until = -np.inf  # seconds; what was trusted by then has been learnt
        self._origin: float | None = None  # the first sample's time, from which the steps count

    def use_model(self, forecaster: Forecaster) -> None:
        """Go on with this model, which has the same protocol. The memory stays, but another's errors do not count."""
        self.forecaster = forecaster
        if self._may_learn and forecaster.uses_site and not self.learns:
            self.learns, self.memory = True, self.memory.for_new_clock() if self.memory else SiteMemory(self.protocol)
        earlier = forecaster.own_calibration(self.earlier)
        self.calibrator = Calibrator(forecaster.model, earlier) if self._calibrate else None

    def check_unseen(self, tracks: Tracks) -> None:
        """Refuse tracks that the site was learnt from: its memory would hold their future."""
        if self.earlier.memory and self.earlier.signatures.count_in([tracks.samples()]):
            raise UserError(
                f"The site was learnt from these very tracks of {tracks.name}, so it holds their future. "
                "Leave the site out: the earlier tracks of a file are learnt from in any case."
            )

    def catch_up(self, samples: CleanSamples, first: float, last: float) -> None:
        """Learn in one go what forecasts at times from `first` to `last` need of a whole recording."""
        if self.earlier.memory or not len(samples.time):
            for _, end in stretches(samples, last):
                self.learn(samples, end)
            return
        self._origin = origin = samples.time.min()
        if self.calibrator:
            first = self.calibrator.skip_to(samples, origin, first)
        if self.learns:
            self.memory = remember(samples, first, last, self.protocol)
        if self.calibrator:
            self.calibrator.learn(samples, origin, last, self._trial)
        self.learnt_until = last

    def learn(self, samples: CleanSamples, until: float) -> None:
        """Learn what a recording has shown since the last call, up to the time `until`."""
        self.learn_memory(samples.between(self.learnt_until - 2 * longest_gap(samples.max_gap), until), until)
        self.learn_errors(lambda: samples)

    def learn_errors(self, samples: Callable[[], CleanSamples]) -> None:
        """Bring the calibration up to the memory's time. `samples` gives the last `samples_needed` seconds."""
        if self._origin is not None and self.calibrator and self.calibrator.is_due(self._origin, self.learnt_until):
            self.calibrator.learn(samples(), self._origin, self.learnt_until, self._trial)

    def learn_memory(self, samples: CleanSamples, until: float, revision: Revision | None = None) -> None:
        """Remember what has become known since the last call, up to `until`, where `samples` must end.

        They must reach back to each person's last sample of the call before.
        """
        if self._origin is None and len(samples.time):
            self._origin = samples.time.min()
        if (origin := self._origin) is not None and self.learns and self.memory is not None and len(samples.time):
            after = self.learnt_until + TOLERANCE
            new = samples.trusted >= (revision.since if revision else self.learnt_until)
            grid = resample(samples.take(new | np.roll(new, -1)), origin, self.protocol.step)
            if revision:
                learnt = resample(revision.before, origin, self.protocol.step)
                grid = _only_new_positions(grid, learnt, revision.since, np.nextafter(after, np.inf))
            # A trial forecast may yet look the memory up at a somewhat earlier time.
            self.memory.forget(self.learnt_until - samples_needed(self.protocol, samples.max_gap)).extend(grid, after)
        self.learnt_until = until

    def restart(self) -> None:
        """Begin a new clock, and keep what has been learnt."""
        self.learnt_until, self._origin = -np.inf, None
        if self.learns and self.memory is not None:
            self.memory = self.memory.for_new_clock()
        if self.calibrator:
            self.calibrator.restart()

    def learnt(self) -> Site:
        """A copy of all that is known by now."""
        memory = None if self.memory is None else self.memory.for_new_clock().forget()
        name = self.forecaster.calibration_name(with_memory=memory is not None)
        calibration = self.calibrator.learnt(name) if self.calibrator else self.earlier.calibration
        return Site(self.protocol, memory, calibration)

    def with_memory(self, windows: Windows) -> Batch:
        """The windows' batch, with what the memory held at their times."""
        return self.forecaster.with_memory(windows.batch, self.memory, windows.time if self.learns else None)

    def forecast(self, windows: Windows) -> tuple[Windows, Forecast]:
        """The windows' targets and their forecast, from what was known at their times. The others are context."""
        forecast = self.forecaster.forecast(self.with_memory(windows))
        if self.calibrator and len(windows):
            forecast = forecast.corrected(self.calibrator.log_scales(windows), windows.batch)
        windows = replace(windows, targets=self.targets)
        if (chosen := windows.is_target).all():
            return windows, forecast
        return windows.where(chosen), forecast.take(chosen.numpy())

    def _trial(self, windows: Windows) -> Prediction:
        return self.forecaster.model.predict_best(self.with_memory(windows))


def _only_new_positions(grid: Grid, learnt: Grid, since: float, now: float) -> Grid:
    """The grid with only those positions ready that are new since a time, and none of them earlier than `now`."""
    new, old = (one.person + 1j * one.step for one in (grid, learnt))
    known = np.isin(new, old[np.isfinite(learnt.ready)]) | (grid.ready < since)
    return replace(grid, ready=np.where(known, np.inf, np.maximum(grid.ready, now)))

"""What a forecaster has learnt of one site so far. A file, a picture and a stream all forecast through it."""

from dataclasses import dataclass, replace

import numpy as np

from pedcast.data.resample import TOLERANCE, CleanSamples, Grid, resample
from pedcast.errors import UserError, option
from pedcast.inference.forecast import Forecast
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.site_memory import remember
from pedcast.inference.targets import Targets, parse_targets
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import Windows


@dataclass(frozen=True)
class Revision:
    """A change that late samples have made to the past."""

    before: CleanSamples  # what had been learnt from
    since: float  # the earliest late time


class SiteState:
    """Learns from a site's cleaned samples in the order of time, and forecasts its windows.

    `site` is True to learn a site memory, False for none, or a finished memory, which is used whole and left as it is.
    """

    def __init__(self, forecaster: Forecaster, site: bool | SiteMemory, targets: Targets) -> None:
        if not isinstance(site, bool | np.bool_ | SiteMemory | None):
            raise UserError(f"{option('site')} must be True, False or from `site_memory`, not {site!r:.40}.")
        self.forecaster, self.protocol, self.targets = forecaster, forecaster.protocol, parse_targets(targets)
        self.memory = site if isinstance(site, SiteMemory) else None
        self.learns = self.memory is None and bool(site) and forecaster.uses_site
        if self.learns:
            self.memory = SiteMemory(self.protocol)
        self.learnt_until = -np.inf  # seconds; what was trusted by then has been learnt
        self._origin: float | None = None  # the first sample's time, from which the memory's steps count
        self._restarted = False

    def catch_up(self, samples: CleanSamples, first: float, last: float) -> None:
        """Learn in one go what forecasts at times from `first` to `last` need of a whole recording."""
        if self.learns:
            self.memory = remember(samples, first, last, self.protocol)
        self.learnt_until = last

    def learn(self, samples: CleanSamples, until: float, revision: Revision | None = None) -> None:
        """Learn what has become known since the last call, up to `until`, where `samples` must end.

        They must reach back to each person's last sample of the call before.
        """
        if self.learns and self.memory is not None and len(samples.time):
            self._origin = origin = samples.time.min() if self._origin is None else self._origin
            after = self.learnt_until + TOLERANCE
            new = samples.trusted >= (revision.since if revision else self.learnt_until)
            grid = resample(samples.take(new | np.roll(new, -1)), origin, self.protocol.step)
            if revision:
                learnt = resample(revision.before, origin, self.protocol.step)
                grid = _unlearnt(grid, learnt, revision.since, np.nextafter(after, np.inf))
            self.memory.forget().extend(grid, after=after)
        self.learnt_until = until

    def restart(self) -> None:
        """Begin a new clock, and keep what has been learnt."""
        self.learnt_until, self._origin, self._restarted = -np.inf, None, True

    def forecast(self, windows: Windows) -> tuple[Windows, Forecast]:
        """The windows' targets and their forecast, from what was known at their times. The others are context."""
        in_time = self.learns and not self._restarted
        forecast = self.forecaster.forecast(windows.batch, self.memory, windows.time if in_time else None)
        windows = replace(windows, targets=self.targets)
        if (chosen := windows.is_target).all():
            return windows, forecast
        return windows.where(chosen), forecast.take(chosen.numpy())


def _unlearnt(grid: Grid, learnt: Grid, since: float, now: float) -> Grid:
    """The grid with only those positions ready that are new since a time, and none of them earlier than `now`."""
    new, old = (one.person + 1j * one.step for one in (grid, learnt))
    known = np.isin(new, old[np.isfinite(learnt.ready)]) | (grid.ready < since)
    return replace(grid, ready=np.where(known, np.inf, np.maximum(grid.ready, now)))

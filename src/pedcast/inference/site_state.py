"""What a forecaster has learnt of one site so far. A file, a picture and a stream all forecast through it."""

from dataclasses import replace

import numpy as np

from pedcast.data.resample import TOLERANCE, CleanSamples, Grid, longest_gap, resample
from pedcast.errors import UserError, option
from pedcast.inference.forecast import Forecast
from pedcast.inference.forecaster import Forecaster
from pedcast.inference.site_memory import remember
from pedcast.inference.targets import Targets, parse_targets
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import Windows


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

    def learn(self, samples: CleanSamples, until: float, revised: CleanSamples | None = None) -> None:
        """Learn what has become known since the last call. `samples` must reach back a gap's length before that.

        Where late samples have changed the past, `revised` is what the last call was given.
        """
        if self.learns and self.memory is not None and len(samples.time):
            self._origin = origin = samples.time.min() if self._origin is None else self._origin
            start, after = self.learnt_until - 2 * longest_gap(samples.max_gap), self.learnt_until + TOLERANCE
            grid = resample(samples.between(start, until), origin, self.protocol.step)
            if revised is not None:
                grid = _without(grid, resample(revised, origin, self.protocol.step), np.nextafter(after, np.inf))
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


def _without(grid: Grid, learnt: Grid, earliest: float) -> Grid:
    """The grid with only the positions ready that the other lacked, and none of them before `earliest`."""
    new, old = (one.person + 1j * one.step for one in (grid, learnt))
    known = np.isin(new, old[np.isfinite(learnt.ready)])
    return replace(grid, ready=np.where(known, np.inf, np.maximum(grid.ready, earliest)))

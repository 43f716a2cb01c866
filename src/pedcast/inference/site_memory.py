"""Site memory from a recording, with no more of it held than a forecast can reach."""

import numpy as np

from pedcast.data.io.read import as_tracks
from pedcast.data.resample import Samples, resample
from pedcast.data.table import Tracks
from pedcast.inference.forecast_time import grids, look_back
from pedcast.protocol import Protocol
from pedcast.scenes import site_memory as site
from pedcast.scenes.site_memory import SiteMemory


def site_memory(tracks: Tracks, until: str | float | None = None, protocol: Protocol | None = None) -> SiteMemory:
    """A place's memory for `Forecaster.predict`, from its tracks: all of them, or those up to a time in the file."""
    tracks = as_tracks(tracks)
    end = np.inf if until is None else tracks.clock.to_seconds(until)
    return remember(tracks.samples(), end, end, protocol or Protocol()).forget()


def remember(samples: Samples, first: float, last: float, protocol: Protocol) -> SiteMemory:
    """The memory for forecasts at times from `first` to `last`.

    Its steps count from the first sample, so they stay the same whenever a forecast is made.
    """
    origin = samples.time.min()
    forgotten, until = _out_of_reach(samples, origin, first, protocol.step)
    return SiteMemory(protocol, forgotten).extend(
        resample(samples.between(until - look_back(protocol), last), origin, protocol.step), after=until
    )


def _out_of_reach(samples: Samples, origin: float, now: float, step: float) -> tuple[int, float]:
    """How many of the memory's rows no forecast from `now` on can reach, and when the last of them became known."""
    reach = site.CAPACITY + site.BLOCK
    if len(samples.time) <= reach:
        return 0, -np.inf
    ready = np.concatenate([grid.ready for grid in grids(samples, origin, step)])
    ready = ready[np.isfinite(ready) & (ready <= now)]
    if len(ready) <= reach:
        return 0, -np.inf
    gone = ready[ready < np.partition(ready, -reach)[-reach]]
    return len(gone), gone.max(initial=-np.inf)

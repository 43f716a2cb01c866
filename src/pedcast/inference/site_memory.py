"""Site memory from a recording, with no more of it held than a forecast can reach."""

import numpy as np

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_tracks
from pedcast.data.resample import MAX_GAP, CleanSamples, resample
from pedcast.data.table import Tracks
from pedcast.errors import check_type
from pedcast.inference.forecast_time import grids, look_back
from pedcast.protocol import Protocol
from pedcast.scenes import site_memory as site
from pedcast.scenes.site_memory import SiteMemory


def site_memory(
    tracks: Tracks, until: str | float | None = None, protocol: Protocol | None = None, *, max_gap: float = MAX_GAP
) -> SiteMemory:
    """A place's memory of how people walked there, from its cleaned tracks.

    Args:
        tracks: The place's tracks from `read_tracks`, or a file or DataFrame that needs no reading options.
        until: The last moment to remember, as the file writes its time. By default the file's end.
        protocol: That of the model which will use it, `forecaster.protocol`. By default the shipped model's.
        max_gap: Seconds of occlusion that are bridged.

    Returns:
        The memory, to give as `site` to `Forecaster.predict`, `predict` or `Stream`.

    Example:
        >>> from pedcast import predict, site_memory
        >>> earlier = site_memory("walk.csv", until=20)
        >>> predict("walk.csv", site=earlier).forecast.best.shape[1:]
        (12, 2)
    """
    check_type("protocol", protocol, Protocol | None, "a Protocol, such as `forecaster.protocol`")
    tracks = as_tracks(tracks)
    end = np.inf if until is None else tracks.clock.to_seconds(until)
    return remember(clean_tracks(tracks, max_gap, until=end)[0], end, end, protocol or Protocol()).forget()


def remember(samples: CleanSamples, first: float, last: float, protocol: Protocol) -> SiteMemory:
    """The memory for forecasts at times from `first` to `last`.

    Its steps count from the first sample, so they stay the same whenever a forecast is made.
    """
    origin = samples.time.min(initial=np.inf)
    forgotten, until = _out_of_reach(samples, origin, first, protocol.step)
    recent = samples.between(until - look_back(protocol, samples.max_gap), last)
    return SiteMemory(protocol, forgotten).extend(resample(recent, origin, protocol.step), after=until)


def _out_of_reach(samples: CleanSamples, origin: float, now: float, step: float) -> tuple[int, float]:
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

"""Learning a site from its recordings, to keep for later forecasts."""

from collections.abc import Sequence
from dataclasses import replace

from pedcast.data.cleaning.tracks import clean_tracks
from pedcast.data.io.read import as_recordings
from pedcast.data.resample import MAX_GAP
from pedcast.data.table import Tracks
from pedcast.errors import check_type
from pedcast.inference.arrivals import ArrivalLog
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.inference.site import Site
from pedcast.inference.site_state import SiteState


def learn_site(
    tracks: Tracks | Sequence[Tracks],
    forecaster: ModelRef = None,
    *,
    site: Site | None = None,
    max_gap: float = MAX_GAP,
) -> Site:
    """Learn how people walk in one place, and how far the model errs there. No weights are trained.

    Args:
        tracks: One recording of the place or several, oldest first: from `read_tracks`, or files that need no options.
        forecaster: A `Forecaster`, or what `Forecaster.load` takes. By default the shipped model.
        site: What was learnt before, to add to.
        max_gap: Seconds of occlusion that are bridged.

    Returns:
        The site's memory, calibration and arrivals.

    Example:
        >>> import numpy as np
        >>> from pedcast import Forecaster, learn_site
        >>> site = learn_site("walk.csv")
        >>> Forecaster.load().predict([np.arange(8)[:, None] * [0.5, 0.0]], site=site).region(0.9).area.shape
        (1, 12)
    """
    check_type("site", site, Site | None, "a Site")
    forecaster = Forecaster.load(forecaster)
    site = site or Site(forecaster.protocol)
    for recording in as_recordings(tracks):
        state = SiteState(forecaster, site, "pedestrian")
        state.check_unseen(recording)
        samples = clean_tracks(recording, max_gap, drop_strays=True)[0]
        state.catch_up(samples, samples.time.max(), samples.time.max())
        log = ArrivalLog.start(forecaster.protocol, max_gap, site.arrivals).learn(samples, samples.time.max())
        site = replace(state.learnt(), arrivals=log.known.latest())
    return site

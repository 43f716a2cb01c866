"""The faults that the monitor should catch, added to a whole recording's samples."""

from dataclasses import replace

import numpy as np
import shapely

from pedcast.data.cleaning.noise import log_residuals
from pedcast.data.points import as_complex, as_pairs
from pedcast.data.resample import Samples

MARGIN = 0.5  # metres


def in_view(samples: Samples, usual: Samples) -> Samples:
    """Those within a view that is a little smaller than the usual one, and stays where it is when the camera moves."""
    view = shapely.multipoints(usual.xy).convex_hull.buffer(-MARGIN)
    return samples.take(shapely.contains_xy(view, *samples.xy.T))


def knocked(samples: Samples, rng: np.random.Generator, metres: float = 1.0, degrees: float = 3.0) -> Samples:
    """Every position is turned about the middle of the site, and moved in a random direction."""
    z = as_complex(samples.xy)
    turn, move = np.exp(1j * np.radians(degrees) * rng.choice([-1, 1])), metres * np.exp(2j * np.pi * rng.random())
    return replace(samples, xy=as_pairs((z - z.mean()) * turn + z.mean() + move))


def noisier(samples: Samples, rng: np.random.Generator) -> Samples:
    """White noise is added that doubles what moving people's tracks show of their own."""
    z, age = as_complex(samples.xy), np.arange(len(samples.time)) - samples.person.searchsorted(samples.person)
    moving = (age >= 2) & (abs(z - np.roll(z, 2)) > 0.4 * (samples.time - np.roll(samples.time, 2)))
    own = np.exp(log_residuals(samples.time, z, age)[moving].mean())
    return replace(samples, xy=samples.xy + rng.normal(0, own * 3**0.5, samples.xy.shape))


def half_rate(samples: Samples, _: np.random.Generator) -> Samples:
    """Every other frame is lost, and the times stay right."""
    return samples.take((np.arange(len(samples.time)) - samples.person.searchsorted(samples.person)) % 2 == 0)


def misread_rate(samples: Samples, _: np.random.Generator) -> Samples:
    """The camera's rate is halved, and its frame numbers are still read at the old one."""
    kept = half_rate(samples, _)
    return replace(kept, time=(kept.time + samples.time.min()) / 2)


def closed(samples: Samples, rng: np.random.Generator, radius: float = 1.5) -> Samples:
    """Nobody comes who would have passed through a circle that a fifth to a half of the people do."""
    z = as_complex(samples.xy)
    routes = [np.unique(samples.person[abs(z - centre) < radius]) for centre in rng.choice(z, 200)]
    shares = np.array([len(route) for route in routes]) / len(np.unique(samples.person))
    route = routes[np.argmin(np.maximum(abs(shares - 0.35), 0.15))]
    return samples.take(~np.isin(samples.person, route))

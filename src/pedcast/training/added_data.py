"""Training data beyond the split's own windows: its recordings replayed in other ways, and simulated sites.

The random choices here have fixed seeds, so the data is the same for every training seed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pedcast.data.cleaning.cleaner import clean
from pedcast.data.resample import Samples
from pedcast.models.base import Model
from pedcast.scenes.faulty_windows import faulty_windows
from pedcast.scenes.splits import Split
from pedcast.scenes.windows import Rule, Windows, windows_of
from pedcast.tracks.faults import Faults
from pedcast.tracks.interpolate import at_rate
from pedcast.tracks.simulate import simulated_samples
from pedcast.training.settings import Augmentation

CROWD_SECONDS = 200
FIRST_SEED = 1000  # away from the seeds of the demo, the sample and the tests, which must stay unseen
TRACKER_EVERY = 6  # a replay through a tracker keeps one window in so many: many trackers teach more than many windows
SIMULATED_EVERY = 3
SIMULATED_SITE = 100  # simulations that are weighed as one site
FASTEST_TRACKER = 30.0  # frames a second; the slowest has one
JITTER = (0.015, 0.25)  # metres, of the best and the worst tracker


@dataclass(frozen=True)
class Source:
    """Some further windows, which are made when asked for."""

    site: str | None  # sources of one site are weighed as one
    make: Callable[[], Windows | None]


@dataclass(frozen=True)
class _Cutter:
    """Cuts samples into the windows that a model trains on."""

    model: Model
    rule: Rule | None
    cleans: bool  # True if the split's own windows are from cleaned tracks

    def windows(self, samples: Samples, every: int = 1, faults: Faults | None = None, seed: int = 0) -> Windows | None:
        if not len(samples.time):
            return None
        model, protocol = self.model, self.model.protocol
        if faults:
            windows = faulty_windows(samples, faults, seed, model.needs, model.vision, protocol, every=every)
        else:
            trusted = clean(samples) if self.cleans else samples
            windows = windows_of(trusted, model.needs, model.vision, protocol, self.rule, every)
        return windows.ending_by(samples.time.max()) if model.learns_leaving else windows


def added_sources(model: Model, split: Split, settings: Augmentation, rule: Rule) -> Iterator[Source]:
    """Everything that the augmentation's settings add to the split's own windows."""
    cutter = _Cutter(model, None if model.learns_leaving else rule, cleans="noise" in split.train.batch.context)
    recordings = list(zip(split.train_samples, split.sites, strict=True))
    for speed in settings.replay:
        for samples, (site, every) in recordings:
            yield Source(site, partial(cutter.windows, _played(samples, speed), every))
    for index, people in enumerate(settings.crowds):
        crowd = simulated_samples(FIRST_SEED + index, CROWD_SECONDS, people, model.protocol.step)
        yield Source(None, partial(cutter.windows, crowd))
    for turn in range(settings.trackers):
        for index, (samples, (site, every)) in enumerate(recordings):
            yield Source(site, partial(_replay, cutter, samples, every, turn, np.random.default_rng([turn, index])))
    for scenario, count in {"building": settings.buildings, "street": settings.streets}.items():
        for index in range(count):
            site = f"simulated {scenario} {index // SIMULATED_SITE}"
            yield Source(site, partial(_simulated, cutter, scenario, FIRST_SEED + index))


def random_tracker(rng: np.random.Generator) -> tuple[float, Faults]:
    """A frame rate and a set of faults. Slow trackers are the more likely, since cleaning can do least for them."""
    jitter = float(np.exp(rng.uniform(*np.log(JITTER))))
    faults = Faults(jitter, wild=rng.uniform(0, 0.015), occlusions=rng.uniform(0, 6), swaps=rng.uniform(0, 2))
    return FASTEST_TRACKER ** rng.random() ** 1.5, faults


def _played(samples: Samples, speed: float) -> Samples:
    """The recording at another speed, or for a negative one, backwards."""
    return Samples.sorted(samples.person, samples.time / speed, samples.xy, samples.kind, walls=samples.walls)


def _tracked(cutter: _Cutter, samples: Samples, every: int, faulty: bool, rng: np.random.Generator) -> Windows | None:
    """The windows from a random tracker, or from a perfect one."""
    rate, faults = random_tracker(rng) if faulty else (1 / cutter.model.protocol.step, None)
    return cutter.windows(at_rate(samples, rate), every, faults, int(rng.integers(2**31)))


def _replay(cutter: _Cutter, samples: Samples, every: int, turn: int, rng: np.random.Generator) -> Windows | None:
    """Every second turn has a faulty tracker, and every third runs backwards. Some get made-up obstacles."""
    if not len(samples.time):
        return None
    faulty, backwards = turn % 2 == 1, turn % 3 == 2
    samples = _played(samples, np.exp(rng.normal(0, 0.15 if faulty else 0.25)) * (-1 if backwards else 1))
    if "walls" in cutter.model.needs and samples.walls is None and turn % 4 < 2:
        # These import shapely, which no other training needs.
        from pedcast.data.walls_reader import obstacle_walls
        from pedcast.tracks.synthetic.obstacles import scatter_obstacles

        obstacles = scatter_obstacles(samples, rng)
        samples = samples if obstacles.is_empty else replace(samples, walls=obstacle_walls(obstacles))
    return _tracked(cutter, samples, every * TRACKER_EVERY, faulty, rng)


def _simulated(cutter: _Cutter, scenario: str, seed: int) -> Windows | None:
    from pedcast.tracks.synthetic.scenarios import SCENARIOS

    samples = SCENARIOS[scenario](seed)
    return _tracked(cutter, samples, SIMULATED_EVERY, faulty=seed % 3 == 0, rng=np.random.default_rng([seed, 0]))

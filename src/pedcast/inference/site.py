"""What has been learnt of a site, and the file that keeps it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch

from pedcast.errors import UserError, check_type
from pedcast.inference.arrivals import Arrivals
from pedcast.protocol import Protocol
from pedcast.scenes.overlap import Signatures, signatures_of
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.storage import load_tensors, save_tensors

SITE_FORMAT = 1
SUFFIX = ".site"


@dataclass(frozen=True)
class Calibration:
    """One model's latest errors at a site, and the corrections that they give.

    Args:
        model: Whose errors they are: its fingerprint, and whether it had the site's memory.
        count: (rows,) how many people had been forecast up to each row, which sets its weight.
        group: (rows,) whether each was walking, standing or new.
        log_error: (rows, horizon) logarithms, in units of the model's 90% region; NaN where there was no truth.
        log_scales: (groups, levels, horizon + 1) logarithms of the factors on the regions' sizes.

    Example:
        >>> from pedcast import learn_site
        >>> learn_site("walk.csv").calibration.log_error.shape[1]
        12
    """

    model: str
    count: np.ndarray
    group: np.ndarray
    log_error: np.ndarray
    log_scales: np.ndarray


@dataclass(frozen=True)
class Site:
    """What has been learnt of one place. Get one from `learn_site`, `Stream.site` or `Site.load`.

    Give it as `site` to `predict`, `plot` or `Stream`, which go on learning from a copy, or to `Forecaster.predict`.

    Args:
        protocol: That of the model which learnt it.
        memory: How people walked there, in metres; None if the model uses no site memory.
        calibration: The model's latest errors there. Another model does not use them, and learns its own.
        arrivals: Who came into view lately, and where they went, for the counts in zones.

    Example:
        >>> from pedcast import Site, Stream, learn_site
        >>> learn_site("walk.csv").save("plaza.site")
        >>> stream = Stream(site=Site.load("plaza.site"))
        >>> len(stream.site.memory) > 0
        True
    """

    protocol: Protocol
    memory: SiteMemory | None = None
    calibration: Calibration | None = None
    arrivals: Arrivals | None = None

    def __post_init__(self) -> None:
        check_type("protocol", self.protocol, Protocol, "a Protocol (to read a site file, call Site.load)")

    @property
    def signatures(self) -> Signatures:
        """What tells whether some tracks are those in its memory."""
        return signatures_of(self.memory.recordings() if self.memory else [])

    def save(self, path: str | Path) -> None:
        """Write it, whole or not at all. The file holds people's recent paths, with no ids or times of day.

        Args:
            path: A file whose name ends in .site.
        """
        check_site_path(path)
        arrays = {f"memory.{name}": array for name, array in (self.memory.arrays() if self.memory else {}).items()}
        about = {"site_format": SITE_FORMAT, "protocol": asdict(self.protocol)}
        if self.calibration:
            columns = dict(vars(self.calibration))
            about["model"] = columns.pop("model")
            arrays |= {f"calibration.{name}": array for name, array in columns.items()}
        if self.arrivals:
            columns = dict(vars(self.arrivals))
            about["watched"] = columns.pop("watched")
            arrays |= {f"arrivals.{name}": array for name, array in columns.items()}
        save_tensors({name: torch.tensor(array) for name, array in arrays.items()}, Path(path), json.dumps(about))

    @staticmethod
    def load(path: str | Path) -> "Site":
        """Read a site that was saved.

        Args:
            path: The .site file.
        """
        check_site_path(path)
        if not Path(path).is_file():
            raise UserError(f"There is no site file at {path}. Make one with pedcast learn, or learn_site in Python.")
        try:
            tensors, note = load_tensors(Path(path))
            about = json.loads(note)
            if about["site_format"] <= SITE_FORMAT:
                return _site({name: tensor.numpy() for name, tensor in tensors.items()}, about)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(
                f"{path} is damaged, or is not a site file. Restore it, or learn the site again."
            ) from error
        raise UserError(
            f"{path} is in site format {about['site_format']}, and this pedcast reads up to {SITE_FORMAT}. "
            "Upgrade pedcast."
        )


def check_site_path(path: str | Path) -> None:
    """The suffix keeps a slip of the hand from writing over a file of tracks."""
    if not isinstance(path, str | Path) or Path(path).suffix != SUFFIX:
        raise UserError(f"A site file's name ends in {SUFFIX}, which {path} does not.")


def _site(arrays: dict[str, np.ndarray], about: dict) -> Site:
    def part(prefix: str) -> dict[str, np.ndarray]:
        return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}

    protocol, memory, calibration = Protocol(**about["protocol"]), part("memory."), part("calibration.")
    return Site(
        protocol,
        SiteMemory.from_arrays(protocol, memory) if memory else None,
        Calibration(about["model"], **calibration) if calibration else None,
        Arrivals(**part("arrivals."), watched=about["watched"]) if "watched" in about else None,
    )

"""The Python API: positions in, a forecast out."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from pedcast.data.kinds import KINDS
from pedcast.data.limits import MAX_COORDINATE
from pedcast.data.walls_reader import WallsLike, read_walls
from pedcast.errors import UserError, check_type
from pedcast.inference.error_quantiles import groups_of
from pedcast.inference.forecast import Forecast
from pedcast.inference.site import Calibration, Site
from pedcast.models import MODELS
from pedcast.models.base import Prediction
from pedcast.models.folder import CONFIG, SHIPPED
from pedcast.models.saved import SavedModel, load_model, untrained_model
from pedcast.models.trust import trusting_code
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch, observe
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import add_site_memory
from pedcast.utils.downloaders import DOWNLOADERS


class Forecaster:
    """A model that is ready to forecast. Get one from `Forecaster.load`.

    Args:
        saved: The model with its config.

    Attributes:
        name: The model's name, such as "ov-modes".
        protocol: Its step length, and its numbers of observed steps, forecast steps and paths.

    Example:
        >>> import numpy as np
        >>> from pedcast import Forecaster
        >>> history = np.arange(8)[None, :, None] * np.array([0.5, 0.0])  # one person, walking along x
        >>> Forecaster.load().predict(history).paths.shape
        (1, 20, 12, 2)
    """

    def __init__(self, saved: SavedModel) -> None:
        check_type("saved", saved, SavedModel, "a SavedModel (to load a model, call Forecaster.load)")
        self.saved, self.model, self.protocol = saved, saved.model, saved.model.protocol
        self.name: str = saved.config["model"]

    @classmethod
    def load(
        cls, reference: "ModelRef" = None, *, trust_code: bool = False, protocol: Protocol | None = None
    ) -> "Forecaster":
        """Load a model.

        Args:
            reference: A model's folder, a registered one ("models:/NAME@champion" or "models:/NAME/VERSION"), or the
                name of one that needs no training, such as "kalman". By default, or as "ov-modes", the shipped one.
            trust_code: Allow a model from outside pedcast to run the code that is stored with it.
            protocol: The protocol for a model that is given by name. A trained one has its own.
        """
        check_type("protocol", protocol, Protocol | None, "a Protocol")
        if isinstance(reference, Forecaster):
            return reference
        if not isinstance(reference, str | Path | None):
            raise UserError(f"A model is given by its folder or its name, not as a {type(reference).__name__}.")
        if reference is None or reference == "ov-modes":
            return cls(load_model(SHIPPED))
        with trusting_code(trust_code):
            for prefix, download in DOWNLOADERS.items():
                if str(reference).startswith(prefix):
                    with tempfile.TemporaryDirectory() as scratch:
                        return cls(load_model(download(str(reference), Path(scratch))))
            if is_model_name(reference):
                return cls(untrained_model(str(reference), protocol or Protocol()))
            if Path(reference).exists():
                return cls(load_model(Path(reference)))
        raise UserError(
            f"There is no trained model at {reference}. Give a model's folder, a registered one such as "
            "models:/ethucy-all@champion, ov-modes for the shipped one, or constant-velocity."
        )

    @property
    def version(self) -> str:
        """Its name and the start of its fingerprint, such as "ov-modes@6cd3d729"."""
        return f"{self.name}@{self.saved.fingerprint[:8]}" if self.saved.fingerprint else self.name

    @property
    def uses_site(self) -> bool:
        """True if the model can use a site's earlier tracks."""
        return "site_memory" in self.model.needs

    def predict(
        self,
        history: ArrayLike,
        site: Site | SiteMemory | None = None,
        *,
        kinds: ArrayLike | None = None,
        walls: WallsLike = None,
    ) -> Forecast:
        """Forecast everyone in one scene.

        Args:
            history: (people, observed, 2) positions in metres, a step apart, oldest first, and NaN where unseen. For
                the shipped model that is 8 positions, 0.4 s apart.
            site: What has been learnt of the place, in the same coordinates: a `Site`, or only a `site_memory`.
            kinds: (people,) each one's kind: "pedestrian", "cyclist", "vehicle", "robot" or "other". By default all
                are pedestrians.
            walls: The site's walls in metres: `Walls`, or anything that `read_walls` takes.

        Returns:
            The forecast, with the people in the same order.
        """
        positions = _checked_history(history, self.protocol.observed)
        if not isinstance(site, Site | SiteMemory | None):
            raise UserError(f"site must come from pedcast.learn_site or site_memory, not be a {type(site).__name__}.")
        self.check_site(site)
        with torch.inference_mode():
            window = torch.zeros(len(positions), dtype=torch.long)
            batch = observe(torch.from_numpy(positions), window, _checked_kinds(kinds, len(positions)))
            batch = batch if walls is None else replace(batch, walls=read_walls(walls))
            forecast = self.forecast(self.with_memory(batch, site.memory if isinstance(site, Site) else site))
        if isinstance(site, Site) and (calibration := self.own_calibration(site)):
            return forecast.corrected(calibration.log_scales[groups_of(batch, self.protocol.step)], batch)
        return forecast

    def forecast(self, batch: Batch) -> Forecast:
        """Forecast a `batch` of one or more windows."""
        if not len(batch):
            paths = torch.empty(0, self.protocol.paths, self.protocol.horizon, 2)
            return Forecast.of(self.model, replace(batch, walls=None), Prediction.from_samples(paths, paths[:, 0]))
        return Forecast.of(self.model, batch, self.model.predict_best(batch))

    def with_memory(self, batch: Batch, memory: SiteMemory | None, time: torch.Tensor | None = None) -> Batch:
        """The `batch` with what a site's `memory` held at each row's `time` in seconds; by default with all of it."""
        if memory is None or not self.uses_site or not len(batch):
            return batch
        self.model.check_crowd(batch)
        return add_site_memory(batch, memory, time)

    def check_site(self, site: Site | SiteMemory | None) -> None:
        """Refuse a `site` that was learnt with another length of step or horizon."""
        own = self.protocol
        if site is not None and (site.protocol.step, site.protocol.horizon) != (own.step, own.horizon):
            raise UserError(
                f"The site was learnt for {site.protocol}, and the model has {self.protocol}. Learn it again with "
                "this model, or with site_memory(tracks, protocol=forecaster.protocol)."
            )

    def calibration_name(self, with_memory: bool) -> str:
        """The name that this model's calibration is stored under, which differs `with_memory` and without."""
        return f"{self.saved.fingerprint or self.name}{'+site' * (with_memory and self.uses_site)}"

    def own_calibration(self, site: Site) -> Calibration | None:
        """The `site`'s calibration, if it is of this model's errors."""
        name = self.calibration_name(with_memory=site.memory is not None)
        return site.calibration if site.calibration and site.calibration.model == name else None


ModelRef = Forecaster | str | Path | None  # whatever `Forecaster.load` takes


def is_model_name(reference: ModelRef) -> bool:
    """True for one of pedcast's names, such as "kalman", unless a trained model's folder here has that name."""
    return isinstance(reference, str) and reference in MODELS and not Path(reference, CONFIG).is_file()


def _checked_kinds(kinds: ArrayLike | None, people: int) -> torch.Tensor | None:
    if kinds is None:
        return None
    given = np.asarray(kinds, dtype=object)
    if given.shape != (people,):
        raise UserError(f"kinds must name one kind for each of the {people} people, not have the shape {given.shape}.")
    if unknown := [kind for kind in given if not (isinstance(kind, str) and kind in KINDS)]:
        raise UserError(f"{unknown[0]!r:.40} is not a kind of road user. Use {', '.join(KINDS)}.")
    return torch.from_numpy(np.array([KINDS.index(kind) for kind in given], np.int8))


def _checked_history(history: ArrayLike, observed: int) -> np.ndarray:
    shape = f"history must be numbers of shape (people, {observed}, 2), with NaN for steps that were not seen"
    try:
        positions = np.array(history, dtype=np.float64, order="C")
    except (TypeError, ValueError, RuntimeError) as error:  # the last from a tensor with a gradient
        raise UserError(f"{shape}: {error}") from error
    if positions.shape[1:] != (observed, 2):
        raise UserError(f"{shape}, not {positions.shape}.")
    if (np.abs(positions) > MAX_COORDINATE).any():
        raise UserError(f"history holds infinity or a position beyond {MAX_COORDINATE:g} m. Use NaN for unseen steps.")
    if (never := np.isnan(positions[..., 0] + positions[..., 1]).all(axis=1)).any():
        raise UserError(f"The people in rows {np.flatnonzero(never)[:10].tolist()} are never seen. Leave them out.")
    return positions

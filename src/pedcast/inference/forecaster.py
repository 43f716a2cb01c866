"""The Python API: positions in, a forecast out."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_COORDINATE
from pedcast.errors import UserError
from pedcast.inference.forecast import Forecast
from pedcast.models import MODELS, model_class
from pedcast.models.folder import SHIPPED
from pedcast.models.saved import SavedModel, load_model
from pedcast.protocol import HORIZON, OBSERVED, PATHS
from pedcast.scenes.batch import Batch, observe
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.site_memory import SiteMemory
from pedcast.scenes.windows import recall
from pedcast.utils.downloaders import DOWNLOADERS


class Forecaster:
    def __init__(self, saved: SavedModel) -> None:
        self.saved, self.model = saved, saved.model
        self.name: str = saved.config["model"]

    @classmethod
    def load(cls, reference: "ModelRef" = None) -> "Forecaster":
        """The shipped model, a model's folder, a registered one ("models:/NAME@champion"), or a name like "kalman"."""
        if isinstance(reference, Forecaster):
            return reference
        if reference is None or reference == "ov-modes":
            return cls(load_model(SHIPPED))
        for prefix, download in DOWNLOADERS.items():
            if str(reference).startswith(prefix):
                with tempfile.TemporaryDirectory() as scratch:
                    return cls(load_model(download(str(reference), Path(scratch))))
        if Path(reference).exists():
            return cls(load_model(Path(reference)))
        if isinstance(reference, str) and reference in MODELS:
            if (kind := model_class(reference)).works_untrained:
                return cls(
                    SavedModel(kind(kind.Network(), OVDConfig()).eval(), {"model": reference}, np.empty(0, np.int64))
                )
            raise UserError(f"{reference} must be trained first: pedcast train {reference} all. Then give its folder.")
        raise UserError(
            f"There is no trained model at {reference}. Give a model's folder, a registered one such as "
            "models:/ethucy-all@champion, ov-modes for the shipped one, or constant-velocity."
        )

    @property
    def uses_site(self) -> bool:
        return "site_memory" in self.model.needs

    def predict(self, history: ArrayLike, site: SiteMemory | None = None) -> Forecast:
        """Forecast everyone from `history` (people, 8, 2): metres, 0.4 s apart, oldest first, NaN where unseen.

        `site` is the memory of the place's earlier tracks, in the same coordinates; see `site_memory`.
        """
        positions = _checked(history)
        if site is not None and not isinstance(site, SiteMemory):
            raise UserError(f"site must come from pedcast.site_memory(tracks), not be a {type(site).__name__}.")
        with torch.inference_mode():
            batch = observe(torch.from_numpy(positions), torch.zeros(len(positions), dtype=torch.long))
            return self.forecast(batch, site)

    def forecast(self, batch: Batch, site: SiteMemory | None = None, time: torch.Tensor | None = None) -> Forecast:
        """Forecast a batch of windows, each with what the site's memory held at its `time`; by default all of it."""
        if not len(batch):
            paths = np.empty((0, PATHS, HORIZON, 2))
            return Forecast(paths, paths[..., 0, 0], paths[:, 0], np.empty((0, HORIZON, 3)), self.model.radii)
        if site is not None and self.uses_site:
            self.model.check_crowd(batch)
            batch = recall(batch, site, time)
        return Forecast.at(batch.position, self.model.predict(batch), self.model.radii)


ModelRef = Forecaster | str | Path | None  # whatever `Forecaster.load` takes


def _checked(history: ArrayLike) -> np.ndarray:
    shape = f"history must be numbers of shape (people, {OBSERVED}, 2), with NaN for steps that were not seen"
    try:
        positions = np.array(history, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise UserError(f"{shape}: {error}") from error
    if positions.shape[1:] != (OBSERVED, 2):
        raise UserError(f"{shape}, not {positions.shape}.")
    if (np.abs(positions) > MAX_COORDINATE).any():
        raise UserError(f"history holds infinity or a position beyond {MAX_COORDINATE:g} m. Use NaN for unseen steps.")
    if (never := np.isnan(positions[..., 0] + positions[..., 1]).all(axis=1)).any():
        raise UserError(f"The people in rows {np.flatnonzero(never)[:10].tolist()} are never seen. Leave them out.")
    return positions

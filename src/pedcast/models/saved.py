"""Loading a trained model from its folder. Nothing is unpickled."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pedcast.errors import UserError
from pedcast.models import model_class
from pedcast.models.base import Model
from pedcast.models.folder import SAMPLE_HASHES, WEIGHTS, fingerprint, read_config
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.storage import load_tensors


@dataclass(frozen=True)
class SavedModel:
    model: Model
    config: dict[str, Any]
    trained_on: np.ndarray  # the marks of every sample that its weights, or its parent's, have learnt from
    fingerprint: str | None = None

    def has_seen(self, marks: np.ndarray) -> int:
        return int(np.isin(marks, self.trained_on).sum())


def load_model(path: Path) -> SavedModel:
    """From a model's folder, or from one checkpoint rule's weights file in it."""
    folder, weights = (path.parent, path) if path.suffix == ".safetensors" else (path, path / WEIGHTS)
    config = read_config(folder)
    try:
        kind = model_class(config["model"])
        with torch.random.fork_rng(devices=[]):  # building draws initial weights, which must not disturb the caller
            model = kind(kind.Network(**config["network"]), OVDConfig(**config["vision"]))
        model.load_state_dict(load_tensors(weights)[0])
    except (KeyError, TypeError, RuntimeError) as error:
        raise UserError(f"The settings and weights in {folder} do not fit this pedcast's model: {error}") from error
    if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
        raise UserError(f"{weights} holds numbers that are not finite. Restore it, or train the model again.")
    return SavedModel(
        model.eval(), config, load_tensors(folder / SAMPLE_HASHES)[0]["train"].numpy(), fingerprint(folder)
    )

"""Loading a trained model from its folder. Nothing is unpickled."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch

from pedcast.errors import UserError
from pedcast.models import model_class
from pedcast.models.base import Model
from pedcast.models.folder import CODE, SIGNATURES, WEIGHTS, fingerprint, protocol_of, read_config
from pedcast.models.stored_code import stored_class
from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.overlap import Signatures
from pedcast.scenes.storage import load_signatures, load_tensors


@dataclass(frozen=True)
class SavedModel:
    """A model with what was stored beside it, as in `Forecaster.saved`.

    Args:
        model: The torch module.
        config: Its config.json: the name under "model", and "protocol", "network", "training" and so on.
        trained_on: Signatures of the recordings that it, or a model that it was fine-tuned from, learnt from.
        fingerprint: A hash of its config and weights; None for a model that is used by name.
        code: The zip file of its source, for a model from outside pedcast.

    Example:
        >>> from pedcast import Forecaster
        >>> Forecaster.load().saved.config["protocol"]
        {'step': 0.4, 'observed': 8, 'horizon': 12, 'paths': 20}
    """

    model: Model
    config: dict[str, Any]
    trained_on: Signatures
    fingerprint: str | None = None
    code: bytes = b""


def load_model(path: Path) -> SavedModel:
    """From a model's folder, or from one checkpoint rule's weights file in it."""
    folder, weights = (path.parent, path) if path.suffix == ".safetensors" else (path, path / WEIGHTS)
    config = read_config(folder)
    try:
        cls = stored_class(folder, config)
        protocol = protocol_of(config)
        with torch.random.fork_rng(devices=[]):  # building draws initial weights, which must not disturb the caller
            model = cls(cls.Network(**config["network"]), OVDConfig(**config["vision"]), protocol)
        # Format 1 has one size of region for those who stand and those who move.
        model.load_state_dict({"standing_scale": model.standing_scale} | load_tensors(weights)[0])
    except (KeyError, TypeError, RuntimeError) as error:
        raise UserError(f"The settings and weights in {folder} do not fit this pedcast's model: {error}") from error
    if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
        raise UserError(f"{weights} holds numbers that are not finite. Restore it, or train the model again.")
    trained_on = load_signatures(folder / SIGNATURES)
    code = (folder / CODE).read_bytes() if "class" in config else b""
    return SavedModel(model.eval(), config | {"protocol": asdict(protocol)}, trained_on, fingerprint(folder), code)


def untrained_model(name: str, protocol: Protocol) -> SavedModel:
    """One of pedcast's models with its starting values, if it is of any use so."""
    if not (cls := model_class(name)).works_untrained:
        raise UserError(f"{name} must be trained first: pedcast train {name} all. Then give its folder.")
    model = cls(cls.Network(), OVDConfig(), protocol).eval()
    return SavedModel(model, {"model": name, "protocol": asdict(protocol)}, Signatures())

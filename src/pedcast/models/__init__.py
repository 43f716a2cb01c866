"""The table of model names. A model's file is imported only when it is asked for."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pedcast.errors import UserError

if TYPE_CHECKING:
    from pedcast.models.base import Model

MODELS = {
    "constant-velocity": "pedcast.models.constant_velocity:ConstantVelocity",
    "social-stgcnn": "pedcast.models.social_stgcnn:SocialSTGCNN",
    "ov-sktgcnn": "pedcast.models.ov_sktgcnn:OVSKTGCNN",
    "ov-modes": "pedcast.models.ov_modes:OVModes",
    "linear": "pedcast.models.baselines.linear:Linear",
    "kalman": "pedcast.models.baselines.kalman:Kalman",
    "imm": "pedcast.models.baselines.imm:IMM",
    "gaussian-process": "pedcast.models.baselines.gaussian_process:GaussianProcess",
    "markov": "pedcast.models.baselines.markov:Markov",
    "social-force": "pedcast.models.baselines.social_force:SocialForce",
    "lstm": "pedcast.models.baselines.lstm:LSTM",
    "social-lstm": "pedcast.models.baselines.social_lstm:SocialLSTM",
    "social-gan": "pedcast.models.baselines.social_gan:SocialGAN",
    "stgat": "pedcast.models.baselines.stgat:STGAT",
}


def model_address(name: str) -> str:
    """The "module:Class" of one of pedcast's models. An outside model is given by its address already."""
    if ":" not in name and name not in MODELS:
        raise UserError(
            f"There is no model called {name!r}. The models are {', '.join(MODELS)}. "
            "For one of your own, set its class in params.yaml, as in class: mylab.net:MLP."
        )
    return MODELS.get(name, name)


def model_class(name: str) -> "type[Model]":
    """The class of a model's name, or of an address such as "mylab.net:MLP"."""
    from pedcast.models.base import Model

    module, _, attribute = model_address(name).partition(":")
    if name not in MODELS:
        search_project_folder()
    try:
        cls = getattr(import_module(module), attribute)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise UserError(
            f"The model {name} cannot be imported: {error}. Its module must be installed, or in the project's folder."
        ) from error
    if not (isinstance(cls, type) and issubclass(cls, Model)):
        raise UserError(f"{name} must be a subclass of pedcast.Model.")
    return cls


def search_project_folder() -> None:
    """Let imports find the user's modules in the current folder. It comes last, so it hides no installed package."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)

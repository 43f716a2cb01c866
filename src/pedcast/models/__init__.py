"""The table of model names. A model's file is imported only when it is asked for."""

from importlib import import_module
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


def model_source(name: str) -> tuple[str, str]:
    """The module and the class that a name stands for."""
    if name not in MODELS:
        raise UserError(f"There is no model called {name!r}. The models are {', '.join(MODELS)}.")
    module, _, attribute = MODELS[name].partition(":")
    return module, attribute


def model_class(name: str) -> "type[Model]":
    module, attribute = model_source(name)
    return getattr(import_module(module), attribute)

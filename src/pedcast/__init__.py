"""Pedestrian trajectory forecasting. Each name is imported on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pedcast.errors import UserError as UserError
    from pedcast.forecast import Forecast as Forecast
    from pedcast.forecast import Region as Region
    from pedcast.forecaster import Forecaster as Forecaster
    from pedcast.tasks.export import export_onnx as export_onnx
    from pedcast.tasks.finetune import finetune as finetune
    from pedcast.tasks.memory import site_memory as site_memory
    from pedcast.tasks.plot import plot as plot
    from pedcast.tasks.predict import predict as predict
    from pedcast.tasks.score import score as score
    from pedcast.tasks.stream import Stream as Stream
    from pedcast.tracks.read import read_tracks as read_tracks
    from pedcast.tracks.summary import inspect as inspect

_HOMES = {
    "Forecast": "forecast",
    "Forecaster": "forecaster",
    "Region": "forecast",
    "Stream": "tasks.stream",
    "UserError": "errors",
    "export_onnx": "tasks.export",
    "finetune": "tasks.finetune",
    "inspect": "tracks.summary",
    "plot": "tasks.plot",
    "predict": "tasks.predict",
    "read_tracks": "tracks.read",
    "score": "tasks.score",
    "site_memory": "tasks.memory",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pedcast' has no attribute {name!r}")
    return getattr(import_module(f"pedcast.{_HOMES[name]}"), name)

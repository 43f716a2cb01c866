"""Pedestrian trajectory forecasting. Each name is imported on first use, so that the command line starts quickly."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pedcast.utils.downloaders import DOWNLOADERS

if TYPE_CHECKING:
    from pedcast.data.io.read import read_tracks as read_tracks
    from pedcast.data.summary import inspect as inspect
    from pedcast.errors import UserError as UserError
    from pedcast.evaluation.score import score as score
    from pedcast.inference.forecast import Forecast as Forecast
    from pedcast.inference.forecast import Region as Region
    from pedcast.inference.forecaster import Forecaster as Forecaster
    from pedcast.inference.onnx_export import export_onnx as export_onnx
    from pedcast.inference.predict import predict as predict
    from pedcast.inference.site_memory import site_memory as site_memory
    from pedcast.inference.stream import Stream as Stream
    from pedcast.pipeline.finetune import finetune as finetune
    from pedcast.viz.plot import plot as plot

_HOMES = {
    "Forecast": "inference.forecast",
    "Forecaster": "inference.forecaster",
    "Region": "inference.forecast",
    "Stream": "inference.stream",
    "UserError": "errors",
    "export_onnx": "inference.onnx_export",
    "finetune": "pipeline.finetune",
    "inspect": "data.summary",
    "plot": "viz.plot",
    "predict": "inference.predict",
    "read_tracks": "data.io.read",
    "score": "evaluation.score",
    "site_memory": "inference.site_memory",
}
__all__ = list(_HOMES)


def _download_from_registry(reference: str, scratch: Path) -> Path:
    from pedcast.registry.versions import download

    return download(reference, scratch)


DOWNLOADERS["models:/"] = _download_from_registry


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pedcast' has no attribute {name!r}")
    return getattr(import_module(f"pedcast.{_HOMES[name]}"), name)

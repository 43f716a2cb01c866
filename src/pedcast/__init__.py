"""Pedestrian trajectory forecasting. Each name is imported on first use, so that the command line starts quickly."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pedcast.utils.downloaders import DOWNLOADERS

if TYPE_CHECKING:
    from pedcast.analysis.near_misses import conflicts as conflicts
    from pedcast.analysis.near_misses import near_misses as near_misses
    from pedcast.analysis.zone_counts import zone_counts as zone_counts
    from pedcast.analysis.zone_counts import zones as zones
    from pedcast.data.camera.calibrate import calibrate as calibrate
    from pedcast.data.camera.calibration import CameraCalibration as CameraCalibration
    from pedcast.data.camera.pinhole import Camera as Camera
    from pedcast.data.clock import Clock as Clock
    from pedcast.data.ground_transform import GroundTransform as GroundTransform
    from pedcast.data.io.read import read_tracks as read_tracks
    from pedcast.data.resample import Samples as Samples
    from pedcast.data.summary import inspect as inspect
    from pedcast.data.table import Tracks as Tracks
    from pedcast.data.walls import Walls as Walls
    from pedcast.data.walls_reader import WallsLike as WallsLike
    from pedcast.data.walls_reader import read_walls as read_walls
    from pedcast.data.zones_reader import Zones as Zones
    from pedcast.data.zones_reader import ZonesLike as ZonesLike
    from pedcast.data.zones_reader import read_zones as read_zones
    from pedcast.errors import UserError as UserError
    from pedcast.evaluation.monitor.recordings import MonitorReport as MonitorReport
    from pedcast.evaluation.monitor.recordings import monitor as monitor
    from pedcast.evaluation.score import score as score
    from pedcast.inference.arrivals import ArrivalLog as ArrivalLog
    from pedcast.inference.arrivals import Arrivals as Arrivals
    from pedcast.inference.collision_risk import Risk as Risk
    from pedcast.inference.forecast import Forecast as Forecast
    from pedcast.inference.forecast import Region as Region
    from pedcast.inference.forecaster import Forecaster as Forecaster
    from pedcast.inference.forecaster import ModelRef as ModelRef
    from pedcast.inference.learn_site import learn_site as learn_site
    from pedcast.inference.onnx_export import export_onnx as export_onnx
    from pedcast.inference.predict import predict as predict
    from pedcast.inference.site import Calibration as Calibration
    from pedcast.inference.site import Site as Site
    from pedcast.inference.site_memory import site_memory as site_memory
    from pedcast.inference.streaming.stream import Stream as Stream
    from pedcast.inference.track_forecasts import TrackForecasts as TrackForecasts
    from pedcast.models.base import Model as Model
    from pedcast.models.base import Prediction as Prediction
    from pedcast.models.saved import SavedModel as SavedModel
    from pedcast.pipeline.finetune import FinetuneResult as FinetuneResult
    from pedcast.pipeline.finetune import finetune as finetune
    from pedcast.protocol import Protocol as Protocol
    from pedcast.scenes.batch import Batch as Batch
    from pedcast.scenes.batch import Counts as Counts
    from pedcast.scenes.batch import Edges as Edges
    from pedcast.scenes.ovd import OVDConfig as OVDConfig
    from pedcast.scenes.overlap import Signatures as Signatures
    from pedcast.scenes.site_memory import SiteMemory as SiteMemory
    from pedcast.tracks.faults import Faults as Faults
    from pedcast.utils.settings import Settings as Settings
    from pedcast.viz.camera_grid import plot_grid as plot_grid
    from pedcast.viz.occupancy import plot_occupancy as plot_occupancy
    from pedcast.viz.plot import plot as plot

_HOMES = {
    "ArrivalLog": "inference.arrivals",
    "Arrivals": "inference.arrivals",
    "Batch": "scenes.batch",
    "Calibration": "inference.site",
    "Camera": "data.camera.pinhole",
    "CameraCalibration": "data.camera.calibration",
    "Clock": "data.clock",
    "Counts": "scenes.batch",
    "Edges": "scenes.batch",
    "Faults": "tracks.faults",
    "FinetuneResult": "pipeline.finetune",
    "Forecast": "inference.forecast",
    "Forecaster": "inference.forecaster",
    "GroundTransform": "data.ground_transform",
    "Model": "models.base",
    "ModelRef": "inference.forecaster",
    "MonitorReport": "evaluation.monitor.recordings",
    "OVDConfig": "scenes.ovd",
    "Prediction": "models.base",
    "Protocol": "protocol",
    "Region": "inference.forecast",
    "Risk": "inference.collision_risk",
    "Samples": "data.resample",
    "SavedModel": "models.saved",
    "Settings": "utils.settings",
    "Signatures": "scenes.overlap",
    "Site": "inference.site",
    "SiteMemory": "scenes.site_memory",
    "Stream": "inference.streaming.stream",
    "TrackForecasts": "inference.track_forecasts",
    "Tracks": "data.table",
    "UserError": "errors",
    "Walls": "data.walls",
    "WallsLike": "data.walls_reader",
    "Zones": "data.zones_reader",
    "ZonesLike": "data.zones_reader",
    "calibrate": "data.camera.calibrate",
    "conflicts": "analysis.near_misses",
    "export_onnx": "inference.onnx_export",
    "finetune": "pipeline.finetune",
    "inspect": "data.summary",
    "learn_site": "inference.learn_site",
    "monitor": "evaluation.monitor.recordings",
    "near_misses": "analysis.near_misses",
    "plot": "viz.plot",
    "plot_grid": "viz.camera_grid",
    "plot_occupancy": "viz.occupancy",
    "predict": "inference.predict",
    "read_tracks": "data.io.read",
    "read_walls": "data.walls_reader",
    "read_zones": "data.zones_reader",
    "score": "evaluation.score",
    "site_memory": "inference.site_memory",
    "zone_counts": "analysis.zone_counts",
    "zones": "analysis.zone_counts",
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

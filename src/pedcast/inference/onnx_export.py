"""A model as ONNX, from positions to paths."""

import logging
import warnings
from importlib.util import find_spec
from pathlib import Path

import torch
from torch import Tensor, nn

from pedcast.errors import UserError
from pedcast.inference.forecaster import Forecaster, ModelRef
from pedcast.models.base import Model, radius_at
from pedcast.protocol import OBSERVED
from pedcast.scenes.batch import observe, shifted
from pedcast.utils.files import atomic

OUTPUTS = ("paths", "probabilities", "best", "region_50", "region_90")


class _EndToEnd(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, history: Tensor) -> tuple[Tensor, ...]:
        batch = observe(history, torch.zeros_like(history[:, 0, 0], dtype=torch.long))
        prediction, position = self.model.forecast(self.model.prepare(batch)), batch.position[:, None]
        regions = (prediction.spread * radius_at(self.model.radii, level)[:, None] ** 2 for level in (0.5, 0.9))
        return shifted(prediction.paths, position), prediction.probabilities, position + prediction.best, *regions


def export_onnx(forecaster: ModelRef, path: str | Path) -> None:
    """Write one ONNX file that takes `history` (people, 8, 2) in float64 and gives OUTPUTS, with no site memory."""
    forecaster = Forecaster.load(forecaster)
    if not forecaster.model.exportable:
        raise UserError(f"{forecaster.name} cannot be exported to ONNX. ov-modes can.")
    if Path(path).suffix != ".onnx":
        raise UserError(f"{path} must end in .onnx.")
    if not find_spec("onnxscript"):
        raise UserError('Export needs the onnx extra. In a clone of pedcast, run: pip install ".[onnx]"')
    example = torch.linspace(0, 3, 17 * OBSERVED * 2, dtype=torch.float64).view(17, OBSERVED, 2)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), atomic(Path(path)) as scratch:
        program = torch.onnx.export(
            _EndToEnd(forecaster.model).eval(),
            (example,),
            input_names=["history"],
            output_names=OUTPUTS,
            dynamic_shapes=({0: torch.export.Dim("people", max=forecaster.model.most_people)},),
            verbose=False,
        )
        assert program is not None
        for node in program.model.graph.all_nodes():
            node.metadata_props.clear()  # stack traces, with this computer's paths
        program.save(scratch, external_data=False)

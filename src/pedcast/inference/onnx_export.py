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
from pedcast.scenes.batch import observe, shifted
from pedcast.utils.files import atomic

OUTPUTS = ("paths", "probabilities", "best", "region_50", "region_90")


class _EndToEnd(nn.Module):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model

    def forward(self, history: Tensor) -> tuple[Tensor, ...]:
        # A row of NaN pads a batch to a fixed size. Each gets a window of its own, where it is nobody's neighbour.
        padding = history.isnan().any(-1).all(-1)
        batch = observe(history, padding.cumsum(0) * padding)
        prediction, position = self.model.forecast(self.model.prepare(batch)), batch.position[:, None]
        spread = self.model.scale_standing(batch, prediction.spread)
        regions = (spread * radius_at(self.model.radii, level)[:, None] ** 2 for level in (0.5, 0.9))
        outputs = shifted(prediction.paths, position), prediction.probabilities, position + prediction.best, *regions
        return tuple(x.masked_fill(padding.view(-1, *[1] * (x.dim() - 1)), torch.nan) for x in outputs)


def export_onnx(forecaster: ModelRef, path: str | Path) -> None:
    """Write a model as one ONNX file, for any number of people and with no site memory. It needs the onnx extra.

    The graph takes `history` (people, observed, 2) in float64, as `Forecaster.predict` does. A row that is all NaN is
    padding: it affects nobody, and its outputs are NaN. The outputs are `paths`, `probabilities`, `best`, `region_50`
    and `region_90`. It takes no walls or kinds, and its paths are not fitted into scenes: they are a `Forecast`'s
    `independent_paths`.

    Args:
        forecaster: The model, or anything that `Forecaster.load` takes.
        path: The .onnx file to write.

    Example:
        >>> from pathlib import Path
        >>> from pedcast import export_onnx
        >>> export_onnx("ov-modes", "model.onnx")
        >>> Path("model.onnx").exists()
        True
    """
    forecaster = Forecaster.load(forecaster)
    if not forecaster.model.exportable:
        raise UserError(f"{forecaster.name} cannot be exported to ONNX. ov-modes can.")
    if not isinstance(path, str | Path) or Path(path).suffix != ".onnx":
        raise UserError(f"{path} must end in .onnx.")
    if not find_spec("onnxscript"):
        raise UserError('Export needs the onnx extra. In a clone of pedcast, run: pip install ".[onnx]"')
    observed = forecaster.protocol.observed
    example = torch.linspace(0, 3, 17 * observed * 2, dtype=torch.float64).view(17, observed, 2)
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

"""The check and train stages."""

from collections.abc import Callable, Collection
from pathlib import Path

from pedcast.errors import UserError
from pedcast.models.saved import SavedModel
from pedcast.pipeline.finetune_job import finetune_job
from pedcast.pipeline.params import Params
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.storage import load_recording
from pedcast.scenes.windows import Need
from pedcast.training.job import run_job
from pedcast.utils.files import write_json
from pedcast.utils.project import checkpoints


def check(params: Params) -> None:
    """Refuse a wrong parameter before any training starts, and note the code that each model's stages depend on."""
    for model in params.models:
        params.job(model, params.run.splits[0])
    for model in params.run.models:
        write_json(
            params.layout.folder("code") / f"{model}.json",
            params.job(model, params.run.splits[0]).code_hashes(__name__),
        )


def recordings(params: Params, names: Collection[str], needs: Collection[Need]) -> list[Recording]:
    """Recordings as the graphs stage stored them, with the graphs that a model needs."""
    return [recording(params, name, needs) for name in names]


def recording(params: Params, name: str, needs: Collection[Need]) -> Recording:
    stored = load_recording(path := params.layout.recording(name), needs)
    if stored.windows.protocol != params.protocol:
        raise UserError(f"{path} has {stored.windows.protocol}, but the protocol has changed. Run dvc repro.")
    return stored


def train(
    params: Params, model: str, split: str, report: Callable[[Path], None], parent: SavedModel | None = None
) -> Path:
    """Train a model on a split, or with a `parent`, fine-tune that."""
    job, folder = params.job(model, split), params.layout.model(model, split)
    data = split_in_time(
        recordings(params, params.data.trained_on(split), (parent.model if parent else job.model_class).needs)
    )
    if parent:
        job = finetune_job(parent, params.dataset, split, data, params.seed)
    run_job(job, data, folder, params.device, checkpoints(), report, parent)
    return folder

"""The trained model that the train stage fine-tunes, for a model whose parameters have `start`."""

import logging

from pedcast.errors import UserError
from pedcast.inference.forecaster import Forecaster
from pedcast.models.saved import SavedModel
from pedcast.pipeline.params import Params
from pedcast.pipeline.train import recordings
from pedcast.training.job import Job

log = logging.getLogger(__name__)


def starting_model(params: Params, model: str, split: str) -> SavedModel | None:
    """The model to fine-tune, or None to train from random weights.

    With `start: champion` it is the first that fits of the split's champion and the shipped model. Any other `start`
    is a reference such as `Forecaster.load` takes, and must fit.
    """
    job, start = params.job(model, split), params.models[model].start
    if start is None:
        return None
    for reference in [*_champion(job), "ov-modes"] if start == "champion" else [start]:
        saved = _load(reference, job)
        if not (reason := _why_unsuitable(params, job, saved)):
            log.info(f"Fine-tuning {reference}, with its own network and training settings.")
            return saved
        if start != "champion":
            raise UserError(f"models.{model}.start is {start}, but {reason}. Change it, or take it out.")
        log.info(f"Not starting from {reference}: {reason}.")
    return None


def _champion(job: Job) -> list[str]:
    """The address of the champion of the job's split, if it has one. A store that cannot be read is an error."""
    from pedcast.registry.versions import champion_reference, registered_name  # most jobs need no MLflow to start

    return [reference] if (reference := champion_reference(registered_name(job.dataset, job.split))) else []


def _load(reference: str, job: Job) -> SavedModel:
    # Naming an outside class in the parameters allows stored code to run.
    return Forecaster.load(reference, trust_code=bool(job.outside_class)).saved


def _why_unsuitable(params: Params, job: Job, saved: SavedModel) -> str | None:
    """Why this job cannot start from that model, if it cannot."""
    model, config = saved.model, saved.config
    if (config["model"], config.get("class")) != (job.model, job.outside_class):
        return f"it is {config['model']}, and not {job.model}"
    if not model.size or "training" not in config:
        return "it has no trained weights"
    if job.outside_class and config["code"] != job.config({})["code"]:
        return f"the code of {job.outside_class} has changed since it was trained"
    if model.protocol != job.protocol:
        return f"it has {model.protocol}"
    if "edges" in model.needs and model.vision != job.vision:
        return "it has other vision parameters"
    tested = recordings(params, params.data.splits[job.split], ())
    if saved.trained_on.count_in([recording.samples for recording in tested]):
        return f"it was trained on the test recordings of {job.split}"
    return None

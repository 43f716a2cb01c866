"""The training job that fine-tunes a model, for `pedcast finetune` and for the train stage."""

from dataclasses import replace

from pedcast.models.saved import SavedModel
from pedcast.pipeline.params import checked
from pedcast.scenes.splits import Split
from pedcast.training.job import Job
from pedcast.training.settings import Training

ROUNDS = 10  # times that the model is validated; the best of them is kept
PASSES = 20  # over the data, by default, up to MAX_STEPS
MAX_STEPS = 1500


def finetune_job(parent: SavedModel, dataset: str, split: str, data: Split, seed: int, steps: int | None = None) -> Job:
    """The starting model's network and training settings, with a lower rate and the step count scaled to the data."""
    model, config = parent.model, parent.config
    training = _schedule(checked(Training, config["training"], "training"), data, model.trains_on_people, steps)
    if not config["parent"]:  # a fine-tuned model's rate has been lowered already
        training = replace(training, learning_rate=training.learning_rate / 4)
    settings = model.network, model.vision, training, model.protocol
    return Job(config["model"], dataset, split, seed, *settings, config.get("class"), parent.fingerprint)


def _schedule(original: Training, split: Split, by_people: bool, steps: int | None) -> Training:
    """The starting model's training settings, for `steps` steps, or by default for PASSES over the data."""
    examples = len(split.train) if by_people else len(split.train.batch.sizes())
    steps = steps or min(max(PASSES * examples // original.batch_size // ROUNDS, 5) * ROUNDS, MAX_STEPS)
    rounds = next(count for count in range(ROUNDS, 0, -1) if steps % count == 0)
    return replace(
        original,
        epochs=rounds,
        steps_per_epoch=steps // rounds,
        windows="partial" if original.windows == "partial" else "all",
        schedule="one-cycle",
        validate_every=1,
        patience=None,
        keep="lowest-error",
        augmentation=original.augmentation.without_added_data(),
    )

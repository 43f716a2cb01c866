"""Learning rates and stopping, as functions of the history so far, so that a resumed run needs no other state."""

import math

from pedcast.training.settings import Training

Epochs = list[dict[str, float]]

WARM_UP = 0.05  # share of a one-cycle run
PLATEAU = 15  # epochs of flat training loss after which OV-SKTGCNN's recipe halves the rate


def learning_rate(settings: Training, done: Epochs, share_of_epoch: float) -> float:
    progress = (len(done) + share_of_epoch) / settings.epochs
    if settings.schedule == "one-cycle":
        falling = max(progress - WARM_UP, 0) / (1 - WARM_UP)
        return settings.learning_rate * min(0.04 + progress / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * falling))
    if settings.schedule == "step":  # Social-STGCNN's: a fifth after 150 of its 250 epochs
        return settings.learning_rate * (0.2 if progress >= 0.6 else 1)
    rate, lowest, flat = settings.learning_rate, math.inf, 0
    for epoch in done:
        flat = 0 if epoch["train_loss"] < lowest else flat + 1
        lowest = min(lowest, epoch["train_loss"])
        if flat == PLATEAU:
            rate, flat = rate / 2, 0
    return rate


def best_epoch(done: Epochs, rule: str) -> float:
    """The number of the validated epoch that a checkpoint rule picks."""
    names = ("val_loss",) if rule == "lowest-loss" else ("val_min_ade", "val_min_fde")
    return min((e for e in done if "val_loss" in e), key=lambda e: sum(e[name] for name in names))["epoch"]


def finished(settings: Training, done: Epochs) -> bool:
    """True once all the epochs are done, or `patience` has run out."""
    if len(done) >= settings.epochs:
        return True
    if settings.patience is None or not done or "val_loss" not in done[-1]:
        return False
    return len(done) - best_epoch(done, "lowest-error") >= settings.patience

"""The state of an unfinished training run, in one safetensors file."""

import json
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor, nn
from torch.optim import Optimizer

from pedcast.errors import UserError
from pedcast.scenes.storage import load_tensors, save_tensors
from pedcast.training.schedule import Epochs


@dataclass
class Progress:
    epochs: Epochs = field(default_factory=list)
    kept: dict[str, dict[str, Tensor]] = field(default_factory=dict)  # weights by checkpoint rule


def save_checkpoint(path: Path, model: nn.Module, optimisers: list[Optimizer], progress: Progress) -> None:
    moments = {
        f"optimiser {number} {index}": state
        for number, optimiser in enumerate(optimisers)
        for index, state in optimiser.state_dict()["state"].items()
    }
    groups = {"model": model.state_dict()} | progress.kept | moments
    tensors = {f"{group}/{name}": tensor for group, named in groups.items() for name, tensor in named.items()}
    save_tensors(tensors, path, json.dumps(progress.epochs))


def resume(path: Path | None, model: nn.Module, optimisers: list[Optimizer]) -> Progress:
    """Restore the model and the optimiser from the checkpoint, if there is one."""
    if path is None or not path.exists():
        return Progress()
    try:
        tensors, note = load_tensors(path)
    except UserError:
        print(f"The checkpoint {path} is damaged, so training starts again.", file=sys.stderr)
        return Progress()
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups[group][name] = tensor
    model.load_state_dict(groups.pop("model"))
    for number, optimiser in enumerate(optimisers):
        own = [group for group in groups if group.startswith(f"optimiser {number} ")]
        moments = {int(group.split()[-1]): groups.pop(group) for group in own}
        optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    epochs = json.loads(note)
    print(f"Resuming after epoch {len(epochs)}.", file=sys.stderr)
    return Progress(epochs, dict(groups))

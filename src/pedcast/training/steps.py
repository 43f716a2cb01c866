"""An epoch of gradient steps. On a GPU no step waits for the host, and steps of one shape are recorded and replayed."""

import torch
from torch import Tensor

from pedcast.models.base import Model
from pedcast.scenes.batch import Counts
from pedcast.training.dataset import TrainingSet
from pedcast.training.optimisers import has_bfloat16, make_optimisers, set_rate
from pedcast.training.schedule import Epochs, learning_rate

WARM_UP = 3  # steps that are run as usual before one is recorded, so that libraries and optimisers have their state


class Steps:
    """Takes a model's gradient steps, with an optimiser or two for each of its loss groups."""

    def __init__(self, model: Model, training_set: TrainingSet) -> None:
        self.model, self.training_set, self.settings = model, training_set, training_set.settings
        self.device, self.rate = training_set.future.device, self.settings.learning_rate
        self.by_module = {part: make_optimisers(part, self.settings) for part in dict(model.loss_groups())}
        self.optimisers = [optimiser for by_module in self.by_module.values() for optimiser in by_module]
        self.mixed = self.settings.bfloat16 and has_bfloat16(self.device)
        self.total = torch.zeros((), device=self.device)
        self.recorded: tuple[torch.cuda.CUDAGraph, Tensor] | None = None

    def epoch(self, done: Epochs) -> float:
        """Train for the epoch that follows those in `done`, and return its mean loss."""
        self.model.train()
        self.total.zero_()
        draws = self.training_set.epoch()
        for index, (rows, counts) in enumerate(draws):
            self.rate = learning_rate(self.settings, done, index / len(draws))
            for optimiser in self.optimisers:
                set_rate(optimiser, self.rate)
            self.step(rows, counts, may_record=index >= WARM_UP)
        return self.total.item() / len(draws)

    def step(self, rows: Tensor, counts: Counts | None, may_record: bool = False) -> None:
        # Launching a step's hundreds of small kernels takes far longer than running them.
        usual_shape = counts is None and rows.shape[1] == self.settings.batch_size
        if not (self.device.type == "cuda" and self.model.recordable and usual_shape):
            return self._update(rows, counts)
        with torch.cuda.device(self.device):
            if self.recorded is None and may_record:
                self.recorded = graph, given = torch.cuda.CUDAGraph(), rows.clone()
                with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
                    self._update(given, None)
            if self.recorded is None:
                return self._update(rows, None)
            graph, given = self.recorded
            given.copy_(rows)
            return graph.replay()

    def _update(self, rows: Tensor, counts: Counts | None) -> None:
        batch, future = self.training_set.take(rows, counts)
        for part, loss_of in self.model.loss_groups():
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.mixed):
                loss = loss_of(batch, future)
            weights = [weight for weight in part.parameters() if weight.requires_grad]
            part.zero_grad()
            loss.backward(inputs=weights)
            if self.settings.clip:
                torch.nn.utils.clip_grad_norm_(weights, self.settings.clip, foreach=True)
            for optimiser in self.by_module[part]:
                optimiser.step()
        self.total += loss.detach()

"""What every model does: a loss on a batch, and a forecast from a batch that holds no future."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from pedcast.data.limits import MAX_PEOPLE
from pedcast.errors import UserError
from pedcast.models.postprocessing import finish_best, finish_paths, keep_out_of_walls
from pedcast.models.postprocessing.occlusion import widen
from pedcast.protocol import Protocol
from pedcast.scenes.batch import Batch
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import recording_weights
from pedcast.scenes.track_state import is_standing
from pedcast.scenes.windows import Need, Windows, add_graphs
from pedcast.utils.settings import Settings

LEVELS = torch.arange(1, 100) / 100  # the probabilities at which regions are calibrated
MIN_CALIBRATION_PEOPLE, MIN_STANDING = 20, 5  # to size the regions, and to set one factor on those who stand


@dataclass(frozen=True)
class Prediction:
    """What a model's `forecast` returns: metres along the site's own axes, measured from each person's position.

    Args:
        paths: (N, paths, horizon, 2) alternative futures.
        probabilities: (N, paths) the chance that each is the closest to the truth.
        best: (N, horizon, 2) the single forecast, and the centre of the regions.
        spread: (N, horizon, 3) the xx, xy and yy of a covariance that shapes each region. Calibration sets its size.
        stepwise: For a Gaussian model, paths with fresh noise at each step, as published.
        in_view: (N, horizon) the chance that each person has not left the view, for a model that estimates it.

    Example:
        >>> import torch
        >>> from pedcast import Prediction
        >>> paths = torch.randn(3, 20, 12, 2)
        >>> Prediction.from_samples(paths, best=paths.mean(1)).spread.shape
        torch.Size([3, 12, 3])
    """

    paths: Tensor
    probabilities: Tensor
    best: Tensor
    spread: Tensor
    stepwise: Tensor | None = None
    in_view: Tensor | None = None

    @staticmethod
    def from_samples(
        paths: Tensor, best: Tensor, stepwise: Tensor | None = None, spread: Tensor | None = None
    ) -> "Prediction":
        """A prediction of equally likely `paths`. `best`, `stepwise` and `spread` are as in the class.

        Without `spread`, the paths' scatter round the best one shapes the regions.
        """
        if spread is None:
            x, y = (paths - best[:, None]).unbind(-1)
            xx, xy, yy = (x * x).mean(1), (x * y).mean(1), (y * y).mean(1)
            # Samples can lie on a line or a point; a region needs some width.
            floor = 0.05 * (xx + yy) + (0.01 * torch.arange(1, best.shape[1] + 1, device=paths.device)) ** 2
            spread = torch.stack([xx + floor, xy, yy + floor], dim=-1)
        return Prediction(paths, paths.new_full(paths.shape[:2], 1 / paths.shape[1]), best, spread, stepwise)

    def take(self, rows: Tensor) -> "Prediction":
        return Prediction(*(value if value is None else value[rows] for value in vars(self).values()))  # type: ignore[arg-type]

    def determinant(self) -> Tensor:
        xx, xy, yy = self.spread.unbind(-1)
        return (xx * yy - xy * xy).clamp(min=1e-20)

    def mahalanobis(self, truth: Tensor) -> Tensor:
        """How far (N, horizon) the truth lies from the best path, in units of the spread."""
        (x, y), (xx, xy, yy) = (truth - self.best).unbind(-1), self.spread.unbind(-1)
        return ((yy * x * x - 2 * xy * x * y + xx * y * y).clamp(min=0) / self.determinant()).sqrt()


def enough_to_calibrate(
    validation: Windows, among: Tensor | bool = True, at_least: int = MIN_CALIBRATION_PEOPLE
) -> bool:
    """True if at least so many scored people are in the mask `among`. Quantiles from fewer are too noisy to use."""
    people = torch.stack([validation.recording, validation.person])[:, validation.scored & among]
    return people.unique(dim=1).shape[1] >= at_least


def distances(paths: Tensor, truth: Tensor) -> Tensor:
    """The error (N, K, T) of paths (N, K, T, 2) against the truth (N, T, 2)."""
    return torch.hypot(*(paths - truth[:, None]).unbind(-1))


def best_of_k(paths: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Each person's lowest ADE and FDE. The benchmark takes the two minima apart, so their paths may differ."""
    error = distances(paths, truth)
    return error.mean(-1).amin(-1), error[..., -1].amin(-1)


def radius_at(radii: Tensor, level: float) -> Tensor:
    """Each step's region size (horizon,) at a probability from 0.01 to 0.99, from a model's `radii`."""
    at = level * 100 - 1
    below = min(max(int(at), 0), len(LEVELS) - 2)
    return radii[below].lerp(radii[below + 1], at - below)


LossGroup = tuple[nn.Module, Callable[[Batch, Tensor], Tensor]]  # some of the weights, and the loss that they descend


class Model(nn.Module):
    """The base of every model. A subclass gives `Network` and `forecast`, and `loss` if it has weights.

    Args:
        network: Its settings, an instance of its `Network`.
        vision: The field of view, for a model that uses the OVD graph.
        protocol: The length of a step, and the numbers of observed steps, forecast steps and paths.

    Attributes:
        needs: The inputs that its batches must hold: "edges", "neighbours", "site_memory" or "walls".
        trains_on_people: True if a row holds all that its loss needs, so a batch can draw people and not windows.
        recordable: True if the loss has no host sync, so a step can be captured as a CUDA graph.
        exportable: True if `forecast` can be traced to ONNX for any number of people.
        works_untrained: True if it starts from sensible values, and so can be used by name.
        learns_leaving: True if it trains on everyone, and reads a future that ends early as leaving the view.
        learns_occlusion: True if it widens the regions of unseen people itself.
        most_people: The limit on people in view at once, which is far lower for a model that joins all pairs.
        at_once: People in one forward pass over many windows; fewer for a model that needs much memory for each.

    Example:
        >>> from pedcast import Model, OVDConfig, Prediction, Protocol
        >>> class StandStill(Model):
        ...     def forecast(self, batch):
        ...         paths = batch.history.new_zeros(len(batch), self.protocol.paths, self.protocol.horizon, 2)
        ...         return Prediction.from_samples(paths, best=paths[:, 0])
        >>> StandStill(StandStill.Network(), OVDConfig(), Protocol()).size
        0
    """

    @dataclass(frozen=True)
    class Network(Settings):
        """The `network` block of the model's parameters."""

    needs: ClassVar[frozenset[Need]] = frozenset()
    trains_on_people: ClassVar[bool] = False
    recordable: ClassVar[bool] = False
    exportable: ClassVar[bool] = False
    works_untrained: ClassVar[bool] = False
    most_people: ClassVar[int] = MAX_PEOPLE
    at_once: ClassVar[int] = 4096
    learns_leaving = learns_occlusion = False
    radii: Tensor
    standing_scale: Tensor

    def __init__(self, network: Any, vision: OVDConfig, protocol: Protocol) -> None:
        super().__init__()
        self.network, self.vision, self.protocol = network, vision, protocol
        # The size of each step's region at each level, in units of the spread: a Gaussian's until calibrated.
        self.register_buffer("radii", (-2 * (1 - LEVELS).log()).sqrt()[:, None].repeat(1, protocol.horizon))
        self.register_buffer("standing_scale", torch.ones(protocol.horizon))  # on the regions of those who stand

    @property
    def size(self) -> int:
        """The number of weights."""
        return sum(parameter.numel() for parameter in self.parameters())

    @property
    def fits(self) -> bool:
        """True if the subclass has a `fit` of its own."""
        return type(self).fit is not Model.fit

    def prepare(self, batch: Batch) -> Batch:
        """The batch with the inputs added that depend on no weight. Training does this once, not at every step."""
        return add_graphs(batch, self.needs, self.vision, self.protocol)

    def loss(self, batch: Batch, future: Tensor) -> Tensor:
        """The loss on a prepared batch. `future` is (N, horizon, 2), NaN where it is unknown or is not to be used."""
        raise NotImplementedError

    def fit(self, batch: Batch, future: Tensor) -> None:
        """Learn what needs no gradient, before the first epoch, from one `batch` and `future` of all the data."""

    def loss_groups(self) -> list[LossGroup]:
        """The (module, loss) pairs that one training step updates, in order. Each module has its own optimiser."""
        return [(self, self.loss)]

    def forecast(self, batch: Batch) -> Prediction:
        """The forecast for everyone in a prepared batch."""
        raise NotImplementedError

    def check_crowd(self, batch: Batch) -> None:
        """Refuse a batch with more than `most_people` in one window."""
        if len(batch) > self.most_people and (most := int(batch.sizes().max())) > self.most_people:
            raise UserError(f"{most:,} people are in view at once, and this model's limit is {self.most_people:,}.")

    @property
    def scene_clearance(self) -> float:
        """Metres between two people's k-th paths: the `Network` setting of this name. 0 leaves them as they are."""
        return getattr(self.network, "scene_clearance", 0.0)

    def predict(self, batch: Batch) -> Prediction:
        """`predict_best` of a `batch`, with the other paths also kept out of walls and fitted together into scenes."""
        prediction = self.predict_best(batch)
        paths = finish_paths(
            batch, prediction.paths, prediction.probabilities, self.scene_clearance, self.protocol.step
        )
        stepwise = None if prediction.stepwise is None else keep_out_of_walls(batch, prediction.stepwise)
        return replace(prediction, paths=paths, stepwise=stepwise)

    def predict_best(self, batch: Batch) -> Prediction:
        """Check and prepare a batch, and forecast it without gradients.

        The best paths are kept out of walls and vehicles, and unseen people's regions are widened. The alternative
        paths are as `forecast` gave them.
        """
        self.check_crowd(batch)
        if self.learns_occlusion and "unseen" in batch.context:
            # Only `unseen` tells of an occlusion, or a region would shrink whenever another step counted as hidden.
            batch = replace(batch, seen=batch.seen.cummax(1).values)
        with torch.inference_mode():
            prediction = self.forecast(self.prepare(batch))
            best = finish_best(batch, prediction.best, self.protocol.step)
            prediction = replace(prediction, best=best, spread=self.scale_standing(batch, prediction.spread))
            if self.learns_occlusion or (unseen := batch.context.get("unseen")) is None or not unseen.any():
                return prediction
            spread = widen(prediction.spread, radius_at(self.radii, 0.9), unseen, batch.kind, self.protocol.step)
            return replace(prediction, spread=spread)

    def scale_standing(self, batch: Batch, spread: Tensor) -> Tensor:
        """The `spread` (N, horizon, 3) of a `batch`, with the calibrated factor on those who stand."""
        scale = torch.where(is_standing(batch, self.protocol.step)[:, None], self.standing_scale.square(), 1)
        return spread * scale[..., None]

    def calibrate(self, validation: Windows) -> None:
        """Size the regions so that each holds the `validation` truth as often as it says. Recordings weigh equally.

        Those who stand get a factor of their own, so that neither they nor those who move hide the others' misses.
        """
        if not enough_to_calibrate(validation):
            return
        standing = is_standing(validation.batch, self.protocol.step)
        self.standing_scale.fill_(1)
        distance = torch.cat(
            [
                self.predict_best(chunk.batch.without("site_memory")).mahalanobis(chunk.future)[chunk.scored]
                for chunk in validation.chunks(self.at_once)
            ]
        )
        recording, still = validation.recording[validation.scored], standing[validation.scored]
        enough_move = enough_to_calibrate(validation, ~standing)
        if enough_to_calibrate(validation, standing, MIN_STANDING):
            moving = _quantiles(distance[~still], recording[~still]) if enough_move else self.radii
            own = _quantiles(distance[still], recording[still])
            self.standing_scale.copy_(radius_at(own, 0.9) / radius_at(moving, 0.9))
        if enough_move:
            scaled = torch.where(still[:, None], distance / self.standing_scale, distance)
            self.radii.copy_(_quantiles(scaled, recording))


def _quantiles(distance: Tensor, recording: Tensor) -> Tensor:
    """The errors (N, horizon) at each of the LEVELS (99, horizon), with recordings weighed equally."""
    weight = recording_weights(recording, balance=1)
    distance, order = distance.T.sort()
    covered = (weight / weight.sum())[order].cumsum(1).contiguous()
    index = torch.searchsorted(covered, LEVELS.double().repeat(len(distance), 1)).clamp(max=len(weight) - 1)
    # A radius of zero, which exact repeats of a standing position can give, would be no region at all.
    return distance.gather(1, index).T.clamp(min=0.01)

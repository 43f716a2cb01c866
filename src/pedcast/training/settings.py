"""The `training` block of a model's parameters."""

from dataclasses import dataclass, replace
from typing import Literal

from pedcast.data.kinds import KINDS
from pedcast.scenes.windows import Rule
from pedcast.utils.settings import Settings


@dataclass(frozen=True)
class Augmentation(Settings):
    rotate: bool = False
    mirror: bool = False
    scale: float = 0.0  # lengths are multiplied by up to e to the plus or minus this
    jitter: float = 0.0  # the largest standard deviation of tracker noise, in metres
    jitter_share: float = 0.5  # of people
    hide_share: float = 0.0  # of people who lose the start of their history, or steps of it
    forget_share: float = 0.0  # of people who lose the site's memory
    alone_share: float = 0.0  # of people who lose some or all of their neighbours
    strangers_share: float = 0.0  # of people who get someone else's neighbours, turned, further off and faster
    omit_share: float = 0.0  # of people who lose the walls, and of those who lose their measured noise
    rider_share: float = 0.0  # of people who are enlarged, with all around them, into a cyclist or a vehicle
    parked_share: float = 0.0  # of people with no traffic about, who get a parked vehicle that is nothing to them
    replay: tuple[float, ...] = ()  # speeds at which the recordings are also played; a negative one is backwards
    crowds: tuple[int, ...] = ()  # simulated crowds to add, by the number of people in view
    trackers: int = 0  # replays of each recording at a random speed, half of them through a random faulty tracker
    buildings: int = 0  # simulated floor plans to add, with corners, doors and robots
    streets: int = 0  # simulated streets to add, with vehicles and cyclists

    def __post_init__(self) -> None:
        self.require(not_negative="scale jitter", shares="jitter_share hide_share forget_share")
        self.require(shares="alone_share strangers_share omit_share rider_share parked_share")
        self.require(not_negative="trackers buildings streets")
        if not all(0.25 <= abs(speed) <= 4 for speed in self.replay):
            raise ValueError(f"replay speeds must be from 0.25 to 4, forwards or backwards, not {self.replay}")

    def without_added_data(self) -> "Augmentation":
        """The same changes to batches, with no replays or simulations."""
        return replace(self, replay=(), crowds=(), trackers=0, buildings=0, streets=0)


@dataclass(frozen=True)
class Training(Settings):
    epochs: int = 0
    batch_size: int = 128  # windows, or people for a model that trains on people
    steps_per_epoch: int | None = None  # batches drawn at random; by default one pass over the data
    balance: float = 0.0  # when drawing: 0 weighs tracks equally, 1 weighs recordings, or sites, equally
    windows: Rule = "standard"
    targets: tuple[str, ...] = ("pedestrian",)  # the kinds whose futures are learnt
    optimiser: Literal["adamw", "muon", "sgd"] = "adamw"
    learning_rate: float = 0.002
    weight_decay: float = 0.0
    schedule: Literal["one-cycle", "plateau", "step"] = "one-cycle"
    clip: float | None = None  # the gradient's largest norm
    bfloat16: bool = False  # where the hardware has it
    validate_every: int = 10  # epochs
    patience: int | None = None  # epochs without a lower validation error before stopping
    keep: Literal["lowest-error", "lowest-loss"] = "lowest-error"
    augmentation: Augmentation = Augmentation()

    def __post_init__(self) -> None:
        self.require(positive="batch_size steps_per_epoch learning_rate clip validate_every patience")
        self.require(not_negative="epochs weight_decay", shares="balance")
        if not self.targets or set(self.targets) - set(KINDS):
            raise ValueError(f"targets must be some of {', '.join(KINDS)}, not {list(self.targets)}")

"""Traffic: the cyclists, vehicles and robots that matter most to each person.

They are searched for apart from the neighbours, because in a crowd the car that everyone waits for is not among
anyone's nearest.
"""

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from pedcast.data.kinds import CYCLIST, OTHER, PEDESTRIAN, ROBOT, VEHICLE
from pedcast.models.layers.own_frame import Frame, squash
from pedcast.models.layers.vectors import dot, length
from pedcast.scenes.batch import Batch
from pedcast.scenes.gaps import extend_history
from pedcast.scenes.neighbours import REACH

TRAFFIC = 4  # for each person
LOOK_AHEAD = 3  # steps; traffic is ranked by its distance then, so what approaches comes first
TRAFFIC_FEATURES = 17
KIND_FEATURES = (CYCLIST, VEHICLE, ROBOT)


def kind_features(kind: Tensor) -> Tensor:
    """One-hot features (3, ...) of kinds (...). All are zero for a pedestrian."""
    kind = kind.masked_fill(kind == OTHER, CYCLIST)  # skaters and the like, of whom the training data has none
    return torch.stack([kind == one for one in KIND_FEATURES]).float()


def with_traffic(batch: Batch) -> Batch:
    """Add the context "traffic" and "traffic_kind", unless everyone is a pedestrian.

    "traffic" is (N, TRAFFIC + 1, 3, 2): where each was five steps ago, two steps ago and now, and NaN for nobody. The
    one beyond TRAFFIC only marks where the search ended. "traffic_kind" is (N, TRAFFIC + 1).
    """
    kind = batch.kind.numpy(force=True)
    if not len(others := np.flatnonzero(kind != PEDESTRIAN)):
        return batch
    track = extend_history(batch.history, 6).numpy(force=True)[:, [-6, -3, -1]]
    position = batch.position.numpy(force=True)
    # Each window lies on its own distant plane, so that one tree serves them all.
    points = np.column_stack([position - track[:, 1] * (LOOK_AHEAD / 2), batch.window.numpy(force=True) * 1e5])
    found = KDTree(points[others]).query(points, TRAFFIC + 2, distance_upper_bound=REACH)[1]
    found = np.append(others, -1)[found]
    past_oneself = (found == np.arange(len(kind))[:, None]).cumsum(1)[:, :-1]
    rows = np.where(past_oneself, found[:, 1:], found[:, :-1])
    absent = np.where(rows < 0, np.float32(np.nan), np.float32(0))
    offset = (position[rows] - position[:, None]).astype(np.float32) + absent[..., None]
    context = {"traffic": track[rows] + offset[:, :, None], "traffic_kind": kind[rows] + absent}
    return batch.adding(**{name: torch.from_numpy(x).to(batch.history.device) for name, x in context.items()})


def traffic_features(batch: Batch, frame: Frame, own: Tensor, horizon: int) -> tuple[Tensor, Tensor]:
    """Features (TRAFFIC_FEATURES, TRAFFIC, N), and weights (TRAFFIC, N) that fade to zero at the first one left out.

    `own` is the person's history (2, observed, N) in their frame.
    """
    traffic, own_velocity = batch.context["traffic"], own[:, -3:-2] * -0.5
    oldest, recent, place = frame.inward(traffic).unbind(1)
    velocity = (place - recent) * 0.5
    gap = length(place + LOOK_AHEAD * (velocity - own_velocity)).masked_fill(traffic[:, :, 0, 0].isnan().T, REACH)
    weight = (1 - gap[:-1] / gap[-1].clamp(1e-3, REACH)).clamp(min=0)

    place, velocity, earlier = place[:, :-1], velocity[:, :-1], (recent - oldest)[:, :-1] / 3
    speed, distance, relative = length(velocity), length(place), velocity - own_velocity
    heading = velocity / (speed + 0.05)
    # The person as the driver sees them: how far ahead and to the side, and how fast they near the lane.
    ahead, aside = -dot(place, heading), heading[0] * place[1] - heading[1] * place[0]
    crossing = (heading[0] * own_velocity[1] - heading[1] * own_velocity[0]) * (10 * aside).tanh()
    meeting = (-dot(place, relative) / (dot(relative, relative) + 0.01)).clamp(0, 2 * horizon)
    passing = place + meeting * relative
    sizes = [(distance + 1).log() - 2, (speed + 0.1).log(), 4 * (speed - length(earlier)), 2 * crossing]
    sizes += [ahead / (speed + 0.1) / (horizon / 2), meeting / (horizon / 2), aside / 2, aside.abs() / 2]
    where = [place * (2 / (distance + 3)), heading, passing * (2 / (length(passing) + 2))]
    kinds = kind_features(batch.context["traffic_kind"].T[:-1])
    return torch.cat([*where, squash(torch.stack(sizes)), kinds]), weight

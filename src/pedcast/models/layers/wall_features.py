"""The walls as a person sees them: how near they are at each bearing from their heading."""

import math

import torch
from torch import Tensor

from pedcast.models.layers.own_frame import Frame
from pedcast.models.layers.vectors import length
from pedcast.scenes.wall_rays import RAY_LENGTH, RAYS

WALL_FEATURES = 2 * RAYS


def wall_features(rays: Tensor, frame: Frame) -> Tensor:
    """Features (N, WALL_FEATURES) from vectors to the walls (N, RAYS, 2). In open ground all are zero.

    The rays follow the site's axes, so each is shared between the two nearest bearings of the person's own frame.
    """
    own, hit = frame.inward(rays), ~rays[..., 0].isnan().T
    distance = length(own)
    # One feature for the shape of the room, and one for what is close enough to touch.
    nearness = torch.stack([(2 - distance * (2 / RAY_LENGTH)).relu(), 4 / (1 + distance) ** 2]) * hit
    bearing = torch.atan2(own[1], own[0]) * (RAYS / math.tau)
    below = bearing.floor()
    above, index = nearness * (bearing - below), (below.long() % RAYS).expand(2, -1, -1)
    shared = torch.zeros_like(nearness).scatter_add(1, index, nearness - above)
    return (shared + torch.zeros_like(nearness).scatter_add(1, index, above).roll(1, 1)).flatten(0, 1).T

"""A stream's walls: the exits that its frames show, as a file of them would, and a check that the walls fit."""

from dataclasses import replace

import numpy as np

from pedcast.data.resample import Samples
from pedcast.data.wall_exits import LOOK_BACK, ExitFinder
from pedcast.data.walls import Walls
from pedcast.data.walls_reader import CHECKED_POSITIONS, check_fit
from pedcast.errors import UserError


class LiveWalls:
    """Frames are only collected as they come, and are counted together when `update` is called."""

    def __init__(self, walls: Walls) -> None:
        self._finder, self._frames, self._counted_until = ExitFinder(walls), list[Samples](), -np.inf
        self._unchecked: list[np.ndarray] | None = []  # the positions in a frame of each second, until the check
        self._second = -np.inf

    @property
    def walls(self) -> Walls:
        return self._finder.walls

    def add(self, frame: Samples) -> list[str]:
        """Take a frame's samples. Gives the notes on the walls' fit, once there are enough positions to tell."""
        if not len(frame.time):
            return []
        self._frames.append(Samples(frame.person, frame.time, frame.xy))
        if self._unchecked is None or (second := np.floor(frame.time[0])) == self._second:
            return []
        self._unchecked.append(frame.xy)
        self._second = second
        return self.check() if sum(map(len, self._unchecked)) >= CHECKED_POSITIONS else []

    def check(self) -> list[str]:
        """The notes on the fit, if it has not been checked. A stream's first few people are too few to stop it for."""
        positions, self._unchecked = self._unchecked, None
        try:
            return check_fit(self.walls, np.concatenate(positions)) if positions else []
        except UserError as error:
            return [str(error)]

    def update(self, now: float) -> None:
        """Open the exits that have become known by this time in seconds."""
        if self._frames:
            recent = Samples.join(self._frames)
            recent = recent.take(np.lexsort((recent.time, recent.person)))
            self._finder.add(recent, self._counted_until, now)
            self._frames = [recent.between(now - LOOK_BACK, np.inf)]
        self._counted_until = now

    def restart(self) -> None:
        """Begin a new clock, and keep the exits."""
        self._frames, self._counted_until = [], -np.inf
        if (open_from := self.walls.open_from) is not None:
            self._finder.walls = replace(self.walls, open_from=np.where(open_from < np.inf, -np.inf, np.inf))

"""A video lined up with the time of the tracks that were made from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pedcast.data.resample import TOLERANCE
from pedcast.data.table import Tracks
from pedcast.errors import UserError, option
from pedcast.viz.video_io import Video, open_video


@dataclass(frozen=True)
class Footage:
    video: Video
    start: float  # the first frame's time, in the track table's seconds
    fps: float | None  # the tracks' rate, where they count frames: a video's header often states another

    @property
    def rate(self) -> float:
        """Frames per second of real time."""
        return self.fps or self.video.rate

    @property
    def end(self) -> float:
        """About the last frame's time; infinite if the video does not state its length."""
        return self.start + (self.video.length - 1) / self.rate if self.video.length else np.inf

    def frames(self, first: float, last: float) -> Iterator[tuple[float, np.ndarray]]:
        """The time and the RGBA (height, width, 4) of each frame from `first` to `last` seconds; at least one."""
        found = False
        for index, (seconds, pixels) in enumerate(self.video.frames()):
            time = self.start + (index / self.fps if self.fps else seconds)
            if time > last + TOLERANCE:
                break
            if time >= first - TOLERANCE:
                found = True
                yield time, pixels()
        if not found:
            raise UserError(f"{self.video.path} has no frame at that time. Check {option('video_start')}.")

    def frame_at(self, time: float) -> np.ndarray:
        """The RGBA (height, width, 4) of the frame nearest to `time` seconds."""
        return min(self.frames(time - 1, time + 1 / self.rate), key=lambda frame: abs(frame[0] - time))[1]


def align_video(path: str | Path, tracks: Tracks, start: str | float | None) -> Footage:
    """The video on the tracks' clock. `start` is its first frame's time as their file writes it, or None."""
    clock, (first, last) = tracks.clock, tracks.table["time"].agg(["min", "max"])
    fps = clock.per_second if clock.column == "frame" else None
    if start is not None:
        seconds = clock.to_seconds(start)
    else:
        # MOT counts frames from 1, though some trackers write it from 0.
        seconds = 1 / fps if fps and tracks.format == "mot" and first > 0 else 0.0
    footage = Footage(open_video(path), seconds, fps)
    if last < footage.start or first > footage.end or (start is None and clock.stamped):
        since, until = clock.for_json([first, last])
        raise UserError(
            f"{tracks.name} runs from {clock.column} {since} to {until}, which is outside {path}. Give the "
            f"{clock.column} of the video's first frame, as in {option('video_start', since)}."
        )
    return footage


def check_in_frame(footage: Footage, pixels: np.ndarray) -> None:
    """Refuse tracks whose pixels (N, 2) are plainly not this video's."""
    height, width = footage.video.first_frame.shape[:2]
    outside = 1 - (abs(pixels / [width, height] - 0.5) < 0.6).all(axis=1).mean()
    if outside > 0.3:
        raise UserError(
            f"{outside:.0%} of the tracks lie outside the {width}x{height} frames of {footage.video.path}. "
            "Give the video that the tracker saw, at the same size."
        )

"""Reading a video's frames and writing MP4, with PyAV."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from pedcast.errors import UserError
from pedcast.utils.files import atomic


@dataclass(frozen=True, eq=False)
class Video:
    path: Path
    rate: float  # frames per second, as its header says
    length: int | None  # frames, if its header gives them or a duration
    first_frame: np.ndarray  # RGBA (height, width, 4)

    def frames(self) -> Iterator[tuple[float, Callable[[], np.ndarray]]]:
        """Each frame's seconds from the first, and a function that gives its RGBA (height, width, 4)."""
        with _opened(self.path) as (container, stream):
            first = None
            for index, frame in enumerate(container.decode(stream)):
                time = index / self.rate if frame.time is None else frame.time
                first = time if first is None else first
                yield time - first, partial(_upright, frame)


def open_video(path: str | Path) -> Video:
    with _opened(Path(path)) as (container, stream):
        first = next(container.decode(stream), None)
        if first is None:
            raise UserError(f"The video {path} has no frames. Check the file.")
        rate = float(stream.guessed_rate or 25)
        length = stream.frames or round((container.duration or 0) / 1e6 * rate)
        return Video(Path(path), rate, length or None, _upright(first))


def write_mp4(frames: Iterable[np.ndarray], path: Path, rate: float) -> None:
    """Write RGBA frames as H.264, which browsers play. The file appears only once it is whole."""
    av = _pyav()
    with atomic(path) as scratch, scratch.open("wb") as file, av.open(file, "w", format="mp4") as container:
        options = {"preset": "veryfast", "crf": "20"}
        stream = container.add_stream("h264", Fraction(rate).limit_denominator(1001), options)
        for index, frame in enumerate(frames):
            if frame.shape[0] % 2 or frame.shape[1] % 2:  # colour is stored for blocks of 2x2 pixels
                frame = np.pad(frame, ((0, frame.shape[0] % 2), (0, frame.shape[1] % 2), (0, 0)), mode="edge")
            if index == 0:
                stream.height, stream.width, stream.pix_fmt = *frame.shape[:2], "yuv420p"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgba")))
        container.mux(stream.encode())


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, Any]]:
    av = _pyav()
    if not path.is_file():
        raise UserError(f"The video {path} is not a file. Check the path.")
    try:
        # FFmpeg would take a name such as "http:x" for an address, and follow the addresses in a playlist.
        with av.open(f"file:{path}", options={"protocol_whitelist": "file"}) as container:
            if not container.streams.video:
                raise UserError(f"{path} holds no video. Check the file.")
            yield container, container.streams.video[0]
    except av.FFmpegError as error:
        raise UserError(f"The video {path} cannot be read ({error.strerror}). Check that it plays.") from error


def _upright(frame: Any) -> np.ndarray:
    """A phone stores frames as its sensor lay, and players and trackers turn them."""
    return np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgba"), round(frame.rotation / 90)))


def _pyav() -> ModuleType:
    try:
        import av
    except ImportError as error:
        raise UserError('Video needs PyAV. In pedcast\'s folder, run: pip install ".[video]"') from error
    return av

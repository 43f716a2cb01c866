"""A crowd as a camera and an imperfect detector see it, worked out without pedcast's own camera."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial.transform import Rotation

from pedcast.tracks.simulate import simulate_crowd

FPS = 10
SIDES = ["left", "top", "right", "bottom"]


@dataclass(frozen=True)
class View:
    height: float = 6.0  # metres
    tilt: float = 25.0  # degrees
    roll: float = 0.0
    focal: float = 1000.0  # pixels
    size: tuple = (1280, 720)

    def pixels(self, points):
        """Points (..., 3) in metres as pixels, and NaN behind the camera. It aims at the plaza's middle."""
        back = np.clip(self.height / np.tan(np.radians(max(self.tilt, 1))), 0, 60 if self.height > 3 else 12)
        turn = Rotation.from_euler("xz", [90 + self.tilt, self.roll], degrees=True).as_matrix()
        seen = (np.asarray(points, float) - [10, 7 - back, self.height]) @ turn.T
        return np.where(seen[..., 2:] > 0.3, self.focal * seen[..., :2] / seen[..., 2:], np.nan) + np.divide(
            self.size, 2
        )

    def ground_pixels(self, xy):
        return self.pixels(np.concatenate([xy, np.zeros((*np.shape(xy)[:-1], 1))], axis=-1))

    def homography(self):
        """From pixels to the plaza's metres, solved from four points."""
        ground = np.array([[9, 7], [11, 7], [11, 9], [9, 9.5]])
        rows = [
            row
            for (u, v), (x, y) in zip(self.ground_pixels(ground), ground, strict=True)
            for row in ([u, v, 1, 0, 0, 0, -x * u, -x * v], [0, 0, 0, u, v, 1, -y * u, -y * v])
        ]
        return np.append(np.linalg.solve(rows, ground.ravel()), 1).reshape(3, 3)


@cache
def crowd(seed=0, seconds=60):
    return simulate_crowd(seed, seconds, fps=FPS)


def film(view, rows=None, seed=0, noise=0.02, hidden=0.05, mean_height=1.72):
    """Frame, id, time, the box and the true x and y of each sighting.

    People differ in height, one in twelve is a child, and their feet swing. Each side of a box is off by `noise` of
    its height, a share `hidden` of boxes lack the legs, and the frame's edge cuts boxes.
    """
    rng, rows = np.random.default_rng(seed), crowd() if rows is None else rows
    frame, person, xy = rows[:, 0].astype(int), rows[:, 1].astype(int), rows[:, 2:]
    people = person.max() + 1
    tall = (rng.normal(mean_height, 0.09, people) * np.where(rng.random(people) < 1 / 12, 0.72, 1))[person]
    velocity = pd.DataFrame(xy).groupby(person).diff().fillna(0).to_numpy() * FPS
    swing = 0.2 * velocity * np.sin(5.6 * frame / FPS + person)[:, None]
    ring = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
    parts = [(xy + swing, 0.06, 0), (xy - swing, 0.06, 0), (xy, 0.24, 0.5), (xy, 0.22, 0.8), (xy, 0.07, 0.99)]
    body = [np.column_stack([at + radius * side, level * tall]) for at, radius, level in parts for side in ring]
    outline = view.pixels(np.stack(body, axis=1))
    boxes = np.concatenate([outline.min(axis=1), outline.max(axis=1)], axis=1)
    height = boxes[:, 3] - boxes[:, 1]
    boxes[:, 3] -= height * (rng.random(len(boxes)) < hidden) * rng.uniform(0.1, 0.5, len(boxes))
    boxes += noise * height[:, None] * rng.standard_normal(boxes.shape)
    boxes = boxes.clip(0, np.tile(view.size, 2))
    table = pd.DataFrame({"frame": frame + 1, "id": person, "time": frame / FPS, "x": xy[:, 0], "y": xy[:, 1]})
    table[SIDES] = boxes
    return table[(boxes[:, 2] - boxes[:, 0] > 4) & (boxes[:, 3] - boxes[:, 1] > 0.4 * height)].reset_index(drop=True)


def write_mot(table, path):
    sizes = table[["right", "bottom"]].to_numpy() - table[["left", "top"]].to_numpy()
    np.savetxt(
        path, np.column_stack([table[["frame", "id", "left", "top"]], sizes]), "%d,%d,%.2f,%.2f,%.2f,%.2f,0.9,-1,-1,-1"
    )
    return path


def write_video(path, frames, rate=FPS):
    """RGB frames as a lossless video."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate)
        for frame in frames:
            if not stream.codec_context.is_open:
                stream.height, stream.width, stream.pix_fmt = *frame.shape[:2], "bgr0"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, format="rgb24")))
        container.mux(stream.encode())
    return path


def read_video(path):
    """The RGB frames (frames, height, width, 3), and their rate."""
    import av

    with av.open(str(path)) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]
        return np.array(frames), container.streams.video[0].average_rate

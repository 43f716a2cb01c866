"""Draws the README's picture: `pedcast sample`'s crowd through a simulated camera, and the same moment from above.

python docs/make_picture.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

import pedcast
from pedcast.tracks.sample import FPS
from pedcast.tracks.simulate import simulate_crowd
from pedcast.viz.video_io import open_video, write_mp4

AT = 900  # the frame shown
CAMERA = pedcast.Camera(focal=1300, tilt=np.radians(42), roll=0, height=17, image_size=(1000, 820))
SHIFT = np.array([-9.2, 11])  # from the plaza's axes to the camera's


def pixels(xy: np.ndarray, height: float = 0) -> np.ndarray:
    return CAMERA.project(np.concatenate([xy + SHIFT, np.full((*xy.shape[:-1], 1), height)], axis=-1))


def photograph(people: np.ndarray) -> np.ndarray:
    """The paving, and a figure at each position (N, 2), as RGBA."""
    picture = Image.new("RGBA", tuple(2 * side for side in CAMERA.image_size))  # twice the size, for smooth edges
    draw, rng = ImageDraw.Draw(picture), np.random.default_rng(0)
    for corner in np.ndindex(70, 70):
        tile = corner + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) - [25, 5]
        shade = tuple(np.array([214, 211, 204]) + rng.integers(-5, 6))
        draw.polygon((2 * pixels(tile)).ravel().tolist(), fill=shade, outline="#BDBAB3")
    for xy in people[np.argsort(-people[:, 1])]:
        metre = 2 * np.linalg.norm(pixels(xy + np.array([1, 0]), 1) - pixels(xy, 1))
        for side, low, high, radius in ((-0.09, 0.05, 0.9, 0.075), (0.09, 0.05, 0.9, 0.075), (0, 0.95, 1.25, 0.2)):
            for height in (*np.linspace(low, high, 40), 1.62):
                at, size = (side, radius) if height < 1.6 else (0, 0.11)
                draw.circle((2 * pixels(xy + np.array([at, 0]), height)).tolist(), size * metre, fill="#4A4F57")
    return np.asarray(picture.reduce(2))


if __name__ == "__main__":
    crowd = pd.DataFrame(simulate_crowd(0, 120, fps=FPS), columns=["frame", "id", "x", "y"])
    xy = crowd[["x", "y"]].to_numpy()
    (column, bottom), top = pixels(xy).T, pixels(xy, 1.8)[:, 1]
    half = 0.3 * (bottom - top)
    boxes = crowd[["frame", "id"]].assign(left=column - half, top=top, right=column + half, bottom=bottom)
    with TemporaryDirectory() as name:
        street, overlay, above = (Path(name) / file for file in ("street.mp4", "overlay.mp4", "above.png"))
        write_mp4([photograph(xy[crowd["frame"] == AT])] * 30, street, FPS)
        seen = pedcast.read_tracks(boxes, fps=FPS, homography=CAMERA.homography)
        pedcast.plot(seen, overlay, video=street, video_start=AT)
        pedcast.plot(pedcast.read_tracks(crowd, fps=FPS), above, at=AT)
        left, right = Image.fromarray(open_video(overlay).first_frame), Image.open(above)
        right = right.resize((right.width * left.height // right.height, left.height), Image.Resampling.LANCZOS)
    both = Image.new("RGB", (left.width + 20 + right.width, left.height), "white")
    both.paste(left)
    both.paste(right, (left.width + 20, 0))
    both.save(Path(__file__).parent / "images/forecast.png", optimize=True)

"""From a fixed camera's video to the same video with forecasts: detect, track, calibrate and draw.

    pip install ".[video]" supervision trackers transformers timm
    python examples/video_overlay.py street.mp4 results

docs/example-video.md explains it.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import av
import numpy as np
import pandas as pd
import supervision as sv
import torch
from tqdm import tqdm
from trackers import ByteTrackTracker

import pedcast

Detector = Callable[[np.ndarray], sv.Detections]


def load_detr(name: str = "facebook/detr-resnet-50", size: int = 576) -> Detector:
    """A function from an RGB frame to the people in it. Frames are scaled so that their short side is `size`."""
    from transformers import AutoImageProcessor, DetrForObjectDetection

    prepare = AutoImageProcessor.from_pretrained(name, size={"shortest_edge": size, "longest_edge": 2 * size})
    detr = DetrForObjectDetection.from_pretrained(name).to(memory_format=torch.channels_last)
    detr.model.backbone.bfloat16()

    @torch.inference_mode()
    def detect(frame: np.ndarray) -> sv.Detections:
        # Not the heads: in bfloat16 they would round each box to a few pixels.
        with torch.autocast("cpu", torch.bfloat16):
            queries = detr.model(**prepare(frame, return_tensors="pt")).last_hidden_state[0].float()
        score = detr.class_labels_classifier(queries).softmax(-1)[:, detr.config.label2id["person"]].numpy()
        boxes = detr.bbox_predictor(queries).sigmoid().numpy() * np.tile(frame.shape[1::-1], 2)
        return sv.Detections(sv.xcycwh_to_xyxy(boxes), confidence=score)[score > 0.5]

    return detect


def track(video: Path, detect: Detector, fps: float) -> pd.DataFrame:
    """A row for each confirmed track in each frame, counted from 0."""
    tracker, rows = ByteTrackTracker(frame_rate=fps, track_activation_threshold=0.95, high_conf_det_threshold=0.9), []
    with av.open(video) as container:
        for number, frame in enumerate(tqdm(container.decode(video=0), unit="frame", disable=None)):
            people = tracker.update(detect(frame.to_ndarray(format="rgb24")).with_nms(0.5, class_agnostic=True))
            rows += [(number, id, *box) for id, box in zip(people.tracker_id, people.xyxy, strict=True) if id != -1]
    return pd.DataFrame(rows, columns=["frame", "id", "left", "top", "right", "bottom"])


def run(video: Path, folder: Path, detect: Detector, fps: float | None = None) -> None:
    """Write boxes.csv, H.txt, grid.png and overlay.mp4 into a new folder."""
    with av.open(video) as container:
        fps = fps or float(container.streams.video[0].average_rate)
        first = next(container.decode(video=0)).to_ndarray(format="rgb24")
    folder.mkdir(parents=True)
    track(video, detect, fps).to_csv(folder / "boxes.csv", index=False)

    camera = pedcast.calibrate(folder / "boxes.csv", fps=fps, image_size=first.shape[1::-1])
    print(camera.describe())
    camera.save(folder / "H.txt")
    pedcast.plot_grid(camera, folder / "grid.png", first)

    tracks = pedcast.read_tracks(folder / "boxes.csv", fps=fps, homography=camera.homography)
    pedcast.plot(tracks, folder / "overlay.mp4", video=video)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Forecast the people in a fixed camera's video.")
    parser.add_argument("video", type=Path)
    parser.add_argument("folder", type=Path, help="a new folder for the results")
    parser.add_argument("--fps", type=float, help="the rate it was filmed at, if its header gives another")
    given = parser.parse_args()
    try:
        run(given.video, given.folder, load_detr(), given.fps)
    except (pedcast.UserError, OSError) as error:
        parser.exit(1, f"Error: {error}\n")

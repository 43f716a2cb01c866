"""How far the results of video_overlay.py are from a MOT ground truth that has positions in metres, as PETS09's has.

python examples/video_error.py results PETS09-S2L1/gt/gt.txt --fps 7
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import supervision as sv
from scipy.optimize import linear_sum_assignment

import pedcast

XY = np.array([1, 1j])  # points are complex numbers here, so a rotation is a product


def match(ours: pedcast.Tracks, truth: pedcast.Tracks, fps: float) -> pd.DataFrame:
    """The pairs of boxes that overlap by half or more: their frame, ids and positions. MOT counts frames from 1."""
    frames, true_frames = (ours.table["time"] * fps).round(), (truth.table["time"] * fps).round() - 1
    pairs = []
    for frame in frames.unique():
        rows, true_rows = np.flatnonzero(frames == frame), np.flatnonzero(true_frames == frame)
        overlap = sv.box_iou_batch(ours.boxes[rows], truth.boxes[true_rows])
        best = zip(*linear_sum_assignment(-overlap * (overlap >= 0.5)), strict=True)
        pairs += [(frame, rows[i], true_rows[j]) for i, j in best if overlap[i, j] >= 0.5]
    frame, rows, true_rows = np.array(pairs, int).T
    found, true = ours.table.iloc[rows], truth.table.iloc[true_rows]
    columns = {"frame": frame, "id": found["id"].to_numpy(), "true_id": true["id"].to_numpy()}
    positions = {"xy": found[["x", "y"]].to_numpy() @ XY, "true_xy": true[["x", "y"]].to_numpy() @ XY}
    return pd.DataFrame(columns | positions).sort_values("frame")


def errors(folder: Path, ground_truth: Path, fps: float, model: str | None = None) -> dict[str, float]:
    """Errors in metres, after the shift and rotation that best lay our axes on the truth's. Nothing is rescaled."""
    ours = pedcast.read_tracks(folder / "boxes.csv", fps=fps, homography=folder / "H.txt")
    truth, forecaster = pedcast.read_tracks(ground_truth, fps=fps), pedcast.Forecaster.load(model)
    pairs, protocol = match(ours, truth, fps), forecaster.protocol
    xy, true_xy = pairs["xy"].to_numpy(), pairs["true_xy"].to_numpy()
    turn = np.exp(1j * np.angle(np.vdot(xy - xy.mean(), true_xy - true_xy.mean())))
    shift = true_xy.mean() - turn * xy.mean()
    seconds = pairs.merge(pairs.assign(frame=pairs["frame"] - round(fps)), on=["frame", "id", "true_id"])

    # Both are forecast at the same moments, for matched people whose whole history and future are in the truth.
    last = min(ours.table["time"].max() * fps, truth.table["time"].max() * fps - 1)
    forecasts = pedcast.predict(ours, forecaster, at=last, every_step=True)
    ideal = pedcast.predict(truth, forecaster, at=last + 1, every_step=True)
    ideal_paths = dict(
        zip(zip(ideal.ids, (ideal.seconds - 1 / fps).round(3), strict=True), ideal.forecast.best, strict=True)
    )
    who, walks = pairs.set_index(["frame", "id"])["true_id"].to_dict(), dict(list(truth.table.groupby("id")))
    misses = []
    for id, at, path in zip(forecasts.ids, forecasts.seconds, forecasts.forecast.best, strict=True):
        true_id = who.get((int(at * fps + 1e-6), id))
        if (true_id, at.round(3)) in ideal_paths:
            time, walk = walks[true_id]["time"].to_numpy() - 1 / fps, walks[true_id][["x", "y"]].to_numpy() @ XY
            if time[0] <= at - protocol.history_seconds and at + protocol.horizon_seconds <= time[-1]:
                future = np.interp(at + protocol.step * np.arange(1, protocol.horizon + 1), time, walk)
                misses.append(
                    abs(np.array([path @ XY * turn + shift, ideal_paths[true_id, at.round(3)] @ XY]) - future)
                )
    by_step = np.mean(misses, axis=0)
    return {
        "true boxes found": len(pairs) / len(truth.table),
        "id switches": sum((ids != ids.shift()).sum() - 1 for _, ids in pairs.groupby("true_id")["id"]),
        "median position error": np.median(abs(xy * turn + shift - true_xy)),
        "distance walked / true": abs(seconds.xy_x - seconds.xy_y).sum()
        / abs(seconds.true_xy_x - seconds.true_xy_y).sum(),
        "forecasts": len(misses),
        "ADE": by_step[0].mean(),
        "FDE": by_step[0, -1],
        "ADE from the true tracks": by_step[1].mean(),
        "FDE from the true tracks": by_step[1, -1],
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Compare the results of video_overlay.py with a ground truth.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("ground_truth", type=Path)
    parser.add_argument("--fps", type=float, required=True)
    parser.add_argument("--model")
    for name, value in errors(**vars(parser.parse_args())).items():
        print(f"{name}: {value:.4g}")

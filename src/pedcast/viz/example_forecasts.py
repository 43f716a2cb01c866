"""A figure of a model's forecasts on windows spread evenly through a set, whatever the model made of them."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pedcast.inference.forecaster import Forecaster
from pedcast.scenes.windows import Windows, drop_context
from pedcast.viz.scene import Snapshot, draw_snapshot, frame_in_metres, legend_handles
from pedcast.viz.style import save_figure

PANELS = 3


def snapshot_of(forecaster: Forecaster, window: Windows) -> Snapshot:
    future = (window.batch.position[:, None] + window.future).numpy()
    return Snapshot(window.batch, forecaster.forecast(window.batch), future, window.person.numpy())


def draw_examples(forecaster: Forecaster, windows: Windows, title: str, path: Path) -> None:
    num_scored = windows.batch.window_sums(windows.scored.long())
    labels = windows.batch.window[num_scored >= min(2, int(num_scored.max()))].unique()
    figure = Figure(figsize=(13, 4.8))
    panels = figure.subplots(1, PANELS, gridspec_kw={"left": 0.04, "right": 0.99, "top": 0.9, "bottom": 0.14})
    for axes, share in zip(panels, (np.arange(PANELS) + 0.5) / PANELS, strict=True):
        moment = snapshot_of(
            forecaster, drop_context(windows).where(windows.batch.window == labels[int(share * len(labels))])
        )
        draw_snapshot(axes, moment, moment.bounds())
        frame_in_metres(axes, moment.bounds())
    figure.legend(handles=legend_handles(forecaster.protocol), loc="lower center", ncols=6, frameon=False)
    figure.suptitle(f"{title}, in metres")
    save_figure(figure, path, dpi=100)

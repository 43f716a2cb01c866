"""A figure of a model's forecasts on windows spread evenly through a set, whatever the model made of them."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from pedcast.evaluation.picture import Moment, draw_moment, frame_in_metres, legend_handles
from pedcast.evaluation.style import save_figure
from pedcast.forecaster import Forecaster
from pedcast.scenes.windows import Windows, bare

PANELS = 3


def moment_of(forecaster: Forecaster, window: Windows) -> Moment:
    future = (window.batch.position[:, None] + window.future).numpy()
    return Moment(window.batch, forecaster.forecast(window.batch), future, window.person.numpy())


def draw_examples(forecaster: Forecaster, windows: Windows, title: str, path: Path) -> None:
    company = windows.batch.window_sums(windows.scored.long())
    labels = windows.batch.window[company >= min(2, int(company.max()))].unique()
    figure = Figure(figsize=(13, 4.8))
    panels = figure.subplots(1, PANELS, gridspec_kw={"left": 0.04, "right": 0.99, "top": 0.9, "bottom": 0.14})
    for axes, share in zip(panels, (np.arange(PANELS) + 0.5) / PANELS, strict=True):
        moment = moment_of(forecaster, bare(windows).where(windows.batch.window == labels[int(share * len(labels))]))
        draw_moment(axes, moment, moment.bounds())
        frame_in_metres(axes, moment.bounds())
    figure.legend(handles=legend_handles(), loc="lower center", ncols=5, frameon=False)
    figure.suptitle(f"{title}, in metres")
    save_figure(figure, path, dpi=100)

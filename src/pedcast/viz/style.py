"""The look that all figures share. They are drawn without pyplot, so they need no screen and keep no global state."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pedcast.utils.files import atomic

# Paul Tol's "vibrant" and "muted" colours, which stay apart for colour-blind readers.
COLOURS = ("#0077BB", "#EE7733", "#009988", "#CC3311", "#AA4499", "#33BBEE", "#999933", "#EE3377", "#332288", "#117733")
INK = "#222222"


def colour(index: int, palette: tuple[str, ...] = COLOURS) -> str:
    return palette[index % len(palette)]


def style_axes(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color("#888888")
    axes.tick_params(colors="#555555", labelsize=9)


def save_figure(figure: Figure, path: Path, dpi: int = 130) -> None:
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=dpi)

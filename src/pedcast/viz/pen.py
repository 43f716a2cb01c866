"""Lines, dots and labels drawn straight onto a frame, since a figure for each would be slower than real time."""

from functools import lru_cache

import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D, Transform

Rgba = tuple[float, float, float, float]
WHITE = (1.0, 1.0, 1.0, 1.0)


class Pen:
    """Draws on `pixels`, RGBA (height, width, 4). Points are pixels; widths and letters grow with the frame."""

    def __init__(self, size: tuple[int, int]) -> None:
        self.renderer, self.unit = RendererAgg(*size, 72), max(*size, 600) / 750
        self.pixels = np.asarray(self.renderer.buffer_rgba())
        self.from_top = Affine2D().scale(1, -1).translate(0, size[1])

    def start(self, frame: np.ndarray) -> None:
        """Begin again on a copy of an RGBA frame."""
        self.pixels[:] = frame

    def lines(self, lines: np.ndarray, ink: str, width: float, alpha: float = 1.0, fill: float = 0.0) -> None:
        """Lines (L, K, 2), which break at NaN. `fill` is the opacity of what they enclose."""
        points = np.concatenate([lines.clip(-1e5, 1e5), np.full((len(lines), 1, 2), np.nan)], axis=1)
        face = to_rgba(ink, fill) if fill else None
        self._draw(Path(points.reshape(-1, 2)), self.from_top, to_rgba(ink, alpha), width, face)

    def dot(self, point: np.ndarray, ink: str) -> None:
        self._draw(Path.unit_circle(), self._at(point, 3.5), WHITE, 1.2, to_rgba(ink))

    def text(self, text: str, point: np.ndarray, ink: str, centred: bool = False) -> None:
        """White letters on an outline of `ink`, which stand on `point`. It is their left end, unless `centred`."""
        if not np.isfinite(point).all() or not text.strip():
            return
        point = point - [centred * _width(text) * self.unit / 2, 0]
        self._draw(_letters(text), self._at(point, 1), to_rgba(ink), 4.5, None)
        self._draw(_letters(text), self._at(point, 1), WHITE, 0.4, WHITE)

    def caption(self, text: str) -> None:
        """A line of text on a dark strip, in the top left corner."""
        right, bottom = (_width(text) * 0.85 + 12) * self.unit, 19 * self.unit
        self.lines(np.array([[[0, 0], [right, 0], [right, bottom], [0, bottom]]]), "black", 0, fill=0.65)
        self._draw(_letters(text), self._at(np.array([6, 13.5]) * self.unit, 0.85), WHITE, 0.3, WHITE)

    def _at(self, point: np.ndarray, size: float) -> Transform:
        return Affine2D().scale(size * self.unit, -size * self.unit).translate(*point) + self.from_top

    def _draw(self, shape: Path, place: Transform, edge: Rgba, width: float, face: Rgba | None) -> None:
        style = self.renderer.new_gc()
        style.set_foreground(edge, isRGBA=True)
        style.set_linewidth(width * self.unit)
        style.set_snap(False)
        self.renderer.draw_path(style, shape, place, face)


def _width(text: str) -> float:
    return float(np.asarray(_letters(text).vertices)[:, 0].max(initial=0))


@lru_cache(maxsize=1000)
def _letters(text: str) -> Path:
    return TextPath((0, 0), text.replace("$", r"\$"), size=13)  # a user's dollar signs do not start a formula

"""A homography from points on the ground whose pixels and metres are both known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import least_squares

from pedcast.data.camera.calibration import GOOD, USELESS, CameraCalibration, distance_error
from pedcast.data.ground_transform import DEGREES, GroundTransform
from pedcast.data.io.delimited import from_text
from pedcast.data.io.numbers import numbers
from pedcast.data.io.raw_table import RawTable, from_frame
from pedcast.data.io.source import Source, open_source

MAX_PAIRS = 1000
MIN_PIXEL_ERROR = 1.5  # pixels: the least error assumed in a point's pixel
LAYOUT = "Write one pair in each row: u,v in pixels, then x,y in metres."
PIXEL_NAME = re.compile(r"^[uv]$|^p[_ ]?[xy]$|px|pix|ima?g|screen|^col|^row")
ROW_NAME = re.compile(r"^row|(^|[^a-z])[vy]($|[^a-z])|[a-z]y$|^y")
LABEL_NAME = re.compile(r"^(|id|n|no|#|index|name|label|point|pair|note|comment|z|unnamed.*)$")


def calibrate_from_points(points: str | Path | pd.DataFrame | ArrayLike) -> CameraCalibration:
    """Fit the homography that brings the pairs' ground positions nearest to their pixels."""
    source, lines, pairs = _read_pairs(points)
    pixels, ground = pairs[:, :2], pairs[:, 2:]
    _check_layout(source, pixels, ground)
    with np.errstate(all="ignore"):  # a wrong pair may fall on the horizon
        homography, miss = _fit(pixels, ground)
        _check_agreement(source, lines, pixels, ground, homography, miss)
        rng, noise = np.random.default_rng(0), max(miss, MIN_PIXEL_ERROR)
        plausible = [_direct_fit(pixels + rng.normal(0, noise, pixels.shape), ground) for _ in range(200)]
        # Short steps in every direction, at places between the points.
        starts = np.einsum("nk,nkd->nd", rng.dirichlet([1, 1], 300), pixels[rng.integers(len(pixels), size=(300, 2))])
        steps = np.stack([starts, starts + rng.normal(0, 0.01 * _extent(pixels), starts.shape)], axis=1)
        error = distance_error(homography, plausible, steps)
    if not error <= USELESS:
        raise source.error(
            f"these pairs leave distances uncertain by over {USELESS:.0%}. Check them, and spread them over the ground."
        )
    notes = [f"That holds between the points, on flat ground, if each pixel is right to about {noise:.1f}."]
    if len(pairs) == 4:
        notes.append("Four pairs always fit exactly, so a mistake would not show in the residuals. Add a fifth.")
    if error > GOOD:
        notes.append("More pairs, further apart, would help.")
    return CameraCalibration(homography, error, pixels, tuple(notes), ground=ground)


def _read_pairs(points: str | Path | pd.DataFrame | ArrayLike) -> tuple[Source, np.ndarray, np.ndarray]:
    """The source, each pair's line in it (N,), and the pairs (N, 4) as u, v, x, y."""
    if isinstance(points, str | Path):
        if (source := open_source(points)).container != "text":
            raise source.error(f"not a text file. Save it as CSV. {LAYOUT}")
        if len(source.head(4)) < 4:
            raise source.error(f"a homography needs at least 4 pairs. {LAYOUT}")
        raw = from_text(source)
    else:
        try:
            raw = from_frame(Source("The point pairs"), pd.DataFrame(points))
        except ValueError as error:
            raise Source("The point pairs").error(f"not a table. {LAYOUT}") from error
    source, lines = raw.source, raw.cells.index.to_numpy()
    if raw.skipped:
        raise source.error(f"not a pair. {LAYOUT}", raw.skipped)
    if not 4 <= len(lines) <= MAX_PAIRS:
        raise source.error(
            f"a homography needs at least 4 pairs and takes {MAX_PAIRS:,}, and there are {len(lines):,}."
        )
    pairs = np.column_stack([numbers(raw.cells[column]) for column in _pair_columns(raw)])
    if (bad := ~(abs(pairs) < 1e9).all(axis=1)).any():
        raise source.error(f"not four ordinary numbers. {LAYOUT}", lines[bad])
    return source, lines, pairs


def _pair_columns(raw: RawTable) -> list[int]:
    """The columns of u, v, x and y: in that order, unless the header says otherwise."""
    names = [name.strip().lower() for name in raw.names]
    columns = [
        column
        for column in range(raw.width)
        if np.isfinite(numbers(raw.cells[column])).any() and not (names and LABEL_NAME.match(names[column]))
    ]
    if len(columns) != 4:
        raise raw.source.error(f"{len(columns)} columns of numbers. {LAYOUT}")
    if not names:
        return columns
    pixel = [column for column in columns if PIXEL_NAME.search(names[column])]
    pixel = pixel if len(pixel) == 2 else columns[:2]
    halves = pixel, [column for column in columns if column not in pixel]
    return [column for half in halves for column in sorted(half, key=lambda at: bool(ROW_NAME.search(names[at])))]


def _check_layout(source: Source, pixels: np.ndarray, ground: np.ndarray) -> None:
    """Refuse points that cannot fix a homography: those in a line, or in the wrong unit."""
    for points, where in ((pixels, "in the image"), (ground, "on the ground")):
        # Only the identity maps four points in general position to themselves; with points in a line, others do too.
        unit = _apply(_normaliser(points), points)
        singular_values = np.linalg.svd(_equations(unit, unit), compute_uv=False)
        if singular_values[7] < 0.01 * singular_values[0]:
            raise source.error(
                f"the points lie in a line {where}, or all but one do, or some are the same. "
                "Choose four that stand well apart, like the corners of a square."
            )
    if _extent(ground) < 0.05:
        raise source.error(f"the ground positions look like {DEGREES}")
    if _extent(ground) > _extent(pixels):
        size = f"{_extent(pixels):.3g} pixels would span {_extent(ground):.3g} m."
        raise source.error(f"{size} The columns may be swapped, or in another unit. {LAYOUT}")


def _check_agreement(
    source: Source, lines: np.ndarray, pixels: np.ndarray, ground: np.ndarray, homography: np.ndarray, miss: float
) -> None:
    """Refuse pairs that no one homography fits, and name the wrong pair where one stands out."""
    folded = GroundTransform("px", homography=homography).off_ground(pixels).any()
    tolerance = max(0.01 * _extent(pixels), 3 * MIN_PIXEL_ERROR)
    if miss <= tolerance and not folded:
        return
    if len(pixels) >= 6:
        suspects = np.argsort(-np.linalg.norm(_apply(np.linalg.inv(homography), ground) - pixels, axis=1))[:20]
        without = np.array([_fit(np.delete(pixels, at, 0), np.delete(ground, at, 0))[1] for at in suspects])
        if (is_culprit := without < min(miss / 4, tolerance)).any():
            cause = "this pair disagrees" if is_culprit.sum() == 1 else "one of these pairs disagrees"
            raise source.error(f"{cause} with the others. Correct it or remove it.", lines[suspects[is_culprit]])
    if folded or not miss <= 3 * tolerance:
        raise source.error(
            "no view of flat ground fits these pairs. Check that each pixel is beside its own position, "
            "and that every point is on the ground."
        )


def _fit(pixels: np.ndarray, ground: np.ndarray) -> tuple[np.ndarray, float]:
    """The homography, and the standard error in pixels that its misfit implies."""
    to_unit = _normaliser(ground)
    unit = _apply(to_unit, ground)
    start = _direct_fit(unit, pixels)
    fit = least_squares(
        lambda change: np.nan_to_num(_apply(_perturbed(start, change), unit) - pixels, posinf=1e9, neginf=-1e9).ravel(),
        np.zeros(8),
        method="lm",
    )
    homography = np.linalg.inv(to_unit) @ np.linalg.pinv(_perturbed(start, fit.x))
    homography /= np.median(pixels @ homography[2, :2] + homography[2, 2])
    return homography, float(np.sqrt(2 * fit.cost / max(2 * len(pixels) - 8, 1)))


def _perturbed(matrix: np.ndarray, change: np.ndarray) -> np.ndarray:
    return matrix @ (np.eye(3) + np.append(change, 0).reshape(3, 3))


def _direct_fit(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The homography from one set of points (N, 2) to another, by the normalised direct linear transform."""
    before, after = _normaliser(start), _normaliser(end)
    equations = _equations(_apply(before, start), _apply(after, end))
    solution = np.linalg.eigh(equations.T @ equations).eigenvectors[:, 0]
    return np.linalg.inv(after) @ solution.reshape(3, 3) @ before


def _equations(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Rows (2N, 9) that a homography from `start` to `end`, flattened, makes zero."""
    start = np.column_stack([start, np.ones(len(start))])
    zero = np.zeros_like(start)
    return np.block([[start, zero, -end[:, :1] * start], [zero, start, -end[:, 1:] * start]])


def _normaliser(points: np.ndarray) -> np.ndarray:
    """The matrix that centres points and scales them to unit spread."""
    (x, y), spread = points.mean(axis=0), points.std(axis=0).mean() + 1e-12
    return np.array([[1, 0, -x], [0, 1, -y], [0, 0, spread]]) / spread


def _apply(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (N, 2) mapped through a homography."""
    return GroundTransform("px", homography=matrix).to_metres(points)


def _extent(points: np.ndarray) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0)))

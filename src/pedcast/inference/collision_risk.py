"""The chance that someone comes within a radius of a planned path.

Plans and sampled futures move in straight lines between their points, and each meeting is solved exactly. For speed,
the plans are sorted into a grid at each step, so that a future is only compared with those near it.
"""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_COORDINATE
from pedcast.data.points import as_complex
from pedcast.data.walls import expand
from pedcast.errors import UserError, option
from pedcast.inference.futures import Futures, at_times, checked_times

RISK_SAMPLES = 32  # futures of each person
MAX_RADIUS = 100.0  # metres
MAX_RISK_CELLS = 500_000_000  # plans x people x times, which is 2 GB of answer
COLUMNS, ROWS = 128, 32  # of the grid over the plans
PAIRS_AT_ONCE = 2**22  # of a plan and a future


@dataclass(frozen=True)
class Risk:
    """The chance that plans meet someone. For a single plan, the arrays have no first axis of plans.

    Args:
        first_contact: (plans, people, times) the chance that a person first comes within the radius in the stretch
            that ends at each time.
        times: (times,) seconds after the forecast time.

    Example:
        >>> import numpy as np
        >>> from pedcast import Risk
        >>> risk = Risk(np.array([[0.5, 0.0], [0.25, 0.25]]), times=np.array([0.4, 0.8]))
        >>> risk.overall, risk.by_person.tolist(), risk.by_time.tolist()
        (0.75, [0.5, 0.5], [0.625, 0.75])
    """

    first_contact: np.ndarray
    times: np.ndarray

    @property
    def overall(self) -> float | np.ndarray:
        """(plans,) the chance of meeting anyone, or one number for a single plan. People count as independent."""
        chance = _anyone(self.by_person, axis=-1)
        return chance if chance.ndim else float(chance)

    @property
    def by_person(self) -> np.ndarray:
        """(plans, people) the chance of meeting each person."""
        return np.minimum(self.first_contact.sum(-1), 1)

    @property
    def by_time(self) -> np.ndarray:
        """(plans, times) the chance of having met anyone by each time."""
        return _anyone(np.minimum(self.first_contact.cumsum(-1), 1), axis=-2)


def collision_risk(futures: Futures, plan: ArrayLike, radius: np.ndarray, times: ArrayLike | None) -> Risk:
    """The risk of one plan (T, 2) or many (M, T, 2), with a `radius` (N,) for each person."""
    steps = futures.step * np.arange(len(futures.offsets))
    plans, own_times, is_single = _checked_plans(plan, times, steps)
    moments = np.union1d(own_times.round(6), steps[(steps > own_times[0]) & (steps < own_times[-1])].round(6))
    moments = moments.repeat(2) if len(moments) == 1 else moments
    (_, people, samples), count = futures.offsets.shape, plans.shape[1]
    if count * people * len(moments) > MAX_RISK_CELLS:
        raise UserError(f"{count:,} plans among {people:,} people are too many for one call. Give fewer at a time.")
    contact = np.zeros((len(moments) - 1, count, people), np.float32)
    if people and count:
        origin = plans[0, 0]  # near which single precision is enough
        plans = at_times((plans - origin).astype(np.complex64), own_times.round(6), moments)
        points = futures.offsets + (futures.position - origin).astype(np.complex64)[:, None]
        points, in_view = (at_times(values, steps.round(6), moments) for values in (points, futures.in_view))
        at_once = max(PAIRS_AT_ONCE // (people * samples), 1)
        for first in range(0, count, at_once):
            some = slice(first, first + at_once)
            _first_contacts(plans[:, some], points, radius.astype(np.float32), contact[:, some])
        contact *= ((in_view[1:] + in_view[:-1]) / (2 * samples))[:, None]
    contact = contact.transpose(1, 2, 0)
    return Risk(contact[0] if is_single else contact, moments[1:])


def check_distance(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= MAX_RADIUS:
        raise UserError(f"{option(name)} is metres, above 0 and up to {MAX_RADIUS:g}, not {value!r:.40}.")


def _first_contacts(plans: np.ndarray, points: np.ndarray, radius: np.ndarray, out: np.ndarray) -> None:
    """Count into `out` (T, M, N) the futures (T + 1, N, samples) that first meet each plan (T + 1, M) in a stretch."""
    (_, people, samples), count = points.shape, plans.shape[1]
    points, radius = points.reshape(len(points), -1), radius.repeat(samples)
    met = np.zeros(count * people * samples, bool)
    for stretch in range(len(out)):
        ends = slice(stretch, stretch + 2)
        plan, future = _meetings(plans[ends], points[ends], radius)
        pair = plan * (people * samples) + future
        pair = pair[~met[pair]]
        met[pair] = True
        out[stretch] = np.bincount(pair // samples, minlength=count * people).reshape(count, people)


def _meetings(plans: np.ndarray, points: np.ndarray, radius: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of a plan's stretch (2, M) and a future's (2, F) that come within that future's radius (F,)."""
    order, future, start, count = _nearby(plans, points, radius)
    plan = np.arange(count.sum()) + (start + count - count.cumsum()).repeat(count)
    plans, points = plans[:, order], points[:, future]
    x0, y0, x1, y1 = (
        part(plans[end]).take(plan) - part(points[end]).repeat(count) for end in (0, 1) for part in (np.real, np.imag)
    )
    # The squared distance less the squared radius is a quadratic in time, with these Bernstein coefficients.
    limit = np.square(radius[future]).repeat(count)
    first, middle, last = x0 * x0 + y0 * y0 - limit, x0 * x1 + y0 * y1 - limit, x1 * x1 + y1 * y1 - limit
    meet = np.flatnonzero((np.minimum(first, last) <= 0) | (middle * np.abs(middle) + first * last <= 0))
    return order[plan[meet]], future.repeat(count)[meet]


def _nearby(
    plans: np.ndarray, points: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The plans' order in a grid, and runs of them that a future could meet: the future, the first, and how many."""
    own, other = (np.stack([ends.real, ends.imag], axis=1) for ends in (plans, points))
    middle, centre = (own[0] + own[1]) / 2, (other[0] + other[1]) / 2
    own_move, move = (own[1] - own[0]) / 2, (other[1] - other[0]) / 2
    # Only relative motion brings two closer than they are half-way through the stretch.
    reach = np.maximum(move - own_move.min(1, keepdims=True), own_move.max(1, keepdims=True) - move) + (radius + 1e-3)
    low, last = middle.min(1, keepdims=True), np.array([[COLUMNS - 1], [ROWS - 1]], np.float32)
    size = np.maximum((middle.max(1, keepdims=True) - low) / last, radius.min() * np.array([[0.1], [1]], np.float32))
    column, row = ((middle - low) / size).astype(np.int16)
    cell = row * COLUMNS + column
    before = np.append(0, np.bincount(cell, minlength=ROWS * COLUMNS).cumsum())
    begin, end = (centre - reach - low) / size, (centre + reach - low) / size
    last = np.array([[column.max()], [row.max()]], np.float32)
    near = np.flatnonzero(((end >= 0) & (begin < last + 1)).all(0))
    (left, bottom), (right, top) = np.maximum(begin[:, near], 0).astype(int), np.minimum(end[:, near], last).astype(int)
    owner, rows = expand(bottom, top - bottom + 1)
    start = before[rows * COLUMNS + left[owner]]
    count = before[rows * COLUMNS + right[owner] + 1] - start
    some = np.flatnonzero(count)
    return cell.argsort(kind="stable"), near[owner[some]], start[some], count[some]


def _checked_plans(plan: ArrayLike, times: ArrayLike | None, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """Complex plans (T, M), their times (T,), and whether just one was given."""
    own_times = steps[1:] if times is None else checked_times(times, steps[-1])
    if not len(own_times) or (np.diff(own_times) < 1e-5).any():
        raise UserError(f"A plan's {option('times')} must be one or more, each later than the one before.")
    shape = f"A plan is ({len(own_times)}, 2) positions, one for each {'step ahead' if times is None else 'time'}"
    try:
        xy = np.asarray(plan, dtype=float)
    except (TypeError, ValueError) as error:
        raise UserError(f"{shape}, all of them numbers: {error!s:.200}") from error
    if xy.ndim not in (2, 3) or xy.shape[-2:] != (len(own_times), 2):
        cure = f" For points at other times, give {option('times')}." * (times is None)
        raise UserError(f"{shape}, and several are (plans, {len(own_times)}, 2), not {xy.shape}.{cure}")
    if not (np.abs(xy) < MAX_COORDINATE).all():
        raise UserError("A plan holds a position that is not a finite, ordinary number. Repeat its last one to wait.")
    plans = as_complex(xy).reshape(-1, len(own_times)).T
    if times is None:
        plans, own_times = np.vstack([2 * plans[0] - plans[1], plans]), steps
    return plans, own_times, xy.ndim == 2


def _anyone(chance: np.ndarray, axis: int) -> np.ndarray:
    return 1 - (1 - chance).prod(axis, dtype=float)

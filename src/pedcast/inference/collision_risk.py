"""The chance that someone comes within a radius of a planned path.

Plans and sampled futures move in straight lines between their points, and each meeting is solved exactly. For speed,
the plans are sorted into a grid at each step, so that a future is only compared with those near it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from pedcast.data.limits import MAX_COORDINATE
from pedcast.data.points import as_complex
from pedcast.data.walls import expand
from pedcast.errors import UserError, option
from pedcast.inference.futures import Futures, at_times, checked_times

RISK_SAMPLES = 32  # futures of each person: one for each bit of the word that tells which a plan has met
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


def collision_risk(
    futures: Futures, plan: ArrayLike, radius: np.ndarray, times: ArrayLike | None, by_time: bool
) -> Risk:
    """The risk of one plan (T, 2) or many (M, T, 2), with a `radius` (N,) for each person.

    Not `by_time`, the whole plan counts as one stretch, which is quicker.
    """
    steps = futures.step * np.arange(len(futures.offsets))
    plans, own_times, is_single = _checked_plans(plan, times, steps)
    moments = np.union1d(own_times.round(6), steps[(steps > own_times[0]) & (steps < own_times[-1])].round(6))
    moments = moments.repeat(2) if len(moments) == 1 else moments
    (_, people, samples), count = futures.offsets.shape, plans.shape[1]
    ends = moments[1:] if by_time else moments[-1:]
    if count * people * len(ends) > MAX_RISK_CELLS:
        raise UserError(f"{count:,} plans among {people:,} people are too many for one call. Give fewer at a time.")
    contact = np.zeros((len(ends), count, people), np.float32)
    if people and count:
        origin = plans[0, 0]  # near which single precision is enough
        plans = at_times((plans - origin).astype(np.complex64), own_times.round(6), moments)
        points = futures.offsets + (futures.position - origin).astype(np.complex64)[:, None]
        points, in_view = (at_times(values, steps.round(6), moments) for values in (points, futures.in_view))
        weights, at_once = (in_view[1:] + in_view[:-1]) / (2 * samples), max(PAIRS_AT_ONCE // (people * samples), 1)
        for first in range(0, count, at_once):
            found = _first_contacts(plans[:, first : first + at_once], points, radius.astype(np.float32))
            for stretch, (cell, person) in enumerate(found):
                np.add.at(contact[stretch * by_time, first:].reshape(-1), cell, weights[stretch].take(person))
    contact = contact.transpose(1, 2, 0)
    return Risk(contact[0] if is_single else contact, ends)


def check_distance(name: str, value: object) -> None:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) <= MAX_RADIUS:
        raise UserError(f"{option(name)} is metres, above 0 and up to {MAX_RADIUS:g}, not {value!r:.40}.")


def _first_contacts(
    plans: np.ndarray, points: np.ndarray, radius: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each stretch, the futures (T + 1, N, samples) that first meet one of the plans (T + 1, M).

    Each is given as `plan * N + person`, and as `person`.
    """
    (_, people, samples), count = points.shape, plans.shape[1]
    points, radius = points.reshape(len(points), -1), radius.repeat(samples)
    met, limit = np.zeros(count * people, np.uint32), radius**2
    bits = np.tile(np.uint32(1) << np.arange(samples, dtype=np.uint32), people)
    # Both ends of a stretch lie together, as x0, y0, x1, y1, so that one look-up fetches them.
    own, other = (np.stack([ends[:-1], ends[1:]], axis=-1).view(np.float32) for ends in (plans, points))
    for stretch, (order, plan, future) in enumerate(_nearby(plans, points, radius)):
        apart = own[stretch].take(order, 0).take(plan, 0)
        apart -= other[stretch].take(future, 0)
        meet = np.flatnonzero(_comes_within(apart, limit.take(future) if np.ptp(limit) else limit[0]))
        future = future.take(meet)
        person, bit = future // samples, bits.take(future)
        cell = (order * people).take(plan.take(meet)) + person
        new = np.flatnonzero(met.take(cell) & bit == 0)
        np.add.at(met, cell := cell.take(new), bit.take(new))
        yield cell, person.take(new)


def _comes_within(apart: np.ndarray, limit: np.ndarray) -> np.ndarray:
    """Mask (P,) of the straight moves (P, 4) from x0, y0 to x1, y1 that come within a squared distance of zero."""
    x0, y0, x1, y1 = apart.T.copy()
    # The squared distance less the limit is a quadratic in time, with these Bernstein coefficients.
    first, middle, last = x0 * x0 + y0 * y0 - limit, x0 * x1 + y0 * y1 - limit, x1 * x1 + y1 * y1 - limit
    return (np.minimum(first, last) <= 0) | (middle * np.abs(middle) + first * last <= 0)


def _nearby(plans: np.ndarray, points: np.ndarray, radius: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    """For each stretch: the plans' order in a grid, and the pairs of a place in that order and a future near it."""
    own, other = (np.stack([ends.real, ends.imag]) for ends in (plans, points))
    middle, own_move = (own[:, 1:] + own[:, :-1]) / 2, (own[:, 1:] - own[:, :-1]) / 2
    centre, move = (other[:, 1:] + other[:, :-1]) / 2, (other[:, 1:] - other[:, :-1]) / 2
    # Only relative motion brings two closer than they are half-way through the stretch.
    reach = np.maximum(move - own_move.min(2, keepdims=True), own_move.max(2, keepdims=True) - move) + (radius + 1e-3)
    low, high = middle.min(2, keepdims=True), middle.max(2, keepdims=True)
    most, smallest = np.array([[COLUMNS - 1, ROWS - 1], [0.1, 1]], np.float32)[..., None, None]
    size = np.maximum((high - low) / most, radius.min() * smallest)
    column, row = ((middle - low) / size).astype(np.int16)
    begin, end = (centre - reach - low) / size, (centre + reach - low) / size
    is_near = ((end >= 0) & (begin <= (high - low) / size)).all(0)
    begin, end = (side.clip(0, (high - low) / size).astype(np.int16) for side in (begin, end))
    for stretch, cell in enumerate(row * COLUMNS + column):
        near, before = np.flatnonzero(is_near[stretch]), np.bincount(cell + 1, minlength=ROWS * COLUMNS + 1).cumsum()
        (left, bottom), (right, top) = begin[:, stretch].take(near, 1), end[:, stretch].take(near, 1)
        owner, rows = expand(bottom, top - bottom + 1)
        start = before.take(rows * COLUMNS + left.take(owner))
        count = before.take(rows * COLUMNS + right.take(owner) + 1) - start
        plan = np.arange(count.sum()) + (start + count - count.cumsum()).repeat(count)
        yield (
            cell.argsort(kind="stable"),
            plan,
            near.repeat(np.add.reduceat(count, owner.searchsorted(np.arange(len(near))))),
        )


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

"""A camera from a tracker's boxes alone.

Two things are known of people: they are about equally tall, and each walks at a steady speed. How boxes shrink with
distance gives the horizon and the camera's height, and so distances across the view. Distances into the view also
need the focal length, which comes mostly from speed: people walk as fast away from the camera as across it.

Each person has a height and a speed of their own, drawn from the population's (random effects), so one tall or hurried
person counts as one. Errors follow a Student's t, fitted by reweighted least squares, so that half-hidden people,
children and swapped ids count for little. No walking speed is assumed, which leaves it free to check the result.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from pedcast.data.camera.calibration import GOOD, USELESS, CameraCalibration, distance_error, step_lengths
from pedcast.data.camera.pinhole import Camera, box_heights
from pedcast.data.ground_transform import GroundTransform
from pedcast.data.perspective_check import MIN_GROWTH, UPRIGHT, box_aspect
from pedcast.data.points import box_feet
from pedcast.errors import UserError, option

PERSON_HEIGHT = 1.72  # metres: the mean adult, in shoes
MIN_PEOPLE = 5
MAX_BOXES = 4000  # after averaging; more add time but no accuracy
MAX_TILT = np.radians(65)  # from higher up, a box's height says more about a person's stride than their height
AVERAGE_OVER = 0.5  # seconds: about one footstep, over which a box's bottom edge bobs
STRIDE = 3  # averaged boxes between the two ends of a measured step
HEIGHT_SPREAD, SPEED_SPREAD = 0.06, 0.17  # between people, as shares of the mean
BOX_BIAS = 0.05  # what no amount of data removes: how tall these people are, and how tightly the detector boxes them
FOCAL_PRIOR, FOCAL_SPREAD = 1.0, 0.6  # in image widths, and of its logarithm: views from 35° to 85° wide are usual
ROLL_SPREAD = np.radians(8)
DEGREES_OF_FREEDOM = 4  # the Student's t's degrees of freedom
ROUNDS = 5


@dataclass(frozen=True)
class Walks:
    """Boxes of people who walk, averaged over a footstep, and the steps between them."""

    person: np.ndarray  # (N,) numbered from 0
    boxes: np.ndarray  # (N, 4) pixels
    walker: np.ndarray  # (S,) the person who takes each step
    steps: np.ndarray  # (S, 2, 2) the pixel of their feet at its start and its end
    seconds: np.ndarray  # (S,) how long it takes
    moment: np.ndarray  # (S,) when it starts, in units of AVERAGE_OVER


@dataclass(frozen=True)
class Weights:
    """The weights of one kind of measurement, of which each person has several and a true value of their own."""

    person: np.ndarray  # (N,)
    rows: np.ndarray  # (N,) 1 / variance of a measurement about its person's value
    people: np.ndarray  # (people,) 1 / variance of a person's value about the population's

    def offsets(self, errors: np.ndarray) -> np.ndarray:
        """Each person's likeliest own value (people,), given the errors (N,) about the population's."""
        total, weight = (np.bincount(self.person, w, len(self.people)) for w in (self.rows * errors, self.rows))
        return total / (weight + self.people)

    def whiten(self, errors: np.ndarray) -> np.ndarray:
        """Residuals (N + people,) of unit variance."""
        own = self.offsets(errors)
        return np.concatenate([(errors - own[self.person]) * self.rows**0.5, own * self.people**0.5])


def calibrate_from_boxes(table: pd.DataFrame, image_size: tuple[int, int], person_height: float) -> CameraCalibration:
    """Fit a camera to pedestrians' boxes: a table of id, time (s), and left, top, right and bottom (pixels)."""
    walks = _walks(_whole_boxes(table, image_size))
    _check_perspective(walks)
    _check_camera_is_fixed(walks)
    with np.errstate(all="ignore"):  # a trial camera may put feet on the horizon
        values, covariance, walking = _fit(walks, image_size, person_height)
        camera = _camera(values, image_size)
        steps = walks.steps[walking]
        error = _expected_error(values, covariance, steps[:, 0], image_size)
    if camera.tilt > MAX_TILT:
        raise UserError(_overhead_message("the camera looks almost straight down"))
    if not error <= USELESS:
        raise UserError(
            f"These boxes do not fix the camera: distances could be off by over {USELESS:.0%}. It needs more people, "
            f"who walk both across the view and away from a camera that stands still. {_points_hint()}"
        )
    people = len(np.unique(walks.person))
    speed = float(np.median(step_lengths(camera.homography, steps) / walks.seconds[walking]))
    notes = [f"That assumes flat ground, a fixed camera, and that these {people} people average {person_height:g} m."]
    if error > GOOD:
        notes.append("A longer recording would help, with people who walk both across the view and away from it.")
    if 0.9 <= speed <= 1.7:
        notes.append(f"As a check, they walk at {speed:.2f} m/s, which is ordinary.")
    else:
        notes.append(f"They would walk at {speed:.2f} m/s, where 0.9 to 1.7 is ordinary: check {option('fps')}.")
    return CameraCalibration(
        camera.homography,
        error,
        box_feet(walks.boxes),
        tuple(notes),
        camera=camera,
        boxes=walks.boxes,
        people=people,
        person_height=person_height,
        walking_speed=speed,
    )


def _whole_boxes(table: pd.DataFrame, image_size: tuple[int, int]) -> pd.DataFrame:
    """The rows whose boxes are clear of the frame's edge, which may have cut the others."""
    low, high, size = table[["left", "top"]].to_numpy(), table[["right", "bottom"]].to_numpy(), np.array(image_size)
    outside = (low >= size).any(axis=1).sum() > 0.02 * len(table)
    # Boxes that all keep to the top left are from frames that were scaled down for the detector.
    if outside or (len(table) >= 100 and (high < 0.7 * size).all()):
        (width, height), place = high.max(axis=0), "far outside" if outside else "only the top left of"
        raise UserError(
            f"The boxes reach {width:.0f}x{height:.0f} pixels, {place} an image of {size[0]}x{size[1]}. "
            f"Give {option('image_size')} as the width and height of the frames that the tracker saw."
        )
    margin = 0.005 * size.max()
    return table[((low > margin) & (high < size - margin) & (high > low)).all(axis=1)]


def _walks(table: pd.DataFrame) -> Walks:
    """The boxes of those who walk, averaged over each footstep, and the steps between them."""
    sides = ["left", "top", "right", "bottom"]
    start = table["time"].to_numpy() - table["time"].min()
    table = table.assign(
        id=pd.factorize(table["id"])[0], bin=start // AVERAGE_OVER, size=table["bottom"] - table["top"]
    )
    # A box that is suddenly short has lost its legs behind something, and its bottom edge is not on the ground.
    usual = table.groupby(["id", "bin"])["size"].transform("median")
    means = table[table["size"] > 0.9 * usual].groupby(["id", "bin"])[["time", *sides]].mean()
    person, time, boxes = means.index.get_level_values(0).to_numpy(), means["time"].to_numpy(), means[sides].to_numpy()
    feet, height = box_feet(boxes), boxes[:, 3] - boxes[:, 1]
    # A box that never goes anywhere may be somebody sitting, or a poster.
    places = pd.DataFrame(np.column_stack([feet, height])).groupby(person)
    roams = np.linalg.norm(places.transform("max") - places.transform("min"), axis=1) > 0.4 * height
    first = np.arange(max(len(person) - STRIDE, 0))
    last = first + STRIDE
    is_step = (person[first] == person[last]) & (time[last] - time[first] < 3.5) & roams[first]
    first, last = first[is_step], last[is_step]
    count = np.bincount(person[first], minlength=person.max(initial=0) + 1)
    walkers = np.random.default_rng(0).permutation(np.flatnonzero(count >= 2))
    if len(walkers) < MIN_PEOPLE:
        raise UserError(
            f"Too few people: {len(walkers)} walk in full view for 2.5 s or more, and calibrating from boxes needs "
            f"{MIN_PEOPLE}. Give a longer recording. {_points_hint()}"
        )
    enough = max(np.searchsorted(count[walkers].cumsum(), MAX_BOXES), 10 * MIN_PEOPLE)
    kept = np.flatnonzero(np.isin(person[first], walkers[:enough]))
    kept = kept[:: len(kept) // (2 * MAX_BOXES) + 1]
    first, last = first[kept], last[kept]
    rows = np.union1d(first, last)
    people, number = np.unique(person[rows], return_inverse=True)
    steps = np.stack([feet[first], feet[last]], axis=1)
    walker, moment = np.searchsorted(people, person[first]), means.index.get_level_values(1).to_numpy()[first]
    return Walks(number, boxes[rows], walker, steps, time[last] - time[first], moment)


def _check_perspective(walks: Walks) -> None:
    """Refuse a view from above, in which a box's height says nothing about distance."""
    if box_aspect(walks.boxes) < UPRIGHT:
        raise UserError(_overhead_message("the boxes are about as wide as they are tall"))
    small, large = np.quantile(walks.boxes[:, 3] - walks.boxes[:, 1], [0.05, 0.95])
    if large < MIN_GROWTH * small:
        raise UserError(_overhead_message("the boxes are about the same size everywhere"))


def _check_camera_is_fixed(walks: Walks) -> None:
    """Refuse a camera that pans or sways. It makes everyone's boxes speed up and slow down together."""
    velocity = (walks.steps[:, 1, 0] - walks.steps[:, 0, 0]) / walks.seconds
    change = pd.Series(velocity).groupby(walks.walker).diff(STRIDE)
    together = change.groupby(walks.moment)
    num_others = together.transform("count") - 1
    others = ((together.transform("sum") - change) / num_others).where(num_others >= 3)
    if change.corr(others, method="spearman", min_periods=30) > 0.6:
        raise UserError(
            "Everyone's boxes change pace together, so the camera seems to move, and no one homography fits. "
            "Give a recording in which it stands still."
        )


def _overhead_message(sign: str) -> str:
    return (
        f"People's height cannot fix this camera: {sign}, as in a view from above. "
        f"From straight above, read the tracks with {option('scale')} (metres per pixel). {_points_hint()}"
    )


def _points_hint() -> str:
    return f"Or measure four or more points on the ground, and give {option('points')}."


def _camera(values: np.ndarray, image_size: tuple[int, int]) -> Camera:
    """The fit's values are the log focal length, the horizon's height, the roll, and a log scale.

    Boxes' heights fix the last three whatever the first is, so the fit has no long curved valley to follow.
    """
    width = max(image_size)
    focal = FOCAL_PRIOR * width * np.exp(values[0])
    tilt = np.arctan2(values[1] * width, focal)
    return Camera(float(focal), float(tilt), float(values[2]), float(np.exp(values[3]) * np.cos(tilt)), image_size)


def _fit(walks: Walks, image_size: tuple[int, int], person_height: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The camera's values and the log walking speed (5,), their covariance, and the mask (S,) of the steps used."""
    feet, height = box_feet(walks.boxes), walks.boxes[:, 3] - walks.boxes[:, 1]

    def errors(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        camera = _camera(values, image_size)
        speed = step_lengths(camera.homography, walks.steps) / walks.seconds
        return 1 - box_heights(camera, feet, person_height) / height, np.log(speed + 1e-3) - values[4]

    def priors(values: np.ndarray) -> np.ndarray:
        # The one on speed only keeps the problem well posed.
        return values[[0, 2, 4]] / [FOCAL_SPREAD, ROLL_SPREAD, 10]

    def residuals(values: np.ndarray, weights: tuple[Weights, Weights]) -> np.ndarray:
        return np.concatenate([*map(Weights.whiten, weights, errors(values)), priors(values)])

    bounds = np.array([[-1.5, -1, -0.8, -2, -9], [2.5, 30, 0.8, 7, 9]])
    # From heights alone, and from both a level and a steep camera, since a box's height is not monotonic in the tilt.
    starts = [
        least_squares(
            lambda values: np.append(errors(values)[0] / 0.3, priors(values) * [5, 1, 1]),
            [0, horizon, 0, np.log(6), 0],
            bounds=bounds,
            loss="soft_l1",
            f_scale=0.3,
            max_nfev=30,
        )
        for horizon in (0.2, 1.0)
    ]
    values = min(starts, key=lambda start: start.cost).x
    for _ in range(ROUNDS):
        height_errors, speed_errors = errors(values)
        noise = _speed_noise(_camera(values, image_size), walks, person_height)
        # Weighing by distance finds the pace of walking among people who mostly wait.
        covered = np.where(noise < np.inf, np.exp(np.minimum(speed_errors, np.quantile(speed_errors, 0.95))), 1e-9)
        pace = np.quantile(speed_errors, 0.5, weights=covered, method="inverted_cdf")
        walking = (speed_errors > pace + np.log(0.45)) & (noise < np.inf)
        if len(np.unique(walks.walker[walking])) < MIN_PEOPLE:
            raise UserError(f"Too few people walk on the ground where the camera sees it clearly. {_points_hint()}")
        centre = np.median(speed_errors[walking])
        values[4] = np.clip(values[4] + centre, -8, 8)
        weights = (
            _robust_weights(walks.person, height_errors, np.zeros(len(height_errors)), HEIGHT_SPREAD, 0.01, repeats=4),
            _robust_weights(
                walks.walker, speed_errors - centre, np.where(walking, noise, np.inf), SPEED_SPREAD, 0.03, repeats=4
            ),
        )
        fit = least_squares(residuals, values, bounds=bounds, args=(weights,), ftol=1e-4, max_nfev=20)
        values = fit.x
    return values, np.linalg.pinv(fit.jac.T @ fit.jac, hermitian=True), walking


def _expected_error(values: np.ndarray, covariance: np.ndarray, feet: np.ndarray, image_size: tuple[int, int]) -> float:
    """The error of short steps from the pixels `feet` (N, 2) in any direction, not only those that people took."""
    rng, homography = np.random.default_rng(0), _camera(values, image_size).homography
    draws = rng.multivariate_normal(values, covariance, 200)
    draws[:, 3] += rng.normal(0, BOX_BIAS, len(draws))
    ground, starts = GroundTransform("px", homography=homography), rng.choice(feet, 300)
    ends = ground.from_metres(ground.to_metres(starts) + rng.normal(0, 0.1, starts.shape))
    plausible = [_camera(draw, image_size).homography for draw in draws]
    return distance_error(homography, plausible, np.stack([starts, ends], axis=1))


def _speed_noise(camera: Camera, walks: Walks, person_height: float) -> np.ndarray:
    """The relative error (S,) that jitter in the feet's row gives a step's speed; infinite near the horizon."""
    feet = walks.steps.mean(axis=1)
    jitter = 0.015 * box_heights(camera, feet, person_height)
    noise = step_lengths(camera.homography, np.stack([feet, feet + np.outer(jitter, [0, 1])], axis=1)) / walks.seconds
    return np.where((jitter > 0) & (noise < 1), noise, np.inf)


def _robust_weights(
    person: np.ndarray, errors: np.ndarray, noise: np.ndarray, spread: float, floor: float, repeats: float
) -> Weights:
    """Student's t weights for errors (N,) with known noise `noise` (N,), and more that is measured here.

    `spread` is that of people's own values. About `repeats` errors in a row are alike, and together count as one.
    """
    used = np.isfinite(noise)
    own = pd.Series(errors[used]).groupby(person[used]).median().reindex(range(person.max() + 1), fill_value=0)
    within = errors - own.to_numpy()[person]
    variance = max(1.48 * np.median(abs(within[used])), floor) ** 2 + noise**2
    rows = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM * variance + within**2) / repeats
    return Weights(person, rows, (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM * spread**2 + own.to_numpy() ** 2))

"""Each person's position noise, from how far their samples lie off the line between the samples on either side.

An estimate is the geometric mean of the latest such residuals, because one wild point hardly moves that.
"""

import numpy as np

NOISE_WINDOW = 24  # the latest residuals, which make one estimate
MIN_NOISE, MAX_NOISE = 0.001, 1.0  # metres; these bound what an exact or a wild sample does to the estimate
RAYLEIGH = 1.0597  # the geometric mean length of a standard normal vector in the plane
# Until a track shows otherwise it may be noisy: the cautious estimate counts this as two more residuals.
PRIOR_NOISE, PRIOR_WEIGHT = 0.15, 2
FEW = 8  # with fewer residuals than this, large ones are more likely a wild point's than noise


def log_residuals(time: np.ndarray, z: np.ndarray, age: np.ndarray) -> np.ndarray:
    """The logarithm of the noise that each row and the two before it suggest; zero for a track's first two.

    `z` holds positions as complex numbers, and `age` the number of earlier samples in each row's track.
    """
    with np.errstate(all="ignore"):  # across two tracks, where the result is not used
        share = (time[1:-1] - time[:-2]) / (time[2:] - time[:-2])
        residual = abs(z[1:-1] - z[:-2] - share * (z[2:] - z[:-2])) / np.sqrt(1 + share**2 + (1 - share) ** 2)
    logs = np.zeros(len(time))
    logs[2:] = np.log(np.where(age[2:] >= 2, (residual / RAYLEIGH).clip(MIN_NOISE, MAX_NOISE), 1))
    return logs


def cautious_noise(logs: np.ndarray, age: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The metres of noise to allow for at some rows, before it is known which samples are wild."""
    count = (age[rows] - 1).clip(0, NOISE_WINDOW)
    noise = np.exp((_latest_sum(logs, age, rows) + PRIOR_WEIGHT * np.log(PRIOR_NOISE)) / (count + PRIOR_WEIGHT))
    return np.where(count < FEW, np.minimum(noise, PRIOR_NOISE), noise)


def measured_noise(logs: np.ndarray, age: np.ndarray, rows: np.ndarray, faulty: np.ndarray) -> np.ndarray:
    """The metres of noise on each axis at some rows, leaving out the faulty samples. Zero where nothing shows it."""
    usable = age >= 2
    usable[2:] &= ~(faulty[2:] | faulty[1:-1] | faulty[:-2])
    count = _latest_sum(usable, age, rows)
    return np.exp(_latest_sum(logs * usable, age, rows) / np.maximum(count, 1)) * (count > 0)


def _latest_sum(values: np.ndarray, age: np.ndarray, rows: np.ndarray) -> np.ndarray:
    sums = values.cumsum()
    return sums[rows] - sums[rows - (age[rows] - 1).clip(0, NOISE_WINDOW)]

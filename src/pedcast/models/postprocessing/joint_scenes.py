"""Making the k-th paths of all people one plausible scene, by easing apart those that would collide.

Each path keeps its number. Companions' k-th paths already turn and slow together, and moving paths between scenes to
avoid a collision breaks that up: it raised the joint error on validation.
"""

import numpy as np

from pedcast.scenes.close_passes import close_passes, shortest_offset, time_first

SLACK = 0.15  # metres beyond the clearance within which two paths are watched, since a push may bring them together
BEND = 0.8  # seconds over which a push is felt, so that the path bends and does not kink
ROUNDS = 4


def ease_scenes(
    paths: np.ndarray,
    probabilities: np.ndarray,
    position: np.ndarray,
    window: np.ndarray,
    clearance: float,
    step: float,
) -> np.ndarray:
    """Complex paths (N, K, T), measured from the positions (N,), with `clearance` metres between the k-th of each two.

    The less likely path gives way more, which leaves each person's closest path to the truth almost as it was.
    """
    points, count = time_first(paths), paths.shape[1]
    move, *pair = close_passes(points, position, window, clearance + SLACK)
    if not len(move):
        return paths
    touched = np.zeros(probabilities.size, bool)
    touched[pair[0]] = touched[pair[1]] = True
    eased = points.reshape(len(points), -1).compress(touched, axis=1)
    starts = move * eased.shape[1] + (touched.cumsum() - 1)[pair]  # (2, passes) places in `eased`
    apart = (position[pair[0] // count] - position[pair[1] // count]).astype(paths.dtype)
    chance = probabilities.ravel()[pair] + np.float32(1e-4)
    share = np.stack([chance[1], -chance[0]]) / chance.sum(0)

    times = np.arange(len(points), dtype=np.float32) * np.float32(step / BEND)
    # The floor keeps the far steps from becoming subnormal numbers, which are slow.
    bend = np.exp(-np.minimum((times[1:, None] - (times[1:] + times[:-1]) / 2) ** 2, 16))
    for _ in range(ROUNDS):
        (own, theirs), (own_next, theirs_next) = eased.take(starts), eased[1:].take(starts)
        change = (own_next - own) - (theirs_next - theirs)
        gap = shortest_offset(apart + own - theirs, change)
        close = np.flatnonzero(np.abs(gap) < clearance - 0.005)
        if not len(close):
            break
        side = gap[close] - 0.02j * change[close]  # two who meet dead on have no side, so both keep right
        push = side * ((clearance - np.abs(gap[close])) / (np.abs(side) + 1e-3))
        pushes = np.zeros_like(eased[1:])
        np.add.at(pushes.ravel(), starts[:, close].ravel(), (push * share[:, close]).ravel())
        # Pushes at neighbouring steps overlap; each step takes their weighted mean and not their sum.
        size = np.abs(pushes)
        spread = (bend**2 @ (pushes * size).view(size.dtype)).view(pushes.dtype)
        eased[1:] += spread * (1 / (bend @ size + 1e-3))
    result = paths.copy()
    result.reshape(-1, paths.shape[2])[touched] = eased[1:].T
    return result

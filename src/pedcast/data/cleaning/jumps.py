"""Wild points and id jumps: samples that cannot follow from those before them.

Such a sample is a suspect, and is set aside. If the id comes back to its track, the suspects were wild points. If they
go on to form a plausible track of their own, the id has jumped, and starts afresh from them.
"""

from dataclasses import dataclass

import numpy as np

from pedcast.data.cleaning.noise import PRIOR_NOISE
from pedcast.data.kinds import KINDS

# By kind: the top speed (m/s), the hardest acceleration (m/s²), and the largest change of velocity in a moment (m/s).
LIMITS = {
    "pedestrian": (8.0, 3.0, 2.5),
    "cyclist": (20.0, 4.0, 6.0),
    "vehicle": (60.0, 8.0, 15.0),
    "robot": (8.0, 4.0, 4.0),
    "other": (60.0, 8.0, 15.0),
}
TOP_SPEED, ACCELERATION, SWERVE = np.array([LIMITS[kind] for kind in KINDS]).T
SLACK = 0.25  # metres that any sample may be off, as when a box changes its shape
CLOCK_SLACK = 0.2  # seconds that its time may be off, as when a camera drops frames and does not count them
MISSED = 2.5  # sampling intervals without a sample, which make an occlusion
USUAL_SWERVE = 0.5  # m/s by which most people stray from their line while they are hidden
NO_DATA = np.array([-999, -9999, -99999, 9999, 99999]) * (1 + 1j)  # on both axes, these are never a position
MOVES = 5  # the latest moves, whose median is the velocity; two wild points among them do not move it
CONFIRM_SAMPLES, CONFIRM_SECONDS = 3, 0.35  # suspects in a plausible line that make a new track
MAX_SUSPECTS = 64  # in a row, after which the old track is given up


@dataclass(frozen=True)
class Motion:
    """Each sample's position, velocity and noise, to test later samples against. Vectors are complex numbers."""

    time: np.ndarray
    z: np.ndarray
    kind: np.ndarray
    age: np.ndarray  # earlier samples of this id, since its last long gap
    velocity: np.ndarray  # zero until there are three moves
    interval: np.ndarray  # the usual seconds between samples
    noise: np.ndarray  # metres, estimated cautiously

    def follows(self, earlier: np.ndarray, later: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each later row plausibly follows from its earlier one, and by how many metres it is off."""
        seconds, kind, interval = self.time[later] - self.time[earlier], self.kind[earlier], self.interval[earlier]
        velocity = self.velocity[earlier]
        miss = self.z[later] - self.z[earlier] - seconds * velocity
        early = (miss * velocity.conj()).real / (abs(velocity) ** 2 + 1e-9)
        miss = abs(miss - early.clip(-CLOCK_SLACK, CLOCK_SLACK) * velocity)
        # The velocity dates from the middle of the moves that it was taken over, and is as noisy as they are.
        change = np.minimum(ACCELERATION[kind] * (seconds + MOVES * interval) / 2, SWERVE[kind])
        allowed = SLACK + seconds * change + self.noise[earlier] * (4 + 2 * seconds / interval)
        return np.where(self.age[earlier] >= 3, miss <= allowed, self.could_follow(earlier, later)), miss

    def could_follow(self, earlier: np.ndarray, later: np.ndarray) -> np.ndarray:
        """The test where no velocity is known yet: the move is a slow one, or it carries on the move before it."""
        seconds, kind = self.time[later] - self.time[earlier], self.kind[earlier]
        move, before = self.z[later] - self.z[earlier], earlier - (self.age[earlier] > 0)
        velocity = (self.z[earlier] - self.z[before]) / np.maximum(self.time[earlier] - self.time[before], 1e-9)
        slack = SLACK + 3 * np.minimum(self.noise[earlier], PRIOR_NOISE)
        steady = np.minimum(abs(move), abs(move - seconds * velocity)) <= slack + seconds * SWERVE[kind]
        return steady & (abs(move) <= slack + seconds * TOP_SPEED[kind])

    def on_one_line(self, first: np.ndarray, middle: np.ndarray, last: np.ndarray) -> np.ndarray:
        """Whether three rows are evenly on one line, as after a sudden start or turn, and unlike after a jump."""
        velocity = (self.z[last] - self.z[middle]) / (self.time[last] - self.time[middle])
        miss = self.z[middle] - velocity * (self.time[middle] - self.time[first]) - self.z[first]
        return abs(miss) <= SLACK + 2 * self.noise[first]


def median_velocity(
    time: np.ndarray, z: np.ndarray, age: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At some rows, the median velocity of the latest moves, and the mean seconds that a move takes."""
    with np.errstate(all="ignore"):  # across two tracks, where the result is not used
        moves = np.diff(z, prepend=0) / np.diff(time, prepend=0)
    count, back = np.minimum(age[rows], MOVES), np.arange(MOVES)
    latest = np.where(back < count[:, None], moves.take(rows[:, None] - back, mode="clip"), complex(np.inf, np.inf))
    first, velocity = MOVES * np.arange(len(rows)), np.zeros(len(rows), complex)
    for axis, values in ((velocity.real, latest.real), (velocity.imag, latest.imag)):
        ordered = np.sort(values).ravel()
        axis[:] = np.where(count >= 3, (ordered[first + (count - 1) // 2] + ordered[first + count // 2]) / 2, 0)
    return velocity, np.where(count > 0, (time[rows] - time[rows - count]) / np.maximum(count, 1), 1)


def find_outliers(motion: Motion, rows: np.ndarray, longest_gap: float) -> tuple[np.ndarray, np.ndarray]:
    """For every sample: the time from which it is trusted, infinite if it is set aside; and whether it starts afresh.

    Only `rows` are in doubt. They must be the last rows of their ids, and `motion` must cover the row before each.
    """
    trusted, fresh = motion.time.copy(), np.zeros(len(motion.time), bool)
    rows = rows[motion.age[rows] > 0]
    plausible, miss = motion.follows(rows - 1, rows)
    # After an occlusion much is plausible. So whoever comes back well off their line waits for their next sample.
    seconds = motion.time[rows] - motion.time[rows - 1]
    hidden = (seconds > MISSED * motion.interval[rows - 1]) & (motion.age[rows - 1] >= 3)
    doubted = ~plausible | (hidden & (miss > SLACK + 4 * motion.noise[rows - 1] + USUAL_SWERVE * seconds))
    suspects = rows[doubted]
    if not len(suspects):
        return trusted, fresh
    # Each suspect is resolved as if the row before it were good, so skip those that an earlier one's result covers.
    done = -1
    for first, kept, last, jumped in _resolve_suspects(motion, suspects, longest_gap).tolist():
        if first > done:
            done = last
            trusted[first:kept], trusted[kept : last + 1] = np.inf, motion.time[last]
            if jumped:
                fresh[kept] = True
    return trusted, fresh


def placeholders(motion: Motion, faulty: np.ndarray) -> np.ndarray:
    """Mask of what a tracker writes for someone it has lost: -9999, or exact repeats of a faulty sample such as 0,0."""
    index = np.arange(len(faulty))
    repeats = (np.diff(motion.z, prepend=np.nan) == 0) & (motion.age > 0)
    return (repeats & faulty[np.maximum.accumulate(index * ~repeats)]) | np.isin(motion.z, NO_DATA)


def _resolve_suspects(motion: Motion, suspects: np.ndarray, longest_gap: float) -> np.ndarray:
    """For each suspect: its row, the next row that is kept, the row that decides it, and whether the id jumped.

    Where the id's samples end before it is decided, the next row that is kept lies past the last.
    """
    episodes = np.column_stack([suspects, suspects + 1, suspects, 0 * suspects])
    goes_on = np.append(motion.age[1:] > 0, False)
    open_, last_good, line, row = np.arange(len(suspects)), suspects - 1, suspects, suspects
    while (more := goes_on[row]).any():
        open_, last_good, line, row = open_[more], last_good[more], line[more], row[more] + 1
        (in_line, line_miss), (on_track, track_miss) = motion.follows(row - 1, row), motion.follows(last_good, row)
        in_line |= motion.could_follow(row - 1, row)
        expired = (motion.time[row] - motion.time[last_good] > longest_gap) | (row - last_good > MAX_SUSPECTS)
        # The old track's tolerance grows with time, so where a sample fits both tracks, the closer one wins.
        returns = on_track & ~expired & (~in_line | (track_miss <= line_miss))
        # A first suspect is borne out by a next sample that goes on from it.
        borne_out = (~expired & motion.on_one_line(last_good, line, row)) | motion.follows(last_good, line)[0]
        borne_out &= (row == last_good + 2) & in_line
        stuck = expired & (motion.z[row] == motion.z[row - 1])  # which `placeholders` goes on to set aside
        line = np.where(borne_out | (in_line & ~returns & ~stuck), line, row)
        returns |= borne_out
        confirmed = (row - line >= CONFIRM_SAMPLES - 1) & (motion.time[row] - motion.time[line] >= CONFIRM_SECONDS)
        # Two samples outvote a lone first one. A position that never changes is a placeholder, such as -9999.
        confirmed = (confirmed | ((row > line) & (motion.age[last_good] == 0))) & (motion.z[row] != motion.z[line])
        settled = returns | confirmed | expired
        episodes[open_, 1:] = np.column_stack([np.where(settled, line, row + 1), row, settled & ~returns])
        open_, last_good, line, row = open_[~settled], last_good[~settled], line[~settled], row[~settled]
    return episodes

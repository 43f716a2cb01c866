"""A robot that crosses a recorded crowd, by taking one step of the least risky plan and then planning again.

    pedcast sample crowd.csv --seconds 60
    python examples/robot_crossing.py crowd.csv --start 0 7 --goal 15 7 --wait 30

docs/example-robot.md explains it.
"""

import argparse

import numpy as np

import pedcast

SPEED = 1.2  # m/s, at most
RADIUS = 0.5  # metres between the robot's centre and a pedestrian's, at which they touch
CAUTION = 12.0  # seconds of delay that the robot accepts to avoid a certain, immediate collision
DETOUR = 1.6  # seconds
# A plan holds one of these velocities for the detour, and then heads for the goal. They are complex numbers, in units
# of the top speed straight at the goal.
VELOCITIES = np.append(np.outer([1, 0.5], np.exp(2j * np.pi * np.arange(16) / 16)), 0)


def candidates(position: np.ndarray, goal: np.ndarray, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Plans (plans, times, 2), and the seconds (plans,) in which each reaches the goal."""
    start, end = complex(*position), complex(*goal)
    detour = min(DETOUR, abs(end - start) / SPEED)
    velocity = SPEED * VELOCITIES[:, None] * np.exp(1j * np.angle(end - start))
    rest = end - (start + velocity * detour)
    onward = np.minimum(SPEED * np.maximum(times - detour, 0), abs(rest)) * np.exp(1j * np.angle(rest))
    plans = start + velocity * np.minimum(times, detour) + onward
    return np.stack([plans.real, plans.imag], axis=-1), detour + abs(rest[:, 0]) / SPEED


def cost(seconds: np.ndarray, risk_by_time: np.ndarray) -> np.ndarray:
    """An early risk counts for more, since there is time to plan round a late one."""
    return seconds + CAUTION * risk_by_time.mean(-1)


def cross(tracks: pedcast.Tracks, start: np.ndarray, goal: np.ndarray, wait: float, model: str | None) -> np.ndarray:
    """Replay the tracks as a live stream, and set out after `wait` seconds. Gives the robot's rows of time, x, y."""
    stream, route = pedcast.Stream(model), []
    step = stream.protocol.step
    times, position, due = step * np.arange(stream.protocol.horizon + 1), start, tracks.table["time"].min() + wait
    for time, frame in tracks.table.groupby("time"):
        stream.add(time, frame["id"], frame[["x", "y"]], frame["kind"])
        while time >= due - 1e-3:
            route.append([due, *position])
            if np.allclose(position, goal, rtol=0, atol=0.01):
                return np.array(route)
            plans, seconds = candidates(position, goal, times)
            risk = stream.forecast().collision_risk(plans, RADIUS, times)
            position, due = plans[cost(seconds, risk.by_time).argmin(), 1], due + step
    raise pedcast.UserError("The recording ends before the robot arrives. Set out earlier, or choose a nearer goal.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Steer a robot through a recorded crowd.")
    parser.add_argument("tracks", help="a file of tracks that needs no reading options")
    parser.add_argument("--start", type=float, nargs=2, required=True, metavar=("X", "Y"), help="in metres")
    parser.add_argument("--goal", type=float, nargs=2, required=True, metavar=("X", "Y"))
    parser.add_argument("--wait", type=float, default=10, help="seconds of watching before it sets out")
    parser.add_argument("--model", help="by default the shipped one")
    given = parser.parse_args()
    try:
        route = cross(
            pedcast.read_tracks(given.tracks), np.array(given.start), np.array(given.goal), given.wait, given.model
        )
    except pedcast.UserError as error:
        parser.exit(1, f"Error: {error}\n")
    print("time,x,y", *(f"{time:.2f},{x:.2f},{y:.2f}" for time, x, y in route), sep="\n")

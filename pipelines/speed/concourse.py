"""A crowd of any size, for timing: python concourse.py FILE PEOPLE SECONDS FPS SEED

Nothing was trained or tuned on it. People walk arcs and do not avoid each other, which gives a model more to untangle.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

DENSITY = 0.2  # people on a square metre


def concourse(people: int, times: np.ndarray, seed: int = 0) -> pd.DataFrame:
    """Rows (id, time, x, y) with `people` in view at each time. Each who leaves is replaced at once."""
    rng = np.random.default_rng(seed)
    stay, draws = rng.uniform(12, 30, people), rng.random((5, 65_521))
    turn, share = np.divmod(times[:, None] / stay + rng.random(people), 1)
    person = turn.astype(int) * people + np.arange(people)
    x, y, heading, bend, pace = (draw[person % len(draw)] for draw in draws)
    since = (share - 0.5) * stay
    walked = since * (0.7 + pace) * np.exp(1j * (2 * np.pi * heading + 0.05 * (bend - 0.5) * since))
    place = (x + 1j * y) * (people / DENSITY) ** 0.5 + walked + 0.02 * np.exp(5j * since)
    columns = {"id": person, "time": times.repeat(people), "x": place.real.round(3), "y": place.imag.round(3)}
    return pd.DataFrame({name: column.ravel() for name, column in columns.items()})


def recording(people: int, seconds: float, fps: float = 2.5, seed: int = 0) -> pd.DataFrame:
    return concourse(people, (np.arange(round(seconds * fps)) / fps).round(3), seed)


def histories(people: int) -> np.ndarray:
    """(people, 8, 2), with NaN before a newcomer's first step."""
    rows = recording(people, 3.2).to_numpy().reshape(8, people, 4).swapaxes(0, 1)
    return np.where(rows[..., :1] == rows[:, -1:, :1], rows[..., 2:], np.nan)


if __name__ == "__main__":
    path, (people, seconds, fps, seed) = Path(sys.argv[1]), map(float, sys.argv[2:])
    table = recording(int(people), seconds, fps, int(seed))
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".jsonl":
        table.to_json(path, orient="records", lines=True)
    elif path.suffix == ".json":
        path.write_text(f'{{"dataframe_split": {table.to_json(orient="split", index=False)}}}')
    else:
        table.to_csv(path, index=False)

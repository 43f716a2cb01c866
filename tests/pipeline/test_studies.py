import pytest
import torch
from helpers import samples_of
from pandas import DataFrame

from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.windows import windows_of
from pipelines.studies.claims import FAILS, HOLDS, UNCLEAR, is_best, is_lower, reaches
from pipelines.studies.figures import typical_scenes
from pipelines.studies.results import Result

NOISE = (0.01, 0.02)


def result(ade, fde, value=None, seeds=1):
    scores = {
        f"min_{name}_stepwise": {"mean": mean, "std": None, "values": [mean] * seeds}
        for name, mean in (("ade", ade), ("fde", fde))
    }
    return Result({"model": "m", "settings": {"x": value}, "rows": {"m": {"test": {"average": scores}}}})


@pytest.mark.parametrize(
    ("ade", "fde", "seeds", "verdict"),
    # Twice the standard error of a difference in ADE is 0.0283 with one seed and 0.0163 with three.
    [(0.37, 0.7, 1, HOLDS), (0.38, 0.7, 1, UNCLEAR), (0.38, 0.7, 3, HOLDS), (0.3, 0.76, 1, FAILS)],
)
def test_a_difference_counts_only_beyond_the_noise_of_the_seeds(ade, fde, seeds, verdict):
    assert is_lower(result(ade, fde, seeds=seeds), result(0.4, 0.7, seeds=seeds), NOISE) == verdict


@pytest.mark.parametrize(("rival", "verdict"), [(0.5, HOLDS), (0.41, UNCLEAR), (0.39, UNCLEAR), (0.3, FAILS)])
def test_a_setting_is_best_only_if_it_beats_every_other(rival, verdict):
    assert is_best([result(0.6, 0.7, 1), result(0.4, 0.7, 2), result(rival, 0.7, 3)], 2, NOISE)[1] == verdict


@pytest.mark.parametrize(("ade", "verdict"), [(0.35, HOLDS), (0.37, UNCLEAR), (0.39, FAILS)])
def test_noise_never_makes_a_missed_figure_hold(ade, verdict):
    assert reaches(result(ade, 0.5), (0.36, 0.58), NOISE) == verdict


def test_scenes_are_picked_by_how_people_walked():
    pair = [(person, 0.4 * step, 0.5 * step, 0.7 * person) for person in (0, 1) for step in range(20)]
    meeting = [
        (2 + side, 20 + 0.4 * step, (2 * side - 1) * 0.5 * (step - 13), 0.6 * side)
        for side in (0, 1)
        for step in range(20)
    ]
    windows = windows_of(
        samples_of(DataFrame(pair + meeting, columns=["id", "time", "x", "y"])), (), OVDConfig(), Protocol(), "all"
    )
    scenes = typical_scenes(windows)
    people = {
        name: windows.person[windows.batch.window == label][torch.tensor(rows)].tolist()
        for name, (label, rows) in scenes.items()
    }
    assert people == {"walking together": [0, 1], "meeting": [2, 3]}

"""The benchmarks' known counts and constant-velocity errors, on the real data."""

from pathlib import Path

import numpy as np
import pytest

from pedcast import Forecaster, read_tracks
from pedcast.evaluation.metrics import both_rules, measure
from pedcast.pipeline.evaluate import scoring
from pedcast.pipeline.params import load_params
from pedcast.protocol import Protocol
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import join_windows, windows_of

DATA = load_params(Path(__file__).parents[2] / "params.yaml").datasets["ethucy"]
# Windows and tracks of training, validation, test and all test windows; then ADE and FDE under the two rules.
KNOWN = {
    "eth": ((2785, 29809, 660, 5349, 70, 181, 253, 364), (0.9954, 2.2344, 1.0755, 2.2819)),
    "hotel": ((2594, 29152, 621, 5136, 301, 1053, 445, 1197), (0.3227, 0.6169, 0.3194, 0.6142)),
    "univ": ((2076, 9231, 530, 2708, 947, 24334, 947, 24334), (0.5242, 1.1651, 0.5242, 1.1651)),
    "zara1": ((2322, 28010, 605, 5118, 602, 2253, 705, 2356), (0.4313, 0.9604, 0.4272, 0.9524)),
    "zara2": ((2112, 25507, 501, 4173, 921, 5833, 998, 5910), (0.3257, 0.7285, 0.3240, 0.7245)),
}


@pytest.fixture(scope="module")
def recordings(mirror):
    found = {}
    for name, recording in DATA.recordings.items():
        tracks = read_tracks(mirror / "ethucy" / DATA.file(name), **vars(DATA.reading))
        windows = windows_of(tracks.samples(), (), OVDConfig(), Protocol())
        found[name] = Recording(windows, tracks.samples(), tracks.clock.to_seconds(recording.validation_from))
    return found


@pytest.mark.parametrize("name", KNOWN)
def test_counts_and_constant_velocity_match_the_benchmark(recordings, name):
    split = split_in_time([recordings[recording] for recording in DATA.trained_on(name)])
    test = join_windows([recordings[recording].windows for recording in DATA.splits[name]])
    parts = [windows.under("standard") for windows in (split.train, split.validation, test)] + [test.under("all")]
    assert sum(((len(part.batch.sizes()), int(part.scored.sum())) for part in parts), ()) == KNOWN[name][0]
    scores = both_rules(measure(Forecaster.load("constant-velocity").model, test))
    # The reference rounds positions to four decimals.
    assert [scores[key] for key in ("ade", "fde", "ade_all", "fde_all")] == pytest.approx(KNOWN[name][1], abs=2e-4)


def test_stanford_drone_pools_its_2829_test_tracks(mirror):
    data = load_params(Path(__file__).parents[2] / "pipelines/sdd/params.yaml").data
    files = [mirror / "sdd" / data.file(name) for name in data.splits["test"]]
    test = join_windows(
        [windows_of(read_tracks(file, **vars(data.reading)).samples(), (), OVDConfig(), Protocol()) for file in files]
    )
    scores = both_rules(measure(Forecaster.load("constant-velocity").model, test), scoring(data, "test")["test"])

    ratios = [line.split("\t") for line in (mirror / "sdd/H_SDD.txt").read_text().splitlines()]
    ratio, errors = {row[0].removesuffix(".jpg"): row[-1] for row in ratios if row[3] == "A"}, []
    for file in files:
        rows = np.loadtxt(file)
        tracks = rows[np.lexsort((rows[:, 0], rows[:, 1])), 2:].reshape(-1, 20, 2) / float(ratio[file.stem])
        errors += list(np.hypot(*(13 * tracks[:, 7] - 12 * tracks[:, 6] - tracks[:, -1]).T))
    assert scores["tracks"] == len(errors) == 2829
    assert scores["fde_px"] == pytest.approx(np.mean(errors), rel=1e-4)

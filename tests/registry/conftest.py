from dataclasses import replace

import pytest
from helpers import crowd, job, samples_of, split

from pedcast import Protocol
from pedcast.evaluation.metrics import score_rows
from pedcast.models.saved import load_model
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of
from pedcast.training.job import run_job
from pedcast.utils.files import write_json


@pytest.fixture(scope="session")
def folders(tmp_path_factory):
    """Trained models of plaza-all, whose validation part has over 20 people.

    `good`, `poor` and `worst` share their data, and `good` has scores. `peeked` also trained on their validation part,
    and `short` has another protocol.
    """
    root, data = tmp_path_factory.mktemp("models"), split(seconds=130, cut=56)
    poor = job(epochs=1, learning_rate=0.002)
    jobs = {"poor": poor, "worst": job(epochs=1, learning_rate=1e-6)}
    for name, one in (jobs | {"good": job("ov-modes", epochs=2, steps_per_epoch=100, batch_size=64)}).items():
        run_job(one, data, root / name, "cpu")
    scores = score_rows("ov-modes", load_model(root / "good").model, data.validation)
    write_json(root / "good/scores/scores.json", {"validation": scores})
    run_job(poor, split(seconds=130, cut=80), root / "peeked", "cpu")
    short, samples = Protocol(horizon=4), samples_of(crowd(0, 130))
    recording = Recording(windows_of(samples, (), OVDConfig(), short), samples, 56)
    run_job(replace(job("constant-velocity"), protocol=short), split_in_time([recording]), root / "short", "cpu")
    return root


@pytest.fixture(scope="session")
def register(folders):
    """Registers some of `folders` by name, and gives their versions."""
    from pedcast.registry.runs import log_folder
    from pedcast.registry.versions import register_version

    def one(store, folder):
        scores = folder / "scores" if (folder / "scores").exists() else None
        return register_version(store, folder, log_folder(store, folder, scores))[1]

    return lambda store, *names: [one(store, folders / name) for name in names]

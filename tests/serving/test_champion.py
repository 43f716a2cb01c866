import sqlite3
from contextlib import closing
from dataclasses import replace

import numpy as np
from helpers import crowd, frames_of, job, samples_of, split

from pedcast import OVDConfig, Protocol, predict
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.registry.versions import register_version
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of
from pedcast.training.job import run_job

NAME = "plaza-all"


def point_at(version):
    with open_store() as store:
        store.client.set_registered_model_alias(NAME, "champion", str(version))


def register_four(folder):
    """Versions 1 and 2 work, 3 has another protocol, and 4 has damaged weights."""
    short, samples = Protocol(horizon=4), samples_of(crowd(0, 80))
    short_split = split_in_time([Recording(windows_of(samples, (), OVDConfig(), short), samples, 56)])
    jobs = [(job("ov-modes", seed, epochs=1, steps_per_epoch=2), split()) for seed in (0, 1)]
    jobs += [(replace(job("constant-velocity"), protocol=short), short_split), (job("constant-velocity"), split())]
    for number, (one, data) in enumerate(jobs, 1):
        run_job(one, data, model := folder / str(number), "cpu")
        before = set(folder.glob("mlruns/**/weights.safetensors"))
        with open_store() as store:
            register_version(store, model, log_folder(store, model, None))
    for path in set(folder.glob("mlruns/**/weights.safetensors")) - before:
        path.write_bytes(b"damaged")


def test_the_server_follows_the_champion_and_outlasts_a_bad_one_and_a_locked_store(workdir, serve):
    register_four(workdir)
    point_at(1)
    table = crowd(seed=3, seconds=20)
    body = {"tracks": table.to_dict("list"), "paths": 0}
    with serve(workdir, "--model", f"models:/{NAME}@champion") as server:

        def answers_with(version):
            answers = server.frames("plaza", []), server("POST", "/forecast", body)
            assert all(answer.ok for answer in answers)
            return {answer.json()["model"] for answer in answers} == {f"models:/{NAME}/{version}"}

        first = server.frames("plaza", frames_of(table)).json()["forecasts"]
        point_at(2)
        server.until(lambda: answers_with(2))
        # The new model has the same people, with their histories and the site's memory.
        second = [one["best"] for one in server.frames("plaza", []).json()["forecasts"]]
        np.testing.assert_allclose(second, predict(table, workdir / "2").forecast.best, atol=1e-3)
        assert not np.allclose(second, [one["best"] for one in first], atol=1e-3)

        for version, words in ((3, "another protocol"), (4, f"{NAME}/4 cannot be served")):
            point_at(version)
            server.until(lambda words=words: words in str(server.health()["model_problem"]))
            assert server.health()["status"] == "degraded" and answers_with(2)
        with closing(sqlite3.connect(workdir / "mlruns/mlflow.db")) as database:
            database.execute("BEGIN EXCLUSIVE")
            server.until(lambda: "cannot be looked up" in server.health()["model_problem"])
            assert answers_with(2)
        point_at(1)
        server.until(lambda: answers_with(1) and server.health()["status"] == "ok")

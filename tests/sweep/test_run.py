import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from pedcast import Forecaster, Protocol
from pedcast.pipeline.evaluate import evaluate
from pedcast.pipeline.fetch import fetch
from pedcast.pipeline.graphs import graphs
from pedcast.pipeline.params import RecordingParams, Simulation
from pedcast.pipeline.train import train
from pedcast.pipeline.validate import validate
from pedcast.registry.runs import log_folder
from pedcast.registry.store import open_store
from pedcast.sweep.results import job_folder, job_scores
from pedcast.sweep.run import read_summary
from pedcast.sweep.summary import tables, to_json
from pedcast.utils.files import read_json, write_json

ONE = "studies: {one: {model: ov-sktgcnn, splits: [a]}}"


def key_of(summary):
    return summary[0]["jobs"][0]["key"]


def logged():
    with open_store() as store:
        return store.runs([store.experiment(name) for name in ("tiny", "tiny sweeps")])


@pytest.mark.parametrize("model", ["ov-sktgcnn", "ov-modes"])
def test_a_job_scores_as_the_pipeline_does_with_the_same_settings(params, serial, model):
    summary = serial(f"studies: {{s: {{model: {model}, splits: [a], set: {{vision.radius: 5, protocol.paths: 6}}}}}}")
    wider = replace(params, vision={"radius": 5}, protocol=Protocol(paths=6))
    graphs(wider)
    train(wider, model, "a", lambda folder: None)
    expected, found = read_json(evaluate(wider, model, "a") / "scores.json"), job_scores("tiny", key_of(summary))
    for part in ("test", "validation"):
        assert found[part].keys() == expected[part].keys()
        for row, scores in expected[part].items():
            assert found[part][row] == pytest.approx(scores, rel=1e-4)


def test_the_summary_averages_the_splits_and_then_the_seeds(params, serial):
    summary = serial("studies: {s: {model: ov-sktgcnn, seeds: [4, 2], vary: {network.txp_layers: [2]}}}")
    [entry] = summary
    errors = {(j["seed"], j["split"]): job_scores("tiny", j["key"])["test"]["ov-sktgcnn"]["ade"] for j in entry["jobs"]}
    means = [(errors[seed, "a"] + errors[seed, "b"]) / 2 for seed in (4, 2)]
    found = entry["rows"]["ov-sktgcnn"]["test"]["average"]["ade"]
    assert found["values"] == pytest.approx(means, abs=1e-5)
    assert [found["mean"], found["std"]] == pytest.approx([np.mean(means), np.std(means, ddof=1)], abs=2e-5)
    assert entry["settings"] == {"network.txp_layers": 2}
    assert f"{found['mean']:.3f} ± {found['std']:.3f}" in tables(summary)
    assert json.loads(to_json(summary)) == summary == read_summary(Path("grid.yaml"), params)


def test_a_job_runs_and_is_logged_once_however_many_studies_and_grids_have_it(serial):
    text = "splits: [a]\nstudies: {r: {model: ov-sktgcnn, vary: {vision.radius: [1, 2]}}, base: {model: ov-sktgcnn}}"
    summary = serial(text)
    assert len(serial.tasks) == 2
    assert (serial(text), serial.tasks) == (summary, [])
    assert (serial(ONE)[0]["rows"], serial.tasks) == (summary[1]["rows"], [])
    runs = {run.info.run_name: run for run in logged()}
    assert sorted(run.info.run_name for run in logged()) == [f"r vision.radius={r} a seed 3" for r in (1, 2)]
    expected = summary[0]["rows"]["ov-sktgcnn"]["test"]["a"]["min_ade"]["mean"]
    assert runs["r vision.radius=1 a seed 3"].data.metrics["min_ade"] == pytest.approx(expected, abs=1e-5)
    with open_store() as store:
        assert not store.client.search_registered_models()


def test_a_jobs_folder_is_a_model_without_anyones_tracks(serial):
    folder = job_folder("tiny", key_of(serial(ONE)))
    assert Forecaster.load(folder).name == "ov-sktgcnn"
    assert not (folder / "validation.safetensors").exists()


def test_the_longest_jobs_go_first(serial):
    serial("studies: {s: {model: ov-sktgcnn, splits: [a], vary: {training.epochs: [1, 3, 2]}}}")
    assert [task.job.training.epochs for task in serial.tasks] == [3, 2, 1]


@pytest.mark.parametrize("recording", ["a", "b"])
def test_other_training_or_test_data_makes_another_job(params, serial, recording):
    before = key_of(serial(ONE))
    params.data.recordings[recording] = RecordingParams(simulate=Simulation(seed=9, seconds=60, people=5))
    for stage in (fetch, validate, graphs):
        stage(params)
    assert key_of(serial(ONE)) != before


def test_the_pipelines_model_is_only_scored_and_keeps_its_own_run(params, serial):
    folder = train(params, "ov-sktgcnn", "a", lambda folder: None)
    summary = serial("studies: {s: {model: ov-sktgcnn, splits: [a], seeds: [3, 4]}}")
    assert {task.job.seed: bool(task.trained) for task in serial.tasks} == {3: True, 4: False}
    # The history holds the epochs' durations, which no second training would repeat.
    assert read_json(job_folder("tiny", key_of(summary)) / "history.json") == read_json(folder / "history.json")
    with open_store() as store:
        log_folder(store, folder)
    assert sorted(run.info.run_name for run in logged()) == ["ov-sktgcnn a", "s a seed 3", "s a seed 4"]


def test_an_unfinished_pipeline_model_is_not_taken(params, serial):
    (train(params, "ov-sktgcnn", "a", lambda folder: None) / "weights.safetensors").unlink()
    serial(ONE)
    assert [task.trained for task in serial.tasks] == [{}]


def test_stale_scores_are_redone_from_the_weights_and_damaged_weights_from_scratch(serial):
    summary = serial(ONE)
    folder = job_folder("tiny", key_of(summary))
    write_json(folder / "scores/scores.json", read_json(folder / "scores/scores.json") | {"code": "older code"})
    assert serial(ONE) == summary
    assert serial.tasks[0].trained
    (folder / "weights.safetensors").write_bytes(b"cut short")
    assert serial(ONE) == summary
    assert not serial.tasks[0].trained


def test_an_outside_model_is_swept_and_an_edit_to_its_package_makes_another_job(outside, serial):
    text = "studies: {s: {model: mine, splits: [a], vary: {network.shift: [0, 1000]}}}"
    summary = serial(text, outside)
    assert summary[1]["rows"]["mine"]["test"]["a"]["ade"]["mean"] == pytest.approx(1000 * 2**0.5, abs=5)
    (job_folder("tiny", key_of(summary)) / "scores/scores.json").unlink()
    assert serial(text, outside) == summary
    assert [bool(task.trained) for task in serial.tasks] == [True]
    Path("sweeplab/offsets.py").write_text("OFFSET = 1.0")
    assert key_of(read_summary(Path("grid.yaml"), outside)) != key_of(summary)


def test_a_failing_store_loses_no_result_and_is_filled_in_later(serial, monkeypatch, capsys):
    Path("broken.db").write_text("not a database" * 100)
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('broken.db').resolve()}")
        summary = serial("studies: {s: {model: constant-velocity}}")
    assert summary[0]["rows"]
    assert capsys.readouterr().err.count("The results are kept") == 1
    assert (serial("studies: {s: {model: constant-velocity}}"), serial.tasks) == (summary, [])
    assert len(logged()) == 2

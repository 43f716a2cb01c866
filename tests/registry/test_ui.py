"""What the MLflow UI is given to show."""

import json

import pytest

from pedcast import UserError
from pedcast.registry.descriptions import NOTE, describe_run
from pedcast.registry.runs import log_average
from pedcast.registry.store import open_store
from pedcast.registry.ui import start_page
from pedcast.utils.files import read_json


def test_the_address_opens_a_saved_view_of_the_averages_if_there_are_any(workdir, folders, register):
    def opened(store):
        title, page = start_page(store, None)
        experiment = store.client.get_experiment(page.split("/")[2])
        assert "`+site` row is not comparable" in experiment.tags[NOTE]
        return title, json.loads(experiment.tags["mlflow.sharedViewState." + page.partition("viewStateShareKey=")[2]])

    with open_store() as store:
        register(store, "short")
        title, view = opened(store)
        assert title == "The runs in the experiment plaza" and "metrics.`val_min_ade`" in view["selectedColumns"]
        log_average(store, "x+site", {"min_ade": 0.25}, [folders / "short"], [])
        title, view = opened(store)
        (run,) = store.client.search_runs([store.experiment("plaza")], view["searchFilter"])
        assert title == "The models' averages in the experiment plaza" and view["columnOrder"][0] == "metrics.`min_ade`"
        assert run.data.metrics == {"min_ade": 0.25} and "not comparable" in run.data.tags[NOTE]
        with pytest.raises(UserError, match="There are runs on: plaza"):
            start_page(store, "mall")


def test_a_version_states_its_scores_and_a_run_explains_a_loss_that_soars(workdir, folders, register):
    with open_store() as store:
        register(store, "good")
        version = store.client.get_model_version("plaza-all", "1")
        scores = read_json(folders / "good/scores/scores.json")["validation"]["ov-modes"]
        assert f"**{scores['min_ade_all']:.3f} / {scores['min_fde_all']:.3f}** m" in version.description
        run = store.client.get_run(version.run_id)
        assert "val_loss" not in run.data.tags[NOTE]
        epochs = [{"val_loss": -1.2, "val_min_ade": 0.31}, {"val_loss": 1000.0, "val_min_ade": 0.25}]
        describe_run(store, run, read_json(folders / "good/config.json"), {}, epochs, kept=2)
        assert "rises to 1,000 while the error falls" in store.client.get_run(version.run_id).data.tags[NOTE]

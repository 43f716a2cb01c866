"""What people do in the MLflow UI, through the calls that the UI makes."""

import json
import shutil
from pathlib import Path

import pytest

from pedcast import Forecaster
from pedcast.registry.descriptions import FOOTER, NOTE
from pedcast.registry.gate_rules import GateRules
from pedcast.registry.listing import list_models, show_model
from pedcast.registry.promotion import promote, rollback
from pedcast.registry.store import open_store

NAME, RULES = "plaza-all", GateRules()


@pytest.fixture(scope="module")
def promoted(tmp_path_factory, empty_database, register):
    """A project whose versions 1, 2 and 3 have been the champion in turn."""
    (folder := tmp_path_factory.mktemp("promoted")).joinpath("mlruns").mkdir()
    shutil.copy(empty_database, folder / "mlruns")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        with open_store() as store:
            for version in register(store, "worst", "poor", "good"):
                promote(store, NAME, version, RULES, force=True)
    return folder


@pytest.fixture
def store(promoted, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(promoted, tmp_path / "copy", symlinks=True))
    with open_store(lock=False) as store:
        yield store


def champions(store):
    return [event["version"] for event in show_model(store, NAME)["history"]]


def delete_run_and_collect_garbage(store, version):
    from mlflow.cli import gc

    store.client.delete_run(store.client.get_model_version(NAME, version).run_id)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", store.uri)
        gc.main(["--backend-store-uri", store.uri], standalone_mode=False)


def test_after_a_deleted_event_no_record_overwrites_another(store):
    store.client.delete_registered_model_tag(NAME, "pedcast.event.00002")
    assert [rollback(store, NAME, RULES)["version"] for _ in range(2)] == [2, 1]
    assert champions(store) == [1, 3, 2, 1]


@pytest.mark.parametrize("text", ["oops", "", "[1]", '{"version": "two"}'])
def test_an_edited_event_or_claim_is_pointed_out_and_breaks_nothing(store, cli, text):
    for tag in ("pedcast.event.00003", "pedcast.claim", "pedcast.event.mine"):
        store.client.set_registered_model_tag(NAME, tag, text)
    code, out, error = cli("models", "show", NAME)
    assert code == 0 and "version 2 became" in out and "pedcast.event.00003 has been edited" in error
    assert rollback(store, NAME, RULES)["version"] == 2
    assert store.client.get_registered_model(NAME).tags["pedcast.event.00003"] == text


@pytest.mark.parametrize(
    "remove", [lambda s, v: s.client.delete_model_version(NAME, v), delete_run_and_collect_garbage]
)
def test_rollback_passes_over_a_version_that_is_gone(store, remove):
    remove(store, "2")
    event = rollback(store, NAME, RULES)
    assert event["version"] == 1 and "version 2 is gone" in event["reason"]


def test_rollback_brings_back_the_one_before_a_deleted_champion(store):
    store.client.delete_model_version(NAME, "3")
    assert rollback(store, NAME, RULES)["version"] == 2


def test_rollback_undoes_an_alias_that_was_moved_by_hand(store):
    store.client.set_registered_model_alias(NAME, "champion", "1")
    assert rollback(store, NAME, RULES)["version"] == 3


def test_after_gc_the_champion_is_listed_with_its_scores_and_registering_restores_it(store, register):
    (before,) = list_models(store)
    delete_run_and_collect_garbage(store, "3")
    assert list_models(store) == [pytest.approx(before, abs=1e-5)] and before["val_min_ade"] > 0
    with pytest.raises(ValueError, match=r"lost the files.*pedcast register"):
        Forecaster.load(f"models:/{NAME}@champion")
    assert register(store, "good") == ["3"]
    assert Forecaster.load(f"models:/{NAME}@champion").name == "ov-modes"


def test_other_teams_models_are_not_listed_and_one_of_ours_may_be_given_any_name(store, cli):
    name = 'Bob\'s "best" 100%'
    for other in ('the "other" team', name.replace("%", "0")):
        store.client.create_registered_model(other)
        store.client.create_model_version(other, str(Path.cwd()))
    store.client.rename_registered_model(NAME, name)
    assert [(row["name"], row["versions"]) for row in json.loads(cli("models", "list", "--json")[1])] == [(name, 3)]
    assert rollback(store, name, RULES)["version"] == 2


def test_edited_tags_of_a_run_or_version_bring_no_duplicate(store, register):
    version = store.client.get_model_version(NAME, "3")
    store.client.delete_model_version_tag(NAME, "3", "pedcast.fingerprint")
    store.client.delete_tag(version.run_id, "pedcast.fingerprint")
    for tag in ("pedcast.epochs", "kept_epoch"):
        store.client.set_tag(version.run_id, tag, "many")
    assert register(store, "good") == ["3"] and len(store.runs()) == 3
    assert len(store.client.get_metric_history(version.run_id, "curve/train_loss")) == 2


def test_a_person_s_own_description_is_kept_and_their_note_stays_text(store, register):
    run_id = store.client.get_model_version(NAME, "3").run_id
    store.client.set_tag(run_id, NOTE, "Ask Sam first.")
    described = store.client.get_registered_model(NAME).description
    store.client.update_registered_model(NAME, described + "\n\nUsed at gate B.")
    register(store, "good")
    rollback(store, NAME, RULES, note="<img src=x> [a](b)\n# c")
    assert store.client.get_run(run_id).data.tags[NOTE].endswith(f"{FOOTER}\n\nAsk Sam first.")
    text = store.client.get_registered_model(NAME).description
    assert text.startswith("Version 2 became the champion") and text.endswith(f"{FOOTER}\n\nUsed at gate B.")
    assert r"&lt;img src=x&gt; \[a\](b) # c" in text and text.count(FOOTER) == 1

"""The served model gives a request what the same table gets as a file."""

import json
import shutil

import mlflow
import pandas as pd
import pytest
import requests
from helpers import crowd

from pedcast import Forecaster, predict
from pedcast.models.folder import SHIPPED
from pedcast.registry.pyfunc import save_pyfunc


@pytest.fixture(scope="module")
def address(server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    save_pyfunc(SHIPPED, folder / "model")
    command = ["mlflow", "models", "serve", "-m", "model", "--env-manager", "local", "--host", "127.0.0.1"]
    with server([*command, "--port", "{port}"], "/ping", folder) as served:
        yield f"{served}/invocations"


@pytest.fixture(scope="module")
def table():
    return crowd(seconds=6, fps=10).reset_index(drop=True)


def ask(address, table, **params):
    body = {"dataframe_split": json.loads(table.to_json(orient="split", index=False)), "params": {"paths": 0} | params}
    answer = requests.post(address, json=body, timeout=60)
    return pd.DataFrame(answer.json()["predictions"]) if answer.ok else (answer.status_code, answer.json()["message"])


def test_a_wild_point_is_set_aside_and_the_answer_says_so(address, table):
    row = len(table) // 2
    wild = table.assign(x=table.x.mask(table.index == row, 500))
    answer = ask(address, wild)
    pd.testing.assert_frame_equal(answer.drop(columns="notes"), predict(wild).table(0), check_dtype=False, atol=1e-3)
    assert f"set aside 1 wild point of id {table.id[row]} (row {row + 1})" in answer.notes[0]
    assert "notes" not in ask(address, table)


def test_what_a_file_is_refused_for_gets_a_400_in_a_request_s_terms(address, table):
    stray = pd.concat([table, pd.DataFrame({"id": [999], "time": 9999, "x": 1, "y": 1})])
    for rows, cause in (
        (stray, 'Give "at": "5.9"'),
        (table.assign(camera=table.id % 2), "several recordings"),
        (table.assign(x=100 * table.x, y=100 * table.y), '"unit": "cm"'),
    ):
        status, message = ask(address, rows)
        assert status == 400 and cause in message
    assert ask(address, table.assign(camera=table.id % 2), columns="_=camera").equals(ask(address, table))


def test_other_road_users_are_forecast_only_as_targets(address, table):
    last = table.id[table.time.idxmax()]
    mixed = table.assign(**{"class": 2 * (table.id == last)})
    assert str(last) not in set(ask(address, mixed, kinds="0=pedestrian,2=vehicle").id)
    assert set(ask(address, mixed, kinds="0=pedestrian,2=vehicle", targets="vehicle").id) == {str(last)}


def test_a_csv_request_keeps_its_ids_as_written(address):
    text = "id,time,x,y\n007,0,0,0\n007,0.4,0.5,0\n7,0,0,3\n7,0.4,0.5,3\n"
    answer = requests.post(address, data=text, headers={"Content-Type": "text/csv"}, timeout=60).json()
    assert {row["id"] for row in answer["predictions"]} == {"007", "7"}


def test_each_pyfunc_runs_its_own_source_beside_the_installed_pedcast(tmp_path):
    save_pyfunc(SHIPPED, tmp_path / "first")
    shutil.copytree(tmp_path / "first", tmp_path / "second")
    # The model's file is imported by its name at load time, which is the easiest import to get wrong.
    with (tmp_path / "second/code/carried/pedcast/models/ov_modes.py").open("a") as source:
        source.write("\nOVModes.most_people = 1\n")
    first, second = (mlflow.pyfunc.load_model(tmp_path / name) for name in ("first", "second"))
    table = crowd(seconds=10)
    with pytest.raises(mlflow.MlflowException, match="limit is 1"):
        second.predict(table)
    assert first.predict(table).id.nunique() > 1
    assert Forecaster.load().model.most_people > 1

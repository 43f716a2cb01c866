"""docs/guide.md, as a new user would follow it, and then the promoted model over HTTP."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
import requests

from pedcast import Forecaster, predict, read_tracks
from pedcast.registry.store import open_store

GUIDE = (Path(__file__).parents[2] / "docs/guide.md").read_text()
COMMANDS = [shlex.split(line) for block in re.findall(r"```sh\n(.*?)```", GUIDE, re.S) for line in block.splitlines()]


def test_the_guide_leads_from_a_mot_file_to_a_promoted_and_served_model(workdir, cli, server):
    *steps, serve = COMMANDS
    for program, *arguments in steps:
        status, _, error = cli(*arguments)
        assert (program, status) == ("pedcast", 0), error
    assert json.loads(cli("models", "show", "lobby-all", "--json")[1])["champion"] == 1
    with open_store() as store:
        (run,) = store.runs([store.experiment("lobby")])
    assert run.data.metrics["val_min_ade"] < run.data.metrics["start_val_min_ade"]
    tuned = Forecaster.load("models:/lobby-all@champion")
    assert len(tuned.saved.trained_on.spans) == len(Forecaster.load().saved.trained_on.spans) + 1

    table = read_tracks("tracker.txt", fps=10, scale=0.02).table.query("time < 40").astype({"id": int})
    with server([*serve, "--port", "{port}"], "/ping", workdir) as address:

        def ask(rows, **params):
            body = {"dataframe_split": rows.to_dict("split", index=False), "params": params}
            return requests.post(f"{address}/invocations", json=body, timeout=60)

        for rows, params in ((table, {}), (table.assign(id="p" + table.id.astype(str)), {"at": "30.3"})):
            served, expected = (
                pd.DataFrame(ask(rows, **params).json()["predictions"]),
                predict(read_tracks(rows), tuned, **params).table(),
            )
            assert served.id.tolist() == expected.id.tolist()
            assert served.drop(columns=["id", "kind"]).to_numpy() == pytest.approx(
                expected.drop(columns=["id", "kind"]).to_numpy(), abs=1e-3
            )
        assert list(ask(table, paths=1).json()["predictions"][0])[11:16] == ["r90_angle", "x_1", "y_1", "p_1", "unseen"]
        newcomer = pd.concat([table, table[:1].assign(id=999, time=200.0)])
        assert {row["id"] for row in ask(newcomer, at="200").json()["predictions"]} == {"999"}
        for rows, cause in (
            (table.drop(columns="y"), "'y'"),
            (table.assign(x=table.x * 100, y=table.y * 100), "m/s"),
            (table.assign(x="far"), "far"),
            (newcomer, "stray time"),
            (table[:0], "no rows"),
        ):
            answer = ask(rows)
            assert answer.status_code == 400 and cause in answer.json()["message"], answer.text

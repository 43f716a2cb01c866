"""A dataset of sites with roles, through the stages."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from pedcast import Forecaster, UserError, read_tracks
from pedcast.pipeline.params import Dataset, checked, load_params
from pedcast.utils.files import read_json

ROOT = Path(__file__).parents[2]
ROLES = {"yard": "train", "hall": "validate", "road": "test"}


def dataset(**changes):
    return {
        "sites": {site: {"role": role} for site, role in ROLES.items()},
        "recordings": {site: {"site": site, "file": f"{site}.csv"} for site in ROLES},
        "splits": {"all": ["road"]},
    } | changes


def circles(radius, kind="pedestrian", first=0):
    """Three who go round at 1.25 m/s for 24 s."""
    person, time = np.repeat(np.arange(3), 61), np.tile(0.4 * np.arange(61), 3)
    place = radius * np.exp(1j * (1.25 * time / radius + 2 * person))
    return pd.DataFrame({"id": first + person, "time": time, "x": place.real, "y": place.imag, "kind": kind})


def test_each_site_is_used_only_in_its_role_and_reported_apart(workdir, cli):
    tables = {"yard": circles(7), "hall": circles(5), "road": pd.concat([circles(9), circles(15, "vehicle", 3)])}
    Path("data/raw/places").mkdir(parents=True)
    for site, table in tables.items():
        table.to_csv(f"data/raw/places/{site}.csv", index=False)
    run = {"models": ["constant-velocity"], "splits": ["all"]}
    params = {"dataset": "places", "run": run, "models": {"constant-velocity": {}}, "datasets": {"places": dataset()}}
    Path("params.yaml").write_text(yaml.safe_dump(params))
    for stage in ("validate", "graphs", "train constant-velocity all", "evaluate constant-velocity all", "report"):
        assert cli(*stage.split())[0] == 0

    trained_on = Forecaster.load("data/models/places/constant-velocity/all").saved.trained_on
    seen = {site: trained_on.count_in([read_tracks(table).samples()]) > 0 for site, table in tables.items()}
    assert seen == {"yard": True, "hall": False, "road": False}
    sites = read_json(Path("data/scores/places/constant-velocity/all/sites.json"))
    assert list(sites) == ["hall", "road"]
    hall, road = (rows["constant-velocity"] for rows in sites.values())
    ahead, turn = np.arange(1, 13), 0.5 / 5
    expected = 5 * abs(np.exp(1j * turn * ahead) - 1 - ahead * (1 - np.exp(-1j * turn))).mean()
    assert (hall["tracks"], hall["ade"]) == (3 * 42, pytest.approx(expected, abs=1e-3))
    assert road["ade_vehicles"] < road["ade"] < hall["ade"] and "ade_vehicles" not in hall
    assert f"| hall | {expected:.3f}" in Path("data/reports/places/leaderboard.md").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"splits": {"all": []}}, "must list road"),
        ({"splits": {"all": ["road", "hall"]}}, "may not list hall"),
        ({"sites": {}}, "not among sites"),
        ({"recordings": {"road": {"site": "road", "validation_from": 3}}}, "take out validation_from"),
    ],
)
def test_roles_that_disagree_with_the_rest_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        checked(Dataset, dataset(**changes), "datasets.places")


def test_the_shipped_recipe_pins_every_file_and_trains_on_nothing_with_restricted_terms():
    data = load_params(ROOT / "pipelines/sites/params.yaml").data
    assert all(one.url and one.sha256 for one in [*data.recordings.values(), *data.files.values()])
    assert {"atc", "sdd-mixed", "pets09"} <= set(data.held_out_sites())
    assert all((ROOT / one.walls).is_file() for one in data.recordings.values() if one.walls)

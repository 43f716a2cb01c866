from pathlib import Path

import pandas as pd
import pytest
import yaml

from pedcast.pipeline.fetch import fetch
from pedcast.pipeline.graphs import graphs
from pedcast.pipeline.params import load_params
from pedcast.pipeline.train import recording
from pedcast.pipeline.validate import validate

ROOT = Path(__file__).parents[2]


def params_for(dataset):
    settings = yaml.safe_load((ROOT / "params.yaml").read_text())
    settings |= {"dataset": "street", "datasets": {"street": dataset}, "run": {"models": ["linear"], "splits": ["all"]}}
    Path("params.yaml").write_text(yaml.safe_dump(settings))
    return load_params(Path("params.yaml"))


@pytest.mark.parametrize("folder", [".", "data/own/street"])
def test_a_recordings_walls_reach_its_windows_from_the_project_or_from_beside_it(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    params = params_for({"recordings": {"clip": {"file": "people.csv", "walls": "hall.wkt"}}, "splits": {"all": []}})
    Path("data/own/street").mkdir(parents=True)
    Path("data/own/street/people.csv").write_text(
        "id,time,x,y\n" + "".join(f"1,{t / 2},{t / 2},1\n" for t in range(30))
    )
    Path(folder, "hall.wkt").write_text("POLYGON ((-1 0, 30 0, 30 4, -1 4, -1 0))")
    for stage in (fetch, validate, graphs):
        stage(params)
    stored = recording(params, "clip", {"walls"})
    assert stored.windows.batch.context["walls"][0, 8].tolist() == pytest.approx([0, 3], abs=1e-5)
    assert stored.samples.walls.length.sum() == 70


def test_a_recordings_files_are_joined_and_their_kinds_reach_the_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = {
        "recordings": {"clip": {"file": "people.csv", "others": ["cars.csv"]}},
        "splits": {"all": []},
        "reading": {"fps": 10, "kinds": {0: "pedestrian", 2: "vehicle"}},
    }
    params = params_for(dataset)
    (raw := params.layout.folder("raw")).mkdir(parents=True)
    for name, number, step in (("people.csv", 0, 0.13), ("cars.csv", 2, 1.0)):
        rows = "".join(f"1,{frame},{step * frame},{number},{number}\n" for frame in range(30))
        (raw / name).write_text("id,frame,x,y,class\n" + rows)

    validate(params)

    table = pd.read_parquet(params.layout.folder("tracks") / "tracks.parquet")
    assert table[["id", "kind"]].drop_duplicates().to_numpy().tolist() == [["1", "pedestrian"], ["2:1", "vehicle"]]
    assert "vehicles" in (params.layout.folder("reports") / "data.md").read_text()

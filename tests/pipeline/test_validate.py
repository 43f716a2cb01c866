from pathlib import Path

import pandas as pd
import yaml

from pedcast.pipeline.params import load_params
from pedcast.pipeline.validate import validate

ROOT = Path(__file__).parents[2]


def test_a_recordings_files_are_joined_and_their_kinds_reach_the_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = {
        "recordings": {"clip": {"file": "people.csv", "others": ["cars.csv"]}},
        "splits": {"all": []},
        "reading": {"fps": 10, "kinds": {0: "pedestrian", 2: "vehicle"}},
    }
    settings = yaml.safe_load((ROOT / "params.yaml").read_text())
    settings |= {"dataset": "street", "datasets": {"street": dataset}, "run": {"models": ["linear"], "splits": ["all"]}}
    Path("params.yaml").write_text(yaml.safe_dump(settings))
    params = load_params(Path("params.yaml"))
    (raw := params.layout.folder("raw")).mkdir(parents=True)
    for name, number, step in (("people.csv", 0, 0.13), ("cars.csv", 2, 1.0)):
        rows = "".join(f"1,{frame},{step * frame},{number},{number}\n" for frame in range(30))
        (raw / name).write_text("id,frame,x,y,class\n" + rows)

    validate(params)

    table = pd.read_parquet(params.layout.folder("tracks") / "tracks.parquet")
    assert table[["id", "kind"]].drop_duplicates().to_numpy().tolist() == [["1", "pedestrian"], ["2:1", "vehicle"]]
    assert "vehicles" in (params.layout.folder("reports") / "data.md").read_text()

import json
from pathlib import Path

import pandas as pd
import pytest
import yaml
from helpers import crowd

from pedcast import UserError, read_tracks, score
from pedcast.models import MODELS
from pedcast.pipeline.params import load_params
from pedcast.pipeline.train import check
from pedcast.utils.files import read_json

ROOT = Path(__file__).parents[2]


def write(params):
    Path("params.yaml").write_text(yaml.safe_dump(params))


@pytest.fixture
def params(workdir):
    return yaml.safe_load((ROOT / "params.yaml").read_text())


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (
            "models.ov-modes.training.epoch",
            3,
            "models.ov-modes.training.epoch is not a parameter. Did you mean epochs?",
        ),
        ("models.ov-sktgcnn.network.temporal", "kann", "models.ov-sktgcnn.network.temporal"),
        ("models.ov-sktgcnn.training.augmentation.jiter", 0, "Did you mean jitter?"),
        ("models.ov-modes.training.learning_rate", -1, "learning_rate must be above 0"),
        ("vision.radus", 2, "vision.radus is not a parameter"),
        ("sede", 1, "Did you mean seed?"),
        ("run.splits", ["zara3"], "'zara3' is not among datasets.ethucy.splits"),
        ("datasets.ethucy.splits.eth", ["biwi"], "biwi, which is not a recording"),
        ("datasets.ethucy.recordings.biwi_eth.simulate", {"seed": 0, "seconds": 9}, "may not carry ETH/UCY's name"),
    ],
)
def test_a_wrong_parameter_is_refused_by_name(params, cli, path, value, message):
    *parents, last = path.split(".")
    block = params
    for name in parents:
        block = block[name]
    block[last] = value
    write(params)
    status, _, error = cli("check")
    assert status == 1 and message in error


def test_the_baselines_pipeline_and_the_default_one_run_every_model_between_them():
    main, baselines = (load_params(ROOT / folder / "params.yaml") for folder in (".", "pipelines/baselines"))
    assert set(main.run.models + baselines.run.models) == set(MODELS)
    assert baselines.layout.recording("biwi_eth") == main.layout.recording("biwi_eth")
    assert baselines.layout.model("lstm", "eth") == Path("data/models/baselines/lstm/eth")


def test_files_extend_in_a_chain_but_not_in_a_ring(workdir):
    Path("a.yaml").write_text(f"extends: {ROOT}/pipelines/sdd/params.yaml\nseed: 4")
    params = load_params(Path("a.yaml"))
    assert (params.seed, params.dataset, params.vision["radius"]) == (4, "sdd", 2)
    assert "lstm" in params.models and params.models["ov-modes"].training["augmentation"]["replay"] == [-1]
    Path("a.yaml").write_text("extends: b.yaml")
    Path("b.yaml").write_text("extends: ./a.yaml")
    with pytest.raises(UserError, match="extends itself"):
        load_params(Path("a.yaml"))


def test_a_model_depends_on_its_own_code_and_the_loop_but_not_on_other_models_plots_or_the_cli(params):
    write(params)
    check(load_params(Path("params.yaml")))
    modules = set(json.loads(Path("data/code/ethucy/ov-sktgcnn.json").read_text()))
    assert {"pedcast.pipeline.train", "pedcast.pipeline.params"} <= modules  # they pick the recordings
    assert {"pedcast.models.layers.kan", "pedcast.training.loop", "pedcast.scenes.ovd"} <= modules
    assert not [name for name in modules if any(word in name for word in ("ov_modes", "cli", "evaluation", "registry"))]


@pytest.fixture
def own(params):
    """A dataset of two of the user's own files."""
    Path("data/own/mall").mkdir(parents=True)
    recordings = {name: {"file": f"{name}.csv"} for name in ("monday", "tuesday")}
    params["datasets"]["mall"] = {"recordings": recordings, "splits": {"all": []}}
    write(params | {"dataset": "mall", "run": {"models": ["constant-velocity"], "splits": ["all"]}})
    return Path("data/own/mall")


def test_a_user_s_recordings_go_through_the_stages_with_no_code(own, cli):
    for seed, name in enumerate(("monday", "tuesday")):
        crowd(seed, fps=10).assign(id=lambda table: "p" + table.id.astype(str)).to_csv(own / f"{name}.csv", index=False)
    for stage in (
        "fetch",
        "validate",
        "graphs",
        "train constant-velocity all",
        "evaluate constant-velocity all",
        "report",
    ):
        assert cli(*stage.split())[0] == 0, stage
    table = pd.read_parquet("data/tracks/mall/tracks.parquet")
    assert table.dtypes.astype(str).tolist() == ["category", "category", *["float64"] * 3, "category"]
    assert len(table) == len(crowd(0, fps=10)) + len(crowd(1, fps=10))
    assert 0 < read_json(Path("data/reports/mall/leaderboard-averages.json"))["constant-velocity"]["val_ade"] < 2
    assert "1 of the versions are new" in cli("register")[2]


def test_a_pipeline_that_extends_another_reports_beside_it_and_in_pixels(own, cli):
    params = yaml.safe_load(Path("params.yaml").read_text())
    scales = {"monday": 0.5, "tuesday": 0.02, "friday": 0.04}
    recordings = {name: {"file": f"{name}.csv", "pixel": pixel} for name, pixel in scales.items()}
    params["datasets"]["mall"] = {"recordings": recordings, "splits": {"test": ["tuesday", "friday"]}, "windows": "all"}
    write(params | {"run": {"models": ["constant-velocity"], "splits": ["test"]}})
    Path("more").mkdir()
    Path("more/params.yaml").write_text(
        "extends: ../params.yaml\nresults: more\nrun: {models: [markov], splits: [test]}"
    )
    for seed, name in enumerate(scales):
        crowd(seed, people=3).to_csv(own / f"{name}.csv", index=False)
    stages = ["fetch", "validate", "graphs", "train constant-velocity test", "evaluate constant-velocity test"]
    more = ["train markov test", "evaluate markov test", "report --beside params.yaml"]
    for stage in stages + [f"{stage} --params more/params.yaml" for stage in more]:
        assert cli(*stage.split())[0] == 0, stage

    board = read_json(Path("data/reports/more/leaderboard.json"))
    assert list(board) == ["constant-velocity", "markov"] and Path("data/reports/more/latency.png").is_file()
    apart = {name: score(read_tracks(own / f"{name}.csv"), [])["constant-velocity"] for name in ("tuesday", "friday")}
    pooled = board["constant-velocity"]["average"]
    assert pooled["tracks"] == sum(one["tracks"] for one in apart.values())
    pixels = sum(one["min_fde"] * one["tracks"] / scales[name] for name, one in apart.items())
    assert pooled["min_fde_px"] == pytest.approx(pixels / pooled["tracks"], rel=1e-4)


def test_every_fault_is_reported_at_once_with_file_and_line_and_nothing_is_written(own, cli):
    (own / "monday.csv").write_text("id,time,x,y\n1,0,0,0\n1,0,0,0\n1,0.4,nan,0\n1,0.8,inf,0\n1.5,0,1,1\n")
    (own / "tuesday.csv").write_text("")
    cli("fetch")
    status, _, error = cli("validate")
    assert status == 1
    assert all(part in error for part in ("monday.csv", "line 4", "line 5", "line 6", "tuesday.csv", "empty"))
    assert sorted(path.name for path in Path("data").iterdir()) == ["own", "raw"]

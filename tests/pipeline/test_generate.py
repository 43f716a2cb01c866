"""The pipelines whose dvc.yaml is generated from the main one."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from pedcast.utils.files import read_json
from pipelines.generate import ROOT, generated_files


def test_the_generated_files_are_current():
    files = generated_files()
    assert {"demo", "sdd", "baselines"} <= {path.parent.name for path in files}
    for path, text in files.items():
        assert path.read_text() == text, "run python pipelines/generate.py"


def test_a_pipeline_that_leaves_out_what_dvc_must_read_is_refused(tmp_path):
    shutil.copy(ROOT / "dvc.yaml", tmp_path)
    (tmp_path / "pipelines/mine").mkdir(parents=True)
    (tmp_path / "pipelines/mine/params.yaml").write_text("extends: ../../params.yaml\ndataset: ethucy")
    with pytest.raises(SystemExit, match=r"run\.models"):
        generated_files(tmp_path)


def test_check_writes_every_file_that_the_stages_of_any_pipeline_list(workdir, cli):
    shutil.copytree(ROOT / "pipelines", "pipelines", ignore=shutil.ignore_patterns("dvc.lock"))
    for file in ("dvc.yaml", "params.yaml"):
        shutil.copy(ROOT / file, file)
    for params in Path().rglob("params.yaml"):
        assert cli("check", "--params", params)[0] == 0
    for name in ("answers", "speed", "studies"):
        _, *command = yaml.safe_load(Path(f"pipelines/{name}/dvc.yaml").read_text())["stages"]["code"]["cmd"].split()
        assert cli(*command)[0] == 0
    assert {"pipelines.studies.claims", "pedcast.viz.style"} <= set(read_json(Path("data/code/studies.json")))
    subprocess.run(["dvc", "init", "--no-scm", "--quiet"], check=True)
    status = json.loads(subprocess.run(["dvc", "status", "--json"], check=True, capture_output=True).stdout)
    changes = [change for stage in status.values() for change in stage if "changed deps" in change]
    listed = {path for change in changes for path in change["changed deps"] if path.startswith("data/code/")}
    assert "data/code/sdd/params/models.ov-modes.json" in listed
    assert not [path for path in listed if not Path(path).exists()]

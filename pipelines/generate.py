"""Writes the dvc.yaml of each folder here that has a params.yaml: python pipelines/generate.py

DVC cannot include one pipeline in another, so the stages are written once, in the main dvc.yaml, and adapted here.
Run this after editing that file, and after adding a pipeline.
"""

import os
import re
import sys
from pathlib import Path
from typing import Any

import yaml

from pedcast.utils.files import write_text

ROOT = Path(__file__).resolve().parents[1]
HEADER = "# Generated from ../../dvc.yaml by `python pipelines/generate.py`. Edit that file, not this one.\n"
DATA_STAGES = ("fetch", "validate", "graphs")

Stage = dict[str, Any]


def generated_files(root: Path = ROOT) -> dict[Path, str]:
    """The path and the text of each generated dvc.yaml in the project at `root`."""
    files = {}
    for params in sorted(root.glob("pipelines/*/params.yaml")):
        text = yaml.safe_dump({"stages": _stages(root, params)}, sort_keys=False, width=120)
        files[params.with_name("dvc.yaml")] = HEADER + text
    return files


def _stages(root: Path, params: Path) -> dict[str, Stage]:
    own, name = yaml.safe_load(params.read_bytes()), params.relative_to(root).as_posix()
    if "dataset" not in own or not {"models", "splits"} <= set(own.get("run", ())):
        sys.exit(f"{name} must itself give dataset, run.models and run.splits, since DVC does not follow extends.")
    text = (root / "dvc.yaml").read_text(encoding="utf-8")
    results = "${results}" if "results" in own else "${dataset}"
    text = re.sub(r"(data/(?:code|models|scores|reports)/)\$\{dataset\}", rf"\1{results}", text)
    stages = {key: _adapted(stage, name, results) for key, stage in yaml.safe_load(text)["stages"].items()}
    stages["check"]["params"] = [{name: None}]  # for `dvc exp show`
    if "results" in own:
        if "extends" not in own:
            sys.exit(f"{name} has results, so it must name in extends the pipeline whose graphs it uses.")
        _build_on(stages, Path(os.path.relpath(params.parent / own["extends"], root)).as_posix())
    return stages


def _adapted(stage: Stage, params: str, results: str) -> Stage:
    """One of the main pipeline's stages, run with another parameters file."""
    stage = {"wdir": "../..", **stage, "cmd": f"{stage['cmd']} --params {params}"}
    # A parameter may come from this file or through `extends`, so `check` writes each value in force to a file.
    if (keys := stage.pop("params", [])) and not stage.get("always_changed"):
        stage["deps"] += [f"data/code/{results}/params/{key}.json" for key in keys]
    # No metrics, so that `dvc metrics` lists only the benchmark's.
    # Nothing is cached, or a bare `dvc pull` would fail on outputs that nobody has made.
    if outs := stage.pop("outs", []) + stage.pop("metrics", []):
        named = (next(iter(out.items())) if isinstance(out, dict) else (out, {}) for out in outs)
        stage["outs"] = [{path: options | {"cache": False}} for path, options in named]
    return stage


def _build_on(stages: dict[str, Stage], base: str) -> None:
    """Use the graphs of the pipeline whose parameters file is `base`, and report its models beside these."""
    for name in DATA_STAGES:
        del stages[name]
    report, register = stages["report"], stages["register"]
    report["cmd"] += f" --beside {base}"
    report["deps"] += ["data/scores/${dataset}", "data/code/${dataset}/params/run.json"]
    report["outs"].append({"data/reports/${results}/latency.png": {"cache": False}})
    # Its models go first, or one of these would become each split's first champion.
    register["cmd"] = [f"pedcast register --params {base}", register["cmd"]]


if __name__ == "__main__":
    for path, content in generated_files().items():
        write_text(path, content)

"""Times each feature through each interface, on one thread, with the peak memory of a fresh process for each.

A child's peak starts from its parent's, so this file imports nothing large.
"""

import argparse
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, suppress
from itertools import product
from pathlib import Path
from typing import Any

import psutil
import requests
import yaml

from pedcast.utils.files import write_json, write_text
from pedcast.utils.markdown import markdown

HERE = Path(__file__).resolve().parent
Row = tuple[str, str, dict[str, float]]  # the work, its input and its figures
FILES = {  # people in view, seconds and frames a second
    "small.csv": (12, 120, 10),
    "hour.csv": (20, 3600, 2.5),
    "large.csv": (200, 2000, 25),
    "small.jsonl": (20, 60, 10),
    "large.jsonl": (200, 120, 10),
    "small.json": (57, 3.2, 2.5),
    "large.json": (1000, 3.2, 2.5),
}
RECORDINGS = (
    (6, 370),
    (6, 440),
    (49, 180),
    (33, 220),
    (6, 340),
    (9, 430),
    (7, 290),
    (4, 270),
)  # as many rows as ETH/UCY
TRAINED = ("social-stgcnn", "ov-sktgcnn", "ov-modes")


def process(*command: object, given: str = os.devnull) -> dict[str, float]:
    with Path(given).open("rb") as source, Path("out").open("wb") as out, Path("err").open("wb") as err:
        started = time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdin=source, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{Path('err').read_text()}")
    megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return {"seconds": time.perf_counter() - started, "peak_mb": usage.ru_maxrss / megabyte}


def call(name: str, *arguments: object) -> dict[str, float]:
    figures = process(sys.executable, HERE / "calls.py", name, *map(json.dumps, arguments))
    return figures | json.loads(Path("out").read_bytes())


def made(name: str) -> str:
    """Write the input if it is not there yet, and describe it."""
    people, seconds, fps = FILES[name]
    if not Path(name).exists():
        process(sys.executable, HERE / "concourse.py", name, people, seconds, fps, 0)
    return f"{round(people * seconds * fps):,} rows, {people:,} in view"


def python() -> Iterator[Row]:
    for people in (10, 57, 1000, 10_000):
        yield "Forecaster.predict", f"{people:,} people", call("forecast", people)
    for people, seconds in ((57, 600), (1000, 60)):
        yield "Forecaster.predict, with a full site memory", f"{people:,} people", call("forecast", people, seconds)
    for name in ("small.csv", "large.csv"):
        yield "read, validate and resample", made(name), call("read", name)
    for work, function in (("predict at every step", "every_step"), ("every metric", "scoring"), ("plot", "plot")):
        for name in ("small.csv", "hour.csv"):
            yield work, made(name), call(function, name)
    for model in TRAINED:
        yield f"a training pass of {model}", made("small.csv"), call("epoch", "small.csv", model)


def cli() -> Iterator[Row]:
    yield "--help", "", process("pedcast", "--help")
    yield "sample", "120 s", process("pedcast", "sample", "sample.csv")
    for command, large in (
        ("inspect", "large.csv"),
        ("predict -o out.csv", "large.csv"),
        ("predict --every-step -o out.parquet", "hour.csv"),
        ("plot", "large.csv"),
        ("score", "hour.csv"),
        ("finetune --steps 200", "hour.csv"),
    ):
        for name in ("small.csv", large):
            yield command, made(name), process("pedcast", *command.split(), name)
    process("pedcast", "finetune", "small.csv", "--steps", 10)
    process("pedcast", "models", "promote", "small-all", 2)
    for command in ("runs", "models list", "models promote small-all 1 --force", "models rollback small-all"):
        yield command, "3 runs", process("pedcast", *command.split())


def stream() -> Iterator[Row]:
    for people, fps, hours in ((20, 10, 0.1), (200, 25, 0.1), (200, 2.5, 24)):
        yield "Stream.update", f"{people} people at {fps} fps, after {hours} h", call("stream", people, fps, hours)
    for name in ("small.jsonl", "large.jsonl"):
        yield "pedcast stream", f"{made(name)}, {FILES[name][1]} s", process("pedcast", "stream", given=name)


def http() -> Iterator[Row]:
    call("pyfunc", "served")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"mlflow models serve -m served --env-manager local --host 127.0.0.1 --port {port}".split()
    server, address = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), f"127.0.0.1:{port}"
    try:
        while server.poll() is None:
            with suppress(requests.ConnectionError):
                requests.get(f"http://{address}/ping", timeout=60)
                break
            time.sleep(0.2)
        for name, paths in product(("small.json", "large.json"), (20, 0)):
            about, body, times = made(name), json.loads(Path(name).read_bytes()) | {"params": {"paths": paths}}, []
            for _ in range(9):
                started = time.perf_counter()
                requests.post(f"http://{address}/invocations", json=body, timeout=60).raise_for_status()
                times.append(time.perf_counter() - started)
            memory = max(child.memory_info().rss for child in server.children(recursive=True)) / 2**20
            yield (
                f"a request for the best path and {paths} others",
                about,
                {"seconds": statistics.median(times), "peak_mb": memory},
            )
    finally:
        for running in (*server.children(recursive=True), server):
            running.kill()


def onnx() -> Iterator[Row]:
    yield "export", "", call("export", "model.onnx")
    for people in (10, 57, 1000):
        yield "positions to paths", f"{people:,} people", call("onnx", "model.onnx", people)


def stages() -> Iterator[Row]:
    """Each stage's command, with one pass of training, on as many rows as ETH/UCY and on ten times as many."""
    params, first = yaml.safe_load((HERE.parents[1] / "params.yaml").read_bytes()), {}
    for name in TRAINED:
        training = params["models"][name]["training"]
        training |= {"epochs": 1, "steps_per_epoch": None}
        training["augmentation"] |= {"replay": [], "crowds": []}
    models = [f"{stage} {name} test" for name in TRAINED for stage in ("train", "evaluate")]
    for times in (1, 10):
        dataset, recordings = f"times{times}", {f"r{seed}": {"file": f"{seed}.csv"} for seed in range(len(RECORDINGS))}
        for seed, (people, seconds) in enumerate(RECORDINGS):
            file = f"data/own/{dataset}/{seed}.csv"
            process(sys.executable, HERE / "concourse.py", file, people, seconds * times, 2.5, seed)
        params |= {"dataset": dataset, "run": {"models": list(TRAINED), "splits": ["test"]}, "device": "cpu"}
        params["datasets"] = {dataset: {"recordings": recordings, "splits": {"test": ["r3"]}}}
        Path("params.yaml").write_text(yaml.safe_dump(params))
        rows = round(sum(people * seconds for people, seconds in RECORDINGS) * times * 2.5)
        for command in ("check", "fetch", "validate", "graphs", *models, "report", "register"):
            figures = process("pedcast", *command.split())
            before = first.setdefault(command, figures)
            growth = {f"{name}_growth": figures[name] / before[name] for name in figures} if times > 1 else {}
            yield command.removesuffix(" test"), f"{rows:,} rows", figures | growth


PARTS = {"Python": python, "CLI": cli, "Stream": stream, "HTTP": http, "ONNX": onnx, "Stages": stages}


def shown(row: dict[str, Any], columns: set[str]) -> dict[str, str]:
    def duration(seconds: float) -> str:
        return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    cells = {"work": row["work"], "input": row["input"], "time": duration(row["seconds"])}
    for name, heading, spelt in (
        ("p99", "99% within", duration),
        ("peak_mb", "peak memory", "{:,.0f} MB".format),
        ("baseline", "times as fast as a window at a time", lambda baseline: f"{baseline / row['seconds']:.1f}"),
        ("seconds_growth", "times the time", "{:.1f}".format),
        ("peak_mb_growth", "times the memory", "{:.1f}".format),
    ):
        if name in columns:
            cells[heading] = spelt(row[name]) if name in row else ""
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--output", type=Path, required=True)
    options, results = parser.parse_args(), {}
    os.environ |= {"OMP_NUM_THREADS": "1", "MLFLOW_DISABLE_TELEMETRY": "true", "CUDA_VISIBLE_DEVICES": ""}
    for name in ("DVC_ROOT", "MLFLOW_TRACKING_URI"):  # its runs and models must stay out of the project's store
        os.environ.pop(name, None)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for part in options.only:
            for work, given, figures in PARTS[part]():
                rounded = {name: float(f"{value:.4g}") for name, value in figures.items()}
                results.setdefault(part, []).append({"work": work, "input": given} | rounded)
                print(part, work, given, rounded, file=sys.stderr)
    page = ["# Speed", "One run of `pipelines/speed`, on one thread. [The method](../../../docs/speed.md)."]
    for part, rows in results.items():
        page += [f"## {part}", markdown([shown(row, {name for row in rows for name in row}) for row in rows])]
    write_json(options.output / "speed.json", results)
    write_text(options.output / "speed.md", "\n\n".join(page) + "\n")

"""A load test of `pedcast serve`, on loopback: python pipelines/speed/serve_load.py [--output FILE]

It starts its own server, and stops by itself within a few minutes. Run it on an otherwise idle machine. The cameras
send on their own clocks whether or not they have been answered, and each time counts from when its frame was due.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import orjson
import psutil
from concourse import histories, recording

FPS = 10
WARM_UP = 20  # seconds of frames that a site gets first, so that it has a memory, a calibration and scores


class Client:
    """One connection. An HTTP library would take a large share of the cores that the server is being tested on."""

    async def connect(self, port: int) -> "Client":
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port, limit=2**22)
        return self

    async def post(self, path: str, body: bytes) -> bytes:
        head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        self.writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        headers = await self.reader.readuntil(b"\r\n\r\n")
        answer = await self.reader.readexactly(int(re.findall(rb"content-length: (\d+)", headers)[0]))
        if not headers.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{path}: {answer!r}")
        return answer


def frames(people: int, seconds: float, seed: int, fps: float = FPS) -> list[dict]:
    rows = recording(people, seconds, fps, seed).to_numpy().reshape(-1, people, 4).tolist()
    return [{"time": one[0][1], "detections": [{"id": int(i), "x": x, "y": y} for i, _, x, y in one]} for one in rows]


def cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children(recursive=True)))


def megabytes(server: psutil.Process) -> float:
    """Pages that the processes share count once, where the system tells which they are."""
    sizes = [one.memory_full_info() for one in (server, *server.children(recursive=True))]
    return round(sum(getattr(size, "pss", size.rss) for size in sizes) / 2**20)


async def table(port: int, server: psutil.Process, rounds: int = 10, calls: int = 10) -> dict:
    """57 people with all their paths, in turn with the same forecast in this process."""
    import pedcast

    body = orjson.dumps({"tracks": recording(57, 3.2).to_dict("list")})
    client, forecaster, history = await Client().connect(port), pedcast.Forecaster.load(), histories(57)
    served, own, own_cpu, before = [], [], 0.0, cpu_seconds(server)
    for _ in range(rounds):
        for _ in range(calls):
            started = time.perf_counter()
            await client.post("/forecast", body)
            served.append(time.perf_counter() - started)
        own_cpu -= time.process_time()
        for _ in range(calls):
            started = time.perf_counter()
            forecaster.predict(history).paths  # noqa: B018 (they are made on first use)
            own.append(time.perf_counter() - started)
        own_cpu += time.process_time()
    request, in_process = 1000 * np.median(served), 1000 * np.median(own)
    figures = {"request_ms": request, "in_process_ms": in_process, "ratio": request / in_process}
    cpu = cpu_seconds(server) - before
    return figures | {"server_cpu_ms": 1000 * cpu / len(served), "cpu_ratio": cpu / own_cpu}


async def live(port: int, server: psutil.Process, sites: int, people: int, seconds: float) -> dict:
    """Every frame of every site is answered with all the paths. `new` is the share that are not repeats."""
    cameras, times, ages, rng = [], [], [], np.random.default_rng(0)
    for site in range(sites):
        first = int(FPS * (WARM_UP + rng.uniform(0, 10)))  # cameras are not all switched on at one moment
        own, client = frames(people, first / FPS + seconds, site), await Client().connect(port)
        await client.post(f"/sites/{site}/frames", orjson.dumps({"frames": own[:first]}))
        cameras.append((client, [orjson.dumps({"frames": [frame]}) for frame in own[first:]]))

    async def send(site: int, start: float) -> None:
        client, bodies = cameras[site]
        for number, body in enumerate(bodies):
            await asyncio.sleep((due := start + number / FPS) - time.perf_counter())
            answer = await client.post(f"/sites/{site}/frames", body)
            times.append(1000 * (time.perf_counter() - due))
            ages.append(float(answer[answer.rindex(b":") + 1 : -1]))

    before, start = cpu_seconds(server), time.perf_counter() + 0.1
    await asyncio.gather(*(send(site, start + rng.random() / FPS) for site in range(sites)))
    figures = {"answers": len(times), "median_ms": np.median(times), "p99_ms": np.quantile(times, 0.99)}
    figures |= {"under_50_ms": np.mean(np.less(times, 50)), "new": np.mean(np.equal(ages, 0)), "oldest_s": max(ages)}
    return figures | {"server_cpu_ms": 1000 * (cpu_seconds(server) - before) / len(times), "mb": megabytes(server)}


async def memory(port: int, server: psutil.Process, people: int, minutes: int) -> dict:
    """One more site, fed as fast as it goes, long past the quarter of an hour in which its memory fills."""
    own, client, sizes = frames(people, 60 * minutes, 0, 2.5), await Client().connect(port), []
    for minute in range(minutes):
        await client.post("/sites/long/frames", orjson.dumps({"frames": own[150 * minute : 150 * (minute + 1)]}))
        sizes.append(megabytes(server))
    return {f"mb_after_{minute}_minutes": sizes[minute - 1] for minute in range(10, minutes + 1, 10)}


async def measure(port: int, server: psutil.Process, options: argparse.Namespace) -> dict:
    found = {"machine": {"cores": os.cpu_count(), "load_before": psutil.getloadavg()[0]}}
    async with asyncio.timeout(300 + 3 * options.seconds):
        if options.sites:
            found["live"] = await live(port, server, options.sites, options.people, options.seconds)
        found["table"] = await table(port, server)
        if options.minutes:
            found["memory"] = await memory(port, server, options.people, options.minutes)
    return {part: {name: round(float(value), 3) for name, value in one.items()} for part, one in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("sites", 20), ("people", 30), ("seconds", 30), ("minutes", 60)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--output", type=Path)
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PEDCAST", "MLFLOW"))}
    with TemporaryDirectory() as folder:
        log, command = Path(folder, "log"), ["pedcast", "serve", "--port", "0"]
        with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file, env=environment) as process:
            try:
                while not (address := re.search(r"127.0.0.1:(\d+)", log.read_text())):
                    if process.poll() is not None:
                        raise SystemExit(log.read_text())
                    time.sleep(0.2)
                results = asyncio.run(measure(int(address[1]), psutil.Process(process.pid), options))
            finally:
                process.terminate()
    print(text := json.dumps(results, indent=2))
    if options.output:
        options.output.write_text(text + "\n")

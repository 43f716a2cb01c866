"""The zone alerts example, at the end of a stream of a simulated group."""

import io
import json
import subprocess
import sys
from pathlib import Path

import shapely

SCRIPT = Path(__file__).parents[2] / "examples/zone_alerts.py"


def test_one_alert_comes_seconds_before_the_group_and_is_cleared_after_it(cli, monkeypatch, tmp_path):
    gate = {"type": "Feature", "properties": {"name": "gate"}, "geometry": shapely.box(12, -3, 18, 7).__geo_interface__}
    (zones := tmp_path / "zones.geojson").write_text(json.dumps(gate))
    # Five walk abreast at 1.2 m/s, and are in the zone from 10 s to 15 s.
    frames = [{"time": n / 5, "detections": [{"id": i, "x": 0.24 * n, "y": i} for i in range(5)]} for n in range(100)]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(map(json.dumps, frames)).encode())))
    lines = cli("stream", "--zones", zones, "--paths", 0, "-m", "constant-velocity")[1]
    done = subprocess.run(
        [sys.executable, SCRIPT, "--limit", "3"], input=lines, capture_output=True, text=True, check=True
    )
    crowded, clear = map(json.loads, done.stdout.splitlines())
    assert (crowded["event"], crowded["zone"], crowded["now"], clear["event"]) == ("crowded", "gate", 0, "clear")
    assert crowded["at"] < 8 and 9.5 < crowded["time"] < 12 and 14 < clear["at"] < 16

import signal

import numpy as np
import psutil
import pytest
from helpers import crowd, frames_of

from pedcast import Site, Stream, predict

TABLE = crowd(seconds=40)
FRAMES = frames_of(TABLE)


def assert_same(records, expected):
    assert [one["id"] for one in records] == [one["id"] for one in expected] != []
    for name in ("best", "region_90"):
        np.testing.assert_allclose([one[name] for one in records], [one[name] for one in expected], atol=0.02)


def test_a_site_forecasts_what_a_file_of_its_frames_gives(shipped):
    assert shipped.frames("same", FRAMES[:60], forecast=False).json()["forecasts"] == []
    shipped.frames("other", frames_of(crowd(seed=1, seconds=5)))
    for frame in FRAMES[60:63]:
        shipped.frames("same", [frame])
    answer = shipped.frames("same", [*FRAMES[63:], {"time": "soon"}]).json()
    assert_same(answer["forecasts"], predict(TABLE).records())
    assert answer["notes"][-1].startswith(f"entry {len(FRAMES) - 62}: skipped")
    assert f'pedcast_people{{site="same"}} {len(answer["forecasts"])}.0' in (text := shipped("GET", "/metrics").text)
    assert 'pedcast_request_seconds_count{site="same"} 5.0' in text
    assert all(line.startswith(("#", "pedcast_")) for line in text.splitlines())


def test_a_wrong_unit_is_refused_until_the_settings_say_it(shipped):
    frames = frames_of(TABLE.assign(x=TABLE["x"] * 1000, y=TABLE["y"] * 1000))
    for part in (frames[:50], frames[50:51]):
        assert (answer := shipped.frames("mm", part)).status_code == 400 and '"unit": "mm"' in answer.json()["error"]
    assert shipped.health()["status"] == "degraded" and "PUT /sites/mm" in shipped.health()["sites"]["mm"]["fault"]
    assert shipped("PUT", "/sites/mm", {"unit": "mm"}).json()["remembered"] == 0
    assert shipped.frames("mm", frames[:50]).ok and shipped.health()["sites"]["mm"]["fault"] is None
    assert shipped("PUT", "/sites/mm", {"unit": "yard"}).status_code == 400
    assert shipped("PUT", "/sites/mm", {"unit": "mm"}).ok and shipped.frames("mm", []).json()["forecasts"]


@pytest.mark.parametrize("name", ["%2E%2E", "..%2Fout", "a%5Cb", "a.b", 'a"b', "a%0A", "nul", "é", "x" * 65, "-a"])
def test_a_name_that_is_no_plain_word_makes_no_file_or_label(shipped, name):
    before = set(shipped.folder.rglob("*")), shipped.health()["sites"].keys()
    assert shipped("PUT", f"/sites/{name}", {}).status_code in (400, 404)
    assert (set(shipped.folder.rglob("*")), shipped.health()["sites"].keys()) == before


def test_sites_frames_and_people_have_limits(shipped):
    assert shipped.frames("Big", FRAMES[:1] * 1001).status_code == 413
    assert shipped.frames("big", []).status_code == 409  # one file, where case does not count
    many = [{"id": number, "x": number, "y": 0} for number in range(2001)]
    assert shipped.frames("Big", [{"time": 0, "detections": many}]).status_code == 413
    assert shipped.frames("Big", FRAMES[:5]).json()["forecasts"]
    room = 20 - len(shipped.health()["sites"])
    assert shipped("PUT", "/sites/wrong", {"unit": "yard"}).status_code == 400  # which takes no place
    assert [shipped.frames(f"s{number}", []).status_code for number in range(room + 1)] == [200] * room + [409]
    assert {shipped("DELETE", f"/sites/s{number}").status_code for number in range(room)} == {204}
    assert not [*shipped.folder.glob("sites/*s0*"), *shipped.folder.glob("sites/*wrong.*")]
    assert shipped("GET", "/sites/s0").status_code == 404 and 'site="s0"' not in shipped("GET", "/metrics").text


def test_sites_outlive_a_restart_and_a_dead_worker_and_a_damaged_file_is_left_alone(serve, tmp_path):
    in_cm = frames_of(TABLE.assign(x=TABLE["x"] * 100, y=TABLE["y"] * 100))
    with serve(tmp_path) as server:
        server("PUT", "/sites/plaza", {"unit": "cm"})
        server.frames("plaza", in_cm)
        remembered = server("GET", "/sites/plaza").json()["remembered"]
        for process in [*psutil.Process(server.process.pid).children(recursive=True), server.process]:
            process.send_signal(signal.SIGTERM)  # as systemd does
        assert server.process.wait(120) == 0 and "Traceback" not in server.log()
    site = Site.load(tmp_path / "sites/plaza.site")
    assert len(site.memory) == remembered > 300 and len(site.calibration.count) > 50
    (damaged := tmp_path / "sites/gate.site").write_bytes(b"half a file")

    later, stream = crowd(seed=1, seconds=4), Stream(site=site)
    for time, rows in later.groupby("time"):
        expected = stream.update(time, rows["id"], rows[["x", "y"]])
    with serve(tmp_path, "--workers", "1") as server:
        assert "gate.site is damaged" in server.health()["sites"]["gate"]["fault"]
        assert server.frames("gate", FRAMES).status_code == server("PUT", "/sites/gate", {}).status_code == 409
        for worker in psutil.Process(server.process.pid).children(recursive=True):
            if worker.ppid() != server.process.pid:
                worker.kill()
        server.until(lambda: server.log().count("started again") >= 3 and server("GET", "/sites/plaza").ok)
        records = server.frames("plaza", frames_of(later.assign(x=later["x"] * 100, y=later["y"] * 100))).json()
        np.testing.assert_allclose([one["best"] for one in records["forecasts"]], expected.forecast.best * 100, atol=2)
        areas = np.array([one["region_90"] for one in records["forecasts"]])[..., :2].prod(-1) * np.pi / 100**2
        np.testing.assert_allclose(areas, expected.forecast.region(0.9).area, rtol=0.05)
        server.process.terminate()
        server.process.wait(120)
    assert damaged.read_bytes() == b"half a file"

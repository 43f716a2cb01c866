import orjson
import pytest
from helpers import crowd, frames_of

from pedcast.serving import pacing
from pedcast.serving.forecast_worker import ForecastWorker

FRAMES = frames_of(crowd(seconds=4, fps=10))


@pytest.fixture
def ages(tmp_path, monkeypatch):
    """Sends the frames on a clock that moves `tick` seconds each time it is read, and gives the answers' ages."""
    monkeypatch.setattr("gc.freeze", lambda: None)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    worker = ForecastWorker(tmp_path)
    worker.prepare("linear", None, False)
    worker.switch()

    def send(waited, tick=0.02, pause=0.0, **asked):
        now, found = [0.0], []

        def monotonic():
            now[0] += tick
            return now[0]

        monkeypatch.setattr(pacing, "time", type("Clock", (), {"monotonic": monotonic}))
        for frame in FRAMES:
            now[0] += pause
            for _ in range(5 * (pause == 0)):
                worker._pacer.request(waited)  # other sites'
            answer = orjson.loads(worker.frames("a", orjson.dumps({"frames": [frame], **asked}), waited).body)
            assert answer["forecasts"][0]["at"] == pytest.approx(frame["time"] - answer["age"])
            found.append(answer["age"])
        return found

    return send


def test_an_overloaded_worker_repeats_a_forecast_for_less_than_a_step_and_says_so(ages):
    assert 0 < max(ages(waited=True)) < 0.4


@pytest.mark.parametrize("case", [{"waited": False}, {"pause": 1.0}, {"max_age": 0}, {"plan": [[0, 0]] * 12}], ids=str)
def test_one_client_a_light_load_or_a_plan_always_gets_a_new_forecast(ages, case):
    assert set(ages(**{"waited": True} | case)) == {0}

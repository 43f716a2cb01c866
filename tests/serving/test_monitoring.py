import pytest
from filelock import FileLock
from helpers import frames_of, two_routes

from pedcast.registry.store import open_store


def test_a_site_raises_its_alarm_across_a_restart_and_its_periods_wait_for_mlflow(workdir, serve, cli):
    options = ("--model", "linear", "--workers", "1")
    with serve(workdir, *options) as server, FileLock("mlruns/.lock") as lock:
        assert server.frames("gate", frames_of(two_routes(4))).ok
        assert not server("GET", "/sites/gate").json()["learning_baseline"]
        assert cli("monitor", "--url", server.address)[0] == 0
        metrics = server("GET", "/metrics").text
        assert (
            'pedcast_gain_ratio{site="gate"} 0.0' in metrics and 'pedcast_coverage_90_ratio{site="gate"} 0.' in metrics
        )
        lock.release()
        server.until(lambda: len(noise_by_run()) == 1)
        server.process.terminate()
        server.process.wait(120)
    with serve(workdir, *options) as server:
        server.frames("gate", frames_of(two_routes(2, noise=0.06)))
        code, _, said = cli("monitor", "--url", server.address)
        assert code == 3 and "Alarm: gate: The tracker's noise has risen" in said
        assert 'pedcast_alarm{cause="noise",site="gate"} 1.0' in server("GET", "/metrics").text
        assert server("DELETE", "/sites/gate/baseline").json()["learning_baseline"]
        assert server.health()["status"] == "ok"
        server.until(lambda: len(noise_by_run()) == 2)
    assert noise_by_run() == [pytest.approx([0.03] * 4, rel=0.15), pytest.approx([0.06] * 2, rel=0.15)]
    assert "No pedcast server answers" in cli("monitor", "--url", server.address)[2]


def noise_by_run():
    with open_store(lock=False) as store:
        experiment = store.client.get_experiment_by_name("monitoring")
        runs = store.client.search_runs([experiment.experiment_id], "status = 'FINISHED'") if experiment else []
        histories = [store.client.get_metric_history(run.info.run_id, "noise") for run in runs]
    return sorted([one.value for one in history] for history in histories)

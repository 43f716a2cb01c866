import numpy as np
import pytest
from helpers import walkers

from pedcast import Forecaster
from pedcast.evaluation.latency import busy_plaza
from pedcast.inference.forecast import Region


def test_onnx_runtime_gives_torch_s_forecast_for_any_number_of_people(tmp_path, cli):
    runtime = pytest.importorskip("onnxruntime", reason="needs the onnx extra")
    assert cli("models", "export", "ov-modes", "-o", tmp_path / "model.onnx")[0] == 0
    session, forecaster = runtime.InferenceSession(tmp_path / "model.onnx"), Forecaster.load()
    crowd = busy_plaza()[0]
    crowd[::3, :5] = crowd[1::7, -1] = np.nan
    many = np.concatenate([crowd + np.array([25.0 * tile + 465_000, 5_248_000]) for tile in range(4)])
    for history in (crowd[:1], walkers((0, 0, 0, 0), (0, 0, 0, 0)), crowd[:5], crowd, many):
        paths, probabilities, best, _, region = session.run(None, {"history": history})
        expected = forecaster.predict(history)
        assert np.abs(paths - expected.independent_paths).max() < 1e-3 and np.abs(best - expected.best).max() < 1e-3
        assert probabilities == pytest.approx(expected.probabilities, abs=1e-3)
        axes = Region.from_shape(best, *np.moveaxis(region, -1, 0)).semi_axes
        assert axes == pytest.approx(expected.region(0.9).semi_axes, abs=1e-3)


def test_other_models_are_refused(cli):
    assert "cannot be exported" in cli("models", "export", "constant-velocity")[2]

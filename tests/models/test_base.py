"""What must hold for every model in the table of names."""

import numpy as np
import pytest
import torch
from helpers import crowd, samples_of, split, untrained, walkers

from pedcast.models import MODELS
from pedcast.scenes.windows import drop_context, windows_of

every_model = pytest.mark.parametrize("name", MODELS)


def busy_history():
    windows = split().train
    batch = windows.where(windows.batch.window == windows.batch.sizes().argmax()).batch
    return torch.where(batch.seen[..., None], batch.position[:, None] + batch.history, torch.nan).numpy()


@every_model
def test_a_batch_forecasts_what_its_windows_do_one_by_one(name):
    model, windows = untrained(name).model, split().validation
    together = model.predict(windows.batch)
    for label in windows.batch.window.unique()[::5]:
        rows = (windows.batch.window == label).nonzero()[:, 0]
        alone = model.predict(windows.take(rows).batch)
        torch.testing.assert_close(vars(alone), vars(together.take(rows)), atol=2e-4, rtol=1e-4)


@every_model
@pytest.mark.parametrize("fps", [2.5, 7])
@pytest.mark.parametrize("change", ["deleted", "moved", "someone leaves"])
def test_nothing_after_the_forecast_time_changes_the_forecast(name, fps, change):
    model, table, now = untrained(name).model, crowd(seconds=45, fps=fps), 30.8
    later = table.time > now + 1e-6
    changed = {
        "deleted": table[~later],
        "moved": table.assign(x=table.x + 3 * later),
        "someone leaves": table[~(later & (table.id % 2 == 0))],
    }[change]

    def forecast(rows):
        windows = windows_of(samples_of(rows), model.needs, model.vision, model.protocol)
        return model.predict(windows.where((windows.time - now).abs() < 0.01).batch)

    assert len(forecast(table).best) > 3
    torch.testing.assert_close(vars(forecast(changed)), vars(forecast(table)), atol=0, rtol=0)


@every_model
def test_renumbering_people_changes_only_the_published_baseline(name):
    forecaster, history = untrained(name), busy_history()
    order = np.random.default_rng(0).permutation(len(history))
    change = np.abs(forecaster.predict(history[order]).paths - forecaster.predict(history).paths[order]).max()
    assert change > 0.01 if name == "social-stgcnn" else change < 1e-4


@every_model
def test_awkward_people_get_finite_forecasts(name):
    history = walkers((0, 0, 0, 0), (0, 0, 0, 0), (5, 5, 0.5, 0), (5, 5, 0.5, 0), (9, 0, 0.4, 0.2), (900, 0, 20, 0))
    history[4, :7] = np.nan
    for people in (history, history[:1], history[4:5]):
        forecast = untrained(name).predict(people)
        assert forecast.paths.shape == (len(people), 20, 12, 2)
        assert np.isfinite(forecast.paths).all() and np.isfinite(forecast.best).all()
        assert (forecast.region(0.9).area > 0).all()
        assert forecast.probabilities.sum(1) == pytest.approx(1, abs=1e-5)


@every_model
def test_calibrated_regions_hold_the_truth_as_often_as_they_say(name):
    forecaster, windows = untrained(name), drop_context(split().train).under("all")
    forecaster.model.calibrate(windows)
    forecast, truth = forecaster.forecast(windows.batch), (windows.batch.position[:, None] + windows.future).numpy()
    for level in (0.5, 0.9):
        assert forecast.region(level).contains(truth)[windows.scored].mean() == pytest.approx(level, abs=0.01)

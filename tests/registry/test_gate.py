"""The gate on people who walk straight, and models whose error for each of them is set by hand."""

import numpy as np
import pytest
import torch
from scipy import stats

from pedcast import Protocol
from pedcast.data.resample import Samples
from pedcast.models.base import Model, Prediction
from pedcast.models.saved import SavedModel
from pedcast.registry.gate import ValidationSet, compare
from pedcast.registry.gate_rules import GateRules
from pedcast.scenes.ovd import OVDConfig
from pedcast.scenes.overlap import signatures_of
from pedcast.scenes.windows import windows_of

NOISE = np.random.default_rng(0).uniform(0, 0.1, (2, 200))


def walkers(first, count):
    """Person n walks along y = n, alone, for exactly one window."""
    person, step = np.repeat(np.arange(first, first + count), 20), np.tile(np.arange(20), count)
    samples = Samples.sorted(person, person * 20.0 + step * 0.4, np.column_stack([step * 0.5, person]))
    return ValidationSet(windows_of(samples, (), OVDConfig(), Protocol(), "all"), [samples], f"from{first}")


class Sideways(Model):
    """Person n's paths miss by paths[n] metres and their best path by best[n]; their region is large if inside[n]."""

    def forecast(self, batch):
        who = batch.position[:, 1].round().long()
        ahead, side = torch.arange(1, 13)[:, None] * torch.tensor([0.5, 0]), torch.tensor([0.0, 1])
        paths, best, inside = (torch.tensor(values).float()[who, None, None] for values in self.errors)
        spread = (inside * 100 + 1e-6) * torch.tensor([1.0, 0, 1]).expand(12, 3)
        paths = (ahead + paths * side)[:, None].expand(-1, 20, -1, -1)
        return Prediction(paths, torch.full((len(who), 20), 0.05), ahead + best * side, spread)


def model(paths, best=1.0, coverage=0.9, noise=0, trained_on=()):
    one = Sideways(Sideways.Network(), OVDConfig(), Protocol())
    one.errors = paths + NOISE[noise], best + NOISE[noise], np.arange(200) % 10 < coverage * 10
    return SavedModel(one, {}, signatures_of(trained_on))


CHAMPION, NEW, OLD = model(0.5, noise=1), walkers(0, 40), walkers(100, 40)


def test_a_clear_gain_passes_with_the_interval_of_a_paired_t_test():
    verdict = compare(model(0.4), CHAMPION, NEW, OLD, GateRules())
    low, high = stats.ttest_rel(0.4 + NOISE[0, :40], 0.5 + NOISE[1, :40]).confidence_interval()
    gain = verdict.checks[0]
    assert (verdict.passed, verdict.people, len(verdict.checks)) == (True, 40, 9)
    assert (gain.change - gain.margin, gain.change + gain.margin) == pytest.approx((low, high), abs=1e-5)


def test_a_gain_within_its_interval_is_refused():
    by_chance = (NOISE[1] - NOISE[0])[:40].mean()
    verdict = compare(model(0.5 + by_chance - 0.002), CHAMPION, NEW, NEW, GateRules())
    assert verdict.checks[0].change == pytest.approx(-0.002, abs=1e-5)
    assert len(verdict.objections) == 1 and "no better beyond chance" in verdict.objections[0]


@pytest.mark.parametrize(("people", "least", "passes"), [(19, 20, False), (20, 20, True), (40, 50, False)])
def test_it_needs_enough_people(people, least, passes):
    data = walkers(0, people)
    verdict = compare(model(0.1), CHAMPION, data, data, GateRules(min_people=least))
    expected = f"The validation data has {people} people, and the gate needs {least}. Record for longer."
    assert verdict.objections == [expected] * (not passes)


@pytest.mark.parametrize(
    ("candidate", "failed"),
    [
        (model(0.4, best=1.2), [("from0", "ade"), ("from0", "fde"), ("from100", "ade"), ("from100", "fde")]),
        (model(0.4, coverage=0.5), [("from0", "coverage_90")]),
        (model(0.4, coverage=1.0), [("from0", "coverage_90")]),
        (model(np.where(np.arange(200) < 100, 0.4, 0.7)), [("from100", "min_ade"), ("from100", "min_fde")]),
    ],
    ids=["other metrics", "regions too small", "regions too large", "the champion's data"],
)
def test_a_clear_loss_elsewhere_is_refused(candidate, failed):
    verdict = compare(candidate, CHAMPION, NEW, OLD, GateRules())
    assert [(check.data, check.metric) for check in verdict.checks if not check.passed] == failed
    assert len(verdict.objections) == len(failed)


def test_mending_the_champion_s_coverage_is_no_loss():
    assert compare(model(0.4, coverage=0.8), model(0.5, coverage=0.4), NEW, NEW, GateRules()).passed


def test_having_trained_on_the_champion_s_data_is_noted_and_on_its_own_is_refused():
    verdict = compare(model(0.4, trained_on=OLD.samples), CHAMPION, NEW, OLD, GateRules())
    assert verdict.passed and "trained on 800 samples" in verdict.notes[0]
    assert not compare(model(0.4, trained_on=[NEW.samples[0].take(slice(40))]), CHAMPION, NEW, OLD, GateRules()).passed

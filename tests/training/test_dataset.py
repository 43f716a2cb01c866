from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import split, untrained

from pedcast import OVDConfig, Protocol, UserError
from pedcast.data.kinds import VEHICLE
from pedcast.data.resample import Samples
from pedcast.scenes.splits import Recording, split_in_time
from pedcast.scenes.windows import windows_of
from pedcast.training.dataset import TrainingSet
from pedcast.training.settings import Augmentation, Training

CPU = torch.device("cpu")


def site_model():
    return untrained("ov-modes", width=32, track_quality=True, walls=True, kinds=True, leaving=True).model


def recording(people, site=None, cut=50.0, y=0.0):
    """People who walk side by side for the whole minute."""
    person, time = np.repeat(np.arange(people), 150), np.tile(0.4 * np.arange(150), people)
    samples = Samples(person, time, np.column_stack([(1 + y / 100) * time, y + 2.0 * person]))
    return Recording(windows_of(samples, ("site_memory",), OVDConfig(), Protocol()), samples, cut, site)


def test_neither_the_boundary_of_a_split_nor_the_end_of_a_replay_is_taken_for_leaving():
    settings = Training(windows="partial", augmentation=Augmentation(replay=(-1.0, 2.0)))
    examples = TrainingSet(site_model(), split_in_time([recording(2)]), settings, CPU)
    assert len(examples.future) > 2 * 2 * 113 and examples.future.isfinite().all()


def test_those_who_leave_at_once_are_learnt_from():
    left = TrainingSet(site_model(), split(), Training(windows="partial"), CPU).future[:, 0, 0].isnan()
    assert 0.01 < left.float().mean() < 0.05  # a crossing takes about 35 steps
    with pytest.raises(UserError, match="partial"):
        TrainingSet(site_model(), split(), Training(windows="all"), CPU)


def test_the_recordings_of_a_site_weigh_as_one():
    recordings = [recording(1, "hall"), recording(2, "hall", y=20), recording(4, y=40)]
    examples = TrainingSet(site_model(), split_in_time(recordings), Training(windows="partial", balance=1), CPU)
    assert examples.weight[examples.batch.position[:, 1] < 30].sum() == pytest.approx(examples.weight.sum() / 2)


def test_trackers_buildings_and_streets_give_every_input_and_a_loss_that_reaches_every_weight():
    changes = Augmentation(
        mirror=True, omit_share=0.2, rider_share=0.1, parked_share=0.2, trackers=2, buildings=1, streets=1
    )
    settings = Training(batch_size=512, windows="partial", targets=("pedestrian", "vehicle"), augmentation=changes)
    model = site_model().train()
    examples = TrainingSet(model, split(), settings, CPU)
    assert (examples.batch.kind == VEHICLE).any() and (examples.batch.context["unseen"] > 0.5).any()
    model.loss(*examples.take(*examples.epoch()[0])).backward()
    assert all(weight.grad.isfinite().all() and weight.grad.any() for weight in model.parameters())
    plain = TrainingSet(model, split(), replace(settings, augmentation=changes.without_added_data()), CPU)
    assert len(plain.future) == len(split().train)


def test_an_enlarged_rider_is_faster_and_still_on_course():
    settings = Training(windows="partial", augmentation=Augmentation(rider_share=0.25))
    examples = TrainingSet(site_model(), split_in_time([recording(1)]), settings, CPU)
    batch, future = examples.take(torch.arange(20, 60)[None], None)
    step, riding = -batch.history[:, -2, 0], batch.kind != 0
    assert riding.sum() == 10 and (step[riding] > 0.401).all() and step[~riding].numpy() == pytest.approx(0.4)
    assert torch.allclose(future[:, -1, 0], 12 * step)

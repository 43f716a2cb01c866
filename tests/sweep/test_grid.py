import re
from dataclasses import replace

import pytest

from pedcast.errors import UserError
from pedcast.pipeline.params import Run
from pedcast.sweep.grid import load_grid


def test_a_study_defaults_to_the_tested_splits_and_the_projects_seed(params, grid):
    [variant] = load_grid(grid("studies: {plain: {model: ov-sktgcnn}}"), params)
    assert variant.jobs == [params.job("ov-sktgcnn", "a"), params.job("ov-sktgcnn", "b")]


def test_every_combination_of_the_varied_settings_gets_each_split_and_seed(params, grid):
    text = """
    splits: [b]
    studies:
      first: &base
        model: ov-sktgcnn
        set: {training.epochs: 7, training.augmentation.scale: 0.2, vision.radius: 9}
      second:
        <<: *base
        splits: [a, all]
        seeds: [0, 1]
        vary: {vision.radius: [1, 3], network.txp_layers: [2, 4]}
    """
    first, *second = load_grid(grid(text), params)
    assert [(job.split, job.vision.radius) for job in first.jobs] == [("b", 9)]
    points = [(one.jobs[0].vision.radius, one.jobs[0].network.txp_layers) for one in second]
    assert points == [(1, 2), (1, 4), (3, 2), (3, 4)]
    assert [(job.split, job.seed) for job in second[0].jobs] == [("a", 0), ("a", 1), ("all", 0), ("all", 1)]
    training = second[0].jobs[0].training
    assert (training.epochs, training.augmentation.scale, training.augmentation.mirror) == (7, 0.2, True)
    assert second[1].name(second[1].jobs[1]) == "second vision.radius=1 network.txp_layers=4 a seed 1"
    # This model's block is the same YAML object.
    assert params.job("social-stgcnn", "a").training.augmentation.scale == 0


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ("sedes: [1]", "studies.s.sedes is not a parameter. Did you mean seeds?"),
        ("set: {training.epocs: 1}", "training.epocs is not a parameter. Did you mean epochs?"),
        ("vary: {training.augmentation.scael: [1]}", "augmentation.scael is not a parameter. Did you mean scale?"),
        ("vary: {vision.radius: [1, -1]}", "studies.s: vision: radius must be above 0"),
        ("set: {epochs: 1}", "epochs is not a setting. Each starts with network."),
        ("set: {training.epochs.most: 1}", "epochs is one value"),
        ("vary: {vision.radius: 2}", "vary.vision.radius: Input should be a valid list"),
        ("vary: {vision.radius: []}", "at least 1 item"),
        ("vary: {protocol.observed: [2]}", "Use dvc exp run -S protocol.observed=2"),
        ("set: {protocol.step: 0.2}", "A sweep cannot change protocol.step"),
        ("set: {protocol.paths: 0}", "paths must be a whole number from 1"),
        ("set: {outside_class.x: 1}", "is not a setting"),
        ("seeds: [1, 1]", "seeds has 1 twice"),
        ("splits: [a, c]", "'c' is not among datasets.tiny.splits"),
    ],
)
def test_a_mistake_is_refused_by_name(params, grid, study, message):
    with pytest.raises(UserError, match=re.escape(message)):
        load_grid(grid(f"studies: {{s: {{model: ov-sktgcnn, {study}}}}}"), params)


def test_every_faulty_study_is_named_at_once(params, grid):
    untested = replace(params, run=Run(["ov-sktgcnn"], ["all"]))
    with pytest.raises(UserError, match=r"studies.x: 'lstn' is not among.*\nstudies.y: None of run.splits"):
        load_grid(grid("studies: {x: {model: lstn, splits: [a]}, y: {model: ov-modes}}"), untested)

"""What is particular to each of the survey's networks."""

import numpy as np
import pytest
import torch
from helpers import batch_of, job, split, untrained, walkers
from torch.nn import functional as F

from pedcast import UserError
from pedcast.models.layers.gaussian import moves_of, nll
from pedcast.scenes.batch import join
from pedcast.training.dataset import TrainingSet
from pedcast.training.steps import Steps

THREE = walkers((0, 0, 0.5, 0), (1.5, -0.5, 0.4, 0.1), (-6, 2, 0, 0.3))


def test_an_lstm_trained_on_its_own_best_path_sees_the_gaussians_that_made_it():
    model, batch = untrained("lstm").model, batch_of(THREE)
    best = model.forecast(batch).best
    track = torch.cat([batch.history, best[:, :-1]], dim=1)
    gaussians = torch.cat(model.read(batch, track, track[..., 0].isfinite())[0][6:], dim=2)
    torch.testing.assert_close(gaussians[:2], moves_of(best))
    torch.testing.assert_close(model.loss(batch, best), nll(gaussians, moves_of(best)))


@pytest.mark.parametrize(
    ("name", "near", "far"),
    [("lstm", False, False), ("social-lstm", True, False), ("social-gan", True, True), ("stgat", True, True)],
)
def test_each_network_heeds_the_people_that_its_design_lets_it(name, near, far):
    forecaster = untrained(name)
    crowd = walkers(*[(n, 3, 0.5 * np.cos(n), 0.5 * np.sin(n)) for n in range(6)])
    before = forecaster.predict(np.concatenate([THREE[:1], crowd])).best[0]
    for other, heeded in (((-0.5, -1.5, 0.4, 0.1), near), ((40, 0, 0, 0.3), far)):
        after = forecaster.predict(np.concatenate([THREE[:1], crowd, walkers(other)])).best[0]
        assert (abs(after - before).max() > 1e-5) == heeded


def test_the_social_tensor_sums_each_neighbour_s_state_into_its_cell():
    model = untrained("social-lstm", hidden=1).model
    batch = batch_of(walkers((0, 0, 0, 0), (1.5, -0.5, 0, 0), (1.2, -0.9, 0, 0), (2.1, 0, 0, 0), (0.1, 0.1, 0, 0)))
    place = torch.zeros(5, 1, 2)
    place[4] = torch.nan  # not there
    grid = model.grid(batch, place, torch.tensor([1.0, 10, 100, 1000, 10000]).view(5, 1, 1)).view(5, 4, 4)
    assert grid[0, 3, 1] == grid[0].sum() == 110
    assert (grid[1, 0, 2], grid[1, 1, 1], grid[1, 2, 2], grid[1].sum(), grid[4].sum()) == (1, 100, 1000, 1101, 0)


def test_social_gan_pools_the_largest_features_of_every_pair():
    pool, batch, state = untrained("social-gan").model.generator["pool"], batch_of(THREE), torch.randn(3, 32)
    for row, pooled in enumerate(pool(batch, state)):
        pairs = torch.cat([pool.embed((batch.position - batch.position[row]).float()), state], dim=1)
        torch.testing.assert_close(pooled, pool.out(pool.mix(pairs).relu()).relu().amax(0))


def trained_gan(**network):
    model = untrained("social-gan", **network).model
    settings = job("social-gan", epochs=1, steps_per_epoch=12, batch_size=4, windows="partial").training
    steps = Steps(model, TrainingSet(model, split(), settings, torch.device("cpu")))
    steps.epoch([])
    return model, steps


def test_the_discriminator_takes_two_steps_to_the_generator_s_one():
    _, steps = trained_gan()
    taken = [{int(state["step"]) for state in optimiser.state.values()} for optimiser in steps.optimisers]
    assert taken == [{24}, {12}]


def test_the_discriminator_learns_to_tell_true_tracks_from_a_poor_generator_s():
    model, windows = untrained("social-gan").model, next(split().train.chunks(150))
    optimiser = torch.optim.Adam(model.discriminator.parameters(), 0.01)
    for _ in range(40):
        optimiser.zero_grad()
        model.critic_loss(windows.batch, windows.future).backward()
        optimiser.step()
    true, made, weight = model.tracks(windows.batch, windows.future, model.encode(windows.batch))
    assert (((model.discriminator(true) > 0) & (model.discriminator(made) < 0)) * weight).sum() > 0.8


def test_the_generator_s_turn_leaves_the_discriminator_alone_but_heeds_it():
    start, (heeding, _) = untrained("social-gan").model, trained_gan(critic_steps=0)
    torch.testing.assert_close(heeding.discriminator.state_dict(), start.discriminator.state_dict(), atol=0, rtol=0)
    deaf, _ = trained_gan(critic_steps=0, adversarial_weight=0)
    assert not torch.equal(*(model.generator["decode"].head.bias for model in (heeding, deaf)))


@pytest.mark.parametrize("name", ["social-gan", "stgat"])
def test_the_variety_loss_is_that_of_each_window_s_closest_draw(name):
    model, parts = untrained(name).model, [batch_of(THREE), batch_of(THREE[1:] * 2)]
    batch, future = join(parts), torch.randn(5, 12, 2)
    error = (model.forecast(batch).paths - future[:, None]).square().sum((2, 3))
    expected = sum(window.sum(0).min() for window in error.split([3, 2])) / (5 * 12)
    assert expected > 1.001 * error.amin(1).sum() / (5 * 12)
    torch.testing.assert_close(model.variety(batch, future, model.encode(batch)), expected)


def test_stgat_s_attention_is_a_softmax_over_the_window_after_instance_norm():
    layer, batch, x = untrained("stgat").model.first, batch_of(THREE), torch.randn(3, 1, 32)
    values = layer.project(F.instance_norm(x.permute(1, 2, 0))[0].T).view(3, 4, 16)
    for head in range(4):
        own, vector = values[:, head], layer.score[:, head].flatten()
        scores = torch.tensor(
            [[F.leaky_relu(vector @ torch.cat([a, b]).detach(), 0.2).item() for b in own] for a in own]
        )
        torch.testing.assert_close(layer(batch, x).view(3, 4, 16)[:, head], scores.softmax(1) @ own)


@pytest.mark.parametrize("name", ["social-gan", "stgat", "social-stgcnn"])
def test_a_model_that_joins_all_pairs_refuses_a_crowd_too_large_for_it(name):
    with pytest.raises(UserError, match=r"6,000 people are in view at once, and this model's limit is \d,000"):
        untrained(name).predict(np.zeros((6000, 8, 2)))

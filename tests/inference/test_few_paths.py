import numpy as np

from pedcast.inference.few_paths import covering_paths


def fan(ends):
    return (np.array(ends, float)[:, None] * np.linspace(0.1, 1, 12)[:, None])[None]


def test_each_group_of_paths_gets_one_with_the_probability_of_the_group():
    paths = fan([[5, 0], [5, 0.1], [5, -0.1], [0, 5], [0.1, 5], [0, -5]])
    chosen, pooled = covering_paths(paths, np.array([[0.25, 0.2, 0.2, 0.05, 0.19, 0.11]]), 3)
    assert chosen.tolist() == [[0, 4, 5]]  # the three likeliest would all go straight on
    np.testing.assert_allclose(pooled, [[0.65, 0.24, 0.11]])


def test_asking_for_all_gives_them_by_probability_and_equal_paths_are_chosen_once_each():
    paths, probabilities = fan([[1, 0]] * 4), np.array([[0.1, 0.4, 0.2, 0.3]])
    chosen, pooled = covering_paths(paths, probabilities, 4)
    assert (chosen.tolist(), pooled.tolist()) == ([[1, 3, 2, 0]], [[0.4, 0.3, 0.2, 0.1]])
    chosen, pooled = covering_paths(paths, probabilities, 3)
    assert len(set(chosen[0])) == 3 and pooled.sum() == 1

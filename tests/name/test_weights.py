import numpy as np
import pytest

from shapesight.name.weights import learn_weights


def test_the_cue_that_separates_the_names_gains_and_noise_loses():
    rng = np.random.default_rng(0)
    alike = np.tile(np.arange(10) < 2, (60, 1))
    levels = rng.uniform(1, 3, (60, 10, 3))
    levels[..., 1] = np.where(alike, 1, 2) + rng.normal(0, 0.1, alike.shape)
    defaults = np.array([0.5, 0.1, 0.0])
    weights = learn_weights(levels, alike, defaults, 15)
    assert weights[1] > weights[0] > weights[2] == 0
    assert (levels[alike] @ weights).mean() == pytest.approx((levels[alike] @ defaults).mean())


def test_one_example_a_name_keeps_the_defaults():
    defaults = np.array([0.5, 0.1])
    assert (
        learn_weights(np.ones((4, 3, 2)), np.zeros((4, 3), bool), defaults, 15).tolist() == defaults.tolist()
    )

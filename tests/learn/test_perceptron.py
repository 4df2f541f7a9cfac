import json
from pathlib import Path

import aerial
import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from shapesight.core.errors import UsageError
from shapesight.learn.perceptron import PerceptronClassifier, Rule, train_response

DATA = Path(__file__).parents[1] / "data" / "perceptron"
PAPER = json.loads((DATA / "model.json").read_text())
ACTIVITY, TARGETS = np.transpose(PAPER["thresholded_matrix"]), np.array(PAPER["targets"])
ORDER = [PAPER["stimuli"].index(name) for name in PAPER["presentation_order"]]


def test_the_paper_model_gives_its_printed_responses():
    """Each unit is wired to one input, which holds its printed sum; an eleventh, always on, is the bias."""
    sums, weights = np.transpose(PAPER["summation_matrix"]), np.array(PAPER["final_weights"])
    machine = PerceptronClassifier(11, n_connections=1).fit(sums, TARGETS)
    machine.connections_, machine.signs_ = np.arange(11)[:, None] % 10, np.ones((11, 1))
    machine.thresholds_ = np.append(np.full(10, PAPER["unit_threshold"]), -1)
    # The paper's units give 0 or 1, and ours -1 or 1.
    machine.weights_ = np.array([np.zeros(11), [*weights / 2, PAPER["response_bias"] + weights.sum() / 2]])
    assert machine.decision_function(sums).tolist() == PAPER["final_sums"]
    np.testing.assert_array_equal(machine.predict(sums), TARGETS)


def test_the_rule_makes_the_printed_corrections_where_the_paper_follows_it():
    weights, followed = np.zeros(10), []
    for _, step in pd.read_csv(DATA / "trace.csv").iterrows():
        shown, after = [PAPER["stimuli"].index(step["stimulus"])], step["w1":].to_numpy(float)
        total = PAPER["response_bias"] + (ACTIVITY[shown] @ weights).item()
        assert total == step["sum_before"]
        change, _ = train_response(ACTIVITY[shown], TARGETS[shown], Rule(bias=total, passes=1))
        followed.append(np.array_equal(weights + change, after))
        assert followed[-1] == step["follows_rounded_rule"]
        weights = after
    assert sum(followed) == 18
    assert weights.tolist() == PAPER["final_weights"]


@pytest.mark.parametrize(
    ("rounded", "key"), [(True, "recomputed_rounded_rule"), (False, "recomputed_exact_rule")]
)
def test_training_from_zero_ends_at_the_recomputed_weights(rounded, key):
    weights, corrections = train_response(ACTIVITY[ORDER], TARGETS[ORDER], Rule(rounded=rounded))
    assert corrections == PAPER[key]["corrections"]
    np.testing.assert_allclose(weights, PAPER[key]["weights"], atol=1e-5)


def test_a_wide_machine_learns_labels_that_a_narrow_one_cannot():
    rng = np.random.default_rng(0)
    pixels, labels = rng.random((400, 64)), rng.integers(2, size=400)
    assert PerceptronClassifier(50).fit(pixels, labels).score(pixels, labels) < 0.8
    assert PerceptronClassifier(20_000).fit(pixels, labels).score(pixels, labels) == 1


def test_a_property_counts_whatever_its_scale():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([rng.random((400, 100)), 1e-4 * rng.random(400)])
    labels = inputs[:, -1] > 5e-5
    fit = PerceptronClassifier(n_properties=1).fit(inputs[:200], labels[:200])
    assert fit.score(inputs[200:], labels[200:]) > 0.95


def test_an_other_class_without_samples_is_refused():
    with pytest.raises(UsageError, match="no training sample"):
        PerceptronClassifier(other="junk").fit([[0], [1]], ["a", "b"])


def test_the_trial_of_1962_in_small():
    rng = np.random.default_rng(1962)
    detected, false_alarms = aerial.trial(aerial.draw(rng, 2), aerial.draw(rng, 1))
    assert detected >= 0.987
    assert false_alarms <= 0.03


def test_it_is_a_scikit_learn_estimator():
    check_estimator(PerceptronClassifier(300), on_skip=None)

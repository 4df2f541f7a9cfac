import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from shapesight.core.errors import InputError
from shapesight.learn.trees import BoostedTrees, Boosting

FIT = HistGradientBoostingClassifier.fit


def draw(count, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.random((count, 5), np.float32)
    return rows, ((rows[:, 0] + rows[:, 1] * rows[:, 2]) * classes / 1.5).astype(int).clip(0, classes - 1)


def gap_to_scikit_learn(count):
    """The greatest difference between our probabilities and those of its public ``predict_proba``."""
    rows, classes = draw(700, count)
    rows = rows.round(2)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(rows))
    peer = HistGradientBoostingClassifier(
        max_iter=15, max_depth=4, max_leaf_nodes=None, l2_regularization=1, early_stopping=False
    )
    with threadpool_limits(1, "openmp"):
        expected = FIT(peer, rows, classes, weights).predict_proba(rows)
    trees = BoostedTrees.fit(rows, classes, weights, Boosting(trees=15, depth=4))
    return np.abs(trees.probabilities(rows) - expected).max()


@pytest.mark.parametrize("count", [2, 4])
def test_probabilities_are_those_of_scikit_learn(count):
    assert gap_to_scikit_learn(count) < 1e-5


@pytest.mark.parametrize(
    "private", ["baseline", "order", "value", "num_threshold", "feature_idx", "left", "is_leaf"]
)
def test_a_change_in_any_private_attribute_that_is_read_would_be_noticed(private, monkeypatch):
    def fit(booster, *given):
        FIT(booster, *given)
        if private == "baseline":
            booster._baseline_prediction[...] = 0
        for step in booster._predictors:
            if private == "order":
                step.reverse()
            for nodes in (tree.nodes for tree in step if private in tree.nodes.dtype.names):
                nodes[private] = nodes[private] * 0.9

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", fit)
    assert gap_to_scikit_learn(3) > 1e-3


def test_new_rows_are_classed_well():
    trees = BoostedTrees.fit(*draw(3000), boosting=Boosting(trees=60, feature_share=0.6))
    rows, classes = draw(5000, seed=1)
    assert ((trees.logits(rows) > 0) == classes).mean() > 0.96


def test_missing_and_infinite_values_are_learned_from():
    rows = np.repeat([np.nan, 0, 1, np.inf], 30)[:, None]
    classes = np.repeat([1, 0, 0, 1], 30)
    trees = BoostedTrees.fit(rows, classes, boosting=Boosting(trees=10))
    np.testing.assert_array_equal(trees.logits(rows) > 0, classes)


def test_a_monotonic_feature_never_lowers_the_logits():
    rows, _ = draw(500)
    classes = np.sin(9 * rows[:, 0]) + 2 * rows[:, 0] > 1
    trees = BoostedTrees.fit(rows, classes, boosting=Boosting(trees=20, monotonic=[1, 0, 0, 0, 0]))
    logits = trees.logits(np.column_stack([np.linspace(0, 1, 50), np.full((50, 4), 0.5)]))
    assert (np.diff(logits) >= 0).all() and logits[-1] > logits[0]


def test_one_class_is_refused():
    with pytest.raises(InputError, match="every class"):
        BoostedTrees.fit(np.zeros((9, 2)), np.ones(9))


@pytest.fixture(scope="module")
def trees():
    return BoostedTrees.fit(*draw(200), boosting=Boosting(trees=3, depth=2))


def test_the_mean_of_tree_sets_has_their_mean_logits(trees):
    rows, other = draw(9)[0], BoostedTrees.fit(*draw(200, seed=1), boosting=Boosting(trees=5, depth=2))
    expected = (trees.logits(rows) + other.logits(rows)) / 2
    np.testing.assert_allclose(BoostedTrees.mean([trees, other]).logits(rows), expected, atol=1e-6)


def test_stored_trees_give_the_same_logits(trees):
    rows, _ = draw(9)
    np.testing.assert_array_equal(
        BoostedTrees.from_arrays(trees.to_arrays()).logits(rows), trees.logits(rows)
    )
    assert trees.probabilities(rows[:0]).shape == (0, 2)
    with pytest.raises(InputError, match="5 features"):
        trees.logits(rows[:, :4])


@pytest.mark.parametrize(
    "damage",
    [
        {"features": np.full((3, 4), 5, np.uint32)},
        {"features": np.full((3, 4), -1)},
        {"leaves": np.zeros((3, 2), np.float32)},
        {"leaves": np.full((3, 4), np.nan, np.float32)},
        {"baseline": np.zeros(0, np.float32)},
        {"thresholds": None},
        {"feature_count": "5"},
    ],
)
def test_damaged_trees_are_refused(trees, damage):
    with pytest.raises(InputError, match="damaged"):
        BoostedTrees.from_arrays(trees.to_arrays() | damage)

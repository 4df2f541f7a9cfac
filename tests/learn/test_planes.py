"""Both of Eswaran and Rao's methods, against the tables of their paper and on awkward points."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import floats
from sklearn.utils.estimator_checks import check_estimator

from shapesight.learn.bubbles import BubblesClassifier, opposed_signs, shared_signs
from shapesight.learn.hamming import HammingIndex
from shapesight.learn.planes import PlanesClassifier
from shapesight.learn.separation import sides


def printed(name):
    return pd.read_csv(
        Path(__file__).parents[1] / "data" / "eswaran" / f"{name}.csv", index_col=0
    ).sort_index()


IRIS = printed("iris")
TRAIN, TEST = (IRIS[IRIS["split"] == split] for split in ("train", "test"))
both_methods = pytest.mark.parametrize("method", [PlanesClassifier, BubblesClassifier])


def sizes(flowers):
    return flowers.iloc[:, :4].to_numpy()


def printed_sides(flowers):
    return sides(sizes(flowers), printed("planes").to_numpy())


def test_the_printed_planes_give_all_the_printed_signs():
    signs = printed("orientation_vectors").drop(columns="split").to_numpy()
    assert signs.size == 3576
    np.testing.assert_array_equal(printed_sides(IRIS), signs > 0)


def test_the_nearest_signs_name_28_of_29_irises_at_the_printed_distances():
    nearest, distances = HammingIndex(printed_sides(TRAIN)).search(printed_sides(TEST))
    wrong = TRAIN["species"].to_numpy()[nearest[:, 0]] != TEST["species"]
    assert list(TEST.index[wrong]) == [135]
    np.testing.assert_array_equal(distances[~wrong, 0], printed("method1")["printed_distance"][~wrong])


def test_the_printed_bubbles_name_every_training_iris_and_miss_the_printed_one():
    groups = list(printed("bubbles").reset_index().groupby("cluster").indices.values())
    clusters = shared_signs(printed_sides(TRAIN), groups)
    species = TRAIN["species"].to_numpy()[[group[0] for group in groups]]
    assert len(np.unique(clusters, axis=0)) == len(clusters) == 56

    opposed = opposed_signs(np.where(printed_sides(IRIS), 1, -1), clusters)
    answers = {point: set(species[row == row.min()]) for point, row in zip(IRIS.index, opposed, strict=True)}
    assert [point for point in answers if IRIS["species"][point] not in answers[point]] == [130]
    assert [point for point in answers if len(answers[point]) > 1] == [120, 135]


@both_methods
def test_our_own_planes_name_irises_about_as_well_as_the_printed_ones(method):
    fits = [method(random_state=seed).fit(sizes(TRAIN), TRAIN["species"]) for seed in range(10)]
    assert all(fit.score(sizes(TRAIN), TRAIN["species"]) == 1 for fit in fits)
    assert np.mean([fit.score(sizes(TEST), TEST["species"]) for fit in fits]) >= 0.9


def test_the_irises_need_about_as_many_planes_as_were_printed():
    assert 15 <= len(PlanesClassifier(spare_planes=0).fit(sizes(TRAIN), TRAIN["species"]).planes_) <= 28


AWKWARD = {
    "a line through the origin": np.arange(-20, 21.0)[:, None] * [1, 2, 3],
    "a grid": np.argwhere(np.ones((4, 4, 4))) - 1.0,
    "one dimension": np.arange(30.0)[:, None],
    "neighbouring floats": 1 + np.argwhere(np.ones((4, 4))) * np.finfo(float).eps,
    "a plane in many dimensions": np.argwhere(np.ones((6, 6))) @ np.random.default_rng(0).random((2, 40)),
    "scales far apart": np.random.default_rng(0).random((60, 2)) * [1e-12, 1e12],
}


@both_methods
@pytest.mark.parametrize("points", AWKWARD.values(), ids=AWKWARD)
def test_degenerate_points_are_separated(method, points):
    labels = np.random.default_rng(1).integers(3, size=len(points))
    fit = method(spare_planes=0).fit(points, labels)
    assert len(np.unique(fit.signs_, axis=0)) == len(points)
    np.testing.assert_array_equal(fit.predict(points), labels)


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=8), elements=floats(-1e300, 1e300)))
def test_any_distinct_points_get_distinct_signs(points):
    fit = PlanesClassifier(spare_planes=0).fit(points, np.zeros(len(points), int))
    assert len(np.unique(fit.signs_, axis=0)) == len(set(map(tuple, points.tolist())))


@both_methods
def test_equal_points_of_two_classes_do_not_stop_the_fit(method):
    assert method().fit([[0, 0], [0, 0], [1, 1]], [0, 1, 2]).predict([[1, 1]]) == [2]


@both_methods
def test_new_points_and_classes_keep_the_old_planes(method):
    rng = np.random.default_rng(2)
    points, labels = rng.random((150, 3)), np.append(rng.integers(2, size=100), rng.integers(3, size=50))
    fit = method(spare_planes=0).fit(points[:100], labels[:100])
    before = fit.planes_
    fit.partial_fit(points[100:], labels[100:])
    np.testing.assert_array_equal(fit.planes_[: len(before)], before)
    np.testing.assert_array_equal(fit.predict(points), labels)


def test_bubbles_cover_every_point_and_hold_no_stranger():
    points, labels = sizes(TRAIN), TRAIN["species"].to_numpy()
    bubbles = BubblesClassifier().fit(points, labels).bubbles_
    assert sorted(row for bubble in bubbles for row in bubble.members) == list(range(120))
    assert len(bubbles) < 40
    for members, centre, squared_radius in bubbles:
        inside = ((points - centre) ** 2).sum(axis=1) <= squared_radius + 1e-12
        assert inside[members].all()
        assert len(set(labels[inside])) == 1


@both_methods
def test_they_are_scikit_learn_estimators(method):
    check_estimator(method(), on_skip=None)

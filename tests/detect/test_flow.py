import numpy as np
import pytest
from grey import coverage, disc, maps_of, picture

from shapesight.core.runs import areas
from shapesight.detect.propose.flow import mirror_averaged
from shapesight.detect.score.flow_features import inner_agreement

SHAPE, DISCS = (80, 101), [disc(40, 40, 12), disc(59, 40, 12)]


@pytest.fixture(scope="module")
def flow():
    return maps_of(picture(DISCS, SHAPE)).flow


def test_two_overlapping_discs_point_to_their_own_middles(flow):
    vectors = flow.at(np.array([[33 + 40j, 46 + 40j, 53 + 40j, 59 + 47j]]))[0]
    np.testing.assert_allclose(vectors / abs(vectors), [1, -1, 1, -1j], atol=0.3)
    assert 0 < flow.instances[40, 40] != flow.instances[40, 59] > 0 == flow.instances[10, 10]
    largest = np.sort(areas(flow.pieces()))[-4:]
    np.testing.assert_allclose(largest, coverage(DISCS, SHAPE).sum() / 2, rtol=0.15)


def test_a_negative_has_the_same_flow():
    image = np.float32(picture(DISCS, SHAPE))
    np.testing.assert_allclose(maps_of(255 - image).flow.vectors, maps_of(image).flow.vectors, atol=0.02)


def test_one_disc_agrees_with_them_and_the_pair_does_not(flow):
    centres, halves = np.array([40 + 40j, 49.5 + 40j]), np.array([[12], [21.5]])
    spokes = np.sqrt(np.linspace(0, 0.8, 24)) * np.exp(2.4j * np.arange(24))
    interior = centres[:, None] + halves * spokes.real + 11j * spokes.imag
    axis = centres[:, None] + halves * np.linspace(-0.72, 0.72, 9)
    features = inner_agreement(flow, centres, np.pi * 12 * halves[:, 0], interior, axis)
    assert features["aim_along"][0] > 0.3 > 0 > features["aim_along"][1]
    assert features["instance_fit"][0] > 0.8 > 0.6 > features["instance_fit"][1]


def test_looking_both_vectors_keeps_what_does_not_depend_on_the_way():
    def slopes(planes):
        halved = planes[0].reshape(len(planes[0]) // 2, 2, -1, 2).mean(axis=(1, 3))
        return np.stack([halved, *np.gradient(halved)[::-1]])

    planes = np.random.default_rng(0).random((4, 12, 18), np.float32)
    np.testing.assert_allclose(mirror_averaged(slopes)(planes), slopes(planes), atol=1e-6)

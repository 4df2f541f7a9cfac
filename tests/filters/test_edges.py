import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.runs import areas, paint
from shapesight.filters.edges import edge_strength, fill_gaps, gradient, silhouettes


def test_the_gradient_is_prewitts():
    image = np.random.default_rng(0).random((12, 17))
    expected = [ndimage.prewitt(image, axis, mode="nearest") / 6 for axis in (1, 0)]
    np.testing.assert_allclose(gradient(image), expected, atol=1e-6)
    np.testing.assert_allclose(edge_strength(image), np.hypot(*expected), atol=1e-6)


def test_influence_is_added_round_every_strong_point():
    rng = np.random.default_rng(1)
    strength, influence = rng.random((20, 30)), rng.random((3, 5)) / 8
    lent = ndimage.convolve(1.0 * (strength > 0.8), 0.8 * influence, mode="constant")
    np.testing.assert_array_equal(fill_gaps(strength, 0.8, influence), strength + lent > 0.8)


def test_a_weak_point_closes_an_outline_but_does_not_pass_alone():
    strength = np.pad(np.pad(np.zeros((5, 6)), 1, constant_values=2), 4)
    strength[4, 7] = strength[1, 1] = 0.8
    edges = fill_gaps(strength, 1.0)
    assert not len(silhouettes(strength > 1)) and not edges[1, 1]
    assert areas(silhouettes(edges)).tolist() == [30]


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_silhouettes_are_the_holes_that_scipy_fills(share):
    edges = np.random.default_rng(2).random((40, 50)) < share
    holes, _ = ndimage.label(ndimage.binary_fill_holes(edges) & ~edges)
    np.testing.assert_array_equal(paint(silhouettes(edges), (0, 0, 50, 40)), holes)

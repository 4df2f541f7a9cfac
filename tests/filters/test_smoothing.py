import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.pool import workers
from shapesight.filters.smoothing import smooth


@pytest.mark.parametrize("sigma", [0.7, 1, 2, 3.9, 4, 6, 30, 90])
@pytest.mark.parametrize("place", [(70, 101), (0, 3), (149, 202)])
def test_a_point_spreads_as_a_gaussian_even_at_the_border(sigma, place):
    image = np.zeros((150, 203), np.float32)
    image[place] = 1
    expected = ndimage.gaussian_filter(image, sigma, truncate=6)
    np.testing.assert_allclose(
        smooth(image, sigma), expected, atol=(0.015 if sigma == 4 else 0.01) * expected.max()
    )


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (3, 2), (67, 1030)])
@pytest.mark.parametrize("sigma", [1.5, 12])
def test_any_shape_and_type_matches_scipy(shape, sigma):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)[::-1]
    expected = ndimage.gaussian_filter(image.astype(float), sigma)
    np.testing.assert_allclose(smooth(image, sigma), expected, atol=0.2)


@pytest.mark.parametrize("sigma", [0, 2, 30, 1e6])
def test_a_flat_picture_stays_flat(sigma):
    np.testing.assert_allclose(smooth(np.full((300, 200), 60000), sigma), 60000, rtol=5e-5)


@pytest.mark.parametrize("sigma", [2, 9])
def test_the_thread_count_changes_nothing(sigma):
    image = np.random.default_rng(1).random((1101, 4999), np.float32)
    with workers(1):
        alone = smooth(image, sigma)
    with workers(3):
        np.testing.assert_array_equal(smooth(image, sigma), alone)

import numpy as np
import pytest

from shapesight.core.errors import UsageError
from shapesight.filters.contrast import frame_contrast


def plain(image, radius):
    contrast, spread = np.zeros((2, *image.shape))
    rows, columns = np.indices(image.shape)
    for y, x in np.ndindex(image.shape):
        frame = image[np.maximum(abs(rows - y), abs(columns - x)) == radius]
        if len(frame):
            contrast[y, x], spread[y, x] = image[y, x] - frame.mean(), frame.std()
    return contrast, spread


@pytest.mark.parametrize("shape", [(1, 1), (1, 20), (23, 31)])
@pytest.mark.parametrize("size", [2, 8, 17, 32, 500])
def test_contrast_and_spread_match_a_plain_loop(shape, size):
    image = np.random.default_rng(0).integers(60000, 60050, shape)
    np.testing.assert_allclose(frame_contrast(image, size), plain(image, size // 2), atol=0.01)


def test_bands_join_without_a_seam():
    image = np.random.default_rng(1).random((1200, 1000))
    whole, strip = frame_contrast(image, 16), frame_contrast(image[:, :60], 16)
    np.testing.assert_allclose(np.array(whole)[..., :50], np.array(strip)[..., :50], atol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_block_smaller_than_the_frame_stands_out_on_a_ramp(sign):
    block = np.zeros((60, 60), bool)
    block[25:32, 20:27] = True
    image = sign * (0.2 * np.arange(60) + 50 * block)
    np.testing.assert_array_equal(frame_contrast(image, 16).stands_out(), block)


def test_nothing_stands_out_of_a_flat_picture():
    assert not frame_contrast(np.full((40, 50), 0.1), 8).stands_out().any()


def test_a_frame_needs_a_width():
    with pytest.raises(UsageError, match="at least 2"):
        frame_contrast(np.zeros((4, 4)), 1)

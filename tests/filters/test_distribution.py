import numpy as np
import pytest
from scipy import stats

from shapesight.core.errors import UsageError
from shapesight.filters.distribution import distribution_gap


@pytest.mark.parametrize(("window", "frame"), [(1, 3), (5, 11), (7, 41)])
def test_gaps_are_the_two_sample_statistic(window, frame):
    image = np.random.default_rng(0).integers(0, 16, (9, 13))
    inside = np.pad(np.ones((window, window), bool), (frame - window) // 2)
    squares = np.lib.stride_tricks.sliding_window_view(np.pad(image, frame // 2, "symmetric"), (frame, frame))
    expected = stats.ks_2samp(squares[..., inside], squares[..., ~inside], axis=-1, method="exact").statistic
    np.testing.assert_allclose(distribution_gap(image, window, frame, np.arange(15)), expected, atol=1e-5)


def test_a_patch_as_grey_as_its_ground_is_found_by_its_spread():
    image = np.random.default_rng(1).normal(0, 1, (700, 500))
    image[340:361, 60:81] *= 4
    gaps = distribution_gap(image, 21)
    np.testing.assert_allclose(np.unravel_index(gaps.argmax(), gaps.shape), (350, 70), atol=3)


def test_the_frame_must_surround_the_window():
    with pytest.raises(UsageError, match="wider"):
        distribution_gap(np.zeros((9, 9)), 5, 5)

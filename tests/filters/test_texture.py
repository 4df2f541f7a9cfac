import numpy as np
import pytest

from shapesight.filters.texture import texture_maps


def centre(image):
    maps = texture_maps(image, 12)
    return maps._make(values[60, 60] for values in maps)


def test_furrows_have_the_values_of_a_sine_wave():
    furrows = centre(np.tile(10 * np.sin(0.5 * np.arange(121)), (121, 1)))
    assert furrows == pytest.approx((10 / 2**0.5, 10 * np.sin(0.5) / 2**0.5, 1, 8**0.5 / np.pi), rel=0.01)


def test_noise_has_no_direction_and_one_edge_is_uneven():
    noise = centre(np.random.default_rng(0).normal(100, 5, (121, 121)))
    assert noise.deviation == pytest.approx(5, rel=0.05) and noise.coherence < 0.1
    assert centre(np.tile(np.arange(121) > 60, (121, 1))).evenness < 0.3 < 0.8 < noise.evenness


def test_turning_and_inverting_change_nothing():
    image = np.random.default_rng(1).random((121, 121))
    assert centre(-np.rot90(image)) == pytest.approx(centre(image), rel=0.01)


def test_a_flat_picture_gives_finite_maps():
    assert np.isfinite(texture_maps(np.zeros((30, 30)), 8)).all()

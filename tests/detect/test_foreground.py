import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.picture import Picture
from shapesight.detect.threshold.foreground import foreground_objects

Y, X = np.mgrid[:300, :400] + 0.5
RADIUS = np.hypot(X - 200, Y - 150)
RING = (RADIUS > 30) & (RADIUS < 80)


def found(tones):
    noise = np.random.default_rng(0).normal(0, 2, tones.shape)
    return foreground_objects(Picture((tones + noise).astype(np.float32)))


@pytest.mark.parametrize("contrast", [-100, 100])
def test_a_ring_is_found_under_uneven_light(contrast):
    objects = found(100 + X / 4 - RADIUS**2 / 2000 + contrast * RING)
    np.testing.assert_allclose(objects.outlines.ring_areas(), np.pi * np.array([80**2, -(30**2)]), rtol=0.02)
    assert not objects.flagged("border").any()


def test_a_thing_as_grey_as_its_background_is_found_by_colour():
    objects = found(np.where(RING[..., None], [160, 120, 80], 120))
    assert objects.outlines.ring_areas().sum() == pytest.approx(RING.sum(), rel=0.03)


def test_a_soft_shadow_and_a_highlight_change_nothing():
    shadow = 90 * ndimage.gaussian_filter(1.0 * (np.hypot(X - 225, Y - 150) < 80), 20)
    tones = np.where(np.hypot(X - 180, Y - 150) < 12, 160, np.where(RADIUS < 80, 60, 200 - shadow))
    np.testing.assert_allclose(found(tones).outlines.ring_areas(), [np.pi * 80**2], rtol=0.04)


def test_a_large_photo_gives_outlines_in_its_own_pixels():
    objects = found(np.kron(50 + 100 * RING, np.ones((5, 5))))
    np.testing.assert_allclose(objects.outlines.rings.values.max(axis=0), [1400, 1150], atol=2)


def test_a_thing_on_the_border_is_flagged():
    assert found(50 + 100 * (np.hypot(X - 40, Y - 150) < 60)).flagged("border").tolist() == [True]


def test_noise_and_a_patterned_background_are_not_plain():
    assert found(np.full(X.shape, 100.0)) is None
    assert found(100 + 60 * np.sin(X / 5) + 100 * RING) is None

import numpy as np

import shapesight as ss
from shapesight.detect.image.planes import Planes
from shapesight.detect.outline.speckle import is_speckled
from shapesight.detect.threshold.first_pass import first_pass
from shapesight.io.pictures import as_picture


def scene(skewed):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:200, :200]
    noise = rng.gamma(1.5, 20, x.shape) if skewed else rng.normal(30, 24, x.shape)
    return (20 + 200 * (np.hypot(x - 100, y - 100) < 15) + noise).astype(np.float32)


def test_speckle_is_told_from_even_noise():
    speckled, even = (first_pass(Planes.of(as_picture(scene(each)), None), map) for each in (True, False))
    assert is_speckled(speckled)
    assert not is_speckled(even)


def test_a_speckled_picture_goes_to_the_classic_detector():
    default, classic = ss.scan(scene(True)), ss.scan(scene(True), detector="classic")
    assert len(default) == 1
    np.testing.assert_array_equal(default["score"], classic["score"])

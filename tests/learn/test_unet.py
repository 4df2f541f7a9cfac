import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.errors import InputError
from shapesight.learn.unet import INPUTS, LAYERS, WIDTHS, UNet

rng = np.random.default_rng(0)
WEIGHTS = {
    name: np.float32(
        rng.normal(0, (2 / (side * side * channels)) ** 0.5, (side * side * channels + 1, width))
    )
    for name, (side, channels, width) in LAYERS.items()
}


def plain_layer(name, image):
    side, channels, width = LAYERS[name]
    kernels = WEIGHTS[name][:-1].reshape(side, side, channels, width)
    out = WEIGHTS[name][-1] + np.dstack(
        [
            sum(
                ndimage.correlate(image[..., c], kernels[..., c, w], mode="constant", origin=-(side == 4))
                for c in range(channels)
            )
            for w in range(width)
        ]
    )
    return out if side == 1 else (out[::2, ::2] if name.startswith("down") else out).clip(0)


def plain_network(image, depth=0):
    image = plain_layer(f"same{depth}", plain_layer(f"down{depth}", image))
    if depth == len(WIDTHS) - 1:
        return image
    coarse = plain_layer(f"thin{depth}", plain_network(image, depth + 1))
    return plain_layer(f"up{depth}", image + np.kron(coarse, np.ones((2, 2, 1))))


def test_it_matches_plain_correlations():
    planes = np.float32(np.random.default_rng(1).normal(size=(INPUTS, 48, 112)))
    expected = plain_layer("head", plain_network(planes.transpose(1, 2, 0))).transpose(2, 0, 1)
    np.testing.assert_allclose(UNet(WEIGHTS)(planes), expected, atol=1e-3)


@pytest.mark.parametrize(("shape", "halved"), [((1, 1), (1, 1)), ((33, 6), (17, 3))])
def test_any_size_is_halved(shape, halved):
    assert UNet(WEIGHTS)(np.ones((INPUTS, *shape), np.float32)).shape[1:] == halved


@pytest.mark.parametrize("damage", [lambda layer: layer[1:], lambda layer: layer * np.nan])
def test_a_damaged_layer_is_named(damage):
    with pytest.raises(InputError, match="up1"):
        UNet.from_arrays({**WEIGHTS, "up1": damage(WEIGHTS["up1"])})

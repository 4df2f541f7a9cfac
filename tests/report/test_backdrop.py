import io

import numpy as np
import pytest
from PIL import Image

from shapesight.core.picture import Picture
from shapesight.report import backdrop, display
from shapesight.report.backdrop import Backdrop

RAMP = np.tile(np.linspace(0, 1, 120), (80, 1))


def shown(pixels, box=None, **options):
    return np.asarray(Image.open(io.BytesIO(Backdrop.of(Picture(pixels, **options), box).data)), int)


@pytest.mark.parametrize(
    "pixels",
    [
        (255 * RAMP).astype(np.uint8),
        (50 * RAMP).round().astype(np.uint8),
        (1000 + 300 * RAMP).astype(">u2"),
        (200 * RAMP - 100).astype(np.int8),
        (1e-6 * RAMP).astype(np.float32),
        1e9 * RAMP - 5,
    ],
    ids=["plain", "dim", "16-bit", "signed", "tiny", "huge"],
)
def test_a_ramp_of_any_depth_runs_from_black_to_white(pixels):
    np.testing.assert_allclose(shown(pixels), 255 * RAMP, atol=5)


def test_a_dark_part_of_a_plain_picture_stays_dark():
    assert shown((255 * RAMP).astype(np.uint8), (0, 0, 20, 20)).max() < 45


@pytest.mark.parametrize("box", [None, (90, 0, 120, 30)], ids=["whole", "chip"])
@pytest.mark.parametrize(
    ("pixels", "places", "value"),
    [
        ((1000 * RAMP).astype(np.uint16), np.s_[5:10:4, 3::7], 65535),
        ((30_000 + 1000 * RAMP).astype(np.uint16), np.s_[5, 100], 0),
        ((50 * RAMP).round().astype(np.uint8), np.s_[1, ::3], 255),
        (RAMP.astype(np.float32), np.s_[:12], -9999),
    ],
    ids=["hot", "dead", "hot in a dim picture", "undeclared nodata"],
)
def test_extreme_pixels_do_not_change_how_the_rest_is_shown(pixels, places, value, box):
    spoilt = pixels.copy()
    spoilt[places] = value
    np.testing.assert_allclose(shown(spoilt, box)[16:], shown(pixels, box)[16:], atol=4)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_hidden_pixels_leave_no_trace(dtype):
    pixels, allowed = (100 * RAMP).astype(dtype), np.indices(RAMP.shape)[1] < 61
    first, second = (Picture(np.where(allowed, pixels, hidden), allowed=allowed) for hidden in (0, 250))
    assert Backdrop.of(first, pixels=2000) == Backdrop.of(second, pixels=2000)


@pytest.mark.parametrize("missing", [np.nan, -9999, -1.7e308])
def test_missing_data_is_chequered_and_takes_no_part_in_the_range(missing):
    pixels = RAMP.copy()
    pixels[:32] = missing
    image = shown(pixels, nodata=missing)
    np.testing.assert_allclose(image[4, [4, 12, 20]], [112, 136, 112], atol=3)
    np.testing.assert_allclose(image[40:], 255 * RAMP[40:], atol=5)


@pytest.mark.parametrize("channels", [2, 4, 7])
def test_each_of_the_first_channels_has_its_own_colour_and_range(channels):
    pixels = np.zeros((20, 20 * channels, channels), np.uint16)
    for channel in range(channels):
        pixels[:, 20 * channel : 20 * channel + 20, channel] = 3**channel
    colours = shown(pixels)[10, 10::20][:4]
    assert len(np.unique(colours, axis=0)) == len(colours)
    assert (colours.max(axis=1) > 70).all()


@pytest.mark.parametrize("pixels", [np.full((9, 9), np.nan), np.full((9, 9), 7.0), np.ones((1, 1), bool)])
def test_a_picture_without_a_range_is_still_shown(pixels):
    assert shown(pixels).shape == pixels.shape


def test_noise_keeps_within_the_bytes_allowed():
    noise = np.random.default_rng(0).integers(256, size=(500, 500, 3), dtype=np.uint8)
    assert len(Backdrop.of(Picture(noise), pixels=250_000).data) <= 75_000


def test_reading_in_bands_gives_the_block_means(monkeypatch):
    monkeypatch.setattr(display, "_BAND_PIXELS", 1000)
    pixels = np.random.default_rng(0).integers(256, size=(90, 120), dtype=np.uint8)
    image, step = backdrop.screen_image(Picture(pixels), (0, 0, 120, 90), 1200)
    assert step == 3
    np.testing.assert_allclose(image, pixels.reshape(30, 3, 40, 3).mean(axis=(1, 3)), atol=1)

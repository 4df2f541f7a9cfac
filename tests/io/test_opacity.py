import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from shapesight.io import guards
from shapesight.io.pictures import as_picture

RANDOM = np.random.default_rng(4)
PHOTO = RANDOM.integers(20, 200, (120, 160, 3), np.uint8)
SPOT = np.hypot(*np.ogrid[-30:90, -40:120]) < 12
LEFT = np.indices(SPOT.shape)[1] < 90
STAIN = np.clip(200 * SPOT + RANDOM.normal(0, 3, SPOT.shape), 0, 255).astype(np.uint8)


def saved(kind, pixels, folder):
    path = folder / "picture"
    if kind == "array":
        return pixels
    if kind == "tiff":
        photometric = "rgb" if pixels.shape[2] == 4 else "minisblack"
        tifffile.imwrite(path, pixels, photometric=photometric, extrasamples=["unassalpha"])
    else:
        path.write_bytes({"png": imagecodecs.png_encode, "jp2": imagecodecs.jpeg2k_encode}[kind](pixels))
    return path


@pytest.mark.parametrize("kind", ["tiff", "jp2", "png", "array"])
@pytest.mark.parametrize("others", [1, 3])
def test_a_stain_stays_data_and_a_cut_out_stays_opacity(tmp_path, kind, others):
    stained = np.dstack([PHOTO[..., :others], STAIN]).astype(np.uint16) * 16
    picture = as_picture(saved(kind, stained, tmp_path))
    values, valid = picture.window(picture.box)
    np.testing.assert_array_equal(values, stained)
    assert valid is None and not picture.is_colour

    picture = as_picture(saved(kind, np.dstack([PHOTO[..., :others], LEFT * np.uint8(255)]), tmp_path))
    assert picture.channels == others and picture.is_colour == (others == 3)
    np.testing.assert_array_equal(picture.window(picture.box)[1], LEFT)


@pytest.mark.parametrize("windowed", [False, True])
@pytest.mark.parametrize("last", [SPOT * 0, SPOT * 255, LEFT * 200], ids=["empty", "marks", "level"])
def test_a_clean_fourth_channel_of_a_tiff_hides_nothing(tmp_path, monkeypatch, last, windowed):
    if windowed:
        monkeypatch.setattr(guards, "WINDOWED_BYTES", 0)
    assert as_picture(saved("tiff", np.dstack([PHOTO, last.astype(np.uint8)]), tmp_path)).channels == 4


def test_a_small_cut_out_on_a_blank_is_opacity(tmp_path):
    picture = as_picture(saved("tiff", np.dstack([PHOTO * SPOT[..., None], SPOT * np.uint8(255)]), tmp_path))
    np.testing.assert_array_equal(picture.window(picture.box)[1], SPOT)


def test_a_png_may_be_translucent(tmp_path):
    fading = np.indices(SPOT.shape)[1].astype(np.uint8)
    assert as_picture(saved("png", np.dstack([PHOTO, fading]), tmp_path)).is_colour


def test_a_pillow_image_says_that_it_has_opacity():
    picture = as_picture(Image.fromarray(np.dstack([PHOTO[..., 0], SPOT * np.uint8(255)])))
    assert picture.channels == 1
    np.testing.assert_array_equal(picture.window(picture.box)[1], SPOT)


def test_jpeg_2000_may_have_many_channels(tmp_path):
    bands = np.dstack([PHOTO, PHOTO])
    np.testing.assert_array_equal(as_picture(saved("jp2", bands, tmp_path)).pixels, bands)

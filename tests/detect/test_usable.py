import io
import pickle

import numpy as np
import pytest
import shapely
from grey import coverage, disc, picture
from PIL import Image
from scipy import ndimage

from shapesight.core.picture import Picture
from shapesight.detect.image.margins import inner_box
from shapesight.detect.image.usable import usable_area

SHAPE = 200, 260
DISCS = [disc(30 + 50 * (at % 5), 30 + 47 * (at // 5), 12) for at in range(20)]
SCENE = picture(DISCS, SHAPE).round().astype(np.uint8)


def read(image):
    usable = pickle.loads(pickle.dumps(usable_area(Picture(image))))
    values, valid = usable.window(usable.box)
    return values.squeeze(), valid


def noisy(image, deviation=2):
    return image + np.random.default_rng(1).normal(0, deviation, image.shape)


def as_jpeg(image):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=80)
    return np.array(Image.open(file))


@pytest.mark.parametrize("colour", [0, 128, 255])
@pytest.mark.parametrize(
    "widths", [((40, 40), (40, 40)), ((25, 25), (0, 0)), ((0, 0), (0, 9)), ((2, 2), (2, 2))]
)
def test_a_pasted_margin_is_left_out_exactly(widths, colour):
    _, valid = read(np.pad(SCENE, widths, constant_values=colour))
    np.testing.assert_array_equal(valid, np.pad(np.ones(SHAPE, bool), widths))


@pytest.mark.parametrize(
    "spoil",
    [
        as_jpeg,
        lambda image: noisy(ndimage.gaussian_filter(image, 1)),
        lambda image: noisy(ndimage.rotate(image, 0.5, reshape=False, order=1, mode="nearest")),
        lambda image: np.dstack([image, image // 2, 255 - image]),
    ],
    ids=["jpeg", "scanned", "askew", "colour"],
)
def test_an_imperfect_margin_is_left_out_with_its_blurred_edge(spoil):
    box = inner_box(Picture(spoil(np.pad(SCENE, 19, constant_values=255))))
    trimmed = np.subtract(box, (19, 19, 279, 219)) * [1, 1, -1, -1]
    assert (trimmed >= 0).all() and (trimmed <= 5).all()


def test_a_caption_does_not_hide_a_figures_margin_and_the_users_mask_still_holds():
    image = np.pad(SCENE, 40, constant_values=255)
    image[8:18, 60:110:3] = 0
    allowed = np.broadcast_to(np.arange(340) != 120, image.shape)
    usable = usable_area(Picture(image, allowed=allowed))
    np.testing.assert_array_equal(usable.window(usable.box)[1], np.pad(np.ones(SHAPE, bool), 40) & allowed)


BLOCK = shapely.box(15, 12, 245, 190)
SCENES = {
    "discs": DISCS,
    "one block": [BLOCK],
    "a plate with holes": [BLOCK - shapely.union_all(DISCS[6:9])],
    "close squares": [
        shapely.box(x, y, x + 18, y + 18) for x in range(20, 230, 20) for y in range(20, 170, 20)
    ],
    "a dish": [disc(130, 100, 95)],
    "a bar across": [shapely.box(-9, 30, 300, 45), *DISCS[10:]],
    "a block beside a disc": [shapely.box(60, 0, 260, 200) - disc(150, 90, 20), disc(25, 30, 9)],
    "nothing": [],
}


@pytest.mark.parametrize(("blur", "noise"), [(0, 0), (0.8, 0), (0.8, 2)])
@pytest.mark.parametrize("name", SCENES)
def test_a_plain_scene_is_left_as_it_is(name, blur, noise):
    image = picture(SCENES[name], SHAPE, blur=blur, noise=noise)
    values, valid = read(image)
    assert valid is None
    np.testing.assert_array_equal(values, image)


@pytest.mark.parametrize("value", [0, 65535])
@pytest.mark.parametrize("place", [(0, 0), (30, 30), np.s_[50:52, 99:101], np.s_[:, 55], np.s_[::9, ::31]])
def test_hot_and_dead_pixels_take_their_neighbours_values(place, value):
    clean = SCENE.astype(np.uint16) + 9000
    image = clean.copy()
    image[place] = value
    values, valid = read(image)
    assert valid is None
    assert np.abs(values - clean.astype(int)).max() < 70
    assert (values == clean)[image == clean].all()


def test_windows_agree_with_the_whole():
    image = noisy(np.zeros((60, 70, 2)))
    image[::7, ::5, 1] = 1e4
    usable = usable_area(Picture(image))
    whole = usable.window(usable.box)[0]
    for x0, y0, x1, y1 in (5, 7, 31, 29), (0, 0, 1, 1), (65, 56, 70, 60):
        np.testing.assert_array_equal(usable.window((x0, y0, x1, y1))[0], whole[y0:y1, x0:x1])


@pytest.mark.parametrize(("kind", "fill"), [("f4", -9999), ("f4", -3.4e38), ("i2", -32768), ("u2", 65535)])
def test_untagged_nodata_is_not_valid(kind, fill):
    y, x = np.indices(SHAPE)
    _, valid = read(np.where(x + y < 120, fill, SCENE.astype(float)).astype(kind))
    assert not valid[x + y < 117].any()
    assert valid[x + y >= 120].all()


def test_saturated_objects_and_the_smallest_ones_are_no_defects():
    cover = coverage([disc(60, 60, 15), disc(150.5, 90.5, 2), disc(200, 150, 2)], SHAPE)
    for image in noisy(500 + 9000 * cover, 20), np.where(cover > 0.4, 65535, noisy(500 + 0 * cover, 20)):
        values, valid = read(image.astype(np.uint16))
        assert valid is None
        np.testing.assert_array_equal(values, image.astype(np.uint16))

from dataclasses import replace

import numpy as np
import pytest
from drawn_ribbons import cover, overlap, photo, streets, wave

from shapesight.core.errors import InputError, UsageError
from shapesight.core.picture import Picture
from shapesight.model.file import Model, load_model, save_model
from shapesight.pipelines.ribbons import find_ribbons, teach_ribbons
from shapesight.ribbons.finder import ribbon_objects
from shapesight.ribbons.kind import RibbonKind
from shapesight.ribbons.teaching import agreement, pixel_f1
from shapesight.ribbons.training_set import plan_training_set


@pytest.fixture(scope="module")
def kind():
    images, masks = zip(*map(streets, range(4)), strict=True)
    return teach_ribbons(images, masks, name="street")


@pytest.mark.parametrize("seed", [11, 12])
def test_only_the_taught_kind_is_found(kind, seed):
    image, mask = streets(seed)
    ribbons = find_ribbons(image, model=kind)
    assert pixel_f1([agreement(ribbons.mask, mask)]) > 0.95 and kind.expected_f1 > 0.9
    assert overlap(ribbons.mask, mask) > 0.7 and set(ribbons["name"]) == {"street"}
    assert overlap(find_ribbons(image).mask, mask) < 0.7


def test_depth_and_exposure_do_not_matter(kind):
    image, _ = streets(11)
    assert overlap(kind.mask(Picture(image.astype(np.uint16) * 200)), kind.mask(Picture(image))) > 0.98


@pytest.mark.parametrize("value", [0, 90, np.nan])
def test_a_blank_picture_has_none(kind, value):
    assert not len(find_ribbons(np.full((60, 70, 3), value), model=kind))


def test_a_picture_of_several_tiles_has_no_seam(kind):
    image, mask = streets(14, shape=(90, 1100))
    line = cover([wave(45, 10, 600, 1100)], 5, mask.shape)
    image = image + line[..., None] * (5, -20, -45) * ~mask[..., None]
    assert (kind.mask(Picture(image)) & (line > 0.5)).any(axis=0).mean() > 0.98


def test_ribbons_become_named_objects(kind):
    objects = ribbon_objects(Picture(streets(11)[0]), kind)
    assert objects["name"].tolist() == ["street"] and 0 < objects["x"][0] < 160


def test_a_saved_kind_gives_the_same_mask(kind, tmp_path):
    save_model(Model(ribbons=kind), tmp_path / "street.model")
    picture = Picture(streets(11)[0])
    np.testing.assert_array_equal(
        load_model(tmp_path / "street.model").ribbons.mask(picture), kind.mask(picture)
    )


@pytest.mark.parametrize("damage", [{"halvings": 40}, {"cutoff": np.nan}, {"name": 3}, {"stages": []}])
def test_a_damaged_kind_is_refused(kind, damage):
    with pytest.raises(InputError):
        RibbonKind.from_arrays(kind.to_arrays() | damage)


def test_stages_out_of_order_are_refused(kind):
    with pytest.raises(InputError, match="features"):
        RibbonKind.from_arrays(replace(kind, stages=kind.stages[::-1]).to_arrays())


def test_a_grey_picture_is_refused_by_a_colour_kind(kind):
    with pytest.raises(InputError, match="needs 3 channels"):
        find_ribbons(np.zeros((40, 40)), model=kind)
    with pytest.raises(UsageError, match="either"):
        find_ribbons(np.zeros((40, 40, 3)), model=kind, polarity="dark")


def test_one_grey_picture_teaches_a_wide_kind():
    shape = 403, 801
    first, second = (cover([wave(200, swing, 700, 801)], 40, shape) for swing in (90, -60))
    kind = teach_ribbons([photo(first, 10)], [first > 0.5])
    assert kind.halvings == 3 and overlap(kind.mask(Picture(photo(second, 10, 1))), second > 0.5) > 0.8


def test_large_pictures_are_sampled_where_their_ribbons_are():
    mask = np.zeros((3000, 4000), bool)
    mask[1000:1003, :900] = True
    crops = plan_training_set([lambda: (Picture(mask), mask)] * 5).crops
    assert sum(crop.mask.size for crop in crops) < 2_000_000
    assert {crop.fold for crop in crops if crop.mask.any()} == {0, 1, 2}


@pytest.mark.parametrize(
    ("mask", "message"),
    [(np.zeros((50, 60)), "too few"), (np.ones((50, 60)), "100%"), (np.ones((60, 50)), "its mask")],
)
def test_useless_masks_are_refused(mask, message):
    with pytest.raises(InputError, match=message):
        teach_ribbons([np.zeros((50, 60))], [mask])

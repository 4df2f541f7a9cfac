"""Scenes on which thresholds are wrong: containers, ruled paper, shadows, crowds and extreme values."""

import numpy as np
import pytest
import shapely
from grey import boxes_of, coverage, disc, find, first_of, picture, placed
from scipy import ndimage

import shapesight as ss
from shapesight.detect.classic import plain_instances
from shapesight.detect.settings import FindSettings
from shapesight.geometry.boxes import match_boxes

SHAPE, PAPER = (240, 240), np.array([230.0, 230, 225])
SPOTS = [disc(70 + 33 * (at % 4) + 5 * (at // 4), 75 + 42 * (at // 4), 5) for at in range(12)]
OVAL = shapely.affinity.scale(disc(0, 0, 1), 20, 12)
SEEDS = [placed(OVAL, 60 + 110 * (at % 2), 60 + 105 * (at // 2), 50 * at) for at in range(4)]


def photo(background, *layers):
    """Lay (cover, colour) pairs on a background, then blur and add noise."""
    image = np.zeros((*SHAPE, 3)) + background
    for cover, colour in layers:
        cover = (coverage(cover, SHAPE, 3) if isinstance(cover, list) else cover)[..., None]
        image = image * (1 - cover) + cover * colour
    image = ndimage.gaussian_filter(image, (0.7, 0.7, 0)) + np.random.default_rng(0).normal(0, 2, image.shape)
    return image.clip(0, 255).round().astype(np.uint8)


def ruling(pitch, turn=0.0):
    y, x = np.indices(SHAPE)
    z = (x + 1j * y) * np.exp(1j * turn)
    return np.maximum(*((1.1 - np.abs(each % pitch - pitch / 2)).clip(0, 1) for each in (z.real, z.imag)))


def shadows(blur, depth=0.4):
    return depth * ndimage.gaussian_filter(np.roll(coverage(SEEDS, SHAPE), (6, 6), (0, 1)), blur), 0


def is_plain(image):
    return plain_instances(first_of(image), FindSettings(), map) is not None


def assert_finds(image, figures, least=0.7, **settings):
    objects = find(image, **settings)
    assert len(objects) == len(figures)
    assert (match_boxes(boxes_of(objects), shapely.bounds(figures), least) >= 0).all()


DISH = disc(120, 120, 112)
HARD = {
    "dish": (lambda: photo(PAPER, ([DISH], 160), (SPOTS, 120)), SPOTS),
    "faint colonies": (lambda: photo(20, ([DISH], 150), (SPOTS, 172)), SPOTS),
    "rim alone": (lambda: photo(PAPER, ([DISH - disc(120, 120, 106)], 110), (SPOTS, 110)), SPOTS),
    "tray": (lambda: photo(30, ([shapely.box(25, 30, 215, 205)], 200), (SPOTS, (200, 90, 60))), SPOTS),
    "squared paper": (lambda: photo(PAPER, (ruling(24), (160, 180, 210)), (SEEDS, (100, 60, 40))), SEEDS),
    "turned paper": (lambda: photo(PAPER, (ruling(30, 0.3), 150), (SEEDS, (100, 60, 40))), SEEDS),
    "soft shadows": (lambda: photo(PAPER, shadows(3), (SEEDS, (210, 170, 100))), SEEDS),
}


@pytest.mark.parametrize("name", HARD)
def test_only_the_things_are_found_and_not_by_thresholds(name):
    draw, figures = HARD[name]
    assert not is_plain(draw())
    assert_finds(draw(), figures, 0.8 if figures is SEEDS else 0.7)


def test_a_greatest_size_also_leaves_a_dish_out():
    assert_finds(HARD["dish"][0](), SPOTS, max_size=40)


def test_a_soft_shadow_is_left_out_of_a_dark_object():
    objects = ss.measure(find(photo(PAPER, shadows(2, 0.45), (SEEDS, (120, 70, 40)))))
    assert np.median(objects["area"]) == pytest.approx(OVAL.area, rel=0.06)


@pytest.mark.parametrize(("blur", "depth"), [(0.5, 0.25), (0.5, 0.4), (0.5, 0.55), (3, 0.4)])
def test_shadows_are_not_plain(blur, depth):
    assert not is_plain(photo(PAPER, shadows(blur, depth), (SEEDS, (210, 170, 100))))
    assert not is_plain(photo(PAPER, shadows(blur, depth), (SEEDS, 70)).mean(axis=2))
    assert is_plain(photo(PAPER, (SEEDS, 70)).mean(axis=2))


def test_a_rim_round_a_few_things_is_not_plain():
    assert not is_plain(picture([DISH - disc(120, 120, 106), *SPOTS[:2]], SHAPE))


def test_a_sliver_on_the_border_leaves_a_picture_plain():
    assert is_plain(picture([*SEEDS, shapely.box(120, -9, 125, 2)], SHAPE))


def test_a_textured_part_is_not_plain():
    grain = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=SHAPE), 2)
    assert not is_plain(picture(SEEDS, SHAPE) + 8 * coverage(SEEDS, SHAPE) * grain / grain.std())


def test_a_ring_with_things_in_it_is_an_object_among_others():
    spots = [disc(15 + 24 * (at % 10), 15 + 23 * (at // 10), 5) for at in range(20)]
    inner = [disc(120 + 25 * np.cos(turn), 150 + 25 * np.sin(turn), 5) for turn in np.arange(6)]
    figures = [disc(120, 150, 60) - disc(120, 150, 45), *spots, *inner]
    assert_finds(picture(figures, SHAPE), figures)


@pytest.mark.parametrize(("pitch", "radius", "sign"), [(10, 3, 1), (9, 2.4, -1), (12, 4.5, 1)])
def test_a_dense_crowd_is_not_taken_for_noise(pitch, radius, sign):
    discs = [disc(pitch * (x + 0.5), pitch * (y + 0.5), radius) for x, y in np.ndindex(14, 14)]
    assert_finds(sign * picture(discs, (14 * pitch,) * 2), discs, 0.6)


@pytest.fixture(scope="module")
def dim():
    return (picture([*SPOTS, disc(30, 30, 15)], SHAPE, noise=6) + 3000).astype(np.uint16)


@pytest.mark.parametrize("value", [0, 65535])
def test_hot_and_dead_pixels_change_nothing(dim, value):
    spoilt = dim.copy()
    spoilt[20, 200] = spoilt[75, 103] = spoilt[200:202, 30:32] = value
    np.testing.assert_allclose(boxes_of(find(spoilt)), boxes_of(find(dim)), atol=0.2)


@pytest.mark.parametrize("cover", [disc(200, 215, 4), shapely.LineString([(20, 215), (50, 225)]).buffer(0.8)])
def test_a_brilliant_speck_or_streak_hides_nothing(dim, cover):
    found = boxes_of(find(dim + 50_000 * ndimage.gaussian_filter(coverage([cover], SHAPE), 0.7)))
    np.testing.assert_allclose(found[found[:, 1] < 200], boxes_of(find(dim)), atol=0.5)


def test_untagged_nodata_and_a_frame_change_nothing(dim):
    y, x = np.indices(SHAPE)
    expected = boxes_of(find(dim))
    np.testing.assert_allclose(boxes_of(find(np.where(x + y > 400, -9999.0, dim))), expected, atol=0.5)
    np.testing.assert_allclose(boxes_of(find(np.pad(dim, 30))) - 30, expected, atol=0.5)


@pytest.mark.parametrize("spoil", [np.s_[::37, ::41], np.s_[170:, 200:]])
def test_extreme_values_do_not_change_ribbons(spoil):
    image = np.random.default_rng(0).normal(100, 8, SHAPE)
    image[98:102] -= 25
    clean = ss.find_ribbons(image)
    image[spoil] = -9999
    assert ss.find_ribbons(image)["length"] == pytest.approx(clean["length"], abs=2)

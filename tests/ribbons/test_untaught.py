import numpy as np
import pytest
import shapely
from drawn_ribbons import SHAPE, cover, noise, overlap, photo, segment, wave

from shapesight.core.errors import InputError
from shapesight.core.picture import Picture
from shapesight.core.pool import workers
from shapesight.ribbons.finder import find_ribbons
from shapesight.ribbons.paths import path_earnings


def find(image, **options):
    return find_ribbons(Picture(image), **options)


@pytest.mark.parametrize("depth", [-30, 30])
@pytest.mark.parametrize(("width", "angle"), [(2, 0), (3, 45), (4, 100), (7, 25), (12, 170), (22, 20)])
def test_a_ribbon_is_measured_at_any_width_angle_and_polarity(width, angle, depth):
    ribbons = find(photo(cover([segment(angle, 220)], width), depth))
    assert ribbons["length"] == pytest.approx([220], abs=3 + width / 3)
    assert ribbons["width"] == pytest.approx([width], rel=0.06, abs=0.5)
    assert abs((ribbons["angle"][0] - angle + 90) % 180 - 90) < 2


def test_a_ribbon_no_deeper_than_the_noise_is_followed():
    covered = cover([wave()], 5)
    ribbons = find(photo(covered, -6))
    assert len(ribbons.pieces) == 1 and overlap(ribbons.mask, covered > 0.5) > 0.6


def test_both_polarities_are_found_unless_one_is_asked_for():
    image = photo(cover([wave(70)], 4)) + 30 * cover([wave(170)], 8)
    assert find(image)["width"] == pytest.approx([4, 8], abs=0.4)
    assert find(image, polarity="bright")["width"] == pytest.approx([8], abs=0.4)


def test_a_ribbon_that_differs_only_in_colour_is_found():
    covered = cover([wave()], 6)
    image = np.dstack([photo(covered, depth, seed) for seed, depth in enumerate([-30, 0, 30])])
    assert overlap(find(image).mask, covered > 0.5) > 0.85


def test_the_background_between_parallel_ribbons_is_not_one():
    ribbons = find(photo(cover([[(20, y), (300, y + 20)] for y in range(30, 200, 14)], 3)))
    assert len(ribbons) == 13 and not ribbons["junctions"].any()


def test_a_tapering_ribbon_is_one():
    y, x = np.indices(SHAPE)
    ribbons = find(photo(abs(y - 120) < 1 + x / 25))
    assert len(ribbons) == 1 and ribbons.widths[0].min() < 4 and ribbons["width_max"] > 23


@pytest.mark.parametrize(("dash", "gap"), [(14, 6), (30, 12), (90, 25)])
def test_a_dashed_line_is_one_straight_ribbon(dash, gap):
    ribbons = find(photo(cover([[(x, 100), (x + dash, 100)] for x in range(0, 320, dash + gap)], 3), -40))
    assert len(ribbons) == 1 and ribbons["length"] > 300
    assert np.abs(ribbons.lines[0][:, 1] - 100).max() < 3


def discs():
    centres = np.random.default_rng(0).uniform(0, 320, (60, 2))
    return photo(shapely.contains_xy(shapely.multipoints(centres).buffer(7), *np.indices(SHAPE)[::-1]), -60)


@pytest.mark.parametrize(
    "image",
    [
        np.full(SHAPE, 7, np.uint8),
        np.full(SHAPE, np.nan),
        np.add.outer(np.arange(240), np.arange(320)) // 7,
        *(noise(1, grain=grain) for grain in (0, 1, 2, 5)),
        np.random.default_rng(0).exponential(size=SHAPE),
        photo(np.indices(SHAPE).sum(axis=0) > 250, 90),
        discs(),
        np.zeros((1, 1)),
        noise(shape=(3, 500)),
    ],
)
def test_blank_and_textured_pictures_have_none(image):
    ribbons = find(image)
    assert len(ribbons) == 0 and not ribbons.mask.any() and len(ribbons["length"]) == 0


def test_gravel_has_none_but_a_crack_through_it_is_found():
    gravel = pytest.importorskip("skimage.data").gravel()
    crack = cover([wave(250, 80, 400, 512)], 4, gravel.shape)
    assert len(find(gravel)) == 0
    assert overlap(find(gravel * (1 - 0.8 * crack)).mask, crack > 0.5) > 0.6


def test_the_rim_of_missing_data_is_no_ribbon():
    image = photo(cover([segment(0, 400)], 4))
    image[:, :60] = image[20:24] = np.nan
    assert find(image)["length"] == pytest.approx([260], abs=4)


def test_hot_pixels_hide_nothing():
    image = np.where(noise(5) > 3.9, 60_000, photo(cover([wave()], 4)))
    assert find(image)["length"] == pytest.approx([404], abs=4)


def test_a_ribbon_crosses_tiles_whatever_the_thread_count():
    image = photo(cover([wave(60, 30, 500, 1700)], 5, (121, 1701)))
    with workers(1):
        alone = find(image)
    with workers(3):
        np.testing.assert_array_equal(find(image).mask, alone.mask)
    assert len(alone) == 1 and alone["length"] > 1701 and alone["flags"] == "border"


def test_a_picture_past_the_limit_is_refused_before_it_is_read():
    with pytest.raises(InputError, match=r"vast\.tif: 20,000 x 20,000"):
        find_ribbons(Picture(np.broadcast_to(np.uint8(0), (20_000, 20_000)), "vast.tif"))


def test_earnings_match_a_plain_recursion():
    strength = np.random.default_rng(0).uniform(-1, 4, (4, 9, 11)).astype(np.float32)
    steps = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    earned = np.zeros((8, 9, 11))
    for heading, (ahead_y, ahead_x) in enumerate(steps):
        for y, x in sorted(np.ndindex(9, 11), key=lambda at: at[0] * ahead_y + at[1] * ahead_x):
            for turn in (-1, 0, 1):
                (dy, dx), gains = steps[(heading + turn) % 8], strength[(heading + turn) % 4] - 1.7
                if 0 <= y - dy < 9 and 0 <= x - dx < 11:
                    paid = np.hypot(dy, dx) * (gains[y, x] + gains[y - dy, x - dx]) / 2 - 0.1 * abs(turn)
                    total = 0.97 * earned[heading, y - dy, x - dx] + paid
                    earned[heading, y, x] = max(earned[heading, y, x], total)
    expected = (earned[:4] + earned[4:]).max(axis=0)
    np.testing.assert_allclose(path_earnings(strength, np.ones((9, 11), bool)), expected, atol=1e-3)

import numpy as np
import pytest
import shapely
from figures import written
from grey import coverage, disc, find, picture, placed
from scipy import ndimage

import shapesight as ss
from shapesight.core.runs import areas, connect, paint, row_runs
from shapesight.detect.split.declump import split_clumps
from shapesight.filters.maxima import dilate

BOLT = shapely.box(-36, -7, 26, 7) | shapely.box(26, -16, 38, 16)
THREAD = [(x, 9 + 3 * (x // 4 % 2)) for x in range(-40, 41, 4)]
WHOLE = {
    "bolt": BOLT,
    "screw": shapely.Polygon(THREAD + [(x, -y) for x, y in THREAD[::-1]]),
    "cross": shapely.box(-35, -8, 35, 8) | shapely.box(-8, -35, 8, 35),
    "dumbbell": disc(-28, 0, 15) | shapely.box(-28, -5, 28, 5) | disc(28, 0, 15),
    "chipped rod": shapely.box(-40, -8, 40, 8) - disc(0, 8, 8),
    "chipped washer": disc(0, 0, 30) - disc(0, 0, 14) - disc(30, 0, 8),
}
CLUMPS = {
    "pair": [disc(-16, 0, 20), disc(16, 0, 20)],
    "rod beside a disc": [shapely.box(-40, -14, 40, 0.3), disc(0, 20, 20)],
    "corner to corner": [shapely.box(-25, -25, 1, 1), shapely.box(-1, -1, 25, 25)],
    "three round a gap": [disc(22.5 * np.cos(turn), 22.5 * np.sin(turn), 20) for turn in (0, 2.094, 4.189)],
}


def pieces_of(figures, turn, scale=1):
    side = 110 * scale
    figures = [shapely.affinity.scale(figure, scale, scale, origin=(0, 0)) for figure in figures]
    mask = coverage([placed(figure, side / 2, side / 2, turn) for figure in figures], (side, side), 2) > 0.5
    pieces, _ = split_clumps(connect(row_runs(mask)[0]))
    np.testing.assert_array_equal(paint(pieces, (0, 0, side, side)) > 0, mask)
    return areas(pieces)


@pytest.mark.parametrize("name", WHOLE)
def test_a_part_with_concavities_of_its_own_stays_whole(name):
    assert [len(pieces_of([WHOLE[name]], turn)) for turn in range(0, 90, 13)] == [1] * 7


@pytest.mark.parametrize("scale", [1, 5])
@pytest.mark.parametrize("name", CLUMPS)
def test_a_clump_comes_apart_at_its_necks(name, scale):
    for turn in range(0, 90, 22):
        sizes = np.sort(pieces_of(CLUMPS[name], turn, scale)) / scale**2
        assert sizes == pytest.approx(np.sort(shapely.area(CLUMPS[name])), rel=0.25)


def test_a_plain_scene_of_any_sizes_is_not_scored_even_across_tiles():
    figures = [
        disc(450, 300, 220),
        placed(BOLT, 800, 60, 30),
        shapely.box(100, 560, 1500, 570),
        disc(900, 300, 6),
    ]
    image = (60 + 130 * ndimage.gaussian_filter(coverage(figures, (600, 1600), 3), 0.8)) * np.linspace(
        0.6, 1, 1600
    )
    objects = ss.measure(find(image + np.random.default_rng(0).normal(0, 2, image.shape)))
    assert objects["score"].tolist() == [1] * 4
    assert np.sort(objects["area"]) == pytest.approx(np.sort(shapely.area(figures)), rel=0.03)


def test_a_faint_object_among_plain_ones_is_still_found():
    image = picture([disc(40, 40, 15), disc(110, 40, 15)], (130, 160), noise=1)
    image += 20 * ndimage.gaussian_filter(coverage([disc(75, 95, 15)], image.shape), 0.7)
    assert len(find(image)) == 3


def test_crowded_objects_are_found_and_not_the_gaps_between_them():
    coins = [disc(41 * column + 20.5 * (row % 2), 35.6 * row, 19) for row in range(8) for column in range(8)]
    objects = ss.measure(find(picture(coins, (250, 280))))
    assert objects["area"][~objects.flagged("border")] == pytest.approx(np.pi * 19**2, rel=0.05)
    assert len(objects) > 40


def test_thin_letters_and_a_plate_full_of_holes_are_not_lost():
    letters = [placed(written(digit, pen=1.7), 20 + 45 * at, 10) for at, digit in enumerate("23567")]
    letters = [shapely.affinity.scale(letter, 0.4, 0.4) for letter in letters]
    plate = shapely.box(30, 90, 200, 150) - shapely.union_all([disc(45 + 23 * at, 120, 4) for at in range(7)])
    objects = ss.measure(find(picture([*[each.buffer(1) for each in letters], plate], (170, 260))))
    assert sorted(objects["holes"]) == [0, 0, 0, 0, 1, 7]


def test_a_heap_that_fills_the_picture_is_not_taken_for_noise():
    y, x = np.mgrid[:200, :200]
    domes = np.sqrt(np.abs(np.sin(np.pi * y / 20) * np.sin(np.pi * (x / 20 + y // 20 / 2))))
    assert 80 < len(find(60 + 120 * domes + np.random.default_rng(0).normal(0, 3, x.shape))) <= 110


def test_in_speckle_the_outline_runs_below_halfway():
    rng, mask = np.random.default_rng(0), coverage([disc(100, 100, 15)], (200, 200))
    clean = 20 + 200 * ndimage.gaussian_filter(mask, 2)
    speckle, even = rng.gamma(1.5, 40, mask.shape), rng.normal(0, 49, mask.shape)
    larger, true = (ss.measure(find(clean + noise))["diameter"].max() for noise in (speckle, even))
    assert true == pytest.approx(30, abs=1.2)
    assert 0.7 < larger - true < 3


@pytest.mark.parametrize("reach", [0, 1, 2, 6, 30])
def test_dilation_matches_scipy(reach):
    image = np.random.default_rng(reach).random((17, 40))
    np.testing.assert_array_equal(
        dilate(image, reach), ndimage.maximum_filter(image, 2 * reach + 1, mode="nearest")
    )

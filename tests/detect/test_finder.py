import numpy as np
import pytest
import shapely
from grey import boxes_of, coverage, disc, find, picture, placed
from scipy import ndimage

import shapesight as ss
from shapesight.geometry.boxes import match_boxes

WASHER = disc(0, 0, 26) - disc(0, 0, 12)
BOLT = shapely.box(-36, -7, 26, 7) | shapely.box(26, -16, 38, 16)
ROD = shapely.box(-40, -7, 40, 7)


def pushed_against(figure, neighbour):
    while figure.distance(neighbour) > 0:
        figure = shapely.affinity.translate(figure, -0.5, 0)
    return figure


@pytest.fixture(scope="module")
def parts():
    figures = [
        placed(WASHER, 60, 60),
        placed(BOLT, 70, 170, 60),
        placed(ROD, 260, 60, 100),
        placed(WASHER, 260, 180),
    ]
    partners = [placed(BOLT, 150, 65, 20), placed(ROD, 170, 175, -15), placed(WASHER, 350, 62)]
    return figures + [pushed_against(figure, figures[index]) for index, figure in enumerate(partners)]


@pytest.fixture(scope="module")
def tray(parts):
    return picture(parts, (240, 400)) * np.linspace(0.5, 1, 400)


def matched(objects, figures, least=0.8):
    rows = match_boxes(boxes_of(objects), shapely.bounds(figures), least)
    assert len(objects) == len(figures)
    assert (rows >= 0).all()
    return objects[rows]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(100, 5, (300, 300)),
        lambda rng: np.linspace(0, 255, 300) + np.zeros((300, 1)),
        lambda rng: np.linspace(20, 230, 300) + rng.normal(0, 1, (300, 300)),
        lambda rng: rng.gamma(1, 20, (300, 300)),
        lambda rng: np.full((300, 300), 7),
        lambda rng: rng.integers(0, 256, (200, 200, 3)),
    ],
)
def test_a_picture_of_nothing_has_no_objects(make):
    objects = find(make(np.random.default_rng(1)).clip(0, 255).astype(np.uint8))
    assert len(objects) == 0
    assert {"id", "x", "x0", "score", "flags"} <= set(objects.to_pandas())


def test_touching_parts_come_out_whole_with_their_holes(parts, tray):
    objects = matched(ss.measure(find(tray)), parts)
    assert objects["holes"].tolist() == [len(part.interiors) for part in parts]
    assert objects["area"] == pytest.approx(shapely.area(parts), rel=0.03)
    assert objects.flagged("split").tolist() == [True, True, True, False, True, True, True]


def test_a_highlight_as_bright_as_the_background_is_no_hole_but_a_hole_beside_it_is():
    y, x = np.mgrid[:140, :260]
    image = 250 - picture([disc(70, 70, 45), disc(190, 70, 45) - disc(190, 70, 16)], x.shape)
    image += 135 * np.exp(-((np.hypot(x - 70, y - 70) / 19) ** 2))
    assert ss.measure(find(image)).to_pandas().sort_values("x")["holes"].tolist() == [0, 1]


def test_no_split_leaves_clumps_whole(tray):
    assert len(find(tray, split=False)) == 4


@pytest.mark.parametrize("change", [lambda image: 255 - image, lambda image: 1e-9 * image - 3e-8])
def test_the_negative_and_other_units_give_the_same_objects(tray, change):
    np.testing.assert_allclose(boxes_of(find(change(tray))), boxes_of(find(tray)), atol=0.05)


@pytest.mark.parametrize(
    "change",
    [
        np.fliplr,
        np.rot90,
        lambda image: np.pad(image, ((13, 0), (7, 0)), "reflect"),
        lambda image: ndimage.zoom(image, 3, mode="nearest"),
    ],
)
def test_a_mirror_turn_shift_or_zoom_keeps_the_objects(tray, change):
    before, after = (np.sort(ss.measure(find(image))["area"]) for image in (tray, change(tray)))
    zoom = 9 if change(tray).size > 4 * tray.size else 1
    np.testing.assert_allclose(after / zoom, before, rtol=0.03)


@pytest.mark.parametrize("blur", [0.5, 0.8])
def test_a_turning_grey_bar_keeps_its_size(blur):
    turns = np.arange(0, 180, 1)
    bars = [
        placed(shapely.box(-20, -5, 20, 5), 30 + turn % 15 * 56, 30 + turn // 15 * 56, turn) for turn in turns
    ]
    objects = matched(ss.measure(find(picture(bars, (690, 850), blur=blur, noise=0.5))), bars)
    for name, size in {"length": 40, "width": 10, "feret_max": 41.23, "feret_min": 10}.items():
        assert objects[name] == pytest.approx(size, abs=0.3), name
    assert np.abs((objects["angle"] - turns + 90) % 180 - 90).max() < 0.5


def test_the_outline_of_a_disc_is_within_a_fraction_of_a_pixel():
    (ring,) = find(picture([disc(50.3, 40.6, 25)], (90, 100), noise=1)).outlines[0]
    assert np.hypot(*(ring - [50.3, 40.6]).T) == pytest.approx(25, abs=0.15)


@pytest.mark.parametrize("gap", [np.nan, -9999])
def test_a_wide_margin_of_nodata_is_no_object(gap):
    image = np.full((400, 400), gap, float)
    image[150:260, 130:270] = picture([shapely.box(60, 50, 80, 60)], (110, 140), blur=0)
    objects = ss.measure(find(ss.Picture(image, nodata=-9999)))
    assert objects["area"] == pytest.approx([200], abs=2)


def test_a_block_on_the_top_row_is_closed_and_flagged():
    objects = ss.measure(find(picture([shapely.box(20, -5, 50, 20), disc(90, 50, 14)], (80, 120))))
    assert objects["flags"].tolist() == ["border", ""]
    assert (objects["y0"][0], objects["area"][0]) == (0, pytest.approx(600, abs=5))


@pytest.mark.parametrize("noise", [0, 300])
@pytest.mark.parametrize("kind", ["<u2", ">u2", "strided", "read-only"])
def test_a_block_that_fills_most_of_the_picture(kind, noise):
    image = np.random.default_rng(0).normal(5000, noise, (900, 1000))
    image[100:800, 150:850] += 20000
    image = image.astype(">u2" if kind == ">u2" else "<u2")
    image = np.repeat(image, 2, axis=1)[:, ::2] if kind == "strided" else image
    image.flags.writeable = kind != "read-only"
    assert ss.measure(find(image))["area"] == pytest.approx([490_000], abs=noise / 5)


def test_objects_four_pixels_across():
    dots = [disc(20.3 + 25 * column, 20.6 + 25 * row, 2) for row in range(4) for column in range(5)]
    matched(find(picture(dots, (120, 140), blur=0.5)), dots, 0.5)


def test_both_polarities_and_colour_alone_in_one_picture():
    discs = [disc(50 + 70 * index, 60, 20) for index in range(3)]
    image = np.random.default_rng(0).normal(120, 2, (120, 240, 3))
    for figure, step in zip(discs, [(70, 70, 70), (-70, -70, -70), (60, -60, 0)], strict=True):
        image += coverage([figure], (120, 240))[..., None] * step
    matched(find(image), discs)
    matched(find(image, channel="blue"), discs[:2])
    matched(find(image, channel="grey", polarity="dark"), discs[1:2])


def test_sizes_and_the_border_limit_what_is_kept():
    discs = [disc(40, 40, 8), disc(100, 50, 14), disc(170, 60, 25), disc(100, 118, 14)]
    image = picture(discs, (120, 220))
    matched(find(image, min_size=20, max_size=40, exclude_border=True), discs[1:2])


def test_small_objects_are_not_lost_beside_large_ones_in_a_large_picture():
    large = [disc(300 + 450 * index, 300, 150) for index in range(3)]
    small = [disc(60 + 47 * index, 700 + 35 * (index % 7), 5) for index in range(30)]
    image = np.random.default_rng(0).normal(60, 2, (1000, 1500))
    image += 130 * coverage(large + small, image.shape, fine=2)
    matched(find(image), large + small, 0.7)


def test_examples_choose_a_cut_that_the_picture_does_not_show():
    nut = shapely.Point(0, 0).buffer(30, 2) - disc(0, 0, 12)
    figures = [placed(ROD, 60, 70, 90), placed(ROD, 230, 70, 30)]
    figures.append(pushed_against(placed(nut, 130, 70, 22.5), figures[0]))
    examples = [ss.Shape.from_mask(coverage([placed(part, 50, 50)], (100, 100)) > 0.5) for part in (ROD, nut)]
    model = ss.Model(library=ss.Library.from_shapes(examples, ["rod", "nut"]))
    objects = matched(ss.measure(ss.find(picture(figures, (140, 300)), model=model)), figures)
    assert objects["area"] == pytest.approx(shapely.area(figures), rel=0.04)


@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (50, 2), (3, 3), (5, 2000), (9, 9, 3), (20, 20, 5)])
def test_tiny_and_thin_pictures_give_a_table(shape):
    objects = ss.measure(find(np.random.default_rng(0).gamma(1, 30, shape)))
    assert "area" in objects.to_pandas()
    assert (objects["area"] > 0).all()


def test_a_wrong_channel_names_the_choices():
    with pytest.raises(ss.InputError, match="red, green, blue, grey or a number from 1 to 3"):
        find(np.zeros((9, 9, 3)), channel="purple")

import numpy as np
import pytest
import shapely
from busy import MIXED, matched, on_cloth, scene
from grey import boxes_of, disc, placed

import shapesight as ss

BEANS = scene(["bean"] * 9, columns=3)


@pytest.fixture(scope="module")
def beans():
    return ss.find(BEANS.image)


def test_things_on_cloth_are_found_whole_and_the_weave_is_not(beans):
    objects = matched(ss.measure(beans), BEANS.boxes(), 0.85)
    assert objects["area"] == pytest.approx(shapely.area(BEANS.figures), rel=0.05)
    assert ((objects["score"] > 0.5) & (objects["score"] <= 1)).all()
    assert "name" not in objects.columns


@pytest.mark.parametrize("names", [MIXED, ["bean"] * 11 + ["coin"]], ids=["two kinds", "a lone coin"])
def test_things_of_another_kind_are_kept(names):
    drawn = scene(names, 1)
    matched(ss.find(drawn.image), drawn.boxes())


def test_one_subject_is_found_in_one_piece():
    key = placed(disc(-40, 0, 30) | shapely.box(-20, -9, 70, 9) | shapely.box(45, 0, 60, 26), 110, 85, 20)
    band = key & placed(shapely.box(0, -30, 14, 30), 110, 85, 20)
    image = on_cloth([key, band], [(215, 180, 70), (180, 140, 50)], (170, 220))
    objects = matched(ss.measure(ss.find(image)), shapely.bounds([key]), 0.9)
    assert objects["area"] == pytest.approx([key.area], rel=0.05)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: np.full((90, 120), 77, np.uint8),
        lambda rng: np.full((90, 120), np.nan),
        lambda rng: rng.normal(100, 10, (150, 150, 3)),
        lambda rng: rng.gamma(1, 20, (150, 150)),
        lambda rng: rng.normal(np.linspace(40, 200, 150), 3, (120, 150)),
        lambda rng: on_cloth([], [], (160, 200)),
    ],
    ids=["flat", "no data", "noise", "speckle", "a gradient", "cloth"],
)
def test_an_empty_picture_gives_nothing(make, beans):
    objects = ss.find(make(np.random.default_rng(0)))
    assert len(objects) == 0
    assert list(objects.to_pandas()) == list(beans.to_pandas())


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (1, 300), (300, 3), (9, 9, 3)])
def test_tiny_and_thin_pictures_give_objects_within_them(shape):
    image = np.random.default_rng(0).gamma(1, 30, shape)
    unguided, marked = ss.find(image), ss.find(image, like=[(0.5, 0.5)])
    boxes = np.vstack([boxes_of(unguided), boxes_of(marked)])
    assert len(marked) >= 1
    assert (boxes >= 0).all() and (boxes[:, 2:] <= shape[1::-1]).all()


def test_the_least_score_moves_the_cut_off(beans):
    scores = np.sort(beans["score"])
    strict = ss.find(BEANS.image, min_score=float(scores[3:5].mean()))
    np.testing.assert_allclose(np.sort(strict["score"]), scores[4:], atol=0.01)
    assert len(strict) == 5
    assert len(ss.find(BEANS.image, min_score=1)) == 0


def test_limits_of_size_choose_among_the_things():
    drawn = scene(["bean", "coin"] * 3, columns=3)
    matched(ss.find(drawn.image, min_size=30), drawn.boxes("coin"))
    matched(ss.find(drawn.image, max_size=28), drawn.boxes("bean"))


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.astype(np.uint16) * 12 + 900,
        lambda image: image * np.float32(1e-4) - 3,
        lambda image: image.repeat(3, axis=2)[..., :7].astype(np.uint16),
        lambda image: image[..., :2],
        lambda image: image[..., 1],
    ],
    ids=["16 bits", "floats", "seven channels", "two channels", "grey"],
)
def test_any_depth_and_any_channels_give_the_same_things(change):
    matched(ss.find(change(BEANS.image)), BEANS.boxes(), 0.8)


def test_pixels_without_data_are_no_object():
    image = BEANS.image.astype(float)
    image[:52, :52] = np.nan
    matched(ss.find(image), BEANS.boxes()[1:])

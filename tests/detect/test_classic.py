"""The classic detector on busy scenes, where its trees decide."""

import numpy as np
import pytest
import shapely
from grey import boxes_of, coverage, disc, find, first_of, picture, placed
from scipy import ndimage

from shapesight.detect.classic import plain_instances, scored_candidates
from shapesight.detect.settings import FindSettings
from shapesight.geometry.boxes import match_boxes

SHAPE = 180, 240
OVAL = shapely.affinity.scale(disc(0, 0, 1), 15, 10)
OVALS = [placed(OVAL, 32 + 58 * (at % 4), 35 + 55 * (at // 4), 37 * at) for at in range(12)]


@pytest.fixture(scope="module")
def busy():
    """Grainy ovals of unequal brightness on a mottled background."""
    rng = np.random.default_rng(0)
    mottle, grain = (ndimage.gaussian_filter(rng.normal(size=SHAPE), sigma) for sigma in (12, 1.5))
    ovals = sum(rng.uniform(50, 130) * coverage([oval], SHAPE) for oval in OVALS)
    image = 60 + 6 * mottle / mottle.std() + ovals * (1 + 0.12 * grain / grain.std())
    return ndimage.gaussian_filter(image, 0.8) + rng.normal(0, 4, SHAPE)


def scored_boxes(image):
    """The boxes found in a picture of which no tile is plain, so that only the scorer can give any."""
    assert all(tile.runs is None for tile in first_of(image).tiles.values())
    objects = find(image)
    assert (objects["score"] < 1).all()
    return boxes_of(objects)


def assert_same_boxes(found, expected, least):
    assert len(found) == len(expected)
    assert (match_boxes(found, expected, least) >= 0).all()


def test_the_scorer_finds_what_thresholds_cannot(busy):
    assert_same_boxes(scored_boxes(busy), shapely.bounds(OVALS), 0.85)


@pytest.mark.parametrize("change", [lambda image: 255 - image, lambda image: 1e-9 * image - 3e-8])
def test_the_negative_and_other_units_give_the_same_objects(busy, change):
    np.testing.assert_allclose(scored_boxes(change(busy)), scored_boxes(busy), atol=0.1)


@pytest.mark.parametrize(
    ("change", "undo"),
    [
        (np.fliplr, lambda boxes: np.abs(boxes[:, [2, 1, 0, 3]] - [SHAPE[1], 0, SHAPE[1], 0])),
        (np.transpose, lambda boxes: boxes[:, [1, 0, 3, 2]]),
        (lambda image: ndimage.zoom(image, 2, order=1, mode="reflect", grid_mode=True), lambda b: b / 2),
    ],
    ids=["mirror", "transpose", "zoom"],
)
def test_a_mirror_or_zoom_keeps_the_objects(busy, change, undo):
    assert_same_boxes(undo(scored_boxes(change(busy))), scored_boxes(busy), 0.9)


def test_only_a_plain_picture_has_plain_instances(busy):
    assert len(plain_instances(first_of(picture(OVALS, SHAPE)), FindSettings(), map).masks) == len(OVALS)
    assert plain_instances(first_of(busy), FindSettings(), map) is None


@pytest.mark.parametrize("finest", [0, 1, 9])
def test_scored_candidates_mark_the_chosen_among_the_rest(busy, finest):
    found = scored_candidates(first_of(busy), FindSettings(), map, finest=finest)
    assert found["level"].min() == min(finest, 2)
    if finest < 2:
        assert len(found) > len(OVALS)
        assert_same_boxes(found.take(found["chosen"]).boxes(), shapely.bounds(OVALS), 0.7)


def test_a_clear_shape_that_the_trees_do_not_know_is_kept_whole_with_their_own_score():
    turns = np.linspace(0, 13, 150)
    spiral = shapely.LineString(np.c_[np.cos(turns), np.sin(turns)] * (8 + 3.5 * turns)[:, None]).buffer(4)
    image = picture([placed(spiral, 80, 90)], SHAPE, noise=1) + 25 * coverage([disc(195, 90, 14)], SHAPE)
    objects = find(image)
    assert_same_boxes(boxes_of(objects), shapely.bounds([placed(spiral, 80, 90), disc(195, 90, 14)]), 0.9)
    assert objects["score"][0] not in (0.5, 1)


def test_a_least_score_moves_the_cut_off(busy):
    scores = np.sort(find(busy)["score"])
    assert np.sort(find(busy, min_score=scores[4])["score"]).min() >= scores[4]
    assert len(find(busy, min_score=1)) == 0
    assert len(find(busy, min_score=0)) >= len(scores)

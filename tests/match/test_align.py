import numpy as np
import pytest
import shapely
from figures import PARTS, digitised, exact, regular
from shapely import affinity

from shapesight.match.align import align


@pytest.mark.parametrize("name", ["bolt", "bracket", "nut"])
@pytest.mark.parametrize("angle", [17, 111, 263])
def test_a_turned_and_scaled_part_is_laid_over_its_example(name, angle):
    moving = digitised(PARTS[name], angle, 2).outlines
    alignment = align(moving, exact(PARTS[name]).outlines)
    points = shapely.points(alignment.apply(moving).rings.values)
    assert shapely.distance(PARTS[name].boundary, points).max() < 0.8
    assert not alignment.mirrored[0]


@pytest.mark.parametrize("angle", [0, 75, 200])
def test_a_wrong_handed_part_is_mirrored(angle):
    moving = exact(affinity.rotate(affinity.scale(PARTS["bracket"], -3, 3), angle)).outlines
    alignment = align(moving, exact(PARTS["bracket"]).outlines)
    assert alignment.mirrored[0]
    assert (
        shapely.distance(PARTS["bracket"].boundary, shapely.points(alignment.apply(moving)[0][0])).max() < 0.3
    )


def test_a_chip_does_not_pull_at_the_fit():
    chipped = exact(PARTS["washer"] - affinity.translate(regular(10), 30)).outlines
    alignment = align(chipped, exact(PARTS["washer"]).outlines)
    assert abs(alignment.factors[0]) == pytest.approx(1, abs=0.005)
    assert abs(alignment.shifts[0]) < 0.2


def test_upright_neither_turns_far_nor_mirrors():
    moving = exact(affinity.scale(PARTS["bolt"], -1, 1)).outlines
    alignment = align(moving, exact(PARTS["bolt"]).outlines, upright=True)
    assert abs(np.angle(alignment.factors[0], deg=True)) < 40
    assert not alignment.mirrored[0]

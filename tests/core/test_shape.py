import numpy as np
import pytest

from shapesight.core.errors import InputError
from shapesight.core.shape import Shape

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]


@pytest.mark.parametrize("points", [SQUARE, SQUARE[::-1], [*SQUARE, SQUARE[0]]])
def test_an_outline_is_oriented_and_opened(points):
    shape = Shape.from_outline(points)
    assert len(shape.rings[0]) == 4
    assert shape.outlines.ring_areas().tolist() == [16]


def test_a_small_loop_is_cut_off():
    shape = Shape.from_outline([[0, 0], [41, 0], [40, -1], [40, 40], [0, 40]])
    assert shape.outlines.ring_areas() == pytest.approx([1600])


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([[0, 0], [1, 1], [2, 2]], "one line"),
        ([[0, 0], [4, 4], [4, 0], [0, 4]], "crosses itself"),
        ([[0, 0], [1, np.nan], [2, 0]], "point 2"),
        ([[0, 0], [0, 0], [1, 1]], "at least 3"),
        ([1, 2, 3], "shape"),
    ],
)
def test_a_bad_outline_names_its_file_and_cause(points, cause):
    with pytest.raises(InputError, match=f"leaf.csv.*{cause}"):
        Shape.from_outline(points, source="leaf.csv")


def test_an_empty_mask_is_refused():
    with pytest.raises(InputError, match="empty"):
        Shape.from_mask(np.zeros((3, 3)))

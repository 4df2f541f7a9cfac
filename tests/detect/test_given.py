import numpy as np
import pytest
from grey import boxes_of, coverage, disc

import shapesight as ss
from shapesight.core.runs import paint


@pytest.fixture
def squares():
    mask = np.zeros((40, 60), np.uint8)
    mask[5:15, 5:15] = mask[20:22, 30:32] = 255
    return mask


@pytest.mark.parametrize(
    "change", [lambda m: m, lambda m: 255 - m, lambda m: m > 0, lambda m: np.dstack([m, 0 * m, m])]
)
def test_a_mask_gives_exactly_its_pixels(squares, change):
    objects = ss.find(change(squares))
    assert len(objects) == 2
    np.testing.assert_array_equal(paint(objects.runs, (0, 0, 60, 40)) > 0, squares > 0)


def test_the_corners_decide_the_ground_before_the_border_does():
    assert ss.measure(ss.find(coverage([disc(20, 20, 24)], (40, 40)) > 0.5))["holes"].tolist() == [0]


def test_a_mask_is_split_only_on_request():
    mask = coverage([disc(25, 25, 15), disc(52, 25, 15)], (50, 80)) > 0.5
    pieces = ss.measure(ss.find(mask, split=True))
    assert (len(ss.find(mask)), pieces["flags"].tolist()) == (1, ["split", "split"])
    assert pieces["area"].sum() == mask.sum()


def test_a_threshold_takes_the_smaller_side_unless_told(squares):
    image = 200 - squares // 2 + np.arange(60) // 6
    assert boxes_of(ss.find(image, threshold=150)).tolist() == [[5, 5, 15, 15], [30, 20, 32, 22]]
    assert boxes_of(ss.find(image, threshold=150, polarity="bright")).tolist() == [[0, 0, 60, 40]]


def test_labels_are_kept_and_may_have_several_pieces():
    objects = ss.measure(np.array([[0, 9, 0, 9], [4, 4, 4, 0]]), np.array([[1, 2, 3, 4], [5, 6, 7, 8]]))
    assert objects.to_pandas()[["label", "area", "intensity_mean"]].to_numpy().tolist() == [
        [4, 3, 6],
        [9, 2, 3],
    ]


def test_labels_that_are_not_whole_numbers_are_refused():
    with pytest.raises(ss.InputError, match="whole numbers"):
        ss.measure(np.array([[0.5, 1]]))


def test_an_image_of_another_size_is_refused():
    with pytest.raises(ss.InputError, match="is 3 x 2, and its labels 2 x 2"):
        ss.measure(np.ones((2, 2), int), np.ones((2, 3)))

import numpy as np
import pytest
from scipy import ndimage

from shapesight.core.runs import areas, boxes, connect, group_runs, paint, rasterise, row_runs
from shapesight.core.tracing import pixel_edges


@pytest.fixture(params=[0, 0.2, 0.5, 0.8, 1])
def mask(request):
    return np.random.default_rng(3).random((40, 50)) < request.param


def test_components_match_scipy(mask):
    labels = ndimage.label(mask, np.ones((3, 3)))[0]
    runs = connect(row_runs(mask)[0])
    np.testing.assert_array_equal(paint(runs, (0, 0, 50, 40)), labels)
    np.testing.assert_array_equal(paint(runs, (7, 5, 30, 22)), labels[5:22, 7:30])
    assert boxes(runs).tolist() == [
        [x.start, y.start, x.stop, y.stop] for y, x in ndimage.find_objects(labels)
    ]


def test_pixel_edges_enclose_exactly_the_pixels(mask):
    runs = connect(row_runs(mask)[0])
    edges = pixel_edges(runs)
    np.testing.assert_array_equal(np.bincount(edges.owners, edges.ring_areas()), areas(runs))
    np.testing.assert_array_equal(rasterise(edges).values, runs.values)


def test_labels_may_be_huge_and_sparse():
    runs, used = group_runs(*row_runs(np.array([[2**40, 0, 7], [7, 7, 2**40]])))
    assert used.tolist() == [7, 2**40]
    assert areas(runs).tolist() == [3, 2]

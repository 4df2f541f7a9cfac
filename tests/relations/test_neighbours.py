import numpy as np
import pytest
from scipy.spatial.distance import cdist

from shapesight.core.runs import group_runs, row_runs
from shapesight.relations.borders import Borders
from shapesight.relations.nearest import nearest_others
from shapesight.relations.neighbours import neighbour_columns


def borders_of(labels, band=10**6):
    runs, borders = group_runs(*row_runs(labels))[0], Borders()
    for start in range(0, len(runs), band):
        borders.add(runs.part(start, min(start + band, len(runs))))
    return borders


@pytest.mark.parametrize("band", [1, 7, 1000])
def test_borders_match_a_count_of_pixel_edges_whatever_the_bands(band):
    rng = np.random.default_rng(0)
    cells = cdist(np.argwhere(np.ones((50, 60))), rng.uniform(0, 55, (40, 2))).argmin(axis=1)
    in_reading_order = np.unique(cells, return_index=True)[1].argsort().argsort()
    labels = (in_reading_order[np.unique(cells, return_inverse=True)[1]] + 1).reshape(50, 60)
    labels[1:][(labels[1:] == labels[:-1]) & (rng.random((49, 60)) < 0.1)] = 0
    padded, edges = np.pad(labels, 1), np.zeros((labels.max() + 1,) * 2)
    for axis in (0, 1):
        np.add.at(edges, (padded, np.roll(padded, 1, axis)), 1)
    edges = (edges + edges.T) * (1 - np.eye(len(edges)))

    borders = borders_of(labels, band)
    pairs, lengths = borders.shared()
    assert borders.totals().tolist() == edges[1:].sum(axis=1).tolist()
    assert pairs.tolist() == np.argwhere(np.triu(edges[1:, 1:])).tolist()
    assert lengths.tolist() == edges[1:, 1:][tuple(pairs.T)].tolist()


def test_the_columns_of_two_touching_squares_and_a_lone_one():
    labels = np.zeros((20, 12), int)
    labels[:4, :4], labels[:4, 4:8], labels[10:14, :4] = 1, 2, 3
    centres, ids = np.array([[2.0, 2], [6, 2], [2, 12]]), np.array([1, 2, 3])
    columns = neighbour_columns(ids, centres, borders_of(labels))
    assert [column.tolist() for column in columns.values()] == [
        [2, 1, 1],
        [4, 4, 10],
        [1, 1, 0],
        [0.25, 0.25, 0],
    ]
    stretched = neighbour_columns(ids, centres, borders_of(labels), np.diag([3.0, 0.5]))
    assert (stretched["neighbour"][0], stretched["neighbour_distance"][0]) == (3, 5)


def test_a_lone_object_has_no_neighbour():
    columns = neighbour_columns(np.array([1]), np.ones((1, 2)), borders_of(np.ones((2, 2), int)))
    assert columns["neighbour"][0] == 0 and np.isnan(columns["neighbour_distance"][0])


@pytest.mark.parametrize("count", [30, 900])
def test_no_point_is_its_own_neighbour_even_where_several_coincide(count):
    points = np.random.default_rng(0).random((count, 2))
    points[:6] = 0.5
    distances, rows = nearest_others(points, 3)
    assert (rows != np.arange(count)[:, None]).all()
    assert distances == pytest.approx(np.sort(cdist(points, points))[:, 1:4])

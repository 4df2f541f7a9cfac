import numpy as np
import pytest
import shapely
from figures import blob, exact, wobbled
from scipy.spatial.distance import cdist
from shapely import affinity, box

from shapesight.core.shape import Shape
from shapesight.match.distance import distances, outlines_of
from shapesight.match.survey import mean_shape, survey


def test_the_map_of_points_in_a_plane_keeps_their_distances():
    points = np.random.default_rng(0).normal(size=(30, 2)) * [3, 1]
    result = survey(cdist(points, points))
    np.testing.assert_allclose(cdist(result.places, result.places), cdist(points, points), atol=1e-9)
    assert result.shares.sum() == pytest.approx(1)


def test_clusters_are_found_and_numbered_by_size():
    rng = np.random.default_rng(0)
    kinds, sizes = [blob(rng) for _ in range(3)], [4, 9, 6]
    table = distances([Shape.from_outline(wobbled(kinds[k], rng)) for k in np.repeat(range(3), sizes)])
    assert survey(table).clusters.tolist() == np.repeat([2, 0, 1], sizes).tolist()
    assert survey(table, clusters=2).clusters.max() == 1


@pytest.mark.parametrize("count", [1, 2, 8])
def test_equal_shapes_are_one_cluster_at_one_place(count):
    result = survey(np.zeros((count, count)))
    assert not result.clusters.any()
    assert not result.places.any()


def test_the_mean_of_turned_bars_is_the_bar_in_between():
    bars = [
        affinity.rotate(box(0, 0, length * k, 10 * k), 70 * k) for k, length in enumerate([26, 30, 34], 1)
    ]
    outlines = outlines_of(map(exact, bars))
    mean, members = mean_shape(outlines, distances(outlines))
    rectangle = shapely.oriented_envelope(shapely.Polygon(mean))
    sides = np.hypot(*np.diff(rectangle.exterior.coords, axis=0).T)
    assert sides.max() / sides.min() == pytest.approx(3, rel=0.03)
    assert shapely.Polygon(mean).area > 0.98 * rectangle.area
    assert len(members) == 3

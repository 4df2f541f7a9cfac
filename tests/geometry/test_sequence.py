import numpy as np
import pytest
import shapely
from maruyama import POLYGONS, PRINTED

from shapesight.core.ragged import Ragged
from shapesight.geometry.sequence import kernel_point, pattern_sequences, sequence_features

HOOK = np.array([[-2.0, -2], [6, -2], [6, 4], [4, 4], [4, -1], [1, -1], [1, 2], [-2, 2]])


def features_of(polygon):
    ring = np.subtract(polygon["vertices"], polygon["encoding_point"])
    features = sequence_features(pattern_sequences(Ragged.from_rows([ring])))
    return {name: values[0] for name, values in features.items()}


@pytest.mark.parametrize("name", POLYGONS)
def test_the_papers_polygons_have_its_features(name):
    polygon, printed = POLYGONS[name], PRINTED.loc[name]
    found, tight = features_of(polygon), polygon["match"] == "tight"
    for feature, value in found.items():
        assert value == pytest.approx(polygon["recomputed"][feature], rel=1e-6, abs=1e-6), feature
    for feature in "maxamp", "meanvdn", "dive", "dsquare", "avdive":
        assert found[feature] == pytest.approx(printed[feature], abs=0.001 if tight else 0.008), feature
    for feature in "perimeter", "area", "p_over_a", "p2_over_a", "p_sra":
        assert found[feature] == pytest.approx(printed[feature], rel=0.005 if tight else 0.025), feature
    assert found["alt"] == printed["alt"]
    assert found["maximal"] == printed["maximal"] or name == "S11"


@pytest.mark.parametrize("outer", [False, True])
def test_rays_end_where_shapely_says(outer):
    radii = pattern_sequences(Ragged.from_rows([HOOK]), rays=50, outer=outer)[0]
    for ray, radius in enumerate(radii):
        end = 20 * np.exp(2j * np.pi * ray / 50)
        crossings = shapely.LinearRing(HOOK) & shapely.LineString([(0, 0), (end.real, end.imag)])
        distances = np.hypot(*shapely.get_coordinates(crossings).T)
        assert radius == pytest.approx(distances.max() if outer else distances.min())


def test_a_ray_that_misses_has_no_length():
    beside = np.array([[2.0, -1], [4, -1], [4, 1], [2, 1]])
    np.testing.assert_allclose(
        pattern_sequences(Ragged.from_rows([beside]), rays=4, outer=True), [[4, 0, 0, 0]]
    )


def test_the_kernel_point_sees_every_corner():
    corner = np.array([[0.0, 0], [10, 0], [10, 2], [2, 2], [2, 10], [0, 10]])
    np.testing.assert_allclose(kernel_point(corner), [1, 1])
    assert kernel_point(HOOK) is None

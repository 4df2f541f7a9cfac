import numpy as np
import pytest
from maruyama import PICKS, POLYGONS, PRINTED, SETS
from odd_parts import PARTS, placed, silhouette

from shapesight.core.errors import InputError
from shapesight.core.shape import Shape
from shapesight.odd.attention import FEATURES, ChoiceRule, choose
from shapesight.odd.features import shape_features

SQUARE = [[0, 0], [9, 0], [9, 9], [0, 9]]
HOOK = [[-2, -2], [6, -2], [6, 4], [4, 4], [4, -1], [1, -1], [1, 2], [-2, 2]]


def paper_shapes(names):
    return [Shape.from_outline(POLYGONS[name]["vertices"]) for name in names]


def test_the_papers_polygons_have_its_counts_convexity_and_symmetry():
    features, printed = shape_features(paper_shapes(POLYGONS)), PRINTED.loc[list(POLYGONS)]
    assert set(features) == set(FEATURES[:21])
    for name in "vertex", "convexv", "concavev", "convex", "symmetric":
        np.testing.assert_array_equal(features[name], printed[name], name)
    np.testing.assert_allclose(
        features["d_edges"], [each["recomputed"]["d_edges"] for each in POLYGONS.values()], atol=1e-6
    )


def test_choices_from_the_polygons_mostly_agree_with_people():
    drawn = {n: rows.shape_id for n, rows in SETS.items() if set(rows.shape_id) <= set(POLYGONS)}
    chosen = {
        n: choose(shape_features(paper_shapes(names)), ChoiceRule()).first for n, names in drawn.items()
    }
    assert np.mean([first in PICKS[n] for n, first in chosen.items()]) >= 12 / 15


def test_turning_a_polygon_changes_no_feature():
    rng = np.random.default_rng(0)
    shapes = [Shape.from_outline(placed(PARTS["bolt"], rng).exterior.coords) for _ in range(5)]
    for name, values in shape_features(shapes).items():
        np.testing.assert_allclose(values, values[0], rtol=0.05, atol=0.01, err_msg=name)


def test_corners_are_counted_on_silhouettes():
    rng = np.random.default_rng(0)
    features = shape_features([silhouette(placed(PARTS[name], rng)) for name in ("rod", "nut", "bolt")])
    assert features["convexv"].tolist() == [4, 6, 6]
    assert features["concavev"].tolist() == [0, 0, 2]


def test_a_curve_has_its_extremes_for_vertices():
    turns = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    petals = [(30 + 5 * np.cos(k * turns))[:, None] * np.c_[np.cos(turns), np.sin(turns)] for k in (3, 4, 6)]
    features = shape_features([Shape.from_outline(xy) for xy in petals])
    assert features["vertex"].tolist() == [6, 8, 12]
    np.testing.assert_allclose(features["d_edges"], 0, atol=1e-3)


def test_a_lone_lopsided_concave_shape_is_marked():
    features = shape_features([Shape.from_outline(xy) for xy in (SQUARE, HOOK, SQUARE)], outer=True)
    assert features["extone"].tolist() == [0, 1, 0]
    assert features["ids"].argmin() == 1


def test_outer_rays_reach_past_inner_ones():
    shapes = [Shape.from_outline(xy) for xy in (SQUARE, HOOK, SQUARE)]
    inner, outer = (shape_features(shapes, outer=each)["area"] for each in (False, True))
    assert outer[0] == pytest.approx(inner[0])
    assert outer[1] > 1.3 * inner[1]


def test_rays_from_the_kernel_cover_a_shape_whose_centroid_lies_outside():
    shapes = [Shape.from_outline(PARTS["bracket"].exterior.coords)] * 3
    assert shape_features(shapes, encoding="kernel")["area"][0] == pytest.approx(
        PARTS["bracket"].area, rel=0.1
    )
    with pytest.raises(InputError, match=r"hook\.csv: no point sees"):
        shape_features([*shapes, Shape.from_outline(HOOK, source="hook.csv")], encoding="kernel")

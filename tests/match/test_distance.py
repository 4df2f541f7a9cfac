import numpy as np
import pytest
import shapely
from figures import DIGITS, PARTS, blob, digitised, exact, regular, wobbled, written
from shapely import affinity, box

from shapesight.core.errors import InputError
from shapesight.core.pool import workers
from shapesight.core.shape import Shape
from shapesight.match.distance import distances
from shapesight.match.strokes import inkiness


def collection(rng):
    blobs = [Shape.from_outline(blob(rng)) for _ in range(4)]
    drawn = [exact(written(digit, rng)) for digit in "268"]
    return [
        *blobs,
        *drawn,
        exact(shapely.Polygon(blob(rng)) - shapely.Polygon(blob(rng) / 4)),
        exact(shapely.Polygon(blob(rng)) | shapely.Polygon(blob(rng) / 2 + 90)),
    ]


@pytest.mark.parametrize("points", [blob(np.random.default_rng(0)), [[0, 0], [9, 0], [9, 4], [0, 4]]])
def test_start_direction_closing_point_and_half_turn_give_zero(points):
    points = np.array(points, float)
    variants = points, np.roll(points, 3, axis=0), points[::-1], np.r_[points, points[:1]], -points
    shapes = [Shape.from_outline(variant) for variant in variants]
    assert distances(shapes).max() < 1e-6
    assert distances(shapes[:4], upright=True).max() < 1e-6


@pytest.mark.parametrize("seed", range(6))
def test_shift_turn_scale_and_mirror_change_no_distance(seed):
    rng = np.random.default_rng(seed)
    shapes, hand = collection(rng), (-1) ** seed

    def moved(shape):
        angle, scale = rng.uniform(0, 7), 10 ** rng.uniform(-4, 4)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * [hand, 1]
        shift = rng.normal(0, 1000, 2)
        return Shape(tuple(scale * (ring[::hand] @ turn + shift) for ring in shape.rings))

    np.testing.assert_allclose(distances(list(map(moved, shapes)), shapes), distances(shapes), atol=1e-4)


def test_a_distance_is_symmetric_and_depends_on_its_two_shapes_alone():
    rng = np.random.default_rng(0)
    shapes = [shape for _ in range(8) for shape in collection(rng)]
    table = distances(shapes)
    np.testing.assert_allclose(distances(shapes[60:], shapes[:9]), table[60:, :9], atol=1e-5)
    with workers(1):
        np.testing.assert_array_equal(distances(shapes), table)


def test_a_disc_a_ring_and_a_hexagon_are_three_shapes():
    figures = regular(50), regular(50) - regular(25), regular(50, 6)
    table = distances([digitised(x) for x in figures], [digitised(x, 20, 1.3) for x in figures])
    assert table.argmin(axis=0).tolist() == table.argmin(axis=1).tolist() == [0, 1, 2]
    assert table[~np.eye(3, dtype=bool)].min() > 1.5 * table.diagonal().max()


def test_the_number_and_places_of_holes_count():
    plate, hole = box(-50, -30, 50, 30), regular(7)
    layouts = [(-30, 0), (30, 0)], [(-30, 0), (0, 0), (30, 0)], [(-30, -12), (-30, 12)], []
    plates = [
        plate - shapely.union_all([affinity.translate(hole, *xy) for xy in holes] or [box(90, 0, 91, 1)])
        for holes in layouts
    ]
    table = distances([digitised(x, 33) for x in plates], [digitised(x, 110) for x in plates])
    assert table.argmin(axis=1).tolist() == [0, 1, 2, 3]


def test_a_slit_changes_a_shape_less_than_another_outline_does():
    slit = regular(50, 5) - box(-20, -1.5, 60, 1.5)
    table = distances([exact(slit)], [exact(regular(50, corners)) for corners in (5, 4, 6, 128)])
    assert table.argmin() == 0


def test_teeth_tell_two_leaves_of_one_form_apart():
    turns = np.arange(1200) * 2 * np.pi / 1200

    def leaf(width, teeth):
        radii = 1 + 0.008 * np.sin(teeth * turns)
        return Shape.from_outline(np.c_[radii * np.cos(turns), width * radii * np.sin(turns)])

    assert distances([leaf(0.6, 80), leaf(0.55, 0)], [leaf(0.55, 90), leaf(0.6, 0)]).argmin(
        axis=1
    ).tolist() == [0, 1]


@pytest.mark.parametrize("upright", [True, False])
def test_handwriting_is_matched_through_slant_pen_width_and_breaks(upright):
    rng, digits = np.random.default_rng(0), [digit for digit in DIGITS if upright or digit not in "79"]
    hands = [written(digit, rng, 1.5) - box(-99, 20, 99, 23) for digit in digits * 3]
    shapes = [digitised(hand, 0 if upright else rng.uniform(0, 360)) for hand in hands]
    table = distances(shapes, [digitised(written(digit)) for digit in digits], upright=upright)
    assert (table.argmin(axis=1) == np.arange(len(shapes)) % len(digits)).mean() > 0.9


def test_only_strokes_count_as_ink():
    figures = written("3"), written("8"), PARTS["washer"], regular(30) | written("4", pen=1)
    assert [inkiness(digitised(x).outlines)[0] for x in figures] == [1, 1, 0, 0]


@pytest.mark.parametrize("figure", [PARTS["bracket"], written("6")])
def test_upright_allows_a_small_turn_but_no_half_turn_and_no_mirror(figure):
    others = affinity.rotate(figure, 12), affinity.rotate(figure, 180), affinity.scale(figure, -1, 1)
    ((tilted, over, mirrored),) = distances([exact(figure)], map(exact, others), upright=True)
    assert 2 * tilted < min(over, mirrored)


def test_reranking_joins_the_ends_of_a_chain():
    rng = np.random.default_rng(1)
    start, end, other = blob(rng), blob(rng), blob(rng)
    chain = [start + share * (end - start) for share in np.linspace(0, 1, 18)]
    shapes = [Shape.from_outline(points) for points in chain + [wobbled(other, rng) for _ in range(18)]]
    kinds = np.repeat([0, 1], 18)

    def found(table):
        return (kinds[table.argsort(axis=1)[:, :18]] == kinds[:, None]).mean()

    table = distances(shapes, rerank=True)
    assert found(distances(shapes)) < found(table) == 1
    np.testing.assert_allclose(table, table.T, atol=1e-6)
    np.testing.assert_allclose(distances(shapes[:5], shapes[5:], rerank=True), table[:5, 5:])


@pytest.mark.parametrize("rerank", [False, True])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 9])
def test_any_number_of_equal_shapes_are_at_zero(count, rerank):
    table = distances([exact(PARTS["bolt"])] * count, rerank=rerank)
    np.testing.assert_allclose(table, np.zeros((count, count)), atol=1e-6)


@pytest.mark.parametrize("upright", [False, True])
def test_specks_hairs_and_noise_have_finite_distances(upright):
    rng = np.random.default_rng(0)
    masks = [
        [[1]],
        np.ones((1, 500)),
        np.eye(40),
        [[1, 0, 0, 1]],
        *(rng.random((60, 60)) < p for p in (0.02, 0.3, 0.7)),
    ]
    shapes = [*map(Shape.from_mask, masks), Shape.from_outline([[0, 0], [1, 0], [0.5, 1e-8]])]
    table = distances(shapes, shapes, upright=upright)
    assert np.isfinite(table).all()
    assert table.diagonal().max() < 1e-3


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        (np.ones((3, 3)), "shape 2 is a ndarray"),
        (Shape((np.array([[0, 0], [1, 1], [2, 2.0]]),)), "shape 2 encloses no area"),
        (Shape((np.array([[0, 0], [1, 0], [np.nan, 1]]),)), "not a number"),
        (Shape(()), "shape 2 encloses no area"),
    ],
)
def test_what_is_not_a_shape_is_refused(shape, message):
    with pytest.raises(InputError, match=message):
        distances([exact(PARTS["rod"]), shape])


def test_too_many_shapes_are_refused_at_once():
    with pytest.raises(InputError, match="too many"):
        distances([exact(PARTS["rod"])] * 10_001)

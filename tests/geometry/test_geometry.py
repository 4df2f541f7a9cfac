import numpy as np
import pytest
import shapely
from skimage import measure as reference

from shapesight.core.outlines import Outlines
from shapesight.core.picture import Picture
from shapesight.core.shape import Shape
from shapesight.detect.finder import find_objects
from shapesight.detect.settings import FindSettings
from shapesight.geometry.columns import measure_outlines
from shapesight.geometry.table import measure_objects


def measured(mask, **options):
    objects = find_objects(Picture(np.pad(mask, 2).astype(np.uint8)), FindSettings(labels=True))
    return measure_objects(objects, **options).to_pandas().iloc[0]


def inside(polygon, side):
    y, x = np.mgrid[:side, :side] + 0.5 - side / 2
    return shapely.contains_xy(polygon, x, y)


def disc(radius):
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1]
    return x**2 + y**2 <= radius**2


def test_a_large_disc_is_round_and_has_no_angle():
    row = measured(disc(100))
    assert row.circularity == pytest.approx(1, abs=0.01)
    assert np.isnan(row.angle)


def test_a_tiny_disc_is_flagged_instead_of_measured():
    row = measured(disc(2))
    assert np.isnan(row.circularity)
    assert row["flags"] == "too_small"


@pytest.mark.parametrize("turn", range(0, 60, 4))
def test_a_hexagon_has_one_circularity_at_any_angle(turn):
    angles = np.radians(turn + 60 * np.arange(6))
    hexagon = shapely.Polygon(60 * np.c_[np.cos(angles), np.sin(angles)])
    assert measured(inside(hexagon, 130)).circularity == pytest.approx(0.907, abs=0.01)


def test_a_block_is_exact():
    row = measured(np.ones((10, 10)))
    assert (row.area, row.length, row.width, row.perimeter, row.solidity) == (100, 10, 10, 40, 1)


def test_a_turning_bar_keeps_its_size_and_its_angle_follows():
    flat = measured(np.ones((10, 40)))
    assert (flat.length, flat.width, flat.feret_min, flat.angle) == (40, 10, 10, 0)
    assert flat.feret_max == pytest.approx(np.hypot(40, 10))
    for turn in range(180):
        row = measured(inside(shapely.affinity.rotate(shapely.box(-20, -5, 20, 5), -turn), 50))
        sizes = [row.length, row.width, row.feret_max, row.feret_min]
        assert sizes == pytest.approx([40, 10, 41.23, 10], abs=1.2), turn
        assert abs((row.angle - turn + 90) % 180 - 90) < 1.5


@pytest.mark.parametrize(("size", "length"), [((2, 20), 20), ((1, 20), 20), ((2, 2), 2), ((1, 1), 1)])
def test_strips_and_dots_have_their_lengths(size, length):
    assert measured(np.ones(size)).length == length


def test_pixels_need_not_be_square():
    row = measured(np.ones((10, 40)), scale=np.diag([2.0, 1.0]), unit="mm")
    assert (row.area, row.perimeter, row.unit) == (pytest.approx(800), pytest.approx(180), "mm")


def test_a_turn_in_the_scale_changes_no_column():
    plain, turned = measured(np.ones((10, 40))), measured(np.ones((10, 40)), scale=[[0.6, 0.8], [0.8, -0.6]])
    assert [turned.area, turned.length, turned.angle] == pytest.approx([plain.area, plain.length, 0])


def test_hull_columns_match_shapely():
    rng = np.random.default_rng(0)
    shapes = [Shape.from_mask(rng.random((12, 17)) < share) for share in rng.uniform(0.05, 0.9, 200)]
    columns = measure_outlines(Outlines.from_rings([shape.rings for shape in shapes]))
    for row, shape in enumerate(shapes):
        points = np.concatenate(shape.rings)
        hull = shapely.convex_hull(shapely.multipoints(points))
        found = [columns[name][row] for name in ("area_convex", "feret_max", "perimeter")]
        longest = np.linalg.norm(points[:, None] - points, axis=2).max()
        perimeter = sum(shapely.LinearRing(ring).length for ring in shape.rings)
        assert found == pytest.approx([hull.area, longest, perimeter])
        rectangle = shapely.oriented_envelope(hull)
        assert columns["length"][row] * columns["width"][row] == pytest.approx(rectangle.area)


def test_moments_and_intensity_match_scikit_image():
    rng = np.random.default_rng(1)
    mask = inside(
        shapely.Polygon([(-90, -70), (80, -20), (10, 10), (-40, 90)]) - shapely.box(-30, -20, 0, 0), 200
    )
    image = rng.integers(0, 60000, (200, 200, 3)).astype(np.uint16)
    objects = find_objects(Picture(mask), FindSettings())
    row = measure_objects(
        type(objects)(objects.runs, objects.outlines, objects.columns, picture=Picture(image))
    )
    row = row.to_pandas().iloc[0]
    (region,) = reference.regionprops(mask.T.astype(int))
    assert [row.x - 0.5, row.y - 0.5, row.area, row.holes] == pytest.approx(
        [*region.centroid, region.area, 1]
    )
    assert [row[f"hu_{i}"] for i in range(1, 8)] == pytest.approx(region.moments_hu, rel=1e-3)
    assert row.axis_major == pytest.approx(region.axis_major_length, rel=1e-3)
    values = image[mask].mean(axis=1)
    found = [row.intensity_mean, row.intensity_std, row.intensity_min, row.intensity_max, row.blue]
    assert found == pytest.approx(
        [values.mean(), values.std(), values.min(), values.max(), image[mask][:, 2].mean()]
    )

import numpy as np
import pytest
import shapely
from figures import PARTS, blob, digitised, exact
from shapely import affinity, box

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.geometry.pose import (
    as_points,
    edge_samples,
    outer_rings,
    resample,
    standard_chips,
    standard_poses,
)


def test_a_pose_has_the_centre_axis_and_radius_of_a_turned_bar():
    bar = affinity.rotate(box(0, 0, 40, 10), 30)
    poses = standard_poses(exact(bar).outlines)
    assert poses.centres[0] == pytest.approx(20 + 5j)
    assert abs(poses.axes[0]) == pytest.approx(np.sqrt((40**2 + 10**2) / 12))
    assert np.degrees(np.angle(poses.axes[0])) % 180 == pytest.approx(30)


@pytest.mark.parametrize("angle", [25, 130, 200, 310])
def test_the_standard_chip_is_the_same_at_any_turn_and_size(angle):
    shapes = digitised(PARTS["bolt"]), digitised(PARTS["bolt"], angle, 2)
    first, second = standard_chips(Outlines.from_rings([shape.rings for shape in shapes]))
    assert abs(first - second).sum() < 0.08 * first.sum()


def test_samples_lie_at_equal_steps_wherever_the_ring_starts():
    points = blob(np.random.default_rng(0))
    first, second = resample(Ragged.from_rows([points, np.roll(points, 41, axis=0)]), 50)
    np.testing.assert_allclose(first, second, atol=1e-9)
    ring = shapely.LinearRing(points)
    steps = np.diff(shapely.line_locate_point(ring, shapely.points(first))) % ring.length
    np.testing.assert_allclose(steps, ring.length / 50, rtol=1e-6)


def test_edge_samples_share_out_the_rings_by_length_and_run_along_them():
    (points,), (directions,) = edge_samples(exact(PARTS["washer"]).outlines, 88)
    outside = abs(points) > 20
    assert outside.sum() == 60
    np.testing.assert_allclose(directions, np.where(outside, 1j, -1j) * points / abs(points), atol=0.03)
    assert shapely.distance(PARTS["washer"].boundary, shapely.points(as_points(points))).max() < 1e-9


def test_the_outer_ring_is_that_of_the_largest_piece():
    outlines = exact(box(50, 0, 55, 5) | PARTS["washer"]).outlines
    np.testing.assert_allclose(np.hypot(*outer_rings(outlines)[0].T), 30)

import re

import numpy as np
import shapely

from shapesight.core.outlines import Outlines
from shapesight.report.drawing import Drawing, Pen, Tag
from shapesight.report.paths import lighten


def ring(polygon):
    return shapely.get_coordinates(polygon.segmentize(0.7))[:-1]


def points_of(drawing, figure):
    moves = np.array(re.findall(r"-?\d+", figure.path), int).reshape(-1, 2)
    return drawing.origin + drawing.unit * moves.cumsum(axis=0)


def test_a_path_is_short_and_keeps_to_its_outline_and_corners():
    polygon = shapely.box(30_000, 20_000, 30_090, 20_040) | shapely.Point(30_000, 20_000).buffer(25, 64)
    drawing = Drawing((0, 0, 40_000, 40_000)).add_outlines(Outlines.from_rings([[ring(polygon)]]), Pen())
    points = points_of(drawing, drawing.figures[0])
    assert len(points) < len(ring(polygon)) / 4
    assert shapely.hausdorff_distance(shapely.LinearRing(points), polygon.exterior) < 0.25


def test_a_line_that_turns_straight_back_keeps_its_far_end():
    line = np.column_stack([9 - abs(np.arange(19.0) - 9), np.zeros(19)])
    drawing = Drawing((0, 0, 10, 10)).add_lines([line], Pen())
    assert points_of(drawing, drawing.figures[0])[:, 0].max() == 9


def test_an_empty_line_is_skipped_with_its_tag():
    lines = [np.empty((0, 2)), np.array([[1.0, 2], [3, 4]]), np.empty((0, 2))]
    drawing = Drawing((0, 0, 100, 100)).add_lines(lines, Pen(), map(Tag, "abc")).add_boxes([], Pen())
    assert [(each.tag.key, each.box) for each in drawing.figures] == [("b", [10, 20, 30, 40])]


def test_a_porous_object_loses_its_smallest_holes_and_no_object_is_lost():
    holes = [ring(shapely.box(3 * at, 5, 3 * at + 1 + at / 500, 6))[::-1] for at in range(1, 300)]
    outlines = Outlines.from_rings(
        [[ring(shapely.box(0, 0, 1000, 10)), *holes], [ring(shapely.box(0, 0, 1, 1))]]
    )
    light = lighten(outlines, 400)
    assert len(light.rings.values) <= 400
    assert len(light[1]) == 1
    assert min(hole[:, 0].min() for hole in light[0][1:]) > 700

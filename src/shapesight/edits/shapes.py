"""The geometry of corrections: outlines from strokes, cuts, merges, new edges and overlaps."""

import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely import ops

from shapesight.core.errors import UsageError
from shapesight.core.outlines import Outlines
from shapesight.core.types import Array, Floats, Ints
from shapesight.io.polygons import surfaces, to_polygons

LEAST_AREA = 2.0
"""Square pixels. Anything smaller is a slip of the hand."""

_OVERSHOOT = 2.0  # Pixels by which a cut is lengthened, since a stroke often stops just short of the edge.


def as_points(points: ArrayLike, least: int) -> Floats:
    """``x, y`` pairs as (n, 2), without repeats. Raises UsageError for fewer than ``least``."""
    xy = np.asarray(points, float)
    if xy.ndim != 2 or xy.shape[1] != 2 or not (np.abs(xy) < 1e7).all():
        raise UsageError("points must be pairs of x and y, in pixels")
    xy = xy[np.diff(xy, axis=0, prepend=np.nan).any(axis=1)]
    if len(xy) < least:
        raise UsageError("That stroke is too short.")
    return xy


def enclosed(points: ArrayLike) -> shapely.Geometry:
    """All that a stroke goes round, once its ends are joined. It may cross itself."""
    xy = as_points(points, 3)
    line = shapely.LineString([*xy, xy[0]])
    return shapely.union_all(shapely.get_parts(shapely.polygonize([shapely.node(line)])))


def pieces_of(polygon: shapely.Geometry, stroke: ArrayLike) -> list[shapely.Geometry]:
    """What a stroke cuts a polygon into. Crumbs are dropped."""
    xy = as_points(stroke, 2)
    heads = [xy[0] - xy[min(3, len(xy) - 1)], xy[-1] - xy[max(-4, -len(xy))]]
    first, last = (_OVERSHOOT * head / (np.hypot(*head) or 1) for head in heads)
    pieces = shapely.get_parts(ops.split(polygon, shapely.LineString([xy[0] + first, *xy, xy[-1] + last])))
    least = max(LEAST_AREA, polygon.area / 100)
    was_cut = len(pieces) > shapely.get_num_geometries(polygon)
    return [piece for piece in pieces if piece.area >= least] if was_cut else [polygon]


def joined(polygons: Array) -> shapely.Geometry:
    """One figure, with the thin seams between its parts filled. Parts that lie far apart stay so."""
    whole = shapely.union_all(polygons)
    reach = max(1.5, 0.05 * np.sqrt(shapely.area(polygons).min()))
    grown = shapely.buffer(polygons, 2 * reach)
    seams = [grown[at] & shapely.union_all(np.delete(grown, at)) for at in range(len(polygons))]
    return surfaces(whole | (whole.buffer(reach).buffer(-reach) & shapely.union_all(seams)))


def with_new_edge(polygon: shapely.Geometry, stroke: ArrayLike) -> shapely.Geometry:
    """The polygon with a stroke in place of the stretch of its outside between the stroke's ends."""
    xy = as_points(stroke, 2)
    ends = shapely.points(xy[[0, -1]])
    parts = list(shapely.get_parts(polygon))
    part = parts.pop(int(np.argmin([shapely.distance(each.exterior, ends).sum() for each in parts])))
    ring = part.exterior
    start, stop = ring.project(ends)
    twice = shapely.LineString([*ring.coords, *ring.coords[1:]])
    # From the stroke's end, the old edge leads back to its start in two ways.
    ways = (stop, start + ring.length * (start <= stop)), (stop + ring.length * (stop < start), start)
    options = [enclosed([*xy, *ops.substring(twice, *way).coords]) for way in ways]
    filled = shapely.Polygon(ring)
    best = min(options, key=lambda option: (option ^ filled).area)
    return surfaces(shapely.union_all([best - (filled - part), *parts]))


def overlapping(outlines: Outlines, polygons: Array) -> Ints:
    """The objects that compete with a polygon for one place: they share over half of the smaller."""
    rows, shared, own, other = _intersections(outlines, polygons)
    return np.unique(rows[2 * shared > np.minimum(own, other)])


def matching(outlines: Outlines, polygons: Array) -> Ints:
    """The objects that are much the same as a polygon: their IoU is above a half."""
    rows, shared, own, other = _intersections(outlines, polygons)
    return np.unique(rows[2 * shared > own + other - shared])


def touching(outlines: Outlines, geometry: shapely.Geometry) -> Ints:
    """The objects that a line or a polygon meets."""
    rows = np.flatnonzero(shapely.intersects(shapely.box(*outlines.boxes().T), geometry))
    return rows[shapely.intersects(to_polygons(outlines.take(rows)), geometry)] if len(rows) else rows


def _intersections(outlines: Outlines, polygons: Array) -> tuple[Ints, Floats, Floats, Floats]:
    """For each pair whose boxes meet: the object's row, the shared area, and the area of each."""
    rows = others = np.empty(0, np.int64)
    if len(polygons) and len(outlines):
        rows, others = shapely.STRtree(polygons).query(shapely.box(*outlines.boxes().T))
    if not len(rows):
        return rows, np.empty(0), np.empty(0), np.empty(0)
    near, places = np.unique(rows, return_inverse=True)
    own, other = to_polygons(outlines.take(near))[places], polygons[others]
    return rows, shapely.area(shapely.intersection(own, other)), shapely.area(own), shapely.area(other)

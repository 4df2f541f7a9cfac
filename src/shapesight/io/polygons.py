"""Between outlines and Shapely's valid polygons."""

import numpy as np
import shapely

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array


def to_polygons(outlines: Outlines) -> Array:
    """A valid Polygon or MultiPolygon for each object. Pieces that meet at a corner are two polygons."""
    rings = shapely.linearrings(outlines.rings.values, indices=outlines.rings.owners)
    # Further pieces go in as if they were holes; the repair fills by the even-odd rule, and so rights them.
    return repaired(shapely.polygons(rings, indices=outlines.owners))


def repaired(polygons: Array) -> Array:
    """The polygons, with those that are not valid made so."""
    polygons = polygons.copy()
    for index in np.flatnonzero(~shapely.is_valid(polygons) & ~shapely.is_missing(polygons)):
        polygons[index] = surfaces(shapely.make_valid(polygons[index]))
    return polygons


def surfaces(geometry: object) -> shapely.Geometry:
    """The polygons in one or more geometries, as one, without stray lines and points."""
    parts = shapely.get_parts(shapely.get_parts(geometry))
    parts = parts[shapely.get_dimensions(parts) == 2]
    return parts[0] if len(parts) == 1 else shapely.MultiPolygon(list(parts))


def to_outlines(geometry: shapely.Geometry) -> Outlines:
    """The rings of a Polygon or MultiPolygon, as one object."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(geometry)))
    points, sizes = shapely.get_coordinates(rings), shapely.get_num_coordinates(rings)
    unclosed = np.delete(points, offsets_of(sizes)[1:] - 1, axis=0)
    return Outlines(Ragged(unclosed, offsets_of(sizes - 1)), np.array([0, len(rings)]))

"""Moving outlines outwards or inwards, to where a model's annotations drew them."""

from dataclasses import replace

import numpy as np

from shapesight.core.objects import Objects
from shapesight.core.runs import areas, rasterise


def with_margin(objects: Objects, margin: float, size: tuple[int, int]) -> Objects:
    """The objects grown by ``margin`` pixels, within a picture's ``size``. None shrinks by over a quarter."""
    if not margin or not len(objects):
        return objects
    outlines, rings = objects.outlines, objects.outlines.rings
    first, count = rings.offsets[rings.owners], rings.sizes[rings.owners]
    place, points = np.arange(len(first), dtype=np.int64) - first.astype(np.int64), rings.values
    # A long chord keeps the normals from crossing in a concavity.
    along = points[first + (place + 3) % count] - points[first + (place - 3) % count]
    normals = along[:, ::-1] * [1, -1] / (np.hypot(*along.T)[:, None] + 1e-9)
    thickness = (areas(objects.runs) / outlines.points.sizes)[outlines.points.owners]
    moved = outlines.with_points(
        (points + normals * np.maximum(margin, -thickness / 4)[:, None]).clip(0, size)
    )
    runs = rasterise(moved)
    lost = np.flatnonzero(runs.sizes == 0)
    return replace(objects, runs=runs.replaced(lost, objects.runs.take(lost)), outlines=moved)

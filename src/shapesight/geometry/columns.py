"""The size and shape columns."""

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.types import Array
from shapesight.geometry.hull import hull_columns
from shapesight.geometry.moments import moment_columns, region_moments

SIZES = "area perimeter length width angle feret_max feret_min axis_major axis_minor diameter area_convex"
SHAPES = "eccentricity circularity solidity holes hu_1 hu_2 hu_3 hu_4 hu_5 hu_6 hu_7"
COLUMNS = (*SIZES.split(), *SHAPES.split())
LENGTH_POWERS = {name: 1 + name.startswith("area") for name in SIZES.split() if name != "angle"}
"""The columns that are in the picture's unit: 1 for a length, and 2 for an area."""


def measure_outlines(outlines: Outlines, region: Outlines | None = None) -> dict[str, Array]:
    """The centroid ``x, y`` and every geometric column, in the outlines' own unit.

    Lengths come from ``outlines``. Area and moments come from ``region`` if it is given: a mask's are
    those of its pixels.
    """
    moments = region_moments(outlines if region is None else region)
    columns = {**hull_columns(outlines), **moment_columns(moments)}
    area = moments[0]
    # A smoothed outline can hold a little less than the pixels that it runs through.
    convex = np.maximum(columns["area_convex"], area)
    columns.update(
        area=area,
        area_convex=convex,
        diameter=np.sqrt(4 / np.pi * area),
        circularity=np.minimum(4 * np.pi * area / columns["perimeter"] ** 2, 1),
        solidity=area / convex,
        holes=columns["holes"].astype(np.int64),
    )
    return {"x": moments[1], "y": moments[2], **{name: columns[name] for name in COLUMNS}}

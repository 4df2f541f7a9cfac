"""Giving the objects that a detector found the verdicts on their photo and on its parts.

A detector may outline a part badly, halve it or take a speck for an object. None of that is a defect.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.runs import areas, owners_at, rasterise
from shapesight.core.shape import Shape
from shapesight.odd.crop import box_of
from shapesight.odd.description import Description, describe_outlines, is_cut
from shapesight.odd.inspection import Inspection
from shapesight.odd.kinds import sample_of
from shapesight.odd.segmentation import DIRT

_WHOLE = 0.7  # Of a good part's area. Two objects as large are two parts that touch.


def by_picture(shapes: Sequence[Shape]) -> list[list[int]]:
    """The rows of the shapes that share a picture. A silhouette stands alone."""
    groups: dict[int, list[int]] = {}
    for row, shape in enumerate(shapes):
        groups.setdefault(-1 - row if shape.picture is None else id(shape.picture), []).append(row)
    return list(groups.values())


def share_out(found: Inspection, shapes: Sequence[Shape]) -> list[Inspection]:
    """Each object gets what a photo's anomaly map says of its box, and the nearest gets the worst place."""
    boxes = np.array([box_of(shape, 0) for shape in shapes])
    shares = [found.within(box_of(shape, 0)) for shape in shapes]
    gaps = np.maximum(boxes[:, :2] - found.place, found.place - boxes[:, 2:]).max(axis=1)
    shares[gaps.argmin()] = found
    return shares


def pair_with_parts(
    description: Description, shapes: Sequence[Shape], parts: Sequence[Shape], part_area: float
) -> tuple[Description, list[Shape | None]]:
    """Put each part in the place of the largest object that lies on it.

    Other objects on the same part, and specks beside the parts, become None and are not judged.
    """
    paired: list[Shape | None] = list(shapes)
    if not parts:
        return description, paired
    objects, outlines = (Outlines.from_rings([each.rings for each in some]) for some in (shapes, parts))
    runs, part_runs = rasterise(objects), rasterise(outlines.with_rings(outlines.ring_areas() > 0))
    sizes, owners = areas(runs), np.full(len(shapes), -1)
    for row in np.flatnonzero(sizes).tolist():
        y, left, right = runs[row][sample_of(np.arange(runs.sizes[row]), 32)].T
        under = owners_at(part_runs, (left + right) // 2, y)
        owners[row] = np.bincount(under[under >= 0]).argmax() if (under >= 0).mean() > 0.25 else -1

    dropped, replaced, sources = (owners < 0) & (sizes < DIRT * part_area), [], []
    for part in np.unique(owners[owners >= 0]):
        rows = np.flatnonzero(owners == part)
        if (sizes[rows] >= _WHOLE * part_area).sum() < 2:
            dropped[rows] = True
            replaced.append(rows[sizes[rows].argmax()])
            sources.append(part)
    order = np.arange(len(shapes))
    order[replaced] = len(shapes) + np.arange(len(replaced))
    scales = np.linalg.inv(description.rows["to_pixels"][replaced].astype(np.float64))
    better = replace(
        describe_outlines(outlines.take(np.array(sources, np.int64)), scales), unit=description.unit
    )
    better.rows["cut"] = [is_cut(parts[part]) for part in sources]
    description = Description.concat([description, better]).take(order)
    dropped[replaced] = False
    description.rows["cut"][dropped] = True
    for row, part in zip(replaced, sources, strict=True):
        paired[row] = parts[part]
    return description, [None if gone else shape for gone, shape in zip(dropped, paired, strict=True)]

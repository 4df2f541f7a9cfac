"""Bridging the gaps in ribbons along their direction."""

import numpy as np

from shapesight.core.types import Bools, Floats
from shapesight.ribbons.branches import Branch
from shapesight.ribbons.curves import cast_rays, points_at

_LEAST_COSINE = np.cos(np.radians(30))
_REACH_WIDTHS, _REACH_PIXELS = 4.0, 20.0


def bridges(branches: list[Branch], mask: Bools) -> Floats:
    """Strokes from free ends to the ends that face them, or else to a ribbon close ahead.

    No bridge is longer than the ribbons that it continues.
    """
    ends = [
        _free_end(branch, side)
        for branch in branches
        for side in (0, 1)
        if branch.junctions[side] is None and not branch.is_ring
    ]
    if not ends:
        return np.empty((0, 5))
    table = np.array(ends)
    tips, headings, widths, lengths = table[:, :2], table[:, 2:4], table[:, 4], table[:, 5]
    reaches = _REACH_WIDTHS * widths + _REACH_PIXELS
    roots = tips - headings * widths[:, None] / 2
    found, free = [], np.ones(len(tips), bool)
    for one, other in _facing(roots, headings, reaches + widths, lengths + widths):
        if free[one] and free[other]:
            free[[one, other]] = False
            found.append([*roots[one], *roots[other], min(widths[one], widths[other])])
    gaps = cast_rays(mask, tips + headings, headings, inside=False) + 1.25
    landings = tips + headings * gaps[:, None]
    on_picture = ((landings >= 0) & (landings < mask.shape[::-1])).all(axis=1)
    free &= on_picture & (gaps <= np.minimum(reaches, lengths) / 3)
    return np.vstack([np.reshape(found, (-1, 5)), np.column_stack([roots, landings, widths])[free]])


def _free_end(branch: Branch, side: int) -> list[float]:
    """The place, the heading and the width of an end, and the length behind it."""
    points, widths = (values[::-1] if side else values for values in (branch.points, branch.widths))
    width, length = float(np.median(widths[:12])), branch.length
    dx, dy = points[0] - points_at(points, np.array([2 * width + 10]))[0]
    angle = np.arctan2(dy, dx)
    return [*points[0], np.cos(angle), np.sin(angle), width, length]


def _facing(tips: Floats, headings: Floats, reaches: Floats, lengths: Floats) -> list[list[int]]:
    """The pairs of ends that point at each other, the nearest and straightest first."""
    from scipy.spatial import KDTree

    _, others = KDTree(tips).query(tips, range(1, min(12, len(tips)) + 1))
    ones, others = np.repeat(np.arange(len(tips)), others.shape[1]), others.ravel()
    steps = tips[others] - tips[ones]
    gaps = np.maximum(np.hypot(*steps.T), 1e-9)
    cosines = np.minimum((steps * headings[ones]).sum(axis=1), -(steps * headings[others]).sum(axis=1)) / gaps
    near = gaps <= np.minimum(np.minimum(reaches[ones], reaches[others]), lengths[ones] + lengths[others])
    rows = np.flatnonzero(near & (cosines >= _LEAST_COSINE))
    rows = rows[np.argsort(gaps[rows] / cosines[rows] ** 8, kind="stable")]
    return np.column_stack([ones, others])[rows].tolist()

"""From pixel runs to outlines."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged
from shapesight.core.types import Floats, Ints

_STRAIGHT = 4  # Pixel edges in a row that make a side, and not a step of a slope.
_MASK_PASSES = 6  # Fewer leave steps in a slope; more round the corners of a hexagon.


def pixel_edges(runs: Ragged) -> Outlines:
    """The exact boundary of each object's pixels, corners only.

    Pixels that meet at a corner share one ring, which touches itself there. The cost goes with the
    number of runs, not with the objects' boxes.
    """
    count = len(runs.values)
    points, ring_offsets = np.empty((4 * count, 2)), np.zeros(count + 1, np.int64)
    offsets = np.zeros(len(runs) + 1, np.int64)
    _trace(runs.values, runs.offsets, np.empty(2 * count, np.int64), points, ring_offsets, offsets)
    ring_offsets = ring_offsets[: offsets[-1] + 1]
    return Outlines(Ragged(points[: ring_offsets[-1]], ring_offsets), offsets)


def edge_midpoints(edges: Outlines, *, corners: bool) -> tuple[Outlines, Floats]:
    """Rings through the middle of every unit pixel edge, and each point's outward normal.

    With ``corners``, a corner between two straight sides is a point too, and its normal is zero.
    """
    rings = edges.rings
    room = _count_steps(rings.values, rings.offsets)
    points, normals = np.empty((room, 2)), np.empty((room, 2))
    offsets = np.zeros_like(rings.offsets)
    _midpoints(rings.values, rings.offsets, corners, points, normals, offsets)
    return Outlines(Ragged(points[: offsets[-1]], offsets), edges.offsets), normals[: offsets[-1]]


def smooth_rings(outlines: Outlines, normals: Floats, passes: int) -> Outlines:
    """Smooth rings without shrinking them. Points whose normal is zero stay where they are."""
    rings = outlines.rings
    points = np.empty_like(rings.values)
    scratch = np.empty((4, 2 * int(rings.sizes.max(initial=0)) + 4))
    _smooth(rings.values.ravel(), normals.ravel(), rings.offsets, passes, scratch, points.ravel())
    return outlines.with_points(points)


def mask_outlines(edges: Outlines) -> Outlines:
    """The outlines that lengths are taken from on a mask, given its ``pixel_edges``.

    They are smoothed except at corners between straight sides, so a disc is round and an upright
    rectangle is exact.
    """
    return smooth_rings(*edge_midpoints(edges, corners=True), _MASK_PASSES)


@kernel
def _trace(
    runs: Ints, run_offsets: Ints, following: Ints, points: Floats, ring_offsets: Ints, offsets: Ints
) -> None:
    """Edge ``2 r`` climbs the left end of run ``r``, and edge ``2 r + 1`` descends its right end."""
    point = ring = 0
    for index in range(len(run_offsets) - 1):
        first, last = 2 * run_offsets[index], 2 * run_offsets[index + 1]
        upper = lower = first
        while upper < last:
            # The edges that meet one grid line, taken from left to right, pair up.
            line = runs[upper >> 1, 0] + (1 if upper < lower else 0)
            upper_end = lower_end = lower
            while lower_end < last and runs[lower_end >> 1, 0] == line:
                lower_end += 2
            arriving = leaving = -1
            while upper < upper_end or lower < lower_end:
                from_upper = lower == lower_end
                if upper < upper_end and not from_upper:
                    # At one x a start sorts before an end, which joins pixels that meet at a corner.
                    key = 2 * runs[upper >> 1, 1 + (upper & 1)] + (upper & 1)
                    from_upper = key <= 2 * runs[lower >> 1, 1 + (lower & 1)] + (lower & 1)
                if from_upper:
                    edge, arrives = upper, upper & 1
                    upper += 1
                else:
                    edge, arrives = lower, 1 - (lower & 1)
                    lower += 1
                if arrives:
                    arriving = edge
                else:
                    leaving = edge
                if arriving >= 0 and leaving >= 0:
                    following[arriving] = leaving
                    arriving = leaving = -1
        for start in range(first, last):
            if following[start] < 0:
                continue
            edge = start
            while following[edge] >= 0:
                after = following[edge]
                following[edge] = -1
                x, next_x = runs[edge >> 1, 1 + (edge & 1)], runs[after >> 1, 1 + (after & 1)]
                if x != next_x:
                    points[point, 0], points[point + 1, 0] = x, next_x
                    points[point, 1] = points[point + 1, 1] = runs[edge >> 1, 0] + (edge & 1)
                    point += 2
                edge = after
            ring += 1
            ring_offsets[ring] = point
        offsets[index + 1] = ring


@kernel
def _count_steps(corners: Floats, offsets: Ints) -> int:
    total = float(len(corners))
    for ring in range(len(offsets) - 1):
        before = offsets[ring + 1] - 1
        for at in range(offsets[ring], offsets[ring + 1]):
            total += abs(corners[at, 0] - corners[before, 0]) + abs(corners[at, 1] - corners[before, 1])
            before = at
    return int(total)


@kernel
def _midpoints(
    corners: Floats, corner_offsets: Ints, keep_corners: bool, points: Floats, normals: Floats, offsets: Ints
) -> None:
    point = 0
    for ring in range(len(offsets) - 1):
        first, last = corner_offsets[ring], corner_offsets[ring + 1]
        # Sides are horizontal and vertical by turns, so x + y changes by a side's signed length.
        two_back = corners[last - 1, 0] + corners[last - 1, 1] - corners[last - 2, 0] - corners[last - 2, 1]
        one_back = corners[first, 0] + corners[first, 1] - corners[last - 1, 0] - corners[last - 1, 1]
        for at in range(first, last):
            to = at + 1 if at + 1 < last else first
            beyond = to + 1 if to + 1 < last else first
            x, y = corners[at, 0], corners[at, 1]
            dx, dy = corners[to, 0] - x, corners[to, 1] - y
            side, ahead = dx + dy, corners[beyond, 0] + corners[beyond, 1] - corners[to, 0] - corners[to, 1]
            # A short side still counts when the outline turns back round it, as at the end of a strip.
            enters = abs(one_back) >= _STRAIGHT or two_back * side < 0
            leaves = abs(side) >= _STRAIGHT or one_back * ahead < 0
            if keep_corners and enters and leaves:
                points[point, 0], points[point, 1] = x, y
                normals[point, 0] = normals[point, 1] = 0.0
                point += 1
            length = abs(side)
            dx, dy = dx / length, dy / length
            for step in range(int(length)):
                points[point, 0], points[point, 1] = x + (step + 0.5) * dx, y + (step + 0.5) * dy
                normals[point, 0], normals[point, 1] = dy, -dx
                point += 1
            two_back, one_back = one_back, side
        offsets[ring + 1] = point


@kernel
def _smooth(
    points: Floats, normals: Floats, offsets: Ints, passes: int, scratch: Floats, out: Floats
) -> None:
    """Tukey's twicing: smooth, then add back the smoothed residual. Arrays are flat: x, y, x, y..."""
    a, b, weight, once = scratch[0], scratch[1], scratch[2], scratch[3]
    for ring in range(len(offsets) - 1):
        first, size = 2 * offsets[ring], 2 * (offsets[ring + 1] - offsets[ring])
        source, normal, target = points[first:], normals[first:], out[first:]
        count = min(passes, size // 16)  # A tiny ring would collapse.
        for at in range(size):
            a[at + 2] = source[at]
            weight[at] = 0.25 * (abs(normal[at]) + abs(normal[at ^ 1]))
        for half in range(2):
            for _ in range(count):
                a[0], a[1], a[size + 2], a[size + 3] = a[size], a[size + 1], a[2], a[3]
                for at in range(size):
                    b[at + 2] = a[at + 2] + weight[at] * (a[at] + a[at + 4] - 2 * a[at + 2])
                a, b = b, a
            if half == 0:
                for at in range(size):
                    once[at] = a[at + 2]
        for at in range(size):
            # The true edge lies within half a pixel; going further would close a thin part.
            target[at] = source[at] + max(-0.45, min(0.45, 2 * once[at] - a[at + 2] - source[at]))

"""Lengths of outlines: the perimeter, and what calipers read off the convex hull."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.outlines import Outlines
from shapesight.core.types import Floats, Ints

_COLUMNS = "perimeter", "holes", "area_convex", "length", "width", "feret_max", "feret_min"


def hull_columns(outlines: Outlines) -> dict[str, Floats]:
    """Perimeter, hole count, convex area, least enclosing rectangle and Feret diameters."""
    room = int(outlines.points.sizes.max(initial=0)) + 2
    out = np.empty((len(outlines), len(_COLUMNS)))
    rings, buffers = outlines.rings, np.empty((2, room, 2))
    _measure(rings.values, rings.offsets, outlines.offsets, buffers, np.empty((room, 3), np.int64), out)
    return dict(zip(_COLUMNS, out.T, strict=True))


@kernel
def _measure(
    points: Floats, ring_offsets: Ints, offsets: Ints, buffers: Floats, stack: Ints, out: Floats
) -> None:
    convex, hull = buffers[0], buffers[1]
    for index in range(len(out)):
        perimeter, holes, count = 0.0, 0, 0
        origin = ring_offsets[offsets[index]]
        ox, oy = points[origin, 0], points[origin, 1]
        for ring in range(offsets[index], offsets[index + 1]):
            last = ring_offsets[ring + 1] - 1
            x, y = points[last, 0] - ox, points[last, 1] - oy
            ux, uy = points[last, 0] - points[last - 1, 0], points[last, 1] - points[last - 1, 1]
            area, before = 0.0, count
            for at in range(ring_offsets[ring], last + 1):
                nx, ny = points[at, 0] - ox, points[at, 1] - oy
                vx, vy = nx - x, ny - y
                perimeter += np.sqrt(vx * vx + vy * vy)
                area += x * ny - y * nx
                # Only a point that does not turn inwards can lie on the hull.
                convex[count, 0], convex[count, 1] = x, y
                count += ux * vy >= uy * vx
                x, y, ux, uy = nx, ny, vx, vy
            if area < 0:
                holes, count = holes + 1, before
        out[index, 0], out[index, 1] = perimeter, holes
        _calipers(hull, _quickhull(convex, count, stack, hull), out[index])


@kernel
def _quickhull(points: Floats, count: int, stack: Ints, hull: Floats) -> int:
    """Write the hull of the first ``count`` points, reordering them, and return its size.

    A stack entry is a range of points and the place of the corner that ends their chord. The chord
    starts at the last corner written.
    """
    left = 0
    for at in range(count):
        if (points[at, 0], points[at, 1]) < (points[left, 0], points[left, 1]):
            left = at
    ax, ay = points[left, 0], points[left, 1]
    hull[0, 0], hull[0, 1], points[count, 0], points[count, 1] = ax, ay, ax, ay
    stack[0, 0], stack[0, 1], stack[0, 2] = 0, count, count
    depth = size = 1
    while depth:
        depth -= 1
        start, stop, end = stack[depth, 0], stack[depth, 1], stack[depth, 2]
        bx, by = points[end, 0], points[end, 1]
        dx, dy = bx - ax, by - ay
        reach = floor = 1e-10 * (dx * dx + dy * dy)
        if floor == 0 and size == 1:  # The first chord has no length: keep all, and take the furthest right.
            dy, reach, floor = 1.0, -1.0, -1.0
        kept = far = start
        for at in range(start, stop):
            x, y = points[at, 0], points[at, 1]
            outside = (x - ax) * dy - (y - ay) * dx
            if outside > floor:
                points[at, 0], points[at, 1] = points[kept, 0], points[kept, 1]
                points[kept, 0], points[kept, 1] = x, y
                if outside > reach:
                    reach, far = outside, kept
                kept += 1
        if kept == start:
            hull[size, 0], hull[size, 1], ax, ay = bx, by, bx, by
            size += 1
            continue
        kept -= 1
        fx, fy = points[far, 0], points[far, 1]
        points[far, 0], points[far, 1] = points[kept, 0], points[kept, 1]
        points[kept, 0], points[kept, 1] = fx, fy
        split = start
        for at in range(start, kept):
            x, y = points[at, 0], points[at, 1]
            points[at, 0], points[at, 1] = points[split, 0], points[split, 1]
            points[split, 0], points[split, 1] = x, y
            split += (x - ax) * (fy - ay) > (y - ay) * (fx - ax)
        stack[depth, 0], stack[depth, 1] = split, kept
        stack[depth + 1, 0], stack[depth + 1, 1], stack[depth + 1, 2] = start, split, kept
        depth += 2
    return size - 1


@kernel
def _calipers(hull: Floats, size: int, out: Floats) -> None:
    """Roll the hull over its edges, following the corners furthest ahead, across and behind."""
    area = widest = length = width = 0.0
    least = narrowest = np.inf
    ahead = across = behind = 0
    for edge in range(size):
        x, y = hull[edge, 0], hull[edge, 1]
        dx, dy = hull[edge + 1, 0] - x, hull[edge + 1, 1] - y
        area += x * dy - y * dx
        while (hull[ahead + 1, 0] - hull[ahead, 0]) * dx + (hull[ahead + 1, 1] - hull[ahead, 1]) * dy > 0:
            ahead = ahead + 1 if ahead + 1 < size else 0
        across = across if edge else ahead
        while (hull[across + 1, 1] - hull[across, 1]) * dx > (hull[across + 1, 0] - hull[across, 0]) * dy:
            across = across + 1 if across + 1 < size else 0
        behind = behind if edge else across
        while (hull[behind + 1, 0] - hull[behind, 0]) * dx + (hull[behind + 1, 1] - hull[behind, 1]) * dy < 0:
            behind = behind + 1 if behind + 1 < size else 0
        scale = 1 / np.sqrt(dx * dx + dy * dy)
        along = ((hull[ahead, 0] - hull[behind, 0]) * dx + (hull[ahead, 1] - hull[behind, 1]) * dy) * scale
        deep = ((hull[across, 1] - y) * dx - (hull[across, 0] - x) * dy) * scale
        narrowest = min(narrowest, deep)
        if along * deep < least * (1 - 1e-9):
            least, length, width = along * deep, max(along, deep), min(along, deep)
        for near in range(edge, edge + 2):
            for far in range(across, across + 2):
                sx, sy = hull[far, 0] - hull[near, 0], hull[far, 1] - hull[near, 1]
                widest = max(widest, sx * sx + sy * sy)
    out[2], out[3], out[4], out[5], out[6] = area / 2, length, width, np.sqrt(widest), narrowest

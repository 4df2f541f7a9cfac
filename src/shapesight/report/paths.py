"""Points as short SVG path data."""

from itertools import pairwise

import numpy as np

from shapesight.core.outlines import Outlines
from shapesight.core.ragged import Ragged, offsets_of

_PASSES = 5
_TOLERANCES = 0.1, 0.3, 1, 3, 10


def thin(lines: Ragged, tolerance: float) -> Ragged:
    """Drop the points that lie within about ``tolerance`` of the chord between their neighbours.

    A pass drops no two points in a row and keeps each line's ends, so corners stay sharp.
    """
    for _ in range(_PASSES):
        points, sizes = lines.values, lines.sizes
        place = np.arange(len(points)) - np.repeat(lines.offsets[:-1], sizes)
        size = np.repeat(sizes, sizes)
        tried = np.flatnonzero((place % 2 == 1) & (place < size - 1) & (size > 8))
        (ax, ay), (bx, by) = (points[tried] - points[tried - 1]).T, (points[tried + 1] - points[tried]).T
        straight = np.abs(ax * by - ay * bx) <= tolerance * np.hypot(ax + bx, ay + by)
        dropped = tried[straight & (ax * bx + ay * by >= 0)]
        if not len(dropped):
            break
        kept = np.ones(len(points), bool)
        kept[dropped] = False
        lines = Ragged(points[kept], offsets_of(kept)[lines.offsets])
    return lines


def lighten(outlines: Outlines, most_points: int) -> Outlines:
    """Outlines of at most about so many points: coarser, and then without their smallest holes and pieces."""
    rings = outlines.rings
    for tolerance in _TOLERANCES:
        if len(rings.values) > most_points:
            rings = thin(rings, tolerance)
    if len(rings.values) <= most_points:
        return Outlines(rings, outlines.offsets)
    sizes = np.abs(outlines.ring_areas())
    # Every object keeps its largest ring.
    largest = sizes == np.maximum.reduceat(sizes, outlines.offsets[:-1])[outlines.owners]
    order = np.lexsort((-sizes, ~largest))
    kept = largest.copy()
    kept[order[np.cumsum(rings.sizes[order]) <= most_points]] = True
    return Outlines(rings, outlines.offsets).with_rings(kept)


def path_data(lines: Ragged, closed: bool) -> list[str]:
    """The path of each line of whole-numbered points. A single point gives a dot under a round cap."""
    moves = np.diff(lines.values, axis=0, prepend=0)
    starts = lines.offsets[:-1][lines.sizes > 0]
    moves[starts] = lines.values[starts]
    words = list(map(str, moves.ravel().tolist()))
    bounds, end = (2 * lines.offsets).tolist(), "z" if closed else ""
    return [
        f"M{words[first]} {words[first + 1]}l{' '.join(words[first + 2 : last]) or '.01 0'}{end}".replace(
            " -", "-"
        )
        if last > first
        else ""
        for first, last in pairwise(bounds)
    ]

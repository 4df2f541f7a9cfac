"""Points as short SVG path data."""

import numpy as np

from shapesight.core.ragged import Ragged, offsets_of

_PASSES = 5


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
        kept = np.ones(len(points), bool)
        kept[tried[straight & (ax * bx + ay * by >= 0)]] = False
        lines = Ragged(points[kept], offsets_of(kept)[lines.offsets])
    return lines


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
        for first, last in zip(bounds, bounds[1:], strict=False)
    ]

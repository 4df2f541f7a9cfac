"""Cutting touching objects apart at their necks."""

from collections.abc import Sequence

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.ragged import Ragged
from shapesight.core.runs import areas, group_runs, paint, row_runs, weld
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.filters.edges import silhouettes
from shapesight.filters.maxima import dilate
from shapesight.filters.smoothing import smooth

_SHARES = 0.3, 0.55
_NECKS = 0.97, 0.88, 0.72, 0.45
_STRETCH = 64
_PINHOLE = 30  # Pixels. A hole this small is texture, and would put a false neck on each side of it.


def clump_pieces(subtracted: Floats, floor: float) -> Ragged:
    """Threshold a background-subtracted image at shares of its local maximum, and cut it in several ways."""
    tops, pieces = smooth(dilate(subtracted, 6), 2.0), []
    # A dip in the grey values marks a neck as well as a concavity in the outline does.
    shade = (subtracted / np.maximum(tops, np.float32(floor))).clip(0.2, 1)
    for share in _SHARES:
        mask = subtracted > np.maximum(np.float32(share) * tops, np.float32(floor))
        holes = silhouettes(mask)
        holes = holes.take(np.flatnonzero(areas(holes) <= _PINHOLE))
        mask |= paint(holes, (0, 0, mask.shape[1], mask.shape[0])) > 0
        pieces += cut_at_necks(mask, _NECKS, shade)
    return Ragged.concat(pieces)


def cut_at_necks(mask: Bools, necks: Sequence[float], shade: Floats | None = None) -> list[Ragged]:
    """For each ratio, the pieces left by cutting every neck narrower than that share of the parts it joins.

    This is the watershed of the distance to the background (times ``shade``), with basins joined from the
    widest neck down.
    """
    inside = np.pad(mask, 1)
    height = _distances(inside)
    if shade is not None:
        height[1:-1, 1:-1] *= shade
    height = smooth(height, 0.8) * inside
    basins, peaks = np.zeros(inside.shape, np.int32), np.zeros(np.count_nonzero(mask) + 1, np.float32)
    passes, saddles = np.empty((2 * len(peaks), 2), np.int32), np.empty(2 * len(peaks), np.float32)
    count, crossings = _climb(
        height.ravel(), _steps_up(height), inside.shape[1], basins.ravel(), peaks, passes, saddles
    )
    order = np.argsort(-saddles[:crossings], kind="stable")
    runs, owners = row_runs(basins[1:-1, 1:-1])
    cuttings = []
    for neck in necks:
        roots = np.arange(count + 1, dtype=np.int32)
        _join(passes, saddles, order, peaks, neck, roots)
        cuttings.append(weld(group_runs(runs, roots[owners])[0]))
    return cuttings


def _distances(inside: Bools) -> Floats:
    """The Euclidean distance to the background, which lies all round the margin."""
    upright, squares = inside.astype(np.float32), np.empty(inside.shape, np.float32)
    _squared_distances(upright, squares)
    return np.sqrt(squares, out=squares)


@kernel
def _squared_distances(upright: Floats, out: Floats) -> None:
    """Down and up the columns; then along each row, a stretch at a time, from ever further to each side."""
    (height, width), one = upright.shape, np.float32(1)
    for y in range(1, height):
        row, above = upright[y], upright[y - 1]
        for x in range(width):
            row[x] *= above[x] + one
    for y in range(height - 1, -1, -1):
        row, below, best = upright[y], upright[min(y + 1, height - 1)], out[y]
        for x in range(width):
            row[x] = min(row[x], below[x] + one)
            best[x] = row[x] * row[x]
    # What lies past the end of a row is further than the margin, so the rows may run together.
    columns, squares = upright.ravel(), out.ravel()
    for first in range(width, len(squares) - width, _STRETCH):
        best, reach, unsettled = squares[first : min(first + _STRETCH, len(squares) - width)], 0, True
        while unsettled and reach < width:
            reach, unsettled = reach + 1, False
            left, right = columns[first - reach :], columns[first + reach :]
            square, following = np.float32(reach * reach), np.float32((reach + 1) * (reach + 1))
            for x in range(len(best)):
                nearer = min(left[x], right[x])
                best[x] = min(best[x], square + nearer * nearer)
                unsettled |= best[x] > following


def _steps_up(height: Floats) -> Ints:
    """For each pixel, the flat step to the highest of it and its neighbours; to the first of equals."""
    steps = np.zeros(height.size, np.int32)
    _highest(height.ravel(), height.shape[1], np.zeros(1024, np.float32), steps)
    return steps


@kernel
def _highest(height: Floats, width: int, best: Floats, steps: Ints) -> None:
    first = width + 1
    for start in range(first, len(height) - first, len(best)):
        out, count = steps[start:], min(len(best), len(height) - first - start)
        for place in range(9):
            step = np.int32((place // 3 - 1) * width + place % 3 - 1)
            near = height[start + step :]
            for at in range(count):
                higher = (near[at] > best[at]) | (place == 0)
                out[at], best[at] = step if higher else out[at], near[at] if higher else best[at]


@kernel
def _climb(
    height: Floats, steps_up: Ints, width: int, basins: Ints, peaks: Floats, passes: Array, saddles: Floats
) -> tuple[int, int]:
    """Number each pixel by the peak above it, and list where basins meet. Arrays are flat."""
    count = crossings = 0
    path = passes.ravel()
    for start in range(len(height)):
        if height[start] <= 0 or basins[start]:
            continue
        at, steps = start, 0
        while not basins[at]:
            path[steps], best = at, at + steps_up[at]
            steps += 1
            if best == at:
                count += 1
                basins[at], peaks[count] = count, height[at]
            at = best
        for step in range(steps):
            basins[path[step]] = basins[at]
    for at in range(len(height)):
        if basins[at]:
            for near in (at + 1, at + width):
                if basins[near] and basins[near] != basins[at]:
                    passes[crossings, 0], passes[crossings, 1] = basins[at], basins[near]
                    saddles[crossings] = min(height[at], height[near])
                    crossings += 1
    return count, crossings


@kernel
def _join(passes: Array, saddles: Floats, order: Ints, peaks: Floats, neck: float, roots: Ints) -> None:
    """Union-find over basins; a group's root is its highest peak."""
    for crossing in order:
        a, b = passes[crossing, 0], passes[crossing, 1]
        while roots[a] != a:
            roots[a] = a = roots[roots[a]]
        while roots[b] != b:
            roots[b] = b = roots[roots[b]]
        if peaks[a] < peaks[b]:
            a, b = b, a
        if saddles[crossing] >= neck * peaks[b]:
            roots[b] = a
    for basin in range(len(roots)):
        while roots[roots[basin]] != roots[basin]:
            roots[basin] = roots[roots[basin]]

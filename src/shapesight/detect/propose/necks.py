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
    height = np.empty(inside.shape, np.float32)
    _distances(inside, np.empty(inside.shape, np.int32), height)
    if shade is not None:
        height[1:-1, 1:-1] *= shade
    height = smooth(height, 0.8) * inside
    basins, peaks = np.zeros(inside.shape, np.int32), np.zeros(np.count_nonzero(mask) + 1, np.float32)
    passes, saddles = np.empty((2 * len(peaks), 2), np.int32), np.empty(2 * len(peaks), np.float32)
    count, crossings = _climb(height.ravel(), inside.shape[1], basins.ravel(), peaks, passes, saddles)
    order = np.argsort(-saddles[:crossings], kind="stable")
    runs, owners = row_runs(basins[1:-1, 1:-1])
    cuttings = []
    for neck in necks:
        roots = np.arange(count + 1, dtype=np.int32)
        _join(passes, saddles, order, peaks, neck, roots)
        cuttings.append(weld(group_runs(runs, roots[owners])[0]))
    return cuttings


@kernel
def _distances(inside: Bools, upright: Ints, out: Floats) -> None:
    """The Euclidean distance to the background, which lies all round the margin."""
    height, width = inside.shape
    for y in range(height):
        for x in range(width):
            upright[y, x] = upright[y - 1, x] + 1 if inside[y, x] else 0
    for y in range(height - 2, 0, -1):
        for x in range(width):
            upright[y, x] = min(upright[y, x], upright[y + 1, x] + 1)
    for y in range(height):
        row = upright[y]
        for x in range(width):
            best, reach = np.int64(row[x]) ** 2, 1
            while reach * reach < best:
                best = min(best, reach * reach + np.int64(min(row[x - reach], row[x + reach])) ** 2)
                reach += 1
            out[y, x] = np.sqrt(np.float32(best))


@kernel
def _climb(
    height: Floats, width: int, basins: Ints, peaks: Floats, passes: Array, saddles: Floats
) -> tuple[int, int]:
    """Number each pixel by the peak above it, and list where basins meet. Arrays are flat."""
    count = crossings = 0
    path = passes.ravel()
    for start in range(len(height)):
        if height[start] <= 0 or basins[start]:
            continue
        at, steps = start, 0
        while not basins[at]:
            path[steps] = best = at
            steps += 1
            for row in range(at - width, at + width + 1, width):
                for near in range(row - 1, row + 2):
                    if height[near] > height[best] or (height[near] == height[best] and near < best):
                        best = near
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

"""Closing the slits of an outline. A crack or a deep cut adds much edge and changes the shape little."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.ragged import Ragged, offsets_of
from shapesight.core.types import Array, Bools, Floats, Ints
from shapesight.geometry.pose import as_complex, as_points, resample

_MOUTH = 0.3  # The widest opening that is bridged, in root-mean-square radii.
_DEPTH = 3.0  # The way round a slit is at least this many times its opening.


def close_slits(z: Array) -> tuple[Ints, Array]:
    """The rows of (n, count) complex outlines that have slits, and those outlines without them.

    The outlines have unit radius, and start at their farthest point, which no slit can hide.
    """
    kept = np.zeros(z.shape, bool)
    x, y = (np.concatenate([part, part[:, :1]], axis=1) for part in (z.real, z.imag))
    _shortest_ways(x, y, np.empty((2, x.shape[1])), np.empty(x.shape[1], np.int64), kept)
    rows = np.flatnonzero(~kept.all(axis=1) & (kept.sum(axis=1) > 2))
    rings = Ragged(as_points(z[rows][kept[rows]]), offsets_of(kept[rows].sum(axis=1)))
    return rows, as_complex(resample(rings, z.shape[1]))


@fast_kernel
def _shortest_ways(xs: Floats, ys: Floats, scratch: Floats, previous: Ints, kept: Bools) -> None:
    """The cheapest way round each outline, where a bridge costs ``_DEPTH`` times its length."""
    costs, areas = scratch[0], scratch[1]
    for row in range(len(kept)):
        x, y = xs[row], ys[row]
        costs[0] = areas[0] = 0.0
        step = 1e-9
        for j in range(1, len(x)):
            length = np.sqrt((x[j] - x[j - 1]) ** 2 + (y[j] - y[j - 1]) ** 2)
            step = max(step, length)
            costs[j], previous[j] = costs[j - 1] + length, j - 1
            areas[j] = areas[j - 1] + x[j - 1] * y[j] - y[j - 1] * x[j]
            i = j - 2
            while i >= 0:
                span = np.sqrt((x[j] - x[i]) ** 2 + (y[j] - y[i]) ** 2)
                # A bridge must cut off background, whose area is negative, and not a part of the shape.
                outside = areas[j] - areas[i] + x[j] * y[i] - y[j] * x[i] < 0
                if span < _MOUTH and outside and costs[i] + _DEPTH * span < costs[j]:
                    costs[j], previous[j] = costs[i] + _DEPTH * span, i
                i -= max(1, int((span - _MOUTH) / step))
        j = len(x) - 1
        while j > 0:
            j = previous[j]
            kept[row, j] = True

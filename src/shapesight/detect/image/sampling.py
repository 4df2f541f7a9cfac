"""Reading planes at points between pixels."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Array, Floats, Ints

_CHUNK = 256


def sample(planes: Floats, points: Array, weights: Floats | None = None) -> Floats:
    """Interpolate (planes, rows, columns) at (n, ...) complex points ``x + iy``, held to the window.

    Row ``i`` of the points reads the planes mixed by ``weights[i]``; without weights, their sum.
    """
    out = np.zeros(points.shape, np.float32)
    if out.size:
        mix = (
            np.ones((1, len(planes)), np.float32)
            if weights is None
            else np.ascontiguousarray(weights, np.float32)
        )
        flat = np.ascontiguousarray(points, np.complex64).reshape(len(mix), -1).view(np.float32)
        planes = np.pad(planes, ((0, 0), (0, 1), (0, 1)), "edge") if min(planes.shape[1:]) < 2 else planes
        places, shares = np.empty(_CHUNK, np.uint32), np.empty((2, _CHUNK), np.float32)
        values = np.ascontiguousarray(planes).reshape(len(planes), -1)
        _bilinear(values, planes.shape[2], flat, mix, places, shares, out.reshape(len(mix), -1))
    return out


@fast_kernel
def _bilinear(
    planes: Floats, width: int, points: Floats, weights: Floats, places: Ints, shares: Floats, out: Floats
) -> None:
    """Planes are flat. A chunk's places are worked out first, in a loop that vectorises."""
    height, half, zero = planes.shape[1] // width, np.float32(0.5), np.float32(0)
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    last_column, last_line, pitch = np.int32(width - 2), np.int32(height - 2), np.int32(width)
    across, down = shares[0], shares[1]
    for row in range(len(out)):
        for first in range(0, out.shape[1], _CHUNK):
            xy, values, count = points[row, 2 * first :], out[row, first:], min(_CHUNK, out.shape[1] - first)
            for point in range(count):
                x = min(right, max(zero, xy[2 * point] - half))
                y = min(bottom, max(zero, xy[2 * point + 1] - half))
                column, line = min(np.int32(x), last_column), min(np.int32(y), last_line)
                places[point] = line * pitch + column
                across[point], down[point] = x - np.float32(column), y - np.float32(line)
            for plane in range(len(planes)):
                weight, flat = weights[row, plane], planes[plane]
                beside, below, beyond = flat[1:], flat[width:], flat[width + 1 :]
                for point in range(count if weight else 0):
                    at, x = places[point], across[point]
                    upper = flat[at] + x * (beside[at] - flat[at])
                    lower = below[at] + x * (beyond[at] - below[at])
                    values[point] += weight * (upper + down[point] * (lower - upper))

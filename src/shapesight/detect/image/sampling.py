"""Reading planes at points between pixels."""

import numpy as np

from shapesight.core.jit import fast_kernel
from shapesight.core.types import Array, Floats


def sample(planes: Floats, points: Array, weights: Floats | None = None) -> Floats:
    """Interpolate (planes, rows, columns) at (n, ...) complex points ``x + iy``, held to the window.

    Row ``i`` of the points reads the planes mixed by ``weights[i]``; without weights, their sum.
    """
    mix = np.ones((len(points), len(planes)), np.float32) if weights is None else weights
    out = np.zeros(points.shape, np.float32)
    if out.size:
        flat = np.ascontiguousarray(points, np.complex64).reshape(len(points), -1).view(np.float32)
        planes = np.pad(planes, ((0, 0), (0, 1), (0, 1)), "edge") if min(planes.shape[1:]) < 2 else planes
        mix = np.ascontiguousarray(mix, np.float32)
        _bilinear(np.ascontiguousarray(planes), flat, mix, out.reshape(len(points), -1))
    return out


@fast_kernel
def _bilinear(planes: Floats, points: Floats, weights: Floats, out: Floats) -> None:
    count, height, width = planes.shape
    flat, half, zero = planes.ravel(), np.float32(0.5), np.float32(0)
    right, bottom = np.float32(width - 1.001), np.float32(height - 1.001)
    one, down = np.uint64(1), np.uint64(width)
    for row in range(len(out)):
        xy, values = points[row], out[row]
        for plane in range(count):
            weight = weights[row, plane]
            if weight == 0:
                continue
            for point in range(len(values)):
                x = min(right, max(zero, xy[2 * point] - half))
                y = min(bottom, max(zero, xy[2 * point + 1] - half))
                column, line = min(np.int32(x), width - 2), min(np.int32(y), height - 2)
                at = np.uint64((plane * height + line) * width + column)
                x, y = x - np.float32(column), y - np.float32(line)
                upper = flat[at] + x * (flat[at + one] - flat[at])
                lower = flat[at + down] + x * (flat[at + down + one] - flat[at + down])
                values[point] += weight * (upper + y * (lower - upper))

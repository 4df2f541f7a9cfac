"""Open curves as (n, 2) arrays of ``x, y``: smoothing them, painting them, and casting rays from them."""

import numpy as np

from shapesight.core.jit import kernel
from shapesight.core.types import Array, Bools, Floats

_RAY_STEP, _RAY_LIMIT = 0.25, 1000.0


def running_mean(values: Array, reach: int) -> Floats:
    """The mean of each row and of up to ``reach`` rows on either side."""
    sums = np.cumsum(np.concatenate([np.zeros_like(values[:1]), values]), axis=0, dtype=float)
    rows = np.arange(len(values))
    first, last = np.maximum(rows - reach, 0), np.minimum(rows + reach + 1, len(values))
    return ((sums[last] - sums[first]).T / (last - first)).T


def smooth_curve(points: Array, reach: int) -> Floats:
    """Average each point with ``reach`` neighbours on either side. The ends stay in place."""
    reach = min(reach, len(points) - 1)
    before, after = 2 * points[0] - points[reach:0:-1], 2 * points[-1] - points[-2 : -reach - 2 : -1]
    return running_mean(np.concatenate([before, points, after]), reach)[reach : reach + len(points)]


def arc_lengths(points: Floats) -> Floats:
    """The distance along a curve to each of its points."""
    return np.append(0, np.cumsum(np.hypot(*np.diff(points, axis=0).T)))


def points_at(points: Floats, distances: Floats) -> Floats:
    """The places at these distances along a curve."""
    along = arc_lengths(points)
    return np.column_stack([np.interp(distances, along, values) for values in points.T])


def normals(points: Floats, reach: int) -> Floats:
    """Unit vectors across a curve, from the chord over ``reach`` points on either side."""
    rows = np.arange(len(points))
    dx, dy = (points[np.minimum(rows + reach, len(points) - 1)] - points[np.maximum(rows - reach, 0)]).T
    angle = np.arctan2(dy, dx)
    return np.column_stack([-np.sin(angle), np.cos(angle)])


def strokes(points: Floats, widths: Floats) -> Floats:
    """The steps of a curve as rows of ``x0, y0, x1, y1, width``."""
    return np.column_stack([points[:-1], points[1:], (widths[:-1] + widths[1:]) / 2])


def cast_rays(mask: Bools, starts: Floats, directions: Floats, *, inside: bool = True) -> Floats:
    """How far rays along unit ``directions`` stay on a mask, or off it, and within the picture."""
    rays = np.concatenate(np.broadcast_arrays(starts, directions), axis=-1, dtype=float)
    distances = np.empty(rays.shape[:-1])
    _cast(mask, rays.reshape(-1, 4), inside, distances.reshape(-1))
    return distances


@kernel
def _cast(mask: Bools, rays: Floats, inside: bool, distances: Floats) -> None:
    for ray in range(len(rays)):
        distance = _RAY_STEP / 2
        while distance < _RAY_LIMIT:
            x, y = rays[ray, 0] + distance * rays[ray, 2], rays[ray, 1] + distance * rays[ray, 3]
            if not (0 <= x < mask.shape[1] and 0 <= y < mask.shape[0]) or mask[int(y), int(x)] != inside:
                break
            distance += _RAY_STEP
        distances[ray] = distance - _RAY_STEP / 2


@kernel
def paint_strokes(mask: Bools, rows: Floats) -> None:
    """Set the pixels whose centres lie on any of the ``strokes``. Even the thinnest is unbroken."""
    for row in range(len(rows)):
        x0, y0, x1, y1 = rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3]
        dx, dy, radius = x1 - x0, y1 - y0, max(rows[row, 4] / 2, 0.51)
        length2 = max(dx * dx + dy * dy, 1e-12)
        for y in range(max(int(min(y0, y1) - radius), 0), min(int(max(y0, y1) + radius) + 1, mask.shape[0])):
            for x in range(
                max(int(min(x0, x1) - radius), 0), min(int(max(x0, x1) + radius) + 1, mask.shape[1])
            ):
                u, v = x + 0.5 - x0, y + 0.5 - y0
                along = min(max((u * dx + v * dy) / length2, 0.0), 1.0)
                u, v = u - along * dx, v - along * dy
                if u * u + v * v <= radius * radius:
                    mask[y, x] = True
